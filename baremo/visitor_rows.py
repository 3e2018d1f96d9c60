"""Tells which rejected rows are a visitor's. Such a row may be broken JSON, or cells that are out of place."""

import re
from collections.abc import Iterable
from contextlib import suppress

from baremo.readers.mapping import Mapping
from baremo.sources import NO_MAPPING, Source
from baremo.text import parse_json

# A shorter id might stand in a row by chance, so there it counts only under the visitor's column.
_DISTINCTIVE = 6
# A shorter one, in a cell of unknown column, might be the serial number of a message.
_UNMISTAKABLE = 10
_PRODUCTS_KEYS = ("user_id", "userId")
_VALUE = re.compile(r'(?:"(?P<key>[^"\\]*)"\s*:\s*)?(?P<value>"(?:[^"\\]|\\.)*"|[\d.]+)')


class VisitorRows:
    def __init__(self, visitor_id: str, sources: Iterable[Source]) -> None:
        self.visitor_id = visitor_id
        self.pattern = rf"(?<![[:alnum:]._-]){re.escape(visitor_id)}(?![[:alnum:]@_-])"  # For Postgres.
        self._mappings = [Mapping(source) for source in (NO_MAPPING, *sources)]

    def mentions(self, content: str) -> bool:
        """Of a row that matches `pattern`."""
        return len(self.visitor_id) >= _DISTINCTIVE or self._names_visitor(content)

    def places(self, content: str, conversation_id: str) -> bool:
        """Whether it says that this conversation is the visitor's. A row may be held for a mere neighbour."""
        values = {value for _, value in _values(content) if value}
        return conversation_id in values and self._names_visitor(content)

    def _names_visitor(self, content: str) -> bool:
        return any(self._is_theirs(key) for key, value in _values(content) if value == self.visitor_id)

    def _is_theirs(self, key: str | None) -> bool:
        if key is None:
            return len(self.visitor_id) >= _UNMISTAKABLE
        return key in _PRODUCTS_KEYS or any("visitor_id" in each.known_columns([key]) for each in self._mappings)


def _values(content: str) -> list[tuple[str | None, str]]:
    found = []
    for match in _VALUE.finditer(content):
        with suppress(ValueError):
            found.append((match["key"], str(parse_json(match["value"])).strip().removesuffix(".0")))
    return found
