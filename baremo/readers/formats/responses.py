"""Logged calls to OpenAI's Responses API: the request's `input` beside the response's `output`."""

from collections.abc import Iterator

from baremo.readers.traces import Span, rows_of_trace
from baremo.readers.values import BadRow, Record, identifier, inner, unpacked
from baremo.sources import Source
from baremo.text import digest, to_json
from baremo.transcript import Details

SIGNATURES = ({"input", "output"}, {"object", "output"})

_FIELDS = ("workspace", "agent", "ended", *Details.__struct_fields__)


def translate(record: Record, source: Source) -> Iterator[Record]:
    if "input" not in record:
        raise BadRow("a response does not hold what the visitor wrote; log the request's `input` beside its `output`")
    if "messages" in record or ("instructions" not in record and _is_text(record["input"], record.get("output"))):
        yield record | {"question": record["input"], "answer": record.get("output")}  # Baremo's own shapes.
        return
    conversation = (
        identifier(record, "conversation_id")
        or identifier(record, "session_id")
        or identifier(inner(record, "conversation"), "id")
        or identifier(record, "conversation")
    )
    if record.get("previous_response_id") and not conversation:
        raise BadRow("it continues an earlier response and names no conversation; add `conversation_id`")
    sent_at = record.get("sent_at") or record.get("created_at") or record.get("timestamp")
    call = Span(
        trace_id=identifier(record, "id") or digest(to_json(record)),
        id="response",
        parent_id=None,
        kind="model",
        name=None,
        start=None,
        end=None,
        input={"system": record.get("instructions"), "input": record["input"]},
        output=record.get("output"),
        fields={key: record.get(key) for key in _FIELDS} | {"conversation_id": conversation, "sent_at": sent_at},
    )
    yield from rows_of_trace([call])


def _is_text(*cells: object) -> bool:
    return not any(isinstance(unpacked(cell), list | dict) for cell in cells)
