"""Works out all that is known of a judge before calling it: key, price, limits and dialect."""

import ipaddress
import os
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from baremo.caching import CacheTerms
from baremo.errors import UserError
from baremo.judging import Limits
from baremo.prices import Price, Rates
from baremo.project import JudgeSettings

# Above this, some models cost several times as much for the whole call.
DEFAULT_CONTEXT_TOKENS = 100_000
OLLAMA_CONTEXT_TOKENS = 16_384
THINKING_TOKENS = 3_000
CONNECT_SECONDS = 10

_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_OFFICIAL_HOSTS = ("api.openai.com", "api.anthropic.com")

NO_JUDGE = """No judge is set. Add one to baremo.yaml, and put its key in the environment:

  judge:
    provider: openai      # with OPENAI_API_KEY; or anthropic, with ANTHROPIC_API_KEY; or ollama
    model: gpt-6-luna     # or claude-haiku-5-5, or a model you have pulled

`baremo demo` runs with no judge."""


@dataclass(frozen=True)
class Profile:
    settings: JudgeSettings
    price: Price
    limits: Limits
    concurrency: int
    is_native: bool  # The provider's own model, rather than another behind a compatible server.
    key: str | None = field(default=None, repr=False)
    batch_price: Price = field(default_factory=Price)
    cache: CacheTerms | None = None  # Where a breakpoint can save money.

    @property
    def takes_temperature(self) -> bool:
        """Anthropic's models take none, and OpenAI's only with reasoning off."""
        return self.settings.provider != "anthropic" and (not self.is_native or self.settings.effort == "none")


def profile_of(settings: JudgeSettings | None, need_key: bool = True) -> Profile:
    """Raises UserError if the judge cannot be used as it stands."""
    if settings is None:
        raise UserError(NO_JUDGE)
    host = urlsplit(settings.base_url).hostname if settings.base_url else None
    is_official = settings.provider in _KEY_VARIABLES and (host is None or host.endswith(_OFFICIAL_HOSTS))
    listed = _listed(settings.provider, settings.model, is_official)
    is_native = is_official or listed is not None or (host or "").endswith(".azure.com")
    window = min(
        getattr(listed and listed.model, "context_window", None) or DEFAULT_CONTEXT_TOKENS,
        DEFAULT_CONTEXT_TOKENS,
    )
    limits = Limits(
        model=settings.model,
        context_tokens=settings.context_tokens or (OLLAMA_CONTEXT_TOKENS if settings.provider == "ollama" else window),
        criteria_per_call=settings.criteria_per_call,
        thinking_tokens=0 if settings.effort == "none" or settings.provider == "recorded" else THINKING_TOKENS,
        # This model bills an image as some thirty times the tokens that others do.
        image_tokens=50_000 if "4o-mini" in settings.model else Limits.image_tokens,
    )
    price = _price(settings, host, listed)
    return Profile(
        settings,
        price,
        limits,
        settings.concurrency or (2 if settings.provider == "ollama" else 16),
        is_native,
        _key(settings, host, is_official) if need_key else None,
        _batch_price(settings, price, is_official),
        _cache_terms(settings, price.rates(0), is_native),
    )


def _batch_price(settings: JudgeSettings, price: Price, is_official: bool) -> Price:
    if settings.price:
        return price.times(settings.price.batch_factor)
    listed = _listed(settings.provider, settings.model, is_official, in_batch=True)
    # Where the list has no batch price it gives the standard one, which errs on the budget's side.
    return _listed_price(listed.model_price) if listed else price


def _cache_terms(settings: JudgeSettings, rates: Rates, is_native: bool) -> CacheTerms | None:
    if not is_native or rates.cache_read >= rates.input:
        return None
    if settings.provider == "anthropic":
        # The lowest minimum of any model. Below a model's own, a breakpoint is ignored and costs nothing.
        return CacheTerms(fewest_tokens=512, seconds=300)
    # OpenAI's older models cache by themselves at no charge, and take no breakpoint.
    return CacheTerms(fewest_tokens=1024, seconds=1800) if rates.cache_write > rates.input else None


def _key(settings: JudgeSettings, host: str | None, is_official: bool) -> str | None:
    # A provider's key is not sent to someone else's server unless the file names it.
    default = _KEY_VARIABLES.get(settings.provider) if is_official or _is_loopback(host) else None
    variable = settings.api_key_env or default
    key = os.environ.get(variable or "", "").strip() or None
    if key is None and (settings.api_key_env or is_official):
        raise UserError(f"The judge's key is missing. Put it in the environment: export {variable}=...")
    if key and not (key.isascii() and key.isprintable()):
        raise UserError(f"{variable} holds characters that no key has. Copy the key again.")
    return key


def _price(settings: JudgeSettings, host: str | None, listed: Any) -> Price:
    if given := settings.price:
        return Price(((0, _rates(given.input, given.output, given.cache_read, given.cache_write)),))
    if listed is not None:
        return _listed_price(listed.model_price)
    is_ollama_cloud = settings.model.endswith("cloud") or (host or "").endswith("ollama.com")
    is_free = not is_ollama_cloud if settings.provider == "ollama" else _is_loopback(host)
    if is_free or settings.provider == "recorded":
        return Price()
    raise UserError(
        f"The price of {settings.model} is not known, so the budget could not be kept. Check the name, or add "
        "`price: {input: ..., output: ...}` to the judge, in USD per million tokens (0 for your own server)."
    )


@cache
def _listed(provider: str, model: str, is_official: bool, in_batch: bool = False) -> Any:
    # An open model on your own server does not cost what its maker's hosting does.
    if provider not in _KEY_VARIABLES or (not is_official and "oss" in model):
        return None
    import genai_prices

    context = {"processing": "batch"} if in_batch else None
    try:
        listed = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider, price_context=context)
    except LookupError:
        return None
    return listed if getattr(listed.model_price, "output_mtok", None) is not None else None


def _listed_price(listed: Any) -> Price:
    """As plain numbers, since the library takes a sixth of a millisecond to price each call."""
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    steps = []
    for price in (getattr(listed, name, None) for name in names):
        tiers = {tier.start: tier.price for tier in getattr(price, "tiers", ())}
        steps.append({0: getattr(price, "base", price)} | tiers)
    starts = sorted({start for step in steps for start in step})
    return Price(
        tuple((start, _rates(*(step[max(s for s in step if s <= start)] for step in steps))) for start in starts)
    )


def _rates(prompt: Any, output: Any, cache_read: Any, cache_write: Any) -> Rates:
    return Rates(*(float(prompt or 0 if rate is None else rate) for rate in (prompt, output, cache_read, cache_write)))


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
