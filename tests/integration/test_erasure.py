"""`forget` and retention, against a dump of the whole database."""

import subprocess

import pytest

from baremo.alerts import regression_alert
from services.forgetting import forget
from services.reporting import find_conversation
from services.retention import enforce_retention
from tests.integration.test_sources import pull, say, theirs  # noqa: F401
from tests.support.privacy import grade_everything, quoting, turn_everything_on
from tests.support.provider import Error
from tests.support.world import START
from warehouse import binaries, embedded, outbox, tables
from warehouse.queue import Lane

WORDS = "Mi zarigüeya Zyxwvu necesita una operación muy pronto"
VISITOR = {"visitor_id": "+573001234567", "visitor_name": "Quirina", "metadata": {"city": "Xochitlán"}}


def traces(world, *needles):
    """The tables, or other parts of a dump, that hold any of these."""
    command = [binaries.find_binaries(embedded.home(), None) / "pg_dump", world.url]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {part.split()[0] for part in dump.split("\nCOPY ") if any(each.lower() in part.lower() for each in needles)}


def spend(world):
    return [
        world.value(f"select sum({column}) from {table}")
        for column, table in (
            ("cost_usd", "baremo_grading.judge_calls"),
            ("usd", "baremo_grading.daily_spend"),
            ("cost_usd", "baremo_analytics.fct_judge_calls"),
            ("cost_usd", "baremo_analytics.agg_spend_daily"),
        )
    ]


def spread_everywhere(world):
    """Gets one visitor's words into every place that can hold them. Returns their file."""
    turn_everything_on(world)
    world.provider.respond = lambda asked: quoting(asked, in_prose=True)
    records = world.chat("gone", WORDS, **VISITOR) + world.chat("stays", "Quiero reservar una mesa")
    world.load(records)
    grade_everything(world)
    world.load(later := world.chat("gone too", WORDS, **VISITOR))
    world.provider.respond = Error(401, {"message": f"Cannot process: {WORDS}"})
    world.grade()
    world.load(path := world.write([*records, *later, world.row(WORDS, WORDS, "gone")]))
    # A table of a later feature.
    world.db.execute("create table baremo_grading.later as select conversation_key, text from baremo_raw.messages")
    return path


def test_after_forgetting_a_visitor_a_dump_holds_no_trace_and_spend_still_adds_up(world, provider):
    path = spread_everywhere(world)
    assert world.command("quality", "convert", "gone").code == 0
    world.build_marts()
    before, spent = traces(world, "Zyxwvu"), spend(world)
    assert {name.partition(".")[2] for name in before} >= {
        *("messages", "rejected_rows", "grades", "work", "judge_calls", "learnings", "wordings", "notifications"),
        *("later", "fct_evidence", "fct_evaluations", "fct_learnings"),
    }
    assert "would erase 2 conversations" in world.command("forget", "--visitor", "+573001234567", "--dry-run").output
    assert traces(world, "Zyxwvu") == before

    ran = world.command("forget", "--visitor", "+573001234567")
    assert (ran.code, "regression_tests/gone-" in ran.output) == (0, True)
    needles = ("Zyxwvu", "zarigüeya", "3001234567", "Quirina", "Xochitlán", "gone too")
    assert traces(world, *needles) == set()
    assert spend(world) == spent == [spent[0]] * 4
    assert world.value("select sum(graded) from baremo_analytics.agg_evaluation_daily") == 1
    assert world.column("select text from baremo_analytics.fct_learnings") == ["Said: Quiero reservar una mesa"]

    report = world.load(path)
    assert (report.notes, report.went_wrong) == (["left out 4 messages that had been erased"], False)
    world.load(world.chat("never loaded", WORDS, sent_at=world.ago(days=3), **VISITOR))
    world.load([world.row("agent", WORDS, "never loaded")])
    assert traces(world, *needles) == set()
    world.clock.advance(days=1)
    assert world.load(world.chat("comes back", **VISITOR)).new_conversations == 1


@pytest.mark.slow
def test_dagsters_log_holds_no_words_to_erase(world):
    path = spread_everywhere(world)
    world.clock.advance(hours=1)
    assert world.command("run", path).code == 1
    assert "baremo_dagster.event_logs" in traces(world, "set aside") & traces(world, "judge_key_rejected")
    assert [name for name in traces(world, "Zyxwvu") if name.startswith("baremo_dagster")] == []


def test_retention_deletes_the_words_and_keeps_the_scores(world, provider):
    world.settings["retention"] = {"transcript_days": 30}
    path = spread_everywhere(world)
    world.build_marts()
    scores = "select conversation_id, overall_score, local_date from baremo_analytics.fct_evaluations order by 1"
    before, spent = world.rows(scores), spend(world)
    world.clock.advance(days=29)
    assert world.do(enforce_retention) == 0
    world.load(world.chat("recent"))
    world.clock.advance(days=2)
    assert (world.do(enforce_retention), world.do(enforce_retention)) == (3, 0)
    world.load(path)
    world.build_marts()
    assert traces(world, "Zyxwvu", "Quirina", "Xochitlán", "reservar") == set()
    assert (world.rows(scores), spend(world), len(world.texts("recent"))) == (before, spent, 2)
    assert (world.status("gone"), world.status("gone too")) == ("graded", "skipped transcript_deleted")
    assert "have been deleted" in world.command("explain", "gone").output

    provider.reset()
    world.db.execute("update baremo_grading.work set status = 'waiting', reason = 'queued', due_at = '2000-01-01'")
    world.grade()
    assert (world.status("gone"), world.status("gone too")) == ("graded", "skipped transcript_deleted")
    world.load(world.chat("gone", "Vuelvo"))
    world.grade()
    assert (world.texts("gone")[0], len(world.grades("gone"))) == ("Vuelvo", 2)


@pytest.mark.parametrize(
    "reply", [lambda asked: quoting(asked, in_prose=True), lambda _: Error(400, {"message": WORDS})]
)
@pytest.mark.parametrize("expires", [False, True])
def test_an_answer_that_arrives_after_erasure_is_paid_for_and_neither_stored_nor_retried(
    world, provider, reply, expires
):
    def erase_meanwhile(asked):
        world.do(enforce_retention) if expires else world.do(forget, "c1", None)
        return reply(asked)

    world.settings["retention"] = {"transcript_days": 1}
    provider.respond = erase_meanwhile
    world.load(world.chat(text=WORDS, sent_at=world.ago(days=2)))
    world.grade()
    assert (traces(world, "Zyxwvu"), world.value("select count(*) from baremo_grading.judge_calls")) == (set(), 1)


def test_one_conversation_of_a_thread_is_forgotten_and_the_thread_goes_on(world):
    world.settings["sources"] = {"whatsapp": {"files": "*.jsonl", "split_after": "12h"}}
    days = {9: "first", 6: WORDS, 3: "third"}
    thread = [world.row("visitor", text, "t", sent_at=world.ago(days=ago)) for ago, text in days.items()]
    stored = "select text from baremo_raw.messages order by sent_at"
    world.load(thread)
    world.do(forget, "t@2027-03-04T15:00:00Z", None)
    world.load(thread)
    assert world.column(stored) == ["first", "third"]
    thread.append(world.row("visitor", "misdated", "t", sent_at=world.ago(days=-900)))
    world.load(thread)
    assert len(world.do(forget, "t", None).conversations) == 3
    world.clock.advance(days=1)
    world.load([*thread, world.row("visitor", "new", "t")])
    assert world.column(stored) == ["new"]


def test_a_pull_from_a_table_does_not_bring_a_forgotten_conversation_back(world, theirs, say):  # noqa: F811
    say(WORDS)
    pull(world)
    world.do(forget, "c1", None)
    say("Una fila más")  # Its slice is read again.
    assert (pull(world).notes, traces(world, "Zyxwvu")) == (["left out 2 messages that had been erased"], set())


def test_a_rejected_row_that_names_no_conversation_is_erased_with_its_neighbour(world):
    path = world.write(world.chat("gone"))
    with path.open("a") as file:
        file.write(f'{{"text": "{WORDS}\n' + world.write(world.chat("stays")).read_text())
    world.load(path)
    assert traces(world, "Zyxwvu") == {"baremo_raw.rejected_rows"}
    world.do(forget, "gone", None)
    world.load(path)
    assert traces(world, "Zyxwvu") == set()


@pytest.mark.parametrize(("column", "visitor"), [("visitor_id", "+573001234567"), ("ID Cliente", 7), ("who", "7")])
def test_a_visitor_whom_only_a_rejected_row_names_is_forgotten_with_their_conversation(world, column, visitor):
    world.settings["sources"] = {"chats": {"files": "*.csv", "columns": {"visitor_id": "who"}}}
    named = {column: visitor}
    records = [
        *world.chat("gone", WORDS),
        world.row("nobody", "Hola", "gone", **named),
        world.row("nobody", WORDS, "never stored"),
        world.row("nobody", "Hola", "never stored", **named),
        *world.chat("mentions"),
        world.row("nobody", str(visitor), "mentions", step=visitor),
        *world.chat("another's", visitor_id="someone else"),
        world.row("nobody", "Hola", "another's", **named),
        *world.chat("neighbour"),
        world.row("nobody", "Hola", None, **named),
    ]
    world.load(records)
    assert [each.id for each in world.do(forget, str(visitor), None, is_visitor=True).conversations] == ["gone"]
    world.load(records)
    assert traces(world, "Zyxwvu", "3001234567") == set()
    assert world.value("select count(*) from baremo_raw.conversations") == 3


def test_a_visitors_rows_that_were_read_and_could_not_be_stored_are_forgotten(world):
    world.workspace["agents"]["sales"] = {}
    named = {"visitor_id": "+573001234567"}
    world.load(world.chat("namesake", agent="support"))
    records = [
        world.row("visitor", "Hola", "of no agent", **named),
        world.row("visitor", WORDS, "of no agent"),
        *world.chat("of two agents", WORDS, agent="support"),
        world.row("visitor", WORDS, "of two agents", agent="sales", **named),
        world.row("visitor", "Hola", "namesake", agent="sales", **named),
        world.row("visitor", WORDS, "namesake", agent="sales"),
    ]
    assert world.load(records).rejected == 5
    world.do(forget, named["visitor_id"], None, is_visitor=True)
    assert traces(world, "Zyxwvu", "3001234567") == set()
    world.load(records)
    assert traces(world, "Zyxwvu", "3001234567") == set()
    assert world.column("select conversation_id from baremo_raw.conversations") == ["namesake"]


@pytest.mark.parametrize("expires", [False, True])
def test_an_unsent_alert_of_a_fall_loses_the_examples_that_are_erased(world, expires):
    world.settings["retention"] = {"transcript_days": 30}
    world.load(world.chat("+573001234567", url="https://desk.example/Zyxwvu", sent_at=world.ago(days=31)))
    world.load(world.chat("stays", url="https://desk.example/conversations/1"))
    examples = [world.do(find_conversation, name, None) for name in ("+573001234567", "stays")]
    fall = {"workspace": "acme", "agent": "support", "grader": "evaluation", "item": "Polite", "fell_on": START.date()}
    fall |= {"rate": 0.5, "total": 10, "baseline_rate": 0.9, "baseline_total": 90}

    def alert(*named):
        return regression_alert(fall, list(named), "es", "http://app.example")

    for topic, named in enumerate([examples, examples[:1]]):
        outbox.add(world.db, Lane("acme", "support"), f"fall:{topic}", ["team"], alert(*named), None, START)
    world.do(enforce_retention) if expires else world.do(forget, "+573001234567", None)
    bodies = world.column("select body from baremo_grading.notifications order by topic")
    assert bodies == [alert(examples[1]).body, alert().body]


def test_a_learning_that_others_support_stays_in_their_words(world, provider):
    turn_everything_on(world)
    provider.respond = lambda asked: quoting(asked, in_prose=True) | ({"s1": 1} if "Keys:" in asked.user else {})
    for name, text in (("gone", WORDS), ("stays", "Quiero reservar")):
        world.load(world.chat(name, text))
        grade_everything(world)
    assert world.column("select text from baremo_grading.learnings") == [f"Said: {WORDS}"]
    world.do(forget, "gone", None)
    assert world.column("select text from baremo_grading.learnings") == ["Said: Quiero reservar"]


def test_forgetting_stays_within_one_workspace_and_names_an_unknown_id(world):
    world.settings["workspaces"]["other"] = world.workspace
    records = world.chat(workspace="acme") + world.chat(workspace="other")
    world.load(records)
    assert "Choose one with --workspace" in world.command("forget", "c1").output
    assert world.command("forget", "c2").code == 2
    world.do(forget, "c1", "acme")
    world.load(records)
    assert world.column("select workspace from baremo_raw.conversations") == ["other"]


def test_every_table_that_names_a_conversation_or_visitor_can_be_found_by_its_key(world):
    naming = {"conversation_id", "visitor_id", "visitor_name", "message_id", "quote"}
    keyless = [
        table.name
        for table in tables.in_schemas(world.db, *tables.OPERATIONAL)
        if naming & set(table.columns) and "conversation_key" not in table.columns
    ]
    assert keyless == ["rejected_rows"]
