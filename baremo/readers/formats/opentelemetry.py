"""OpenTelemetry's GenAI spans, as OTLP JSON or as Tempo and Jaeger export them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from baremo.readers.times import utc_moment
from baremo.readers.traces import Span
from baremo.readers.values import Record, identifier, inner, label, objects, unpacked
from baremo.sources import Source

SIGNATURES = ({"resourceSpans"}, {"batches"}, {"traceID", "spans"})

_CONVERSATION = ("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gcp.vertex.agent.session_id")
_MODEL_CALLS = ("chat", "generate_content", "text_completion")


def translate(record: Record, source: Source) -> Iterator[Span]:
    for span in objects(record, "spans"):  # Jaeger.
        attributes = {str(tag.get("key")): tag.get("value") for tag in objects(span, "tags")}
        parent = next((label(reference, "spanID") for reference in objects(span, "references")), None)
        start, duration = utc_moment(span, "startTime"), span.get("duration")
        end = (
            start + timedelta(microseconds=duration)
            if start and type(duration) is int and 0 <= duration < 1e13
            else None
        )
        yield _span(label(span, "traceID"), label(span, "spanID"), parent, start, end, attributes)
    for resource in objects(record, "resourceSpans") + objects(record, "batches"):
        for scope in objects(resource, "scopeSpans") + objects(resource, "instrumentationLibrarySpans"):
            for span in objects(scope, "spans"):
                # Content may be recorded on an event of the span instead.
                attributes = _attributes(
                    [pair for holder in (*objects(span, "events"), span) for pair in objects(holder, "attributes")]
                )
                start, end = utc_moment(span, "startTimeUnixNano"), utc_moment(span, "endTimeUnixNano")
                ids = label(span, "traceId"), label(span, "spanId"), label(span, "parentSpanId")
                yield _span(*ids, start, end, attributes)


def _span(
    trace_id: str | None,
    span_id: str | None,
    parent_id: str | None,
    start: datetime | None,
    end: datetime | None,
    attributes: Record,
) -> Span:
    operation = attributes.get("gen_ai.operation.name")
    conversation = next(filter(None, (identifier(attributes, key) for key in _CONVERSATION)), None)
    fields = {"conversation_id": conversation, "visitor_id": identifier(attributes, "user.id")}
    span = Span(trace_id or "", span_id or "", parent_id, "step", None, start, end, fields=fields)
    if operation == "execute_tool":
        span.kind, span.name = "tool", label(attributes, "gen_ai.tool.name")
        span.output = attributes.get("gen_ai.tool.call.result", attributes.get("gcp.vertex.agent.tool_response"))
        return span
    span.input = _content(attributes, "gen_ai.input.messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request")
    span.output = _content(attributes, "gen_ai.output.messages", "gen_ai.completion", "gcp.vertex.agent.llm_response")
    if instructions := unpacked(attributes.get("gen_ai.system_instructions")):
        span.input = {"system": instructions, "messages": unpacked(span.input)}
    is_model_call = operation in _MODEL_CALLS or (operation is None and "gen_ai.request.model" in attributes)
    if is_model_call or (operation is None and span.input):
        span.kind = "model"
    elif operation != "invoke_agent":
        span.input = span.output = None  # Such as an embedding.
    return span


def _content(attributes: Record, current: str, older: str, google: str) -> Any:
    return attributes.get(current) or _numbered(attributes, older) or attributes.get(older) or attributes.get(google)


def _numbered(attributes: Record, prefix: str) -> list[Record]:
    """Older instrumentations flatten a list into keys such as gen_ai.prompt.2.tool_calls.0.name."""
    items: dict[int, Record] = {}
    for key, value in attributes.items():
        number, _, field = key.removeprefix(f"{prefix}.").partition(".")
        if key.startswith(f"{prefix}.") and number.isdecimal() and len(number) < 7:
            items.setdefault(int(number), {})[field] = value
    messages = [items[number] for number in sorted(items)]
    return [m | {"tool_calls": _numbered(m, "tool_calls")} for m in messages] if prefix != "tool_calls" else messages


def _attributes(pairs: list[Record]) -> Record:
    return {str(pair.get("key")): _value(inner(pair, "value")) for pair in pairs}


def _value(typed: Record) -> Any:
    if "kvlistValue" in typed:
        return _attributes(objects(inner(typed, "kvlistValue"), "values"))
    if "arrayValue" in typed:
        return [_value(item) for item in objects(inner(typed, "arrayValue"), "values")]
    return next(iter(typed.values()), None)
