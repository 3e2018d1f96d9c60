"""Langfuse's traces and observations, from its API or its exports."""

from collections.abc import Iterator
from typing import Any

from baremo.readers.times import utc_moment
from baremo.readers.traces import Span
from baremo.readers.values import Record, identifier, inner, label, nested
from baremo.sources import Source

SIGNATURES = (
    {"trace", "observations"},
    {"traceId", "startTime", "type"},
    {"trace_id", "start_time", "type"},
    {"id", "timestamp", "sessionId", "input"},
    {"id", "timestamp", "session_id", "input", "project_id"},
    {"id", "timestamp", "observations"},
)


def translate(record: Record, source: Source) -> Iterator[Span]:
    trace = inner(record, "trace") or record
    if "timestamp" in trace:
        yield _span(trace, identifier(trace, "id"), "trace")
    # The list of traces gives only the ids of their observations.
    observations = [o for o in nested(record, "observations", list) or () if isinstance(o, dict)]
    for observation in observations if "timestamp" in trace or "trace" in record else [record]:
        trace_id = identifier(observation, _key(observation, "traceId", "trace_id")) or identifier(trace, "id")
        yield _span(observation, trace_id, str(observation.get("type")).upper())


def _span(record: Record, trace_id: str | None, kind: str) -> Span:
    parent = label(record, _key(record, "parentObservationId", "parent_observation_id"))
    kinds: dict[str, Any] = {"trace": "trace", "GENERATION": "model", "TOOL": "tool"}
    return Span(
        trace_id=trace_id or "",
        id="" if kind == "trace" else label(record, "id") or "",
        parent_id=parent,
        kind=kinds.get(kind, "step"),
        name=label(record, "name"),
        start=utc_moment(record, _key(record, "startTime", "start_time", "timestamp")),
        end=utc_moment(record, _key(record, "endTime", "end_time")),
        input=record.get("input"),
        output=record.get("output"),
        fields={
            "conversation_id": identifier(record, _key(record, "sessionId", "session_id")),
            "visitor_id": identifier(record, _key(record, "userId", "user_id")),
        },
    )


def _key(record: Record, *spellings: str) -> str:
    """The API writes camelCase, and exports to storage write snake_case."""
    return next((key for key in spellings if key in record), spellings[0])
