"""The settings in `baremo.yaml`. The field descriptions reach editors through the JSON Schema."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError
from pydantic import AfterValidator, Field, field_validator, model_validator

from baremo.section import Section, Timezone
from baremo.sources import Source

MAX_CRITERIA_PER_CALL = 10
OLLAMA_PORT = 11434
BATCH_PROVIDERS = ("openai", "anthropic")


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full address that starts with https:// or http://")
    return url


def language_name(code: str) -> str:
    try:
        return Locale.parse(code.replace("_", "-"), sep="-").english_name or code
    except ValueError, UnknownLocaleError:
        raise ValueError(f"{code!r} is not a language code; write one such as en, es, pt or pt-BR") from None


def _variable_name(name: str) -> str:
    # The message leaves the value out, since it is probably the key itself.
    if not (name.isidentifier() and name.isascii()):
        raise ValueError("write the name of an environment variable, such as MY_KEY, and not the key")
    return name


VariableName = Annotated[str, AfterValidator(_variable_name)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Name = Annotated[str, Field(min_length=1, max_length=100)]


class PriceSettings(Section):
    """USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    """Defaults to the input price."""
    cache_write: float | None = Field(None, ge=0)
    """Defaults to the input price."""
    batch_factor: float = Field(0.5, gt=0, le=1)
    """The share of these prices that a call in a batch costs."""


class JudgeSettings(Section):
    """The model that grades. A change takes effect at once and regrades nothing."""

    provider: Literal["openai", "anthropic", "ollama", "recorded"]
    """Use `openai` with `base_url` for any compatible server. `recorded` knows only the demo."""
    model: Name
    base_url: WebAddress | None = None
    api_key_env: VariableName | None = None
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
    batch: tuple[Literal["evaluation", "objectives", "sentiment", "quality"], ...] = ()
    """The graders that use the provider's batch API: half the price, and results within a day."""

    @model_validator(mode="after")
    def _batches_need_an_api(self) -> Self:
        if self.batch and self.provider not in BATCH_PROVIDERS:
            raise ValueError(f"{self.provider} has no batch API; remove `batch`, or use openai or anthropic")
        return self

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
    read_files: bool = False
    """Whether the judge gets the content of the documents and images that the visitor uploads."""


class Objective(Section):
    title: str = Field("", max_length=200)
    description: str = ""
    """When it applies, and what counts as met."""


class Objectives(Section):
    """Grades whether the agent did its job."""

    enabled: bool = True
    items: tuple[Objective, ...] = ()


class Sentiment(Section):
    """Rates each of the visitor's chat messages, and watches live ones for frustration."""

    enabled: bool = True
    live_channels: tuple[str, ...] = ()
    """Only messages on these channels are checked live. All channels by default."""
    takes_requests: bool = False
    """Whether the agent can pass a matter to the team, and so should offer that to a frustrated visitor."""


class Quality(Section):
    """Audits a sample of each day's conversations. It needs `tool_calling: true`."""

    enabled: bool = True
    daily: bool = False
    """Whether each night samples the day before. `baremo quality today` works either way."""
    sample_size: int = 20
    """10, 20, 30, or a multiple of 50 up to 1,000."""

    @field_validator("sample_size")
    @classmethod
    def _allowed_size(cls, size: int) -> int:
        if size not in (10, 20, 30, *range(50, 1001, 50)):
            raise ValueError("write 10, 20, 30, or a multiple of 50 up to 1000")
        return size


class AgentSettings(Section):
    """The part of an agent that is published as a version."""

    language: str = "en"
    """The language of the judge's reasoning and summaries, such as es or pt-BR."""
    instructions_file: str | None = None
    """The agent's system prompt. Without it, the transcript's own system message is used."""
    tool_calling: bool = False
    """Whether transcripts record the agent's tool calls."""
    evaluation: Evaluation = Evaluation(enabled=False)
    objectives: Objectives = Objectives(enabled=False)
    sentiment: Sentiment = Sentiment()
    quality: Quality = Quality()

    @field_validator("language")
    @classmethod
    def _known_language(cls, code: str) -> str:
        language_name(code)
        return code


class Endpoint(Section):
    """How `baremo test` reaches the agent."""

    type: Literal["openai", "http", "python"]
    url: WebAddress | None = None
    """For `openai`, the base URL. For `http`, the address to post to."""
    model: str | None = None
    function: str | None = None
    """For `python`: module:function, found from the project's folder."""
    api_key_env: VariableName | None = None
    """The environment variable that holds a bearer token."""
    tools_file: str | None = None
    """For `openai`: a JSON file with the tools to offer."""
    timeout_seconds: float = Field(120, gt=0)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {"openai": ("url", "model"), "http": ("url",), "python": ("function",)}[self.type]
        if missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"`type: {self.type}` needs `{missing[0]}`")
        return self


class Agent(AgentSettings):
    """These keys are operating settings, outside any version."""

    notify: tuple[str, ...] | None = None
    """Replaces the workspace's destinations for this agent."""
    endpoint: Endpoint | None = None
    judge: JudgeSettings | None = None
    """Replaces the project's judge for this agent."""


class Budget(Section):
    daily_usd: float = Field(10, ge=0)
    monthly_usd: float | None = Field(None, ge=0)


class Workspace(Section):
    timezone: Timezone = "UTC"
    """An IANA name such as America/Bogota. It sets local dates, and the zone of times with no offset."""
    budget: Budget = Budget()
    notify: tuple[str, ...] = ()
    """Where notifications go: Apprise URLs, with ${VARIABLE} for secrets, or file:NAME."""
    agents: dict[Name, Agent] = Field(min_length=1)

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
    sentiment_minutes: float = Field(30, gt=0, le=1e6)
    """The visitor's silence that sentiment waits for, unless the conversation ends first."""
    live_minutes: float = Field(5, gt=0, le=1e6)
    """A message that arrives within this long of being sent is live."""
    objectives_minutes: float = Field(5, ge=0, le=1e6)
    """How long after the agent's last reply its objectives are graded."""
    episode_days: float = Field(7, gt=0, le=1e4)
    """A longer silence starts a new episode, and objectives see only the latest."""
    quality_night_hours: float = Field(2, ge=0, le=23)
    """How long after local midnight the day before is sampled."""
    learnings_minutes: float = Field(60, ge=0, le=1e6)
    """The least time between two merges of an agent's learnings under `baremo up`."""
    backlog_alert_hours: float = Field(6, gt=0, le=1e6)
    """The team is notified when live work has been due for longer."""

    @property
    def conversation_end(self) -> timedelta:
        return timedelta(minutes=self.conversation_end_minutes)

    @property
    def final_evaluation(self) -> timedelta:
        return timedelta(hours=self.final_evaluation_hours)

    @property
    def history_after(self) -> timedelta:
        return timedelta(hours=self.history_after_hours)


class Retention(Section):
    quality_days: float = Field(90, gt=0, le=1e5)
    """Quality results are deleted this long after they were graded."""
    transcript_days: float | None = Field(None, ge=1, le=1e5)
    """A conversation's words are deleted this long after its last message, and its scores stay. Never by default."""


class Masking(Section):
    """What is swapped for a placeholder in prompts, notifications and regression tests."""

    cards: bool = True
    emails: bool = False
    phones: bool = False
    national_ids: bool = False


class Files(Section):
    """The files that visitors upload, for agents with `read_files`."""

    folder: Annotated[str, Field(min_length=1)] = "files"
    """A path in a transcript starts here, or in its workspace's subfolder if there are several, and stays inside."""
    max_age_days: float = Field(90, gt=0, le=1e5)
    """A file that was uploaded longer ago is not read."""
    images: bool = True
    """Whether images are sent. They cannot be masked."""


class Settings(Section):
    """A Baremo project."""

    judge: JudgeSettings | None = None
    workspaces: dict[Name, Workspace] = Field(min_length=1)
    waits: Waits = Waits()
    retention: Retention = Retention()
    mask: Masking = Masking()
    files: Files = Files()
    regression_tests: str = "regression_tests"
    """The folder of the tests that `baremo quality convert` writes and `baremo test` plays."""
    inbox: str = "inbox"
    """The folder that `baremo up` watches for transcript files."""
    sources: dict[Name, Source] = Field(default_factory=dict)
    """Postgres tables to pull from, and how to read files whose columns or roles are not Baremo's."""
    allowed_hosts: tuple[str, ...] = ()
    """Hosts on a private network that links may point to."""
    app_url: WebAddress | None = None
    """Where people reach the review app, for links in alerts. By default, where `baremo up` serves it."""

    def agents(self) -> Iterator[tuple[str, str, Agent]]:
        for workspace_name, workspace in self.workspaces.items():
            for name, agent in workspace.agents.items():
                yield workspace_name, name, agent

    def agent(self, workspace: str, name: str) -> Agent:
        """An agent that has left the draft is still graded until that is published, with default settings."""
        known = self.workspaces.get(workspace)
        return known.agents[name] if known and name in known.agents else Agent()

    def judge_for(self, workspace: str, agent: str) -> JudgeSettings | None:
        return self.agent(workspace, agent).judge or self.judge

    def destinations_for(self, workspace: str, agent: str) -> tuple[str, ...]:
        own = self.agent(workspace, agent).notify
        return self.workspaces[workspace].notify if own is None and workspace in self.workspaces else own or ()


OPERATING_KEYS = set(Agent.model_fields) - set(AgentSettings.model_fields)
