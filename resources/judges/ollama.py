"""Ollama, through its native route: only there can it be told never to cut a prompt."""

import re
from typing import cast

import openai

from baremo.calls import Json, Outcome, Reply, Request
from baremo.errors import Unavailable, UserError
from baremo.prices import Usage
from baremo.project import OLLAMA_PORT
from resources.judges.errors import connection_reply, status_reply
from resources.judges.openai_chat import OpenAIChat
from resources.judges.profile import Profile

# The first release that heeds `truncate` and `shift`. Older ones ignore them, and cut.
OLDEST_VERSION = (0, 12, 6)


class Ollama(OpenAIChat):
    path = "/api/chat"

    def __init__(self, profile: Profile) -> None:
        address = profile.settings.base_url or f"http://127.0.0.1:{OLLAMA_PORT}"
        super().__init__(profile, address.rstrip("/").removesuffix("/v1"))
        self._version_checked = False

    async def ask(self, request: Request) -> Reply:
        if not self._version_checked:
            try:
                version = cast(Json, await self.client.get("/api/version", cast_to=object))["version"]
            except openai.APIStatusError as error:
                return status_reply(error.status_code, error.body, error.response.headers)
            except openai.APIConnectionError as error:
                return connection_reply(error)
            # A build from source calls itself 0.0.0.
            if (0, 0, 0) < tuple(map(int, re.findall(r"\d+", version)[:3])) < OLDEST_VERSION:
                text = f"Ollama {version} cuts long prompts silently. Upgrade it to 0.12.6 or later."
                return Reply(Outcome.MISCONFIGURED, text)
            self._version_checked = True
        return await super().ask(request)

    def body(self, request: Request) -> Json:
        settings = self.profile.settings
        body: Json = {
            "model": settings.model,
            "messages": [
                {"role": "system", "content": request.system},
                *({"role": "user", "content": caption, "images": [jpeg]} for caption, jpeg in request.images),
                {"role": "user", "content": request.user},
            ],
            "format": request.schema,
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self.profile.limits.context_tokens,
                "num_predict": request.max_output_tokens,
                "temperature": request.temperature or 0,
            },
        }
        if settings.effort:
            body["think"] = settings.effort != "none" and settings.effort
        return body

    def read(self, response: Json, request: Request) -> Reply:
        usage = Usage(int(response.get("prompt_eval_count", 0)), int(response.get("eval_count", 0)))
        if response.get("done_reason") != "length":
            return Reply(Outcome.ANSWERED, str(response["message"]["content"]), usage)
        if usage.output_tokens < request.max_output_tokens:
            return Reply(Outcome.TOO_LONG, "The answer ran out of context.", usage)
        return self.cut_off(usage, request)


async def model_digest(profile: Profile) -> str:
    """Identifies the weights, which a new pull can change under the same name."""
    ollama, model = Ollama(profile), profile.settings.model
    try:
        listed = cast(Json, await ollama.client.get("/api/tags", cast_to=object))["models"]
        digests = {entry["name"]: str(entry["digest"]) for entry in listed}
    except openai.APIError, LookupError, TypeError:
        raise Unavailable("Ollama did not list its models. Start it, or check `base_url`.") from None
    finally:
        await ollama.close()
    if found := digests.get(model) or digests.get(f"{model}:latest"):
        return found
    raise UserError(f"Ollama does not have {model}. Get it with `ollama pull {model}`.")
