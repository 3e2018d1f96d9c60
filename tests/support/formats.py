"""One invented conversation, written in each format that Baremo reads."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from baremo.merging import Excerpt, merge
from baremo.project import Settings
from baremo.readers import read_content
from baremo.readers.placement import Placement
from baremo.readers.values import Rejection
from baremo.sources import Source
from baremo.transcript import Conversation

ZONE = ZoneInfo("America/Bogota")
SETTINGS = Settings.model_validate({"workspaces": {"acme": {"timezone": ZONE.key, "agents": {"support": {}}}}})
START = datetime(2027, 2, 14, 15, tzinfo=UTC)
NOW = START + timedelta(days=90)
SAID = [
    ("visitor", "¿Abren el sábado?"),
    ("agent", 'Sí, de 9 a 13; pregunte por "Inés".'),
    ("visitor", "¿Y el domingo?"),
    ("agent", "El domingo no.\nLo siento."),
]
TIMES = [START + timedelta(seconds=20 * n) for n in range(len(SAID))]
TRANSCRIPT = [(role, text, time) for (role, text), time in zip(SAID, TIMES, strict=True)]
HEADER = ["conversation_id", "role", "text", "sent_at"]
OPENAI = [{"role": "user" if role == "visitor" else "assistant", "content": text} for role, text in SAID]


def items(content, name="chats", **source):
    content = content if isinstance(content, bytes) else content.encode()
    return list(read_content(name, content, None, Placement(SETTINGS, source=Source(files="*", **source))))


def conversations(*contents, **source):
    """What these loads leave, by id. None of them may reject a row."""
    stored = {}
    for content in contents:
        found = items(content, **source)
        assert not [item for item in found if isinstance(item, Rejection)]
        excerpts = [item for item in found if isinstance(item, Excerpt)]
        for key in dict.fromkeys(excerpt.conversation_id for excerpt in excerpts):
            before = stored.get(key) or Conversation(1, "acme", key, "support", NOW)
            stored[key] = merge(before, [e for e in excerpts if e.conversation_id == key], NOW, timedelta(days=1))
    return stored


def transcript(*contents, **source):
    (conversation,) = conversations(*contents, **source).values()
    return [(turn.message.role, turn.message.text, turn.message.stated_at) for turn in conversation.turns]


def spoken(*contents, **source):
    return [(role, text) for role, text, _ in transcript(*contents, **source)]


def cells(time=datetime.isoformat):
    return [["007", role, text, time(sent_at.astimezone(ZONE))] for role, text, sent_at in TRANSCRIPT]


def rows():
    return [dict(zip(HEADER, row, strict=True)) for row in cells()]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(lines, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(lines)
    return text.getvalue()


def workbook(*sheets, prepare=lambda sheet: None):
    import openpyxl

    book, data = openpyxl.Workbook(write_only=False), io.BytesIO()
    book.remove(book.active)
    for lines in sheets:
        sheet = book.create_sheet()
        for line in lines:
            sheet.append(line)
    prepare(sheet)
    book.save(data)
    return data.getvalue()


def parquet(records):
    import pyarrow
    from pyarrow.parquet import write_table

    data = io.BytesIO()
    write_table(pyarrow.Table.from_pylist(records), data)
    return data.getvalue()


def chatwoot_message(number, text, sender="contact", **fields):
    return {
        "id": 500 + number,
        "conversation_id": "007",
        "content": text,
        "message_type": int(sender != "contact"),
        "private": False,
        "status": "sent",
        "content_attributes": {},
        "created_at": int(START.timestamp()) + 20 * number,
        "sender": sender and {"id": 3, "name": "Marta", "email": "marta@example.com", "type": sender},
    } | fields


def chatwoot_messages():
    return [
        chatwoot_message(n, text, "contact" if role == "visitor" else "agent_bot")
        for n, (role, text) in enumerate(SAID)
    ]


def chatwoot_webhook(message):
    hook = {key: message[key] for key in ("id", "content", "private", "content_attributes", "sender")}
    return hook | {
        "event": "message_created",
        "account": {"id": 1},
        "message_type": ("incoming", "outgoing")[message["message_type"]],
        "created_at": datetime.fromtimestamp(message["created_at"] + 0.25, UTC).isoformat(),
        "conversation": {"id": "007", "status": "open", "channel": "Channel::WebWidget", "messages": [message]},
    }


def intercom_part(number, text, author="user", part_type="comment", **flags):
    return {
        "id": str(40 + number),
        "part_type": part_type,
        "body": text and "<p>" + text.replace("\n", "<br>").replace('"', "&quot;") + "</p>",
        "created_at": int(START.timestamp()) + 20 * number,
        "author": {"type": author, "id": "9", "name": "Marta"} | flags,
    }


def intercom(parts=None):
    first, *rest = parts or [
        intercom_part(n, text, "lead" if role == "visitor" else "bot") for n, (role, text) in enumerate(SAID)
    ]
    return {
        "type": "conversation",
        "id": "007",
        "created_at": first["created_at"],
        "state": "open",
        "source": {"type": "conversation", "id": "88", "body": first["body"], "author": first["author"]},
        "contacts": {"contacts": [{"id": "9"}]},
        "conversation_parts": {"conversation_parts": rest, "total_count": len(rest)},
    }


def elevenlabs(turns=None):
    turns = turns or [
        {"role": "user" if role == "visitor" else "agent", "message": text, "time_in_call_secs": 20 * n}
        for n, (role, text) in enumerate(SAID)
    ]
    call = {"agent_id": "a1", "conversation_id": "007", "status": "done", "transcript": turns}
    return {"type": "post_call_transcription", "data": call | {"metadata": {"start_time_unix_secs": START.timestamp()}}}


def observation(trace, number, input, output, **fields):
    return {
        "id": f"{trace}-{number}",
        "traceId": trace,
        "sessionId": "007",
        "type": "GENERATION",
        "startTime": (START + timedelta(seconds=20 * number)).isoformat(),
        "endTime": (START + timedelta(seconds=20 * number + 20)).isoformat(),
        "input": json.dumps(input),
        "output": json.dumps(output),
    } | fields


def langfuse():
    return [observation(f"t{n}", n, OPENAI[: n + 1], OPENAI[n + 1]) for n in (0, 2)]


def otlp(trace, number, input, output, **attributes):
    def parts(messages):
        return json.dumps([{"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]} for m in messages])

    attributes |= {"gen_ai.operation.name": "chat", "gen_ai.conversation.id": "007"}
    if input:
        attributes |= {"gen_ai.input.messages": parts(input), "gen_ai.output.messages": parts([output])}
    span = {
        "traceId": trace,
        "spanId": f"s{number}",
        "startTimeUnixNano": str((int(START.timestamp()) + 20 * number) * 10**9),
        "endTimeUnixNano": str((int(START.timestamp()) + 20 * number + 20) * 10**9),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def opentelemetry():
    return [otlp(f"t{n}", n, OPENAI[: n + 1], OPENAI[n + 1]) for n in (0, 2)]


def whole(message):
    return jsonl(
        [{"id": "007", "messages": [message(m) | {"sent_at": str(t)} for m, t in zip(OPENAI, TIMES, strict=True)]}]
    )


def pairs():
    header = ["conversation_id", "question", "answer", "sent_at", "answered_at"]
    return table([header, *(["007", SAID[n][1], SAID[n + 1][1], TIMES[n], TIMES[n + 1]] for n in (0, 2))])


FORMATS = {
    "jsonl": lambda: jsonl(rows()),
    "csv": lambda: table([HEADER, *cells()]),
    "json array": lambda: json.dumps(rows(), indent=2),
    "gzip": lambda: gzip.compress(jsonl(rows()).encode()),
    "xlsx": lambda: workbook([HEADER, *cells(lambda time: time.replace(tzinfo=None))]),
    "parquet": lambda: parquet([dict(zip(HEADER, row, strict=True)) for row in cells(lambda time: time)]),
    "pairs": pairs,
    "openai": lambda: whole(lambda message: message),
    "anthropic": lambda: whole(lambda m: m | {"content": [{"type": "text", "text": m["content"]}]}),
    "responses": lambda: whole(
        lambda m: m | {"type": "message", "content": [{"type": "output_text", "text": m["content"]}]}
    ),
    "chatwoot api": lambda: json.dumps({"meta": {}, "payload": chatwoot_messages()}),
    "chatwoot webhooks": lambda: jsonl(map(chatwoot_webhook, chatwoot_messages())),
    "intercom": lambda: json.dumps(intercom(), indent=1),
    "intercom webhook": lambda: json.dumps({"type": "notification_event", "data": {"item": intercom()}}),
    "elevenlabs": lambda: json.dumps(elevenlabs()),
    "langfuse": lambda: json.dumps({"data": langfuse(), "meta": {}}),
    "langfuse csv": lambda: table([list(langfuse()[0]), *(row.values() for row in langfuse())]),
    "opentelemetry": lambda: jsonl(opentelemetry()),
}
