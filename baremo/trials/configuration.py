"""The settings in `trial.yaml`, and a configuration frozen under its hash."""

import sys
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from baremo.calls import Json, Request
from baremo.project import JudgeSettings, VariableName, WebAddress
from baremo.prompting import quoted
from baremo.section import Section
from baremo.text import digest, to_json
from baremo.trials.cases import PlainName
from baremo.trials.contract import Contract

NO_TEMPERATURE = "the provider takes none"
_USER_MESSAGE = "<request id={id}>\n{text}\n</request>"
_ONLY_WITH = {
    "model": "prompt_file",
    "temperature": "prompt_file",
    "max_output_tokens": "prompt_file",
    "token_env": "url",
}


class Configuration(Section):
    """One automation under test: a prompt with a model, an HTTP endpoint or a Python function."""

    flow_version: str = "1"
    """Change it whenever something changes that Baremo cannot see, such as the code behind a URL."""
    prompt_file: str | None = None
    model: JudgeSettings | None = None
    model_digest: str | None = None
    """Of the model's weights, where you know it. Ollama's is read from the server."""
    temperature: float | None = Field(None, ge=0, le=2)
    max_output_tokens: int = Field(4000, ge=1)
    url: WebAddress | None = None
    token_env: VariableName | None = None
    """The environment variable that holds the endpoint's bearer token."""
    python: str | None = None
    write: Literal["insert", "upsert"] = "insert"
    """How the flow writes to its destination. An upsert replaces the record that has the same request id."""
    input_limit: int = Field(20_000, ge=1)
    """In characters. A longer request is not sent, and never cut."""
    timeout_seconds: float = Field(60, gt=0, le=86_400)
    retries: int = Field(2, ge=0, le=10)
    concurrency: int | None = Field(None, ge=1, le=1000)

    @field_validator("python")
    @classmethod
    def _names_a_function(cls, target: str) -> str:
        file, _, function = target.rpartition(":")
        if not (file.endswith(".py") and function.isidentifier()):
            raise ValueError("write a file in the trial's folder and its function, such as rules.py:prepare")
        return target

    @model_validator(mode="after")
    def _is_one_automation(self) -> Self:
        if sum(map(bool, (self.prompt_file, self.url, self.python))) != 1:
            raise ValueError("give exactly one of `prompt_file`, `url` and `python`")
        for key, needed in _ONLY_WITH.items():
            if key in self.model_fields_set and not getattr(self, needed):
                raise ValueError(f"`{key}` applies only with `{needed}`; remove it")
        if self.prompt_file and (self.model is None or self.model.provider == "recorded"):
            raise ValueError("a prompt needs a live model, such as `model: {provider: openai, model: gpt-6-luna}`")
        if self.model and (misplaced := {"timeout_seconds", "concurrency"} & self.model.model_fields_set):
            raise ValueError(f"write `{min(misplaced)}` beside `model`, not inside it")
        return self

    @property
    def source_file(self) -> str | None:
        return self.prompt_file or (self.python and self.python.rpartition(":")[0])


class TrialSettings(Section):
    description: str = ""
    """Where the cases come from. It heads the report."""
    workspace: str | None = None
    """Whose budget pays. It may be left out where the project has only one."""
    data: Literal["synthetic", "real"]
    authorisation: str | None = None
    """Who allowed real requests to be used for this, and when."""
    retention_days: int | None = Field(None, ge=1, le=36_500)
    configurations: dict[PlainName, Configuration] = Field(min_length=1)

    @model_validator(mode="after")
    def _real_requests_are_accounted_for(self) -> Self:
        if self.data == "real" and not (self.authorisation and self.retention_days):
            raise ValueError("real requests need `authorisation` (who allowed their use) and `retention_days`")
        if self.data == "synthetic" and self.retention_days:
            raise ValueError("synthetic cases are kept whole; remove `retention_days`, or write `data: real`")
        return self


@dataclass(frozen=True)
class Frozen:
    """A configuration with all that can change its results."""

    name: str
    settings: Configuration
    contract: Contract
    source: str | None  # The prompt, or the Python file.
    temperature: float | None = None
    imports: dict[str, str] | None = None  # The digest of each of the trial's files that the Python file imports.

    @property
    def prompt(self) -> str:
        return (self.source or "").replace("{{schema}}", to_json(self.contract.schema))

    def request(self, request_id: str, text: str) -> Request:
        user = _USER_MESSAGE.format(id=quoted(request_id), text=quoted(text))
        limit = self.settings.max_output_tokens
        return Request(self.prompt, user, self.contract.schema, limit, temperature=self.temperature)

    def described(self, model_digest: str | None = None) -> Json:
        settings = self.settings
        shared = settings.model_dump(include={"flow_version", "write", "input_limit", "timeout_seconds", "retries"})
        shared |= {
            "schema": self.contract.schema,
            "contract": self.contract.digest,
            "model_digest": model_digest or settings.model_digest,
        }
        if model := settings.model:
            return shared | {
                "runtime": model.provider + (f" at {_without_secrets(model.base_url)}" if model.base_url else ""),
                "model": model.model,
                "prompt": self.prompt,
                "user_message": _USER_MESSAGE,
                "temperature": NO_TEMPERATURE if self.temperature is None else self.temperature,
                "effort": model.effort,
                "context_tokens": model.context_tokens,
                "max_output_tokens": settings.max_output_tokens,
            }
        if settings.url:
            return shared | {"runtime": f"HTTP at {_without_secrets(settings.url)}"}
        runtime = f"Python {sys.version_info.major}.{sys.version_info.minor}, {settings.python}"
        return shared | {"runtime": runtime, "source_digest": digest(self.source, self.imports)}

    def hash(self, model_digest: str | None = None) -> str:
        return digest(self.described(model_digest))[:12]


def _without_secrets(url: str) -> str:
    """A webhook's path, query or login is often its only key."""
    return f"{urlsplit(url).netloc.rpartition('@')[2]} (address {digest(url)[:8]})"
