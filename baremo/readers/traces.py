"""Turns the spans of one trace into what the visitor and the agent said.

A trace records a program, not a conversation: each model call repeats the history, a call may be recorded by two
nested spans, and some calls classify or check and speak to no one.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from baremo.merging import CARRIED
from baremo.readers import payloads
from baremo.readers.messages import as_text
from baremo.readers.values import BadRow, Record, unpacked
from baremo.text import digest
from baremo.transcript import Message

_NO_TIME = datetime.max.replace(tzinfo=UTC)


class Span(msgspec.Struct):
    trace_id: str
    id: str
    parent_id: str | None
    kind: Literal["trace", "model", "tool", "step"]
    name: str | None
    start: datetime | None
    end: datetime | None
    input: Any = None
    output: Any = None
    fields: Record = {}  # What it says of the conversation, in Baremo's names.
    line: int = 0


@dataclass
class Call:
    span: Span
    instructions: list[Message]
    history: list[Message]  # Up to and including the agent's last message.
    prompt: list[Message]  # What came after that.
    output: list[Message]

    @property
    def visitor_texts(self) -> list[str]:
        return [message.text for message in self.history + self.prompt if message.role == "visitor"]


def fields_of(spans: list[Span]) -> Record:
    stated = {key: value for span in reversed(spans) for key, value in span.fields.items() if value is not None}
    return {"conversation_id": spans[0].trace_id} | stated


def rows_of_trace(spans: list[Span]) -> Iterator[Record]:
    if not spans[0].trace_id:
        raise BadRow("a span has no trace id; export it with one")
    spans = sorted({span.id: span for span in spans}.values(), key=lambda span: span.start or _NO_TIME)
    outer, calls = _outermost(spans), _calls(spans)
    asked = next(filter(lambda call: any(m.role == "visitor" for m in call.prompt), outer), None)
    thread = _thread(calls, asked)
    opening = _opening(thread, asked)
    if opening is None:
        if any(span.kind in ("trace", "model") for span in spans):
            raise BadRow(
                "the trace holds no message content, or none that shows who said what; "
                "have the instrumentation record each call's input and output messages"
            )
        return  # Such as a health check.
    said = _with_answer(_exchange(spans, calls, thread, asked), outer)
    if not any(message.role == "agent" for message in said):
        said += _structured_answer([*outer, *reversed(thread)])
    instructions = next(filter(None, (call.instructions for call in (*thread, *outer))), [])
    start = next((message.stated_at for message in said), opening.span.start)
    carried = [replace(message, stated_at=start) for message in instructions + opening.history]
    yield from _rows(spans, carried, said)


def _call(span: Span) -> Call:
    messages = payloads.input_messages(span.input)
    instructions = [m for m in messages if m.role == "system"] or payloads.response_instructions(span.output)
    messages = [message for message in messages if message.role != "system"]
    cut = max((position for position, message in enumerate(messages, 1) if message.role == "agent"), default=0)
    return Call(span, instructions, messages[:cut], messages[cut:], payloads.output_messages(span.output))


def _outermost(spans: list[Span]) -> list[Call]:
    """The trace and its root span, whose input and output are what the application took and gave."""
    recorded = {span.id for span in spans if span.kind != "trace" and (span.input or span.output)}
    parents = {span.id: span.parent_id for span in spans}
    roots = [s for s in spans if s.kind == "step" and s.id in recorded and recorded.isdisjoint(_ancestors(s, parents))]
    # Several of them are steps inside an application that recorded nothing itself.
    return [_call(span) for span in [s for s in spans if s.kind == "trace"] + (roots if len(roots) == 1 else [])]


def _ancestors(span: Span, parents: dict[str, str | None]) -> list[str]:
    found: dict[str, None] = {}
    parent = span.parent_id
    while parent and parent not in found and len(found) < 1000:
        found[parent] = None
        parent = parents.get(parent)
    return list(found)


def _calls(spans: list[Span]) -> list[Call]:
    """Each model call once. Of nested records the innermost counts, and the others fill its gaps."""
    parents = {span.id: span.parent_id for span in spans}
    calls = {span.id: _call(span) for span in spans if span.kind == "model"}
    wrappers = set()
    for call in calls.values():
        for wrapper in (calls[parent] for parent in _ancestors(call.span, parents) if parent in calls):
            wrappers.add(wrapper.span.id)
            call.output = call.output or wrapper.output
            if not (call.history or call.prompt):
                call.instructions, call.history, call.prompt = wrapper.instructions, wrapper.history, wrapper.prompt
    return [c for key, c in calls.items() if key not in wrappers and (c.history or c.prompt or c.output)]


def _thread(calls: list[Call], asked: Call | None) -> list[Call]:
    """The calls that hold the conversation, rather than a classifier's, a guardrail's or a title's."""
    if not calls:
        return []
    question = asked.visitor_texts[-1] if asked else None
    main = max(
        calls,
        key=lambda call: (
            question in call.visitor_texts,
            len(call.history + call.prompt),
            sum(len(message.text) for message in call.output),
        ),
    )
    return [
        call
        for call in calls
        if not (call.history or call.prompt)
        or (
            set(call.visitor_texts) <= set(main.visitor_texts)
            and (call.instructions == main.instructions or any(message.tool_calls for message in call.output))
        )
    ]


def _opening(thread: list[Call], asked: Call | None) -> Call | None:
    """The call whose history came before this trace."""
    first = next((call for call in thread if call.history or call.prompt), None)
    if asked and (asked.history or first is None or not first.history):
        return asked
    return first


def _exchange(spans: list[Span], calls: list[Call], thread: list[Call], asked: Call | None) -> list[Message]:
    said = [replace(message, stated_at=asked.span.start) for message in asked.prompt] if asked else []
    # Where the visitor's words reach the model inside a template, its prompts and drafts are the program's own.
    is_verbatim = asked is None or any(asked.visitor_texts[-1] in call.visitor_texts for call in thread)
    is_templated = not is_verbatim and any(call.visitor_texts for call in thread)
    has_results = any(message.role == "tool" for call in thread for message in call.prompt)
    tools = {tool.name for call in thread for message in call.output for tool in message.tool_calls or ()}
    by_span = {call.span.id: call for call in thread}
    steps = [
        span
        for span in spans
        if span.id in by_span
        or (not has_results and span.output and (span.name in tools or (span.kind == "tool" and not calls)))
    ]
    before: Call | None = None
    for span, following in zip(steps, [*steps[1:], None], strict=False):
        # A streamed call may end after the next has begun.
        end = min(_known(span.end or span.start, following.start if following else None), default=None)
        call = by_span.get(span.id)
        if call is None:
            said.append(Message("", "tool", as_text(unpacked(span.output)), end, tool_name=span.name))
            continue
        is_retry = before and call.prompt and (before.history, before.prompt) == (call.history, call.prompt)
        is_asked = asked is not None and (before is None or not is_verbatim)
        for message in () if is_retry else call.prompt:
            if not (is_asked and message.role == "visitor"):
                said.append(replace(message, stated_at=span.start))
        for message in call.output:
            if message.tool_calls or not is_templated or call is thread[-1]:
                said.append(replace(message, stated_at=end))
        before = call if call.history or call.prompt else before
    return said


def _with_answer(said: list[Message], outer: list[Call]) -> list[Message]:
    """What the application gave back is what the visitor saw, even where the model wrote something else."""
    answers = (message for call in outer for message in reversed(call.output) if message.role == "agent")
    answer = next((message for message in answers if message.text.strip() and not message.tool_calls), None)
    if answer is None:
        return said
    last = said[-1] if said else None
    if last and last.role == "agent" and not last.tool_calls:
        return [*said[:-1], replace(last, text=answer.text)]
    times = [moment for call in outer for moment in (call.span.start, call.span.end)]
    return [*said, replace(answer, stated_at=max(_known(*times, *(m.stated_at for m in said)), default=None))]


def _structured_answer(calls: list[Call]) -> list[Message]:
    """Kept whole, or the visitor would seem to have had no reply."""
    for call in calls:
        if text := payloads.structured_output(call.span.output):
            return [Message("", "agent", text, call.span.end or call.span.start)]
    return []


def _known(*times: datetime | None) -> list[datetime]:
    return [moment for moment in times if moment]


def _rows(spans: list[Span], carried: list[Message], said: list[Message]) -> Iterator[Record]:
    """Ids come from content, so that a message is the same one whichever span of the trace brings it."""
    fields, seen = fields_of(spans), Counter[str]()
    latest = None
    for position, message in enumerate(carried + said):
        content = digest(message.content)[:12]
        seen[content] += 1
        latest = max(_known(latest, message.stated_at), default=None)  # Clocks differ between services.
        prefix = CARRIED if position < len(carried) else ""
        yield fields | {
            "message_id": f"{prefix}{spans[0].trace_id}/{content}x{seen[content]}",
            "role": message.role,
            "text": message.text,
            "sent_at": latest.isoformat() if latest else fields.get("sent_at"),
            "file": message.file,
            "tool_calls": msgspec.to_builtins(list(message.tool_calls or ())),
            "tool_name": message.tool_name,
            "tool_call_id": message.tool_call_id,
        }
