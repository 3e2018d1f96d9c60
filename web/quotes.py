"""Finds the judge's quotes in the transcript, so that following one can light it up."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from baremo.calls import Json
from baremo.text import digest


class Quotes:
    def __init__(self, citations: Iterable[Json]) -> None:
        self._by_message: dict[str, dict[str, str]] = defaultdict(dict)
        for citation in citations:
            self._by_message[citation["message_id"]][self.name(citation)] = citation["quote"]

    def name(self, citation: Json) -> str:
        return digest(citation["message_id"], citation["quote"])[:8]

    def pieces(self, message_id: str, text: str) -> list[tuple[str, str]]:
        """The whole text in order, each piece with the names of the quotes that cover it. Quotes may overlap."""
        places = {}
        for name, quote in self._by_message[message_id].items():
            quote = quote if quote in text else quote.removesuffix("…")  # A long one was stored cut short.
            if (start := text.find(quote)) >= 0:
                places[name] = range(start, start + len(quote))
        cuts = sorted({0, len(text), *(edge for place in places.values() for edge in (place.start, place.stop))})
        return [
            (text[start:end], " ".join(name for name, place in places.items() if start in place))
            for start, end in pairwise(cuts)
        ]
