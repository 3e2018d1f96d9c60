"""ElevenLabs' calls, from its post-call webhook or its API."""

from collections.abc import Iterator
from datetime import timedelta

from baremo.readers.messages import as_text
from baremo.readers.times import utc_moment
from baremo.readers.values import BadRow, Record, inner, objects, shown
from baremo.sources import Source

SIGNATURES = ({"transcript", "conversation_id", "agent_id"}, {"full_audio"}, {"failure_reason", "agent_id"})

_LONGEST_CALL_SECONDS = 10**7


def translate(call: Record, source: Source) -> Iterator[Record]:
    if "transcript" not in call:
        return  # The audio, or a call that never connected.
    metadata = inner(call, "metadata")
    start = utc_moment(metadata, "start_time_unix_secs")
    shared = {
        "conversation_id": call.get("conversation_id"),
        "visitor_id": call.get("user_id"),
        "channel": "chat" if metadata.get("text_only") else "voice",
    }
    elapsed = 0.0
    for position, turn in enumerate(objects(call, "transcript"), 1):
        offset = turn.get("time_in_call_secs") or 0
        if not isinstance(offset, int | float) or not 0 <= offset < _LONGEST_CALL_SECONDS:
            raise BadRow(f"`time_in_call_secs` is {shown(offset)}; write the seconds since the call began")
        elapsed = max(elapsed, offset)  # The list's order is the call's, whatever the offsets say.
        timed = shared | {"sent_at": start and (start + timedelta(seconds=elapsed)).isoformat()}
        calls = [
            {"id": tool.get("request_id"), "name": tool.get("tool_name"), "arguments": tool.get("params_as_json")}
            for tool in objects(turn, "tool_calls")
        ]
        if turn.get("message") or calls:
            text = turn.get("message") or ""
            yield timed | {"message_id": position, "role": turn.get("role"), "text": text, "tool_calls": calls}
        for number, result in enumerate(objects(turn, "tool_results"), 1):
            value = as_text(result.get("result_value")) or as_text(result.get("raw_error_message"))
            yield timed | {
                "message_id": f"{position}#{number}",
                "role": "tool",
                "text": ("Error: " if result.get("is_error") else "") + value,
                "tool_name": result.get("tool_name"),
                "tool_call_id": result.get("request_id"),
            }
    if call.get("status") not in ("initiated", "in-progress"):
        yield shared | {"ended": True}
