"""A judge that is named on the command line."""

from typing import Any, NamedTuple

from pydantic import ValidationError

from baremo.errors import UserError
from baremo.project import JudgeSettings

_PROVIDERS = ("openai", "anthropic", "ollama")
_OF_ONE_MODEL = {"price", "context_tokens", "effort"}


class JudgeChoice(NamedTuple):
    name: str | None = None  # A model, or provider:model.
    base_url: str | None = None
    price: tuple[float, float] | None = None
    criteria_per_call: int | None = None

    def applied_to(self, judge: JudgeSettings | None) -> JudgeSettings:
        """Another model keeps the server and key of its provider, and a key never goes to another server."""
        settings: dict[str, Any] = judge.model_dump(exclude_unset=True) if judge else {}
        if self.name:
            provider, _, model = self.name.partition(":")
            if provider not in _PROVIDERS:
                provider, model = settings.get("provider", ""), self.name
            if provider not in _PROVIDERS or not model:
                raise UserError("Write --judge as provider:model, such as openai:gpt-6-luna or ollama:qwen3:8b.")
            if provider != settings.get("provider"):
                settings = {key: value for key, value in settings.items() if key == "criteria_per_call"}
            elif model != settings["model"]:
                settings = {key: value for key, value in settings.items() if key not in _OF_ONE_MODEL}
            settings |= {"provider": provider, "model": model}
        if self.base_url and self.base_url != settings.get("base_url"):
            settings |= {"base_url": self.base_url, "api_key_env": None}
        if self.price:
            settings["price"] = {"input": self.price[0], "output": self.price[1]}
        if self.criteria_per_call:
            settings["criteria_per_call"] = self.criteria_per_call
        try:
            return JudgeSettings.model_validate(settings)
        except ValidationError as error:
            fault = error.errors()[0]
            where, cause = ".".join(map(str, fault["loc"])) or "settings", fault["msg"].removeprefix("Value error, ")
            raise UserError(f"The judge's {where} cannot be used: {cause}.") from None
