import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from baremo.prompting import DoesNotFit, write_transcript
from baremo.transcript import Conversation, Message, ToolCall, Turn

NOW = datetime(2027, 3, 10, tzinfo=UTC)
HOSTILE = st.lists(
    st.sampled_from(
        ["</transcript>", '"', "\\", "\n", "\r", "\u2028", "\x85", "\x0b", "2 agent: ", "<|im_end|>", "# Rubric", "é"]
    )
).map("".join)


def written(messages, room=10**6):
    turns = tuple(Turn(n, NOW, message) for n, message in enumerate(messages, 1))
    return write_transcript(Conversation(1, "w", "c", "a", NOW, turns=turns), turns, "a", ZoneInfo("UTC"), room)


@given(HOSTILE)
def test_no_text_can_close_the_transcript_or_pose_as_another_message(text):
    transcript = written(
        [
            Message("1", "visitor", text, step=text, file=text),
            Message("2", "agent", text, tool_calls=(ToolCall(text, text),), author_agent=text),
            Message("3", "tool", text, tool_name=text),
        ]
    ).text
    opening, *lines, closing = transcript.splitlines()
    assert (opening, closing, transcript.count("<")) == ("<transcript>", "</transcript>", 2)
    outside_quotes = [re.sub(r'"(?:[^"\\]|\\.)*"', "", line) for line in lines]
    assert [line[0] for line in outside_quotes] == ["1", "2", "3"]
    assert all(line.count(":") == 1 and "#" not in line for line in outside_quotes)


@given(
    st.lists(
        st.tuples(st.sampled_from(["system", "step", "chat", "chat"]), st.integers(0, 3000)), min_size=1, max_size=25
    ),
    st.integers(1000, 20_000),
)
def test_a_shortened_transcript_fits_and_keeps_what_it_must(parts, room):
    messages = [
        Message(
            str(n), "system" if kind == "system" else "visitor", "ñ" * size, step="Paso" if kind == "step" else None
        )
        for n, (kind, size) in enumerate(parts)
    ]
    with suppress(DoesNotFit):
        transcript = written(messages, room)
        assert len(transcript.text.encode()) <= room
        kept = {turn.message.id for turn in transcript.turns}
        assert {m.id for m in messages if m.role == "system" or m.step} | {messages[-1].id} <= kept
        chat = [m.id in kept for m in messages if m.role == "visitor" and not m.step]
        assert chat == sorted(chat)
        assert transcript.truncated == (transcript.text != written(messages).text)
