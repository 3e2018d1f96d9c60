"""Readers turn files into excerpts of conversations, and set bad rows aside.

bytes -> records (files) -> Baremo's names (formats, mapping) -> excerpts (shapes)
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import msgspec

from baremo.errors import UserError
from baremo.merging import Excerpt
from baremo.readers import times, values
from baremo.readers.files import FILE_TYPES, records_of, unpacked_file
from baremo.readers.formats import FORMATS, Format, format_with
from baremo.readers.mapping import OWN_NAMES, Mapping
from baremo.readers.placement import Placement
from baremo.readers.shapes import RecordReader
from baremo.readers.spool import Spool
from baremo.readers.tables import Records
from baremo.readers.traces import Span, fields_of, rows_of_trace
from baremo.readers.values import BadRow, Note, Record, Rejection, Unreadable
from baremo.sources import DateOrder

Item = Excerpt | Rejection | Note

# Where APIs and webhooks put the records that they carry.
_ENVELOPES = ("data", "payload", "item", "conversations", "results", "records", "rows", "items")
_OWN_KEYS = frozenset(("role", "text", "content", "conversation_id", "question"))


def check_format(name: str | None) -> None:
    if name not in (None, *FILE_TYPES, *FORMATS):
        raise UserError(f"There is no format {name!r}. Give --format {', '.join((*FILE_TYPES, *FORMATS))}, or none.")


def read_file(path: Path, file_format: str | None, placement: Placement) -> Iterator[Item]:
    """Stream a file. Raises UserError if it cannot be read at all."""
    return read_content(path.name, path, file_format, placement)


def read_content(name: str, content: Path | bytes, file_format: str | None, placement: Placement) -> Iterator[Item]:
    check_format(file_format)
    chosen, mapping = FORMATS.get(file_format or ""), Mapping(placement.source)

    def check_header(header: Sequence[str]) -> str | None:
        repeated = [column for column, count in Counter(header).items() if column and count > 1]
        if repeated and OWN_NAMES.known_columns(repeated[:1]):
            return f"it has more than one {repeated[0]} column; rename or remove one"
        fault = mapping.lacks(header)
        return None if fault and not mapping.columns and format_with(tuple(header)) else fault

    with unpacked_file(name, content) as file:
        records = partial(records_of, file, None if chosen else file_format, placement.source.encoding, check_header)
        yield from read_records(records(), placement, chosen, again=records)


def read_records(
    records: Records,
    placement: Placement,
    chosen: Format | None = None,
    again: Callable[[], Records] = lambda: iter(()),
) -> Iterator[Item]:
    """`again` gives the same records from their start, in case a date needs the others to settle its order."""
    mapping, order = Mapping(placement.source), placement.source.date_order

    def order_of(date: str) -> DateOrder:
        nonlocal order
        order = order or times.settle_order(date, _dates(again(), mapping))
        return order

    translator = _Translator(placement, RecordReader(placement, mapping, order_of), chosen)
    with closing(translator):
        yield from _with_neighbours(translator.read(records))


def unwrapped(record: Record, mapping: Mapping) -> Iterator[Record]:
    """The records inside an envelope such as {"data": [...]}, or else the record itself."""
    keys = tuple(record)
    if not _OWN_KEYS.isdisjoint(keys) or format_with(keys) or ("messages" not in keys and mapping.reads(keys)):
        yield record
        return
    for key in ("messages", *_ENVELOPES):
        inside = record.get(key)
        items = [inside] if isinstance(inside, dict) else inside
        if isinstance(items, list) and all(isinstance(item, dict) for item in items):
            if key == "messages" and not (items and all("conversation_id" in item for item in items)):
                break  # One conversation, rather than rows of many.
            yield from (found for item in items for found in unwrapped(item, mapping))
            return
    yield record


def _is_mapped(record: Record, mapping: Mapping) -> bool:
    """A team's own rows may also have columns, such as `event` and `account`, by which a product is known."""
    may_be_chatwoots = "role" not in record and ("message_type" in record or "messages" in record)
    return mapping.reads(tuple(record)) and bool(mapping.columns or not may_be_chatwoots)


class _Translator:
    def __init__(self, placement: Placement, mapped: RecordReader, chosen: Format | None) -> None:
        self.source, self.mapped, self.chosen = placement.source, mapped, chosen
        self.own = RecordReader(placement, OWN_NAMES, mapped.order_of)
        self.spans: Spool | None = None

    def read(self, records: Records) -> Iterator[Item]:
        mapping = self.mapped.mapping
        for line, item in records:
            if isinstance(item, dict):
                if not self.chosen and "role" in item and "conversation_id" in item:  # The common case, kept short.
                    yield self.mapped.read(line, item)
                    continue
                for record in unwrapped(item, mapping):
                    found = self.chosen or format_with(tuple(record))
                    if found and (self.chosen or not _is_mapped(record, mapping)):
                        yield from self._translated(line, record, found)
                    else:
                        yield self.mapped.read(line, record)
            elif isinstance(item, Unreadable):
                yield self.mapped.identified(Rejection.of(line, item.cause, item.content), item.salvage)
            else:
                yield item
        # The spans of a trace may be anywhere in a file.
        for _, stored in self.spans.groups() if self.spans else ():
            yield from self._trace([span for data in stored for span in msgspec.json.decode(data, type=list[Span])])

    def close(self) -> None:
        if self.spans:
            self.spans.close()

    def _translated(self, line: int, record: Record, found: Format) -> Iterator[Item]:
        conversation = record.get("conversation_id") or values.inner(record, "conversation").get("id")
        try:
            for item in found.translate(record, self.source):
                if isinstance(item, Span):
                    item.line, self.spans = line, self.spans or Spool(msgspec.json.encode)
                    self.spans.add((item.trace_id, ""), item)
                else:
                    conversation = item.get("conversation_id")
                    yield self.own.read(line, item)
        except BadRow as fault:
            known = {"conversation_id": conversation, "message_id": record.get("id"), "messages": True}
            rejection = self.own.identified(Rejection.of(line, str(fault), record), known | {"id": record.get("id")})
            # An entry in a list of conversations is no row of one, and must not hold back the full copy.
            yield rejection if conversation else rejection._replace(workspace=None)

    def _trace(self, spans: list[Span]) -> Iterator[Item]:
        line = spans[0].line
        try:
            rows = list(rows_of_trace(spans))
        except BadRow as fault:
            rejection = self.own.identified(Rejection.of(line, str(fault), spans), fields_of(spans))
            # With no workspace it holds back only a conversation that this load adds to, since a
            # batch of spans often has nothing but the wrappers of calls that another batch brought.
            yield rejection._replace(workspace=None, is_whole=True)
        else:
            yield from (self.own.read(line, row) for row in rows)


def _with_neighbours(items: Iterable[Item]) -> Iterator[Item]:
    """A rejected row that names no conversation is taken to belong to the rows before it, or those after."""
    before: Excerpt | None = None
    orphans: list[Rejection] = []

    def adopted(after: Excerpt | None) -> Iterator[Rejection]:
        homes = dict.fromkeys(
            (row.workspace, row.conversation_id) for row in (before, after) if row and not row.is_whole
        )
        for orphan in orphans:
            for position, (workspace, conversation_id) in enumerate(homes or [(orphan.workspace, None)]):
                yield orphan._replace(workspace=workspace, conversation_id=conversation_id, is_copy=position > 0)
        orphans.clear()

    for item in items:
        if type(item) is Excerpt:
            if orphans:
                yield from adopted(item)
            before = item
            if item.messages or item.ends:
                yield item
        elif isinstance(item, Rejection) and item.conversation_id is None and not item.is_whole:
            orphans.append(item)
            if len(orphans) >= 1000:
                yield from adopted(None)
        else:
            yield item
    yield from adopted(None)


def _dates(records: Records, mapping: Mapping) -> Iterator[str]:
    for _, item in records:
        for record in unwrapped(item, mapping) if isinstance(item, dict) else ():
            with suppress(BadRow):
                record = mapping.renamed(record)
                for row in (record, *map(mapping.renamed, values.objects(record, "messages"))):
                    yield from (row[key] for key in ("sent_at", "answered_at") if isinstance(row.get(key), str))
