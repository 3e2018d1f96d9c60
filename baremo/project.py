"""The settings in `baremo.yaml`. The field descriptions reach editors through the JSON Schema."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel import Locale, UnknownLocaleError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

MAX_CRITERIA_PER_CALL = 10
OLLAMA_PORT = 11434


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full address that starts with https:// or http://")
    return url


def language_name(code: str) -> str:
    try:
        return Locale.parse(code.replace("_", "-"), sep="-").english_name or code
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"{code!r} is not a language code; write one such as en, es, pt or pt-BR") from None


WebAddress = Annotated[str, AfterValidator(_web_address)]
Name = Annotated[str, Field(min_length=1, max_length=100)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, values: Any) -> Any:
        if values is None:
            return {}
        if isinstance(values, dict):
            return {k: v for k, v in values.items() if v is not None or k not in cls.model_fields}
        return values


class PriceSettings(Section):
    """USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    """Defaults to the input price."""
    cache_write: float | None = Field(None, ge=0)
    """Defaults to the input price."""


class JudgeSettings(Section):
    """The model that grades. A change takes effect at once and regrades nothing."""

    provider: Literal["openai", "anthropic", "ollama", "recorded"]
    """Use `openai` with `base_url` for any compatible server. `recorded` knows only the demo."""
    model: Name
    base_url: WebAddress | None = None
    api_key_env: str | None = None
    """The name of the environment variable that holds the key."""
    concurrency: int | None = Field(None, ge=1, le=1000)
    """The most calls in flight: 16 by default, 2 for Ollama. Rate limits lower it for a while."""
    criteria_per_call: int = Field(MAX_CRITERIA_PER_CALL, ge=1, le=MAX_CRITERIA_PER_CALL)
    price: PriceSettings | None = None
    """Needed for a hosted model whose price Baremo does not know."""
    context_tokens: int | None = Field(None, ge=1024)
    """Room for one prompt and its answer: at most 100,000 by default, 16,384 for Ollama."""
    effort: Literal["none", "low", "medium", "high", "xhigh", "max"] | None = None
    """How much a reasoning model thinks. The provider chooses by default."""
    timeout_seconds: float = Field(300, gt=0)

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        # The message leaves the value out, since it is probably the key itself.
        if name is not None and not (name.isidentifier() and name.isascii()):
            raise ValueError("write the name of an environment variable, such as MY_KEY, and not the key")
        return name

    @model_validator(mode="after")
    def _ollama_needs_its_own_provider(self) -> Self:
        if self.provider != "ollama" and self.base_url and urlsplit(self.base_url).port == OLLAMA_PORT:
            raise ValueError(
                "this address is Ollama's, whose compatible routes cut long prompts silently; write `provider: ollama`"
            )
        return self


class Criterion(Section):
    # A draft may be incomplete. Publishing asks for the name and instructions.
    name: str = Field("", max_length=200)
    instructions: str = ""
    """What the judge should look for."""
    type: Literal["yes_no", "score"] = "yes_no"
    max: int = Field(10, ge=1, le=100)
    """The most points that a score can get."""
    rubric: str | None = None
    """What each level of a score means."""
    about: Literal["visitor", "agent"] = "visitor"
    lower_is_better: bool = False
    """Counts as 100 minus its value in the overall score."""
    reference_file: str | None = None
    """A PDF, DOCX, TXT or MD file of up to 10 MB. Its first 3,000 characters join the rubric."""
    reference_url: WebAddress | None = None
    """A link whose first 3,000 characters join the rubric."""

    @model_validator(mode="after")
    def _only_scores_have_points(self) -> Self:
        if self.type != "score" and (misplaced := {"max", "rubric"} & self.model_fields_set):
            raise ValueError(f"`{min(misplaced)}` applies only to a score; add `type: score` or remove it")
        return self


class Evaluation(Section):
    """Grades each ended conversation on your own criteria."""

    enabled: bool = True
    criteria: tuple[Criterion, ...] = ()


class AgentSettings(Section):
    """The part of an agent that is published as a version."""

    language: str = "en"
    """The language of the judge's reasoning and summaries, such as es or pt-BR."""
    instructions_file: str | None = None
    """The agent's system prompt. Without it, the transcript's own system message is used."""
    tool_calling: bool = False
    """Whether transcripts record the agent's tool calls."""
    evaluation: Evaluation = Evaluation(enabled=False)

    @field_validator("language")
    @classmethod
    def _known_language(cls, code: str) -> str:
        language_name(code)
        return code


class Agent(AgentSettings):
    judge: JudgeSettings | None = None
    """Replaces the project's judge for this agent."""


class Budget(Section):
    daily_usd: float = Field(10, ge=0)
    monthly_usd: float | None = Field(None, ge=0)


class Workspace(Section):
    timezone: str = "UTC"
    """An IANA name such as America/Bogota. It sets local dates, and the zone of times with no offset."""
    budget: Budget = Budget()
    agents: dict[Name, Agent] = Field(min_length=1)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not an IANA timezone; write one such as America/Bogota") from None
        return name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class Waits(Section):
    conversation_end_minutes: float = Field(30, gt=0, le=1e6)
    """The silence that ends a conversation."""
    final_evaluation_hours: float = Field(24, gt=0, le=1e6)
    """The silence that the third and last evaluation waits for, unless an end marker comes first."""
    history_after_hours: float = Field(24, gt=0, le=1e6)
    """A conversation that had been quiet for longer when first loaded is history."""

    @property
    def conversation_end(self) -> timedelta:
        return timedelta(minutes=self.conversation_end_minutes)

    @property
    def final_evaluation(self) -> timedelta:
        return timedelta(hours=self.final_evaluation_hours)

    @property
    def history_after(self) -> timedelta:
        return timedelta(hours=self.history_after_hours)


class Settings(Section):
    """A Baremo project."""

    judge: JudgeSettings | None = None
    workspaces: dict[Name, Workspace] = Field(min_length=1)
    waits: Waits = Waits()
    inbox: str = "inbox"
    """The folder that `baremo up` watches for transcript files."""
    allowed_hosts: tuple[str, ...] = ()
    """Hosts on a private network that links may point to."""

    def agents(self) -> Iterator[tuple[str, str, Agent]]:
        for workspace_name, workspace in self.workspaces.items():
            for name, agent in workspace.agents.items():
                yield workspace_name, name, agent

    def judge_for(self, workspace: str, agent: str) -> JudgeSettings | None:
        # An agent that has left the draft is still graded until that change is published.
        known = self.workspaces.get(workspace)
        own = known.agents[agent].judge if known and agent in known.agents else None
        return own or self.judge
