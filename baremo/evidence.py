"""Checks that what a judge quotes really stands in the message it cites."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from baremo.calls import Json
from baremo.text import parse_json, shorten
from baremo.transcript import Message, Turn

MAX_QUOTE_CHARS = 500
_ENDS_IN_NUMBER, _GOES_ON = re.compile(r"\d[.,]?$"), re.compile(r"[.,]?\d")
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")

EVIDENCE_SCHEMA: Json = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"message": {"type": "integer"}, "quote": {"type": "string"}},
        "required": ["message", "quote"],
        "additionalProperties": False,
    },
}


class Citation(NamedTuple):
    message: Message
    quote: str  # In the source's own spelling.
    is_from_file: bool = False  # It stands in a file that was read, or names an image that was shown.

    @property
    def source(self) -> str:
        if self.is_from_file:
            return "file"
        if self.message.role != "visitor":
            return "tool_result" if self.message.role == "tool" else self.message.role
        if self.message.step:
            return "step_answer"
        return "file" if self.message.file and self.quote not in self.message.text else "visitor"

    def stored(self) -> Json:
        label = {
            "step_answer": self.message.step,
            "file": self.message.file,
            "tool_result": self.message.tool_name,
        }
        return {
            "message_id": self.message.id,
            "source": self.source,
            "label": label.get(self.source),
            "quote": shorten(self.quote, MAX_QUOTE_CHARS),
        }


def check_citations(claimed: Any, shown: Mapping[int, Turn]) -> tuple[list[Citation], int]:
    """The citations that hold, and how many did not."""
    if not claimed:
        return [], 0
    checked = [_check(item, shown) for item in (claimed if isinstance(claimed, list) else [claimed])]
    return list(dict.fromkeys(citation for citation in checked if citation)), checked.count(None)


def _check(item: Any, shown: Mapping[int, Turn]) -> Citation | None:
    if not isinstance(item, dict) or not isinstance(quote := item.get("quote"), str):
        return None
    number = str(item.get("message"))
    turn = shown.get(int(number)) if number.isdecimal() and len(number) < 10 else None
    if turn is None:
        return None
    texts = [(text, False) for text in turn.message.texts]
    if upload := turn.upload:
        texts.insert(0, (str(turn.message.file) if upload.image else upload.text, True))
    for text, is_from_file in texts:
        for spelling in spellings(quote):
            if found := find_quote(spelling, text):
                return Citation(turn.message, found, is_from_file)
    return None


def spellings(quote: str) -> list[str]:
    if "\\" in quote:  # The judge may have copied the prompt's own escapes.
        with suppress(ValueError):
            return [quote, parse_json(f'"{quote}"')]
    return [quote]


def find_quote(quote: str, text: str) -> str | None:
    """The passage of the text that the quote stands for, ignoring case, spacing and Unicode form."""
    quote = quote.strip()
    if quote != text.strip() and all(unicodedata.category(char)[0] in "PZC" for char in quote):
        return None  # A comma or a full stop stands almost anywhere.
    if quote and quote in text and (text.isascii() or unicodedata.is_normalized("NFC", text)):
        start = text.index(quote)
        if not _splits_a_number(text, start, start + len(quote)):
            return quote
    wanted = "".join(map(_fold, quote))
    pieces = [_fold(char) for char in text]
    folded = "".join(pieces)
    origins = [position for position, piece in enumerate(pieces) for _ in piece]
    start = folded.find(wanted) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        first, last = origins[start], origins[end - 1] + 1
        drops_an_accent = end < len(folded) and unicodedata.combining(folded[end])  # "si" is not "sí".
        if not drops_an_accent and not _splits_a_number(text, first, last):
            return text[first:last]
        start = folded.find(wanted, start + 1)
    return None


def _splits_a_number(text: str, start: int, end: int) -> bool:
    """500 does not stand in 15000. A longer passage that merely stops inside a number still stands."""
    if text[start].isdigit() and _ENDS_IN_NUMBER.search(text[max(start - 2, 0) : start]):
        return True
    return text[end - 1].isdigit() and " " not in text[start:end] and bool(_GOES_ON.match(text, end))


@lru_cache(maxsize=4096)
def _fold(char: str) -> str:
    plain = unicodedata.normalize("NFKD", char.casefold()).casefold().translate(_TYPOGRAPHY)
    return "".join(c for c in plain if not c.isspace() and unicodedata.category(c) != "Cf")
