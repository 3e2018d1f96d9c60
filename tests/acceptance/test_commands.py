"""The commands, as a user runs them."""

import csv
import io
import json

import pytest

from tests.support.provider import Error, Stopped
from tests.support.world import run_command

CHATS = """\
conversation_id,role,text
1,customer,¿Cuánto cuesta el plan anual?
1,bot,Cuesta 90 euros.
2,customer,[bold]Quero cancelar[/bold]
2,bot,Não posso ajudar.
"""


def test_a_newcomer_goes_from_init_to_scores_to_new_scores(world, provider, monkeypatch):
    monkeypatch.chdir(world.folder)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    (world.folder / "chats.csv").write_text(CHATS)
    assert "baremo run chats.csv" in run_command("init").output
    assert run_command("init").code == 2

    ran = run_command("run", "chats.csv")
    assert (ran.code, "export OPENAI_API_KEY" in ran.output) == (2, True)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    assert "is ready" in run_command("check").output
    assert "Estimate: " in run_command("run", "chats.csv", "--dry-run").output
    assert world.value("select count(*) from baremo_raw.conversations") == 0
    assert len(provider.requests) == 1

    ran = run_command("run", "chats.csv")
    assert ran.code == 0
    for expected in ("by role: visitor 2, agent 2", "mean score 73.3, 2 of 2 evaluated", "baremo run --regrade"):
        assert expected in ran.output

    project = world.folder / "baremo.yaml"
    project.write_text(project.read_text().replace("max: 5", "max: 2"))
    assert "differs from what is published" in run_command("status").output
    run_command("publish")
    assert "predates the current version" in run_command("explain", "1").output
    ran = run_command("run", "--regrade")
    assert ran.code == 0
    assert ran.output.index("Estimate: 2 calls") < ran.output.index("mean score 83.3")
    assert "predate" not in ran.output
    assert world.value("select count(*) from baremo_dagster.runs where status = 'SUCCESS'") == 2
    assert "sk-1" not in world.value("select string_agg(event, '') from baremo_dagster.event_logs")


def test_failures_and_rejected_rows_exit_1_and_can_be_retried(world, provider):
    provider.respond = Stopped("refusal")
    ran = world.command("run", world.write(world.chat()))
    assert (ran.code, "judge_refused" in ran.output) == (1, True)
    assert "5 calls (5 refused)" in world.command("explain", "c1").output
    provider.reset()
    assert world.command("retry").code == 0
    assert world.status() == "graded"
    ran = world.command("ingest", world.write([world.row("robot")]))
    assert (ran.code, "line 1: the role 'robot' is unknown" in ran.output) == (1, True)
    assert "1 row set aside" in world.command("status").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.csv"], "There is no file missing.csv"),
        (["ingest", __file__, "--format", "docx"], "no format 'docx'"),
        (["ingest", __file__, "--agent", "sales"], "no agent 'sales'"),
        (["explain", "nothing"], "no conversation 'nothing'"),
        (["backfill", "--grader", "mood"], "no grader 'mood'"),
        *(([name, "--agent", "suport"], "No published agent matches") for name in ("review", "learnings", "quality")),
        (["sql", ""], "is empty"),
        (["sql", "vacuum"], "cannot run"),
        (["sql", "table fct_nothing"], "The marts are"),
        (["backfill", "nothing"], "no conversation 'nothing'"),
        (["sql", "selec 1"], "syntax error"),
        (["sql", "-- a = b\ntable fct_nothing"], "The marts are"),
        (["sql", "delete from baremo_raw.messages"], "only reads"),
        (["sql", "commit; delete from baremo_raw.messages"], "multiple commands"),
        (["status", "--project", "/"], "baremo init"),
    ],
)
def test_bad_usage_exits_2_and_says_what_to_do(world, arguments, message):
    ran = world.command(*arguments)
    assert (ran.code, message in ran.output) == (2, True), ran.output


def test_with_no_judge_a_run_says_how_to_set_one(world):
    del world.settings["judge"]
    ran = world.command("run")
    assert (ran.code, "provider: openai" in ran.output) == (2, True)


def test_check_reports_a_judge_that_does_not_work(world, provider):
    provider.respond = Error(401, {"message": "Incorrect API key"})
    ran = world.command("check")
    assert (ran.code, "Incorrect API key" in ran.output) == (1, True)
    assert world.command("check", "--offline").code == 0
    assert world.column("select grader from baremo_grading.judge_calls") == ["check"]


def test_text_stays_text_in_every_output_format(world):
    world.load([world.row("visitor", "=cmd()"), world.row("visitor", "[red]\x1b[2Jhi")])
    query = "select text, -1.5 as n from baremo_raw.messages where text like '%' order by message_number"
    assert "[red]\ufffd[2Jhi" in world.command("sql", query).output
    assert list(csv.reader(io.StringIO(world.command("sql", query, "--format", "csv").output)))[1] == [
        "'=cmd()",
        "-1.5",
    ]
    assert json.loads(world.command("sql", query, "--format", "json").output)[0] == {"text": "=cmd()", "n": -1.5}
    assert world.command("sql", "select 1 as one where false", "--format", "csv").output == "one\n"
    for output in ("table", "csv"):
        assert "0.0000000000" in world.command("sql", "select 0::numeric(20, 10)", "--format", output).output
    assert world.command("db", "url").output == world.url + "\n"
