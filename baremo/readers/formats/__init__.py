"""Other products' formats. Each is known by its keys, and is translated into Baremo's own rows or into spans."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Protocol

from baremo.readers.formats import chatwoot, elevenlabs, intercom, langfuse, opentelemetry, responses
from baremo.readers.traces import Span
from baremo.readers.values import Record
from baremo.sources import Source


class Format(Protocol):
    @property
    def SIGNATURES(self) -> tuple[set[str], ...]:
        """A record is of this format if it has all the keys of one of these."""

    @property
    def translate(self) -> Callable[[Record, Source], Iterable[Record | Span]]: ...


FORMATS: dict[str, Format] = {
    "chatwoot": chatwoot,
    "intercom": intercom,
    "elevenlabs": elevenlabs,
    "opentelemetry": opentelemetry,
    "langfuse": langfuse,
    "responses": responses,
}


@lru_cache(maxsize=256)
def format_with(keys: tuple[str, ...]) -> Format | None:
    return next((f for f in FORMATS.values() if any(signature.issubset(keys) for signature in f.SIGNATURES)), None)
