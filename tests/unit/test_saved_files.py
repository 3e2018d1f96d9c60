"""Files as people and spreadsheets save them, files that are too large, and files that make no sense."""

import gzip
import io
import json
import tempfile
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baremo.errors import UserError
from baremo.merging import Excerpt
from baremo.readers import json_files, limits, read_content, times
from baremo.readers.placement import Placement
from baremo.readers.proposals import propose
from baremo.readers.values import Note, Rejection
from tests.support import formats as f
from tests.support.formats import HEADER, TRANSCRIPT, cells, conversations, items, jsonl, table, transcript

CSV = table([HEADER, *cells()])
ROW = {"conversation_id": "c1", "role": "user", "text": "Hola"}


def timed(write):
    return table([HEADER, *cells(write if callable(write) else lambda time: time.strftime(write))])


def translated(header, visitor, agent):
    return table([header, *([id, visitor if role == "visitor" else agent, *rest] for id, role, *rest in cells())])


def zeros_as_format(sheet):
    for cell in sheet["A"][1:]:
        cell.value, cell.number_format = 7, "000"


FORMS = {
    "semicolons": lambda: table([HEADER, *cells()], delimiter=";"),
    "tabs in UTF-16": lambda: table([HEADER, *cells()], delimiter="\t").encode("utf-16"),
    "a BOM and CRLF": lambda: CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": lambda: CSV.encode("cp1252"),
    "accents apart": lambda: unicodedata.normalize("NFD", CSV),
    "spaced headers": lambda: table([[" Conversation ID", "ROLE ", "Text", "sentAt"], *cells()]),
    "Spanish": lambda: translated(["ID de la conversación", "Rol", "Mensaje", "Fecha y hora"], "Cliente", "Asistente"),
    "Portuguese": lambda: translated(["ID da conversa", "Remetente", "Mensagem", "Data"], "Usuário", "Robô"),
    "a title and empty rows": lambda: f"Chats, febrero\n\nsep=,\n{CSV},,,\n  \n",
    "two files joined": lambda: table([HEADER, *cells()[:2], HEADER, *cells()[2:]]),
    "newest first": lambda: table([HEADER, *reversed(cells())]),
    "epoch seconds": lambda: timed(lambda time: int(time.timestamp())),
    "epoch milliseconds": lambda: timed(lambda time: int(time.timestamp() * 1000)),
    "spreadsheet days": lambda: timed(lambda time: (time.timestamp() - 5 * 3600) / 86400 + 25569),
    "day first": lambda: timed("%d/%m/%Y %H:%M:%S"),
    "month first": lambda: timed("%m/%d/%y %I:%M:%S %p"),
    "a Spanish date": lambda: timed("%d de febrero de %Y, %I:%M:%S a. m."),
    "a JavaScript date": lambda: timed("Sun Feb %d %Y %H:%M:%S GMT-0500 (Colombia Standard Time)"),
    "date and time apart": lambda: table(
        [[*HEADER[:3], "Fecha", "Hora"], *([*row[:3], "14/2/2027", row[3][11:19]] for row in cells())]
    ),
    "xlsx with a cover and a title": lambda: f.workbook([["Informe"]], [["Chats"], [], HEADER, *cells()]),
    "xlsx with zeros in a format": lambda: f.workbook([HEADER, *cells()], prepare=zeros_as_format),
    "gzipped xlsx": lambda: gzip.compress(f.workbook([HEADER, *cells()])),
    "JSONL in UTF-16": lambda: jsonl(f.rows()).encode("utf-16"),
    "JSON objects over many lines": lambda: "\n".join(json.dumps(row, indent=2) for row in f.rows()),
    "JSON rows in an envelope": lambda: json.dumps({"messages": f.rows()}),
    "JSON with NaN": lambda: jsonl(row | {"step": float("nan"), "ended": float("nan")} for row in f.rows()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_result_as_the_clean_file(form):
    assert conversations(FORMS[form]()) == conversations(CSV)
    assert transcript(FORMS[form]()) == TRANSCRIPT


def test_a_legacy_encoding_is_named_and_can_be_set():
    content = "conversation_id,role,text\n1,user,Dzień dobry\n".encode("cp1250")
    assert "Windows-1252" in next(item for item in items(content) if isinstance(item, Note))
    assert f.spoken(content, encoding="windows-1250") == [("visitor", "Dzień dobry")]


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y %I:%M:%S %p",
        "%Y-%m-%d %H:%M:%S.%f UTC",
        "%d %B %Y %H:%M",
        "%H:%M:%S %d %b %Y",
        "%a, %d %b %Y %H:%M:%S %z",
        "%a %b %d %Y %H:%M:%S GMT%z",
        "%B %d, %Y %I %p -05:30",
    ],
)
@settings(max_examples=20)
@given(st.datetimes(datetime(2000, 1, 1), datetime(2050, 1, 1)))  # noqa: DTZ001
def test_a_time_in_words_keeps_its_minutes_seconds_and_offset(form, moment):
    text = moment.replace(tzinfo=timezone(timedelta(hours=5, minutes=45))).strftime(form)
    expected = datetime.strptime(text, form.replace("-05:30", "%z"))  # noqa: DTZ007
    read = times.moment({"sent_at": text}, "sent_at", UTC, lambda date: "month_first")
    assert read == expected.replace(tzinfo=expected.tzinfo or UTC)


def test_a_compressed_file_is_read_twice_for_its_dates_and_unpacked_under_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    content = gzip.compress(dated(*["03/04/2027"] * 1000, "25/03/2027").encode())
    read = read_content("chats", content, None, Placement(f.SETTINGS))
    assert next(read).messages[0].stated_at.month == 4
    assert not list(tmp_path.iterdir())
    assert len(list(read)) == 1000


def test_json_may_be_nested_up_to_its_limit():
    (excerpt,) = items(jsonl([ROW | {"metadata": json.loads('{"a":' * 99 + "1" + "}" * 99)}]))
    assert isinstance(excerpt, Excerpt)


def test_an_item_of_an_array_that_is_nested_too_deeply_is_set_aside():
    found = items("[" + '{"a":' * 5000 + "1" + "}" * 5000 + f", {json.dumps(ROW)}]")
    assert [type(item) for item in found] == [Rejection, Excerpt] and "nested too deeply" in found[0].cause


def dated(*dates):
    return table([HEADER, *(["c1", "user", date, date] for date in dates)])


def test_another_date_in_the_file_or_a_setting_settles_the_order_of_day_and_month():
    def month(content, **source):
        return next(time.month for _, text, time in transcript(content, **source) if text == "03/04/2027")

    assert month(dated("03/04/2027", "25/03/2027")) == month(dated("03/04/2027"), date_order="day_first") == 4
    assert month(dated("03/04/2027", "03/25/2027")) == month(dated("03/04/2027"), date_order="month_first") == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (dated("03/04/2027"), "03/04/2027 may start with its day or its month.*date_order: day_first"),
        (dated("03/04/2027", "25/03/2027", "03/25/2027"), "both 25/03/2027 and 03/25/2027"),
        ("hilo;quien;dijo\n1;a;b\n", "no conversation_id or role or text column, only hilo, quien, dijo.*`columns`"),
        ("conversation_id,role,text,Text\n1,user,a,b\n", "more than one text column"),
        ("conversation_id,role,text,text\n1,user,a,b\n", "more than one text column"),
        ("", "empty"),
        (json.dumps([ROW, ROW], indent=1)[:-2], "cut short"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (b"\xd0\xcf\x11\xe0", ".xls"),
        (b"PK\x03\x04", "not an xlsx workbook"),
        (gzip.compress(b"\n" * (limits.ALWAYS_UNPACKED_BYTES + 1)), "more than 16 MB"),
        ("[" + '{"a":' * 10**6 + "1" + "}" * 10**6 + "]", "nested too deeply"),
    ],
    ids=range(12),
)
def test_a_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UserError, match=cause):
        items(content)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"role": "human"}, "add it under `roles`"),
        ({"conversation_id": "5.73001E+11"}, "a spreadsheet has rounded"),
        ({"sent_at": "10:05"}, "write a time"),
        ({"sent_at": "March 2027"}, "write a time"),
        ({"sent_at": "14 Feb 2027 10:00 CST"}, "write a time"),
        ({"sent_at": 0}, "stands for no time"),
        ({"text": "x" * (limits.MAX_MESSAGE_CHARS + 1)}, "2,000,000 characters"),
        ({"metadata": json.loads('{"a":' * 100 + "1" + "}" * 100)}, "the limit is 100 levels"),
    ],
    ids=range(8),
)
def test_a_doubtful_or_oversized_row_is_rejected_and_names_its_conversation(fields, cause):
    _, rejection = items(jsonl([ROW, ROW | fields]))
    assert cause in rejection.cause
    assert (rejection.workspace, rejection.conversation_id) == ("acme", "c1")


def test_a_row_whose_text_is_under_an_unknown_name_is_not_loaded_empty():
    (rejection,) = items(jsonl([{"conversation_id": "c1", "role": "user", "said": "Hola"}]))
    assert "`text` is missing" in rejection.cause


@pytest.mark.parametrize("write", [jsonl, json.dumps])
def test_the_size_limit_is_on_each_record_and_not_on_their_file(monkeypatch, write):
    monkeypatch.setattr(json_files, "MAX_DOCUMENT_BYTES", 1024)
    monkeypatch.setattr(json_files, "_PIECE", 64)
    assert len(items(write([ROW] * 100))) == 100
    with pytest.raises(UserError, match="Write one record on each line"):
        items(write([ROW, ROW | {"text": "x" * 3000}]))


@given(
    st.lists(st.sampled_from([ROW, {"a": 'é😀"\\', "b": [True, None, -1.5e30, float("-inf")]}, 12345, "x" * 40])),
    st.sampled_from([None, 1]),
    st.none() | st.tuples(st.integers(1, 400), st.sampled_from([None, '"', "}", "x"])),
    st.integers(1, 50),
)
def test_an_array_reads_the_same_wherever_its_pieces_end(array, indent, damage, piece):
    text = json.dumps(array, indent=indent)
    if damage:
        place, added = damage
        text = text[:place] + (added + text[place:] if added else "")

    def read(size):
        with patch.object(json_files, "_PIECE", size):
            try:
                return list(json_files.json_records(io.StringIO(text)))
            except UserError as error:
                return str(error)

    assert read(piece) == read(len(text))
    if not damage:
        assert len(read(piece)) == len(array)


def test_a_fault_in_an_array_is_named_by_its_line_in_the_file(monkeypatch):
    monkeypatch.setattr(json_files, "_PIECE", 64)
    text = json.dumps([ROW] * 9 + [ROW | {"text": True}] + [ROW] * 9, indent=1)
    assert [item.line for item in items(text)][:10] == list(range(2, 52, 5))
    with pytest.raises(UserError, match="Line 50 is not valid JSON"):
        items(text.replace("true", "cierto"))


def test_a_mapping_names_columns_and_roles_and_the_zone():
    content = table(
        [["hilo", "dir", "text", "cuerpo", "t"], [1, 0, "-", "Hola", "2027-02-14 15:00"], [1, 9, "", "", ""]]
    )
    columns = {"conversation_id": "Hilo", "role": "dir", "text": "cuerpo", "sent_at": "t"}
    read = transcript(content, columns=columns, roles={0: "visitor", 9: "ignore"}, timezone="UTC")
    assert read == [("visitor", "Hola", datetime(2027, 2, 14, 15, tzinfo=UTC))]


def test_a_mapped_row_is_not_taken_for_an_envelope():
    row = {"hilo": 1, "dir": "user", "dijo": "Hola", "items": []}
    columns = {"conversation_id": "hilo", "role": "dir", "text": "dijo"}
    assert f.spoken(jsonl([row]), columns=columns) == [("visitor", "Hola")]


def test_input_and_output_as_plain_text_are_a_pair_in_the_workspaces_zone():
    content = "session_id,input,output,timestamp\n1,Hola,Buenas,14/02/2027 10:00\n"
    assert transcript(content) == [("visitor", "Hola", f.START), ("agent", "Buenas", f.START)]


def test_a_pair_with_no_conversation_id_is_a_conversation_of_its_own():
    read = conversations("Pergunta;Resposta\nOi;Olá\nPreço?;\n").values()
    assert [[turn.message.role for turn in conversation.turns] for conversation in read] == [
        ["visitor", "agent"],
        ["visitor"],
    ]


def reads_or_refuses(content):
    with suppress(UserError):
        for item in items(content):
            assert isinstance(item, Excerpt | Rejection | Note)
            # Postgres refuses a NUL, and encoding refuses half a character.
            assert "\\x00" not in repr(item).replace("\\\\", "")
            assert not isinstance(item, Excerpt) or all(m.text.encode() is not None for m in item.messages)


ODD = st.sampled_from(["", "\x00", "\ud800", "[", '{"a"', "9" * 5000, "1e999", 10**30, -1, 1e300, "0/0/00", "²"])
VALUES = st.recursive(
    ODD | st.none() | st.booleans() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "role", "content", "text", "id", "name", "parts", "lc"]), inner)
    ),
    max_leaves=5,
)
RECORDS = [
    ROW | dict.fromkeys(("sent_at", "message_id", "metadata", "tool_calls", "ended", "agent", "time", "file")),
    {"question": "a", "answer": "b", "answered_at": None, "message_id": 1},
    {"system": "a", "messages": [{"role": "user", "content": [{"type": "image", "source": {"url": "a"}}]}]},
    {"input": [{"type": "function_call", "name": "a"}, f.OPENAI[0]], "output": [f.OPENAI[1]], "conversation": None},
    f.chatwoot_webhook(f.chatwoot_messages()[1]) | {"attachments": [{"data_url": "a"}]},
    f.intercom(),
    f.elevenlabs(),
    f.langfuse()[1] | {"input": f.OPENAI[:3], "output": {"choices": [{"message": f.OPENAI[3]}]}},
    f.opentelemetry()[1],
]


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@settings(max_examples=300)
@given(st.sampled_from(RECORDS), st.lists(st.tuples(st.integers(0, 999), VALUES), min_size=1, max_size=3))
def test_no_record_crashes_a_reader(record, changes):
    record = json.loads(json.dumps(record))
    for position, value in changes:
        spots = list(places(record))
        holder, key = spots[position % len(spots)]
        holder[key] = json.loads(json.dumps(value))
    reads_or_refuses(json.dumps(record))


@pytest.fixture(scope="module")
def contents():
    return [content if isinstance(content := write(), bytes) else content.encode() for write in f.FORMATS.values()]


@settings(max_examples=300)
@given(st.integers(0, len(f.FORMATS) - 1), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=6))
def test_no_damage_to_a_file_crashes_a_reader(contents, which, share, length, noise):
    content = contents[which]
    start = int(share * len(content))
    reads_or_refuses(content[:start] + noise + content[start + length :])


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (
            ",user_query,llm_answer,ts,sess\n0,How do I pay,By card or cash,1797000000,a\n",
            {"conversation_id": "sess", "sent_at": "ts", "question": "user_query", "answer": "llm_answer"},
        ),
        (
            "Teléfono;Quién;Dijo\n57300;yo;Hola buenas\n57300;él;Dígame usted\n",
            {"conversation_id": "Teléfono", "role": "Quién", "text": "Dijo"},
        ),
        (jsonl([{"score": 1, "history": f.OPENAI}]), {"messages": "history"}),
    ],
    ids=["pairs", "rows", "conversations"],
)
def test_a_mapping_is_proposed_from_names_and_values(tmp_path, content, columns):
    (tmp_path / "sample").write_text(content, encoding="utf-8")
    assert propose(tmp_path / "sample").columns == columns
