"""Talks to the user's own agent, for regression tests."""

import asyncio
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

import aiohttp

from baremo.calls import Json
from baremo.errors import Unavailable
from baremo.project import Endpoint
from baremo.text import parse_json, storable, to_json
from baremo.transcript import Message, ToolCall
from resources.documents import plain_text
from resources.user_code import FunctionFailed, bearer_headers, call_function, make_importable

MAX_TOOL_ROUNDS = 8


class Chat:
    """One conversation with the agent. `played` is its transcript."""

    def __init__(
        self, endpoint: Endpoint, folder: Path, instructions: str | None, tool_results: Mapping[str, str]
    ) -> None:
        self.endpoint, self.folder, self.instructions, self.tool_results = endpoint, folder, instructions, tool_results
        self.id = f"baremo-test-{uuid4().hex[:12]}"
        self.history: list[Json] = []
        self.played: list[Message] = []

    async def say(self, text: str) -> None:
        """Raises Unavailable if the agent gives no answer."""
        self.history.append({"role": "user", "content": text})
        self._record("visitor", text)
        reply = {"openai": self._openai_reply, "http": self._http_reply, "python": self._python_reply}[
            self.endpoint.type
        ]
        try:
            await asyncio.wait_for(reply(), self.endpoint.timeout_seconds)
        except TimeoutError:
            raise Unavailable(f"The agent did not answer within {self.endpoint.timeout_seconds:g} seconds.") from None
        except LookupError, TypeError, ValueError, AttributeError:
            raise Unavailable(
                f"The agent's answer is not in the form that `type: {self.endpoint.type}` needs."
            ) from None

    async def _openai_reply(self) -> None:
        body: Json = {"model": self.endpoint.model}
        if self.endpoint.tools_file:
            body["tools"] = parse_json(plain_text(self.folder / self.endpoint.tools_file))
        system = [{"role": "system", "content": self.instructions}] if self.instructions else []
        for _ in range(MAX_TOOL_ROUNDS):
            url = f"{str(self.endpoint.url).rstrip('/')}/chat/completions"
            message = (await self._post(url, body | {"messages": system + self.history}))["choices"][0]["message"]
            calls = message.get("tool_calls") or []
            self.history.append(
                {"role": "assistant", "content": message.get("content")} | ({"tool_calls": calls} if calls else {})
            )
            made = tuple(ToolCall(call["function"]["name"], call["function"]["arguments"]) for call in calls)
            self._record("agent", message.get("content") or "", tool_calls=made or None)
            if not calls:
                return
            for call, tool in zip(calls, made, strict=True):
                result = self.tool_results.get(tool.name, "No result is available.")
                self.history.append({"role": "tool", "tool_call_id": call.get("id"), "content": result})
                self._record("tool", result, tool_name=tool.name)

    async def _http_reply(self) -> None:
        body = {"conversation_id": self.id, "message": self.history[-1]["content"], "messages": self.history}
        self._take(await self._post(str(self.endpoint.url), body))

    async def _python_reply(self) -> None:
        make_importable(self.folder)
        name, messages = str(self.endpoint.function), [dict(message) for message in self.history]
        try:
            answer = await call_function(name, lambda: pkgutil.resolve_name(name)(messages))
        except FunctionFailed as error:
            raise Unavailable(f"{name} failed: {error}") from None
        self._take(storable(answer))

    def _take(self, answer: Any) -> None:
        """A reply as text, or as {"reply": ..., "actions": [{"name": ..., "arguments": ..., "result": ...}]}."""
        answer = {"reply": answer} if isinstance(answer, str) else answer
        for action in answer.get("actions") or ():
            action = {"name": action} if isinstance(action, str) else action
            self._record("agent", "", tool_calls=(ToolCall(action["name"], to_json(action.get("arguments", {}))),))
            if "result" in action:
                self._record("tool", to_json(action["result"]), tool_name=action["name"])
        self.history.append({"role": "assistant", "content": answer["reply"]})
        self._record("agent", (answer["reply"] or "").strip())

    async def _post(self, url: str, body: Json) -> Any:
        headers = bearer_headers(self.endpoint.api_key_env)
        try:
            async with (
                aiohttp.ClientSession(headers=headers, trust_env=True) as http,
                http.post(url, json=body) as response,
            ):
                if response.status != 200:
                    raise Unavailable(f"The agent answered with HTTP {response.status}.")
                text = await response.text(errors="replace")
        except aiohttp.ClientError as error:
            raise Unavailable(f"The agent cannot be reached: {error}") from None
        return (
            storable(text)
            if response.content_type == "text/plain" and self.endpoint.type == "http"
            else parse_json(text)
        )

    def _record(self, role: Any, text: str, **fields: Any) -> None:
        self.played.append(Message(str(len(self.played) + 1), role, text, **fields))
