import json
from datetime import UTC, datetime

import pytest

from baremo.errors import UserError
from baremo.project import Settings
from baremo.readers import read_file
from baremo.readers.placement import Placement
from baremo.readers.values import Rejection

SETTINGS = Settings.model_validate({"workspaces": {"acme": {"timezone": "America/Bogota", "agents": {"support": {}}}}})
ROW = {"conversation_id": "c1", "role": "user", "text": "Hola"}


@pytest.fixture
def read(tmp_path):
    def read(content, name="chats.jsonl"):
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_file(path, None, Placement(SETTINGS)))

    return read


def spoken(excerpt):
    return [(message.role, message.text) for message in excerpt.messages]


def test_csv_and_jsonl_rows_read_alike(read):
    row = ROW | {"conversation_id": "007", "text": 'Dos\nlíneas, "así"', "sent_at": "2027-03-10 10:00", "step": "Nota"}
    csv = 'conversation_id,role,text,sent_at,step\n007,user,"Dos\nlíneas, ""así""",2027-03-10 10:00,Nota\n'
    (from_jsonl,), (from_csv,) = read([row]), read(csv, "chats.csv")
    assert from_csv.messages == from_jsonl.messages
    assert from_csv.conversation_id == "007"
    assert from_csv.messages[0].stated_at == datetime(2027, 3, 10, 15, tzinfo=UTC)


def test_a_csv_cell_can_hold_a_whole_conversation(read):
    (excerpt,) = read('id,messages\nc1,"[{""role"": ""user"", ""content"": ""Oi""}]"\n', "chats.csv")
    assert spoken(excerpt) == [("visitor", "Oi")]


def test_openai_messages_keep_their_tool_calls(read):
    call = {"id": "t1", "type": "function", "function": {"name": "price", "arguments": '{"sku": 4}'}}
    messages = [
        {"role": "developer", "content": "Sell."},
        {"role": "user", "content": [{"type": "text", "text": "How much?"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "t1", "content": "9 EUR"},
    ]
    (excerpt,) = read([{"id": 12, "messages": messages}])
    assert spoken(excerpt) == [("system", "Sell."), ("visitor", "How much?"), ("agent", ""), ("tool", "9 EUR")]
    assert excerpt.messages[2].tool_calls[0].arguments == '{"sku": 4}'
    assert (excerpt.conversation_id, excerpt.messages[3].tool_name) == ("12", "price")


def test_anthropic_tool_results_are_not_the_visitors_words(read):
    thinking, use = (
        {"type": "thinking", "thinking": "Hm"},
        {"type": "tool_use", "id": "t1", "name": "price", "input": {}},
    )
    result = {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "9 EUR"}]}
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    messages = [
        {"role": "assistant", "content": [thinking, {"type": "text", "text": "Checking."}, use]},
        {"role": "user", "content": [result, {"type": "text", "text": "Thanks"}, image]},
    ]
    (excerpt,) = read([{"system": "Sell.", "messages": messages}])
    assert spoken(excerpt)[:4] == [
        ("system", "Sell."),
        ("agent", "Checking."),
        ("tool", "9 EUR"),
        ("visitor", "Thanks"),
    ]
    assert excerpt.messages[4].file == "image"


def test_a_conversation_with_no_id_is_known_by_its_content(read):
    a, again, b = read([{"messages": [{"role": "user", "content": text}]} for text in "aab"])
    assert a.conversation_id == again.conversation_id != b.conversation_id


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (ROW | {"role": "robot"}, "'robot' is unknown"),
        (ROW | {"conversation_id": " "}, "`conversation_id` is missing"),
        (ROW | {"conversation_id": "x" * 5000}, "longer than"),
        (ROW | {"sent_at": "soon"}, "'soon'"),
        (ROW | {"sent_at": "0001-01-01T00:00:00Z"}, "`sent_at`"),
        (ROW | {"ended": "perhaps"}, "true or false"),
        (ROW | {"agent": "sales"}, "no agent 'sales'"),
        (ROW | {"workspace": "other"}, "no workspace 'other'"),
        (ROW | {"tool_calls": [{}]}, "has no name"),
        ({"id": "c1", "messages": [ROW, 3]}, "message 2"),
        ({"id": "c1", "messages": []}, "is empty"),
        ([1], "not a JSON object"),
    ],
)
def test_a_bad_row_is_set_aside_with_its_line_and_cause(read, record, cause):
    before, bad, after = read([ROW, record, ROW])
    assert isinstance(bad, Rejection)
    assert bad.line == 2
    assert cause in bad.cause
    assert before.messages == after.messages


def test_a_csv_row_is_reported_at_the_line_where_it_starts(read):
    _, bad = read('conversation_id,role,text\nc1,user,"a\nb"\nc1,user,one,too many\n', "chats.csv")
    assert bad.line == 4


def test_an_unclosed_quote_refuses_the_file_rather_than_swallowing_rows(read):
    with pytest.raises(UserError, match="line 2"):
        read('conversation_id,role,text\nc1,user,"Hola\nc1,bot,Hola\n', "chats.csv")


def test_nul_and_half_characters_are_harmless(read):
    (excerpt,) = read([ROW | {"text": "a\x00b\ud800"}])
    assert excerpt.messages[0].text == "ab\ufffd"
