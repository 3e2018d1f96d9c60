"""Ordinary exports in which a message could be lost, doubled or misread without a word."""

import json

import pytest

from baremo.errors import UserError
from tests.support import formats as f
from tests.support.formats import HEADER, OPENAI, SAID, START, TRANSCRIPT, cells, jsonl, spoken, table, transcript


@pytest.mark.parametrize("nothing", ["NULL", "\\N", "NA", "nan", "None"])
def test_a_databases_word_for_an_empty_cell_is_no_id_file_or_step(nothing):
    extras = ["message_id", "file", "step", "tool_calls", "failed", "visitor_id"]
    content = table([HEADER + extras, *(row + [nothing] * len(extras) for row in cells())])
    assert f.conversations(content) == f.conversations(table([HEADER, *cells()]))
    assert spoken(table([HEADER[:3], ["007", "user", nothing]])) == [("visitor", nothing)]


def test_a_reply_that_shares_its_questions_id_does_not_replace_it():
    rows = [row | {"message_id": position // 2} for position, row in enumerate(f.rows())]
    assert transcript(jsonl(rows), jsonl(reversed(rows))) == TRANSCRIPT


def test_pieces_of_a_reply_that_share_an_id_are_all_kept():
    pieces = [{"id": "m1", "role": "assistant", "content": text} for text in ("Un momento", "Sí")]
    content = json.dumps({"id": "007", "messages": [OPENAI[0], *pieces]})
    assert spoken(content, content) == [SAID[0], ("agent", "Un momento"), ("agent", "Sí")]


def test_a_pair_is_one_conversation_before_and_after_its_answer_and_apart_from_its_twin():
    header = ["message_id", "question", "answer"]
    loads = table([header, [1, "Hola", ""]]), table([header, [1, "Hola", "Buenas"], [2, "Hola", "Buenas"]])
    assert {key: len(found.turns) for key, found in f.conversations(*loads).items()} == {"1": 2, "2": 2}


@pytest.mark.parametrize(
    "reply",
    [
        {"response": {"choices": [{"message": OPENAI[1]}]}},
        {"choices": [{"message": OPENAI[1]}]},
        {"output": SAID[1][1]},
    ],
)
def test_a_reply_logged_beside_its_request_is_kept_once(reply):
    assert spoken(json.dumps({"id": "007", "messages": OPENAI[:1]} | reply)) == SAID[:2]
    assert spoken(json.dumps({"id": "007", "messages": OPENAI[:2]} | reply)) == SAID[:2]


@pytest.mark.parametrize("extras", [{"event": "message", "account": "acme"}, {"input": 120, "output": 40}])
def test_a_teams_own_rows_are_not_taken_for_a_products(extras):
    lines = [["Conversación", "Rol", "Mensaje", "Fecha", *extras], *([*row, *extras.values()] for row in cells())]
    assert transcript(table(lines)) == TRANSCRIPT


def test_one_cut_character_does_not_garble_every_accent():
    with pytest.raises(UserError, match="not UTF-8"):
        f.items(table([HEADER, *cells()]).encode() + b"007,user,cort\xc3,\n")


@pytest.mark.parametrize(
    ("date", "clock"),
    [
        ("14/02/2027 00:00", "10:30"),
        ("14/02/2027 0:00:00", "10:30"),
        ("2/14/2027 12:00:00 AM", "10:30 AM"),
        ("14/02/2027", "10.30"),
        ("14.02.2027 10.30.00", ""),
        ("14/02/2027 10.30 a. m.", ""),
        ("domingo, 14 de febrero de 2027 a las 10:30 hrs", ""),
        ("dom., 14 de fev. de 2027 às 10:30", ""),
    ],
)
def test_the_time_of_day_is_kept(date, clock):
    content = table([[*HEADER[:3], "Fecha", "Hora"], ["007", "user", "Hola", date, clock]])
    assert transcript(content) == [("visitor", "Hola", START.replace(minute=30))]


def test_a_trace_keeps_a_number_that_the_visitor_typed_and_a_reply_under_the_applications_own_key():
    trace = {"id": "t1", "timestamp": START.isoformat(), "sessionId": "007", "input": 2, "output": {"texto": "Vale"}}
    assert spoken(json.dumps(trace)) == [("visitor", "2"), ("agent", '{"texto":"Vale"}')]


def test_chatwoots_buttons_cards_and_what_the_visitor_chose_are_kept():
    days = {"items": [{"title": "Sábado", "value": "6"}, {"title": "Lunes", "value": "1"}]}
    menu = f.chatwoot_message(0, "¿Qué día?", "agent_bot", content_attributes=days)
    chosen = menu | {"content_attributes": days | {"submitted_values": days["items"][:1]}}
    card = {"items": [{"title": "Corte", "description": "30 minutos"}]}
    form = {"items": [{"name": "tel", "label": "Teléfono"}], "submitted_values": [{"name": "tel", "value": "300"}]}
    later = [f.chatwoot_message(n, None, "agent_bot", content_attributes=own) for n, own in ((1, card), (2, form))]
    assert spoken(jsonl(map(f.chatwoot_webhook, [menu, *later])), json.dumps(f.chatwoot_webhook(chosen))) == [
        ("agent", "¿Qué día?\n- Sábado\n- Lunes"),
        ("visitor", "Sábado"),
        ("agent", "- Corte: 30 minutos"),
        ("agent", "- Teléfono"),
        ("visitor", "tel: 300"),
    ]


def test_a_calls_turns_keep_their_order_and_a_tools_error_its_cause():
    result = {"tool_name": "horario", "result_value": "", "is_error": True, "raw_error_message": "timeout"}
    turns = [
        {"role": "user", "message": "¿Abren?", "time_in_call_secs": 5},
        {"role": "agent", "time_in_call_secs": 0, "tool_results": [result]},
    ]
    assert spoken(json.dumps(f.elevenlabs(turns))) == [("visitor", "¿Abren?"), ("tool", "Error: timeout")]
