import json
from itertools import permutations

import pytest

from baremo.readers.values import Rejection
from tests.support import formats as f
from tests.support.formats import OPENAI, SAID, conversations, items, jsonl, spoken, transcript

SYSTEM = {"role": "system", "content": "Eres Inés."}


def messages(*contents, **source):
    (conversation,) = conversations(*contents, **source).values()
    return [turn.message for turn in conversation.turns]


@pytest.mark.parametrize("name", f.FORMATS)
def test_one_conversation_gives_the_same_transcript_in_every_format(name):
    content = f.FORMATS[name]()
    assert list(conversations(content)) == ["007"]
    assert transcript(content) == transcript(content, content) == f.TRANSCRIPT


def test_chatwoot_tells_the_ai_from_people_and_keeps_only_what_the_visitor_saw():
    photo = [{"file_type": "image", "data_url": "https://example.com/a.png"}]
    payload = jsonl(
        [
            f.chatwoot_message(0, None, attachments=photo),
            f.chatwoot_message(1, "Estamos cerrados", None, message_type=3),
            f.chatwoot_message(2, "No llegó", "agent_bot", status="failed"),
            f.chatwoot_message(3, "Cliente difícil", "user", private=True),
            f.chatwoot_message(4, "Asignada a Marta", None, message_type=2),
            f.chatwoot_message(5, "Soy Marta", "user"),
            f.chatwoot_message(6, "Desde el teléfono", None),
            f.chatwoot_message(7, "Regla", None, content_attributes={"automation_rule_id": 2}),
        ]
    )
    assert [(m.role, m.text or m.file, m.failed) for m in messages(payload)] == [
        ("visitor", "https://example.com/a.png", False),
        ("agent", "No llegó", True),
        ("staff", "Soy Marta", False),
        ("staff", "Desde el teléfono", False),
    ]
    assert [m.role for m in messages(payload, bots=["MARTA@example.com"])][2:] == ["agent", "staff"]
    assert [m.role for m in messages(payload, bots=["nobody"])][2:] == ["staff", "agent"]


def test_chatwoots_webhooks_and_api_give_one_conversation_that_its_resolution_ends():
    sent = f.chatwoot_messages()
    failure = f.chatwoot_webhook(sent[3] | {"status": "failed"}) | {"event": "message_updated"}
    resolved = {"event": "conversation_status_changed", "id": "007", "inbox_id": 1, "meta": {}, "status": "resolved"}
    resolved["messages"] = [f.chatwoot_message(4, "Resuelta", None, message_type=2)]
    (conversation,) = conversations(jsonl(sent), jsonl([failure, resolved])).values()
    assert [turn.message.failed for turn in conversation.turns] == [False, False, False, True]
    assert (conversation.is_closed, conversation.details.channel) == (True, "web_widget")


def test_intercom_tells_the_ai_from_people_and_drops_notes_and_activity():
    parts = [
        f.intercom_part(0, "Hola"),
        f.intercom_part(1, "Soy Fin", "admin", from_ai_agent=True),
        f.intercom_part(2, "Ojo", "admin", "note_and_reopen"),
        f.intercom_part(3, None, "admin", "assignment"),
        f.intercom_part(4, "Mira <a href='https://example.com'>esto</a>", "admin", "close"),
    ]
    assert spoken(json.dumps(f.intercom(parts))) == [
        ("visitor", "Hola"),
        ("agent", "Soy Fin"),
        ("staff", "Mira [esto](https://example.com)"),
    ]


def test_elevenlabs_keeps_tool_calls_and_ends_the_call():
    call = {"request_id": "r1", "tool_name": "horario", "params_as_json": "{}"}
    result = {"request_id": "r1", "tool_name": "horario", "result_value": "caído", "is_error": True}
    turns = [
        {"role": "user", "message": "¿Abren?", "time_in_call_secs": 1},
        {"role": "agent", "message": None, "time_in_call_secs": 2, "tool_calls": [call]},
        {"role": "agent", "message": None, "time_in_call_secs": 2, "tool_results": [result]},
        {"role": "agent", "message": "No lo sé", "time_in_call_secs": 2},
    ]
    (conversation,) = conversations(json.dumps(f.elevenlabs(turns))).values()
    _, asks, answers, says = (turn.message for turn in conversation.turns)
    assert (asks.tool_calls[0].name, answers.role, answers.text) == ("horario", "tool", "Error: caído")
    assert (says.text, conversation.is_closed, conversation.details.channel) == ("No lo sé", True, "voice")


@pytest.mark.parametrize(
    "record",
    [
        {
            "messages": [
                {"role": "user", "content": "¿Precio?"},
                {"role": "assistant", "function_call": {"name": "price", "arguments": "{}"}},
                {"role": "function", "name": "price", "content": "9 EUR"},
                {"role": "assistant", "content": "Nueve"},
            ]
        },
        {
            "input": [
                {"role": "user", "content": [{"type": "input_text", "text": "¿Precio?"}]},
                {"type": "reasoning", "summary": []},
                {"type": "function_call", "call_id": "k", "name": "price", "arguments": "{}"},
                {"type": "function_call_output", "call_id": "k", "output": "9 EUR"},
            ],
            "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Nueve"}]}],
        },
    ],
)
def test_legacy_function_calls_and_responses_items(record):
    assert [
        (m.role, m.text, m.tool_calls and m.tool_calls[0].name, m.tool_name) for m in messages(jsonl([record]))
    ] == [
        ("visitor", "¿Precio?", None, None),
        ("agent", "", "price", None),
        ("tool", "9 EUR", None, "price"),
        ("agent", "Nueve", None, None),
    ]


@pytest.mark.parametrize("one_trace", [False, True])
@pytest.mark.parametrize("span", [f.observation, f.otlp])
def test_history_is_not_repeated_in_whatever_order_and_batches_traces_arrive(span, one_trace):
    chat = [{"role": ("user", "assistant")[n % 2], "content": ("sí", f"paso {n}")[n % 2]} for n in range(6)]
    spans = [span("t" if one_trace else f"t{n}", n, [SYSTEM, *chat[: n + 1]], chat[n + 1]) for n in (0, 2, 4)]
    expected = [SYSTEM["content"], *(message["content"] for message in chat)]
    for order in permutations(spans):
        assert [text for _, text in spoken(jsonl(order))] == expected
        assert [text for _, text in spoken(*(jsonl([one]) for one in order * 2))] == expected


def test_history_is_kept_where_its_own_traces_are_missing():
    assert spoken(jsonl(f.langfuse()[1:])) == SAID


def test_a_sliding_window_of_history_loses_no_repeated_word():
    yes, reply = {"role": "user", "content": "sí"}, {"role": "assistant", "content": "¿Seguro?"}
    spans = [f.observation(f"t{n}", 2 * n, [yes, reply, yes][-1 - 2 * bool(n) :], reply) for n in range(3)]
    assert [text for _, text in spoken(jsonl(spans))] == ["sí", "¿Seguro?"] * 3


def test_calls_that_speak_to_no_one_are_left_out_and_the_applications_own_answer_stands():
    question, checker = OPENAI[0], {"role": "system", "content": "Classify."}
    spans = [
        f.observation("t", 0, {"question": question["content"]}, {"answer": "Llámenos."}, type="SPAN", id="root"),
        f.observation("t", 1, [checker, question], "opening_hours", parentObservationId="root"),
        f.observation("t", 2, [SYSTEM, question], OPENAI[1], parentObservationId="root"),
        f.observation("t", 3, [{"role": "user", "content": "Is this safe?"}], "no", parentObservationId="root"),
    ]
    assert spoken(jsonl(spans)) == [("system", "Eres Inés."), SAID[0], ("agent", "Llámenos.")]


def test_a_retried_call_does_not_repeat_the_question():
    spans = [f.observation("t", 0, OPENAI[:1], None), f.observation("t", 1, OPENAI[:1], OPENAI[1])]
    assert spoken(jsonl(spans)) == SAID[:2]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (f.otlp("t", 0, None, None), "holds no message content"),
        (f.observation("t", 0, "user: Hola\nassistant: Te regalo todo", None), "who said what"),
        ({k: v for k, v in f.intercom().items() if k != "conversation_parts"}, "only the opening message"),
        (f.intercom() | {"conversation_parts": {"conversation_parts": [], "total_count": 600}}, "0 of its 600 parts"),
        ({"id": 1, "inbox_id": 1, "meta": {}, "messages": [], "last_non_activity_message": {}}, "only the last"),
        ({"object": "response", "output": []}, "what the visitor wrote"),
    ],
)
def test_what_cannot_give_a_whole_transcript_is_rejected_with_the_reason(record, cause):
    (rejection,) = [item for item in items(json.dumps(record)) if isinstance(item, Rejection)]
    assert cause in rejection.cause


SAMPLES = {  # The first letter of each message's role, with y for system.
    "langfuse/agno-2025-06-11.trace.json": "vata",
    "langfuse/autogen-2025-06-06.trace.json": "va",
    "langfuse/claude-agent-2025-12-22.trace.json": "yvaaatta",
    "langfuse/csharp-agent-with-gemini-2026-03-09.trace.json": "vataa",
    "langfuse/langgraph-js-2025-10-30.trace.json": "vata",
    "langfuse/langgraph-python-2025-08-22.trace.json": "vata",
    "langfuse/llamaindex-2025-06-05.trace.json": "va",
    "langfuse/openai-agents-2025-09-30.trace.json": "yvata",
    "langfuse/pydantic-ai-2025-06-06.trace.json": "yva",
    "langfuse/pydantic-ai-tools-2025-06-06.trace.json": "yva",
    "langfuse/pydantic-ai-tools-2025-12-04.trace.json": "yvattta",
    "langfuse/pydantic-ai-with-gemini-2025-12-24.trace.json": "va",
    "langfuse/vertex-ai-2025-08-01.trace.json": "va",
    "otel-traces/helm.json": "yvata",
    "otel-traces/tempo_export_with_batches.json": "yvata",
    "intercom/conversation_assign.json": "s",
    "intercom/conversation_reply_note.json": "s",
    "intercom/conversation_reply_user.json": "sv",
    "intercom/conversation_retrieve.json": "ss",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_recorded_samples_load_with_the_right_roles_and_no_repeats(shared, name):
    read = messages((shared / "data" / name).read_bytes())
    assert "".join("y" if message.role == "system" else message.role[0] for message in read) == SAMPLES[name]
    assert len({repr(message.content) for message in read}) == len(read)


def test_recorded_function_calls_load(shared):
    content = (shared / "data/azure-samples/stock-train-hallucination.jsonl").read_bytes()
    replies = [excerpt.messages[-1] for excerpt in items(content)]
    assert [reply.role for reply in replies] == ["agent"] * 96
    assert sum(bool(reply.tool_calls) for reply in replies) == content.count(b'"function_call"')


def test_googles_attributes_and_geminis_parts():
    contents = [
        {"role": "user", "parts": [{"text": "¿Precio?"}]},
        {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"functionCall": {"name": "price", "args": {}}}]},
        {"role": "user", "parts": [{"function_response": {"name": "price", "response": {"eur": 9}}}]},
    ]
    attributes = {
        "gcp.vertex.agent.llm_request": json.dumps({"config": {"system_instruction": "Vende."}, "contents": contents}),
        "gcp.vertex.agent.llm_response": json.dumps({"content": {"role": "model", "parts": [{"text": "Nueve"}]}}),
    }
    expected = [("visitor", "¿Precio?"), ("agent", ""), ("tool", '{"eur":9}')]
    assert spoken(jsonl([{"messages": contents}])) == expected
    span = f.otlp("t", 0, None, None, **attributes)
    assert spoken(jsonl([span])) == [("system", "Vende."), *expected, ("agent", "Nueve")]
