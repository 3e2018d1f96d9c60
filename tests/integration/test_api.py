import json
import threading

import pytest

from services.retention import enforce_retention
from tests.support.provider import Error

MESSAGES = "/api/v1/acme/messages"


@pytest.fixture
def live(world, serve):
    world.agent["sentiment"] = {"takes_requests": True}
    world.workspace["notify"] = ["file:alerts.log"]
    world.settings["app_url"] = "https://baremo.example.com/"
    world.provider.respond = lambda asked: asked.answer(irritated=True)
    world.publish()
    return serve(world)


def test_a_message_is_committed_when_acknowledged_and_safe_to_repeat(app):
    client, row = app.client("ingest"), app.world.row("visitor", "Hola")
    assert client.post(MESSAGES, json=row).json()["new_messages"] == 1
    assert app.world.texts() == ["Hola"]
    again = client.post(MESSAGES, json=row)
    assert (again.status_code, again.json()["messages"], again.json()["new_messages"]) == (200, 1, 0)
    assert app.world.status() == "waiting not_published"


@pytest.mark.parametrize(
    "body",
    [
        "conversation_id,role,text\nc1,visitor,Hola\nc1,agent,Buenas\n",
        '{"conversation_id":"c1","role":"user","text":"Hola"}\n{"conversation_id":"c1","role":"bot","text":"Buenas"}',
        json.dumps(
            {"id": "c1", "messages": [{"role": "user", "content": "Hola"}, {"role": "assistant", "content": "Buenas"}]}
        ),
    ],
)
def test_a_body_may_be_in_any_format(app, body):
    answer = app.client("ingest").post(MESSAGES, content=body)
    assert answer.status_code == 200 and "counts as ended" in answer.json()["notes"][-1]
    assert app.world.texts() == ["Hola", "Buenas"]


def test_bad_rows_are_reported_and_the_rest_are_kept(app):
    client, world = app.client("ingest"), app.world
    answer = client.post(MESSAGES, json=[world.row("visitor"), world.row("wizard", conversation="c2")])
    assert (answer.status_code, answer.json()["rejected"], world.texts()) == (422, 1, ["Hola"])
    assert "wizard" in answer.json()["rejections"][0]["cause"]
    for query in ({"agent": "nobody"}, {"format": "morse"}, {"source": "none"}, {"wait": "0"}):
        assert client.post(MESSAGES, params=query, json=world.row("agent")).status_code == 400
    assert world.texts() == ["Hola"]


def test_a_row_cannot_reach_or_hold_back_another_workspace(world, serve):
    world.settings["workspaces"]["rival"] = {"agents": {"sales": {}}}
    world.load(world.chat(workspace="acme"))
    world.publish()
    client = serve(world).client("ingest", "rival")
    rows = [
        world.row("visitor", "Mine", workspace="acme"),
        world.row("wizard", workspace="acme"),
        world.row("agent", agent="support"),
    ]
    assert client.post("/api/v1/rival/messages", json=rows).json()["rejected"] == 3
    assert world.texts() == ["Tengo 5.000 euros", "Perfecto, gracias"]
    world.grade("evaluation")
    assert world.status() == "graded"


def test_advice_comes_in_the_same_call_and_the_alert_links_to_the_page(live):
    client, row = live.client("ingest"), live.world.row("visitor", "¡Otra vez!")
    advice = client.post(MESSAGES, params={"advice": True, "wait": 30}, json=row).json()["advice"]
    assert (advice["is_frustrated"], advice["signs"], advice["offer_handoff"]) == (True, ["irritated"], True)
    assert advice["guidance"].startswith("El visitante")
    assert client.post(MESSAGES, params={"advice": True, "wait": 30}, json=row).json()["advice"] == advice
    assert len(live.world.provider.requests) == 1
    live.served.site.notify_soon().result()
    path = f"/conversations/{live.key('c1')}"
    assert (live.world.folder / "alerts.log").read_text().count(f"https://baremo.example.com{path}\n") == 1
    assert "Irritated" in live.client("viewer").get(path, follow_redirects=True).text


def test_a_slow_judge_blocks_no_message(live):
    client, world, released = live.client("ingest"), live.world, threading.Event()
    world.provider.respond = lambda asked: released.wait(30) and asked.answer()
    try:
        for number in range(20):  # More than there are threads for advice, or connections for requests.
            row = world.row("visitor", conversation=f"c{number}")
            answer = client.post(MESSAGES, params={"advice": True, "wait": 0.01}, json=row).json()
            assert (answer["new_messages"], answer["advice"]["reason"]) == (1, "timeout")
    finally:
        released.set()


def test_an_absent_judge_loses_no_message(live):
    live.world.provider.respond = Error(503)
    answer = live.client("ingest").post(MESSAGES, params={"advice": True, "wait": 30}, json=live.world.row("visitor"))
    assert (answer.status_code, answer.json()["advice"]["reason"]) == (200, "judge_unavailable")
    assert live.world.texts() == ["Hola"]


def test_results_give_each_grade_or_the_reason_for_none(app):
    app.world.load(app.world.chat("a/b?c"))
    app.world.grade()
    found = app.client("viewer").get("/api/v1/acme/conversations/a%2Fb%3Fc").json()
    results = {result["grader"]: result for result in found["results"]}
    assert results["evaluation"]["grade"]["score"] == 60  # A success, and 1 of 5.
    assert (results["sentiment"]["status"], results["sentiment"]["reason"]) == ("skipped", "disabled")
    assert found["cost_usd"] > 0


def test_results_keep_their_count_and_times_once_the_messages_have_expired(app):
    world, client, url = app.world, app.client("viewer"), "/api/v1/acme/conversations/c1"
    world.load(world.chat())
    world.grade()
    before = client.get(url).json()
    world.settings["retention"] = {"transcript_days": 1}
    world.clock.advance(days=2)
    world.do(enforce_retention)
    after = client.get(url).json()
    assert (before["is_expired"], after["is_expired"], after["message_count"]) == (False, True, 2)
    assert (after["started_at"], after["last_message_at"]) == (before["started_at"], before["last_message_at"])


def test_a_changed_project_file_is_read_and_a_broken_one_turns_no_message_away(app):
    client, world = app.client("admin"), app.world
    world.workspace["agents"]["sales"] = {}
    world.save()
    assert client.post(MESSAGES, json=world.row("visitor", agent="sales")).status_code == 200
    (world.folder / "baremo.yaml").write_text("workspaces: [")
    assert client.post(MESSAGES, json=world.row("agent", agent="sales")).status_code == 200
    assert "last valid settings" in client.get("/w/acme/sales/settings").text
    assert client.post("/w/acme/sales/settings/publish").status_code == 409


def test_the_server_outlives_its_connections(app):
    client = app.client("ingest")
    others = "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    assert app.world.column(f"select pg_terminate_backend(pid, 5000) from ({others}) as others")
    assert client.post(MESSAGES, json=app.world.row("visitor")).status_code == 200


def test_the_api_describes_itself(app):
    client = app.client("ingest")
    assert list(client.get("/api/openapi.json").json()["paths"]) == [
        "/api/v1/{workspace}/messages",
        "/api/v1/{workspace}/conversations/{conversation_id}",
    ]
    assert "offer_handoff" in client.get("/api/docs").text
    assert "Bearer" in app.client().get("/api/openapi.json").json()["detail"]
