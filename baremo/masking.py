"""Swaps personal data for placeholders in whatever leaves the warehouse.

Placeholders are numbered within one conversation, as in `[email 2]`. So a judge can tell whether two values are the
same, and nothing about a value can be worked out from its placeholder.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from baremo.calls import Json
from baremo.evidence import find_quote, spellings
from baremo.personal_data import Found, find, may_hold_any, replaced
from baremo.project import Masking
from baremo.text import to_json
from baremo.transcript import Turn
from baremo.versions import Version

# Stands for a whole value, where any part of it may be personal.
MASK = "[masked]"


class Masker:
    """Call it on a text. Give it all of a conversation, so that the numbers are the same wherever it is used."""

    def __init__(self, masking: Masking, turns: Sequence[Turn] = (), version: Version | None = None) -> None:
        self.masking = masking
        self._placeholders: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self._found: dict[str, list[Found]] = {}
        # The rubric's own come first, so that the system prompt is the same for every conversation.
        in_rubric = _in_rubric(version, masking) if version else []
        self._number(in_rubric)
        self._in_rubric = bool(in_rubric)
        self._in_turns = may_hold_any("|".join([text for turn in turns for text in _texts(turn)]), masking)
        if self._in_turns:
            self._learn(turns)

    def __call__(self, text: str) -> str:
        return replaced(text, self._replacements(text))

    def rubric(self, text: str) -> str:
        return self(text) if self._in_rubric else text

    def turns(self, turns: Sequence[Turn]) -> Sequence[Turn]:
        """Call it before any text is shortened, or half a number would get through."""
        return [self._turn(turn) for turn in turns] if self._in_turns else turns

    def with_source_quotes(self, answer: Any, turns: Mapping[int, Turn]) -> Any:
        """A judge's answer, with each quote of masked text turned back into the passage that it stands for."""
        if not self._in_turns:
            return answer
        if isinstance(answer, list):
            return [self.with_source_quotes(item, turns) for item in answer]
        if not isinstance(answer, dict):
            return answer
        if not isinstance(answer.get("quote"), str):
            return {key: self.with_source_quotes(item, turns) for key, item in answer.items()}
        cited = next((turn for number, turn in turns.items() if str(number) == str(answer.get("message"))), None)
        passages = (
            self._passage(quote, text)
            for text in (_texts(cited) if cited else ())
            for quote in spellings(answer["quote"])
        )
        return answer | {"quote": next(filter(None, passages), answer["quote"])}

    def _learn(self, turns: Sequence[Turn]) -> None:
        """A bare number is known by the question that it answers, and then wherever it is repeated."""
        question = ""
        for turn in turns:
            message = turn.message
            asked = message.step or question if message.role == "visitor" else ""
            for text in _texts(turn):
                found = find(text, self.masking, asked, self._placeholders)
                self._number(found)
                if asked and found:
                    self._found.setdefault(text, found)
            if message.role in ("agent", "staff") and message.text:
                question = message.text

    def _number(self, found: Iterable[Found]) -> None:
        for _, _, kind, value in found:
            if (kind, value) not in self._placeholders:
                self._counts[kind] += 1
                self._placeholders[kind, value] = f"[{kind} {self._counts[kind]}]"

    def _replacements(self, text: str) -> list[tuple[Found, str]]:
        found = find(text, self.masking, known=self._placeholders)
        found += [a for a in self._found.get(text, ()) if all(a.end <= b.start or b.end <= a.start for b in found)]
        self._number(found)
        return [(each, self._placeholders[each.kind, each.value]) for each in sorted(found)]

    def _turn(self, turn: Turn) -> Turn:
        message, upload = turn.message, turn.upload
        calls = message.tool_calls and tuple(replace(c, arguments=self(c.arguments)) for c in message.tool_calls)
        step, file = message.step and self(message.step), message.file and self(message.file)
        message = replace(message, text=self(message.text), step=step, file=file, tool_calls=calls)
        return replace(turn, message=message, upload=upload and replace(upload, text=self(upload.text)))

    def _passage(self, quote: str, text: str) -> str | None:
        replacements = self._replacements(text)
        masked = replaced(text, replacements)
        if not (quoted := find_quote(quote, masked)):
            return None
        start = masked.index(quoted)
        end = start + len(quoted)
        # Each placeholder in turn gives way to its value. An edge inside one moves out to take all of it.
        for found, placeholder in replacements:
            after, growth = found.start + len(placeholder), found.end - found.start - len(placeholder)
            start = start + growth if start >= after else min(start, found.start)
            end = max(end, after) + growth if end > found.start else end
        return text[start:end]


def masked_record(record: Json, known_keys: Container[str], is_harmless: Callable[[str, Any], bool]) -> Json:
    """Shows only which fields were filled. An unknown key may be personal too."""
    return {key if key in known_keys else MASK: v if is_harmless(key, v) else MASK for key, v in record.items()}


def _texts(turn: Turn) -> list[str]:
    message = turn.message
    if not (message.step or message.file or message.tool_calls):
        return [message.text]
    return [*message.texts, message.step or "", turn.upload.text if turn.upload else ""]


@lru_cache(maxsize=256)
def _in_rubric(version: Version, masking: Masking) -> list[Found]:
    return find(to_json([version.settings.model_dump(), version.instructions, version.references]), masking)
