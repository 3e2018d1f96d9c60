"""Decides which calls get a cache breakpoint after the system prompt. A write costs extra, so it must be read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from baremo.calls import Request
from baremo.prices import Price, Usage

_CHARS_PER_TOKEN = 4
# A batch's calls run in no known order, so several of them write before any reads.
FEWEST_IN_BATCH = 50


@dataclass(frozen=True)
class CacheTerms:
    """A model's terms, where it takes breakpoints and reads cost less."""

    fewest_tokens: int
    seconds: int

    def covers(self, system: str) -> bool:
        return len(system) >= self.fewest_tokens * _CHARS_PER_TOKEN


class Breakpoints:
    """For one judge's live calls. One call writes a prompt, and the others are marked once they can read it."""

    def __init__(self, terms: CacheTerms) -> None:
        self.terms = terms
        self.steady: set[str] = set()  # Prompts that earlier runs have lately been sending, and later ones will.
        self._asked: Counter[str] = Counter()
        self._writing: set[str] = set()
        self._warm_until: dict[str, float] = {}

    def expect(self, system: str) -> None:
        self._asked[system] += 1

    def is_warm(self, system: str, now: float) -> bool:
        return system in self.steady or now < self._warm_until.get(system, now)

    def should_write(self, system: str, has_backlog: bool) -> bool:
        """Calls that are in flight together cannot read each other's writes, so some must be queued behind."""
        if not has_backlog or self._asked[system] < 2 or system in self._writing:
            return False
        self._writing.add(system)
        return True

    def note(self, system: str, went_through: bool, now: float) -> None:
        """After a marked call. Each use renews the entry."""
        self._writing.discard(system)
        if went_through:
            self._warm_until[system] = now + self.terms.seconds


def marked_for_batch(requests: dict[str, Request], terms: CacheTerms) -> dict[str, Request]:
    uses = Counter(request.system for request in requests.values())
    shared = {system for system, count in uses.items() if count >= FEWEST_IN_BATCH and terms.covers(system)}
    return {key: replace(each, cache_system=each.system in shared) for key, each in requests.items()}


def saving(price: Price, usages: Iterable[Usage]) -> float:
    """What caching saved on these calls, in USD. Negative where the writes cost more than the reads gave back."""
    return sum(price.cost(Usage(usage.input_tokens, usage.output_tokens)) - price.cost(usage) for usage in usages)
