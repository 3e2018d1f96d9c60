import csv
import io
import re
from html import unescape

import pytest
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st

from baremo.work import REASONS
from scripts.update_catalogues import messages
from services import sampling
from services.retention import enforce_retention
from services.suggestions import merge_due
from tests.support.app import words
from web.i18n import LANGUAGES, LOCALES
from web.pages import TABS
from web.quotes import Quotes

ACME, VENTAS = "/w/acme/support", "/w/andina/ventas"
MARKUP = '=<i x="1">&amp;</i>'


def exported(client, url):
    return list(csv.DictReader(io.StringIO(client.get(url).content.decode("utf-8-sig"))))


def test_before_any_run_each_page_says_why_it_is_empty(app):
    admin, viewer = app.client("admin"), app.client("viewer")
    expected = {
        "overview": "No results yet",
        "evaluations": "On, no results yet",
        "conversations": "No conversations yet",
        "objectives": "Objectives needed",
        "quality": "Quality is off",
        "calibration": "Nothing to calibrate yet",
        "trials": "No trials yet",
        "settings": "Nothing is published yet",
    }
    for name, text in expected.items():
        assert text in words(viewer.get(f"{ACME}/{name}"))
    assert "<code>baremo run FILE</code>" in viewer.get(f"{ACME}/overview").text
    for name in ("evaluations", "conversations", "problems", "learnings", "quality"):
        assert exported(viewer, f"{ACME}/{name}.csv") == []
    app.world.agent |= {"evaluation": {"enabled": False}, "objectives": {"items": [{"title": "A", "description": "B"}]}}
    app.world.save()
    assert "On, no results yet" in words(viewer.get(f"{ACME}/objectives"))
    for client, shows_how in ((admin, True), (viewer, False)):
        page = words(client.get(f"{ACME}/evaluations"))
        assert ("Evaluation is off" in page, "criteria:" in page) == (True, shows_how)


def test_a_conversation_shows_before_the_marts_exist_with_the_reason_for_each_missing_grade(app):
    world, client = app.world, app.client("viewer")
    world.publish()
    world.load([world.row("visitor"), world.row("agent")])
    assert "Mar 10, 2027, 10:00" in words(client.get(f"{ACME}/conversations?status=waiting"))  # In Bogotá.
    assert "No conversation matches" in words(client.get(f"{ACME}/conversations?frustration=high&min_score=5"))
    assert f"{REASONS['still_active']} 1" in words(client.get(f"{ACME}/overview"))
    page = words(client.get(f"{ACME}/conversations/{app.key('c1')}"))
    assert f"{REASONS['still_active']} Due Mar 10, 2027, 10:30." in page and "This grader is off" in page


@pytest.mark.parametrize("name", ["a/b 100%", "..", "ventas?#ñ"])
def test_any_name_has_an_address(world, serve, name):
    world.settings["workspaces"] = {name: {"agents": {name: {}}}}
    client = serve(world).client("viewer")
    assert "No results yet" in words(client.get("/", follow_redirects=True))


def test_bad_addresses_get_a_clear_error(app):
    client = app.client("viewer")
    for path in (
        "overview?start=x",
        "overview?end=0001-01-01",
        "conversations?id=%00",
        "conversations?page=0",
        "conversations/1" + "0" * 30,
    ):
        assert client.get(f"{ACME}/{path}").status_code == 400, path
    for path in (f"{ACME}/settings?version=3", f"{ACME}/conversations/7", "/w/acme/nobody/overview"):
        assert client.get(path).status_code == 404, path


def test_the_figures_are_those_of_the_marts(demo):
    client, world = demo.client("viewer"), demo.world
    scores = world.column("select overall_score from baremo_analytics.fct_evaluations where agent = 'ventas'")
    scores = sorted((score for score in scores if score is not None), reverse=True)
    page = client.get(f"{VENTAS}/evaluations")
    assert f"Mean score {round(sum(scores) / len(scores), 1):g} 21 of 21 graded" in words(page)
    assert [
        float(row["overall_score"]) for row in exported(client, f"{VENTAS}/evaluations.csv") if row["overall_score"]
    ] == scores
    comparison = page.text.partition('id="comparison"')[2].partition("</section>")[0]
    assert "2.9 / 5" in comparison and "Techo propio" not in comparison
    months = """
        select count(*) from baremo_analytics.fct_objective_evaluations
        where agent = 'ventas' and local_date >= '2027-03-01'
    """
    assert f"Graded {world.value(months)} of" in words(client.get(f"{VENTAS}/objectives?period=month"))


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ("min_score=50&max_score=70", "evaluation_score between 49.999 and 70.001"),
        ("frustration=frustrated", "frustration in ('moderate', 'high')"),
        ("status=flagged&frustration=", "is_flagged"),
        ("status=skipped", "'skipped' in (evaluation_status, objectives_status, sentiment_status)"),
        ("start=2027-03-05&end=2027-03-08", "local_date between '2027-03-05' and '2027-03-08'"),
        ("id=ventas-03", "conversation_id = 'ventas-03'"),
    ],
)
def test_conversations_are_filtered(demo, query, condition):
    expected = demo.world.column(
        f"select conversation_id from baremo_analytics.fct_conversation_results where agent = 'ventas' and {condition} "
        "order by last_message_at desc"
    )
    found = exported(demo.client("viewer"), f"{VENTAS}/conversations.csv?{query}")
    assert [row["conversation_id"] for row in found] == expected != []


def test_a_long_list_has_pages(app):
    app.world.load([row for number in range(30) for row in app.world.chat(f"c{number}")])
    pages = [app.client("viewer").get(f"{ACME}/conversations?page={number}").text for number in (1, 2)]
    assert len({name for page in pages for name in re.findall(r"<bdi>(c\d+)", page)}) == 30
    assert ['rel="next"' in page for page in pages] == [True, False]


def test_a_review_and_a_decided_learning_leave_every_count_at_once(demo):
    client = demo.client("reviewer")
    counts = r"conversations to review (\d+) Pending learnings (\d+)"
    before = re.search(counts, words(client.get(f"{VENTAS}/overview"))).groups()
    learning = demo.world.value("select min(learning_key) from baremo_grading.learnings where agent = 'ventas'")
    client.post(f"{VENTAS}/conversations/{demo.key('ventas-21')}/review")
    client.post(f"{VENTAS}/learnings/{learning}/discard")
    assert re.search(counts, words(client.get(f"{VENTAS}/overview"))).groups() == tuple(str(int(n) - 1) for n in before)
    listed = {
        status: exported(client, f"{VENTAS}/problems.csv?status={status}") for status in ("pending", "reviewed", "all")
    }
    assert [(row["conversation_id"], row["reviewer"]) for row in listed["reviewed"]] == [("ventas-21", "ana")]
    assert len(listed["pending"]) + 1 == len(listed["all"])
    assert client.post(f"{VENTAS}/learnings/{learning}/discard").status_code == 409


def test_a_review_marks_only_the_grade_that_was_on_the_page(demo):
    client, reviews = demo.client("reviewer"), "select count(*) from baremo_grading.reviews"
    form = r'action="([^"]+/review\?seen=[^"]+)"'
    listed = re.search(form, client.get(f"{VENTAS}/objectives").text)[1]
    assert re.search(form, client.get(listed.partition("/review")[0]).text)[1] == listed
    before, superseded = demo.world.value(reviews), client.post(f"{listed}0")
    assert (superseded.status_code, demo.world.value(reviews)) == (409, before) and "graded again" in superseded.text
    assert (client.post(listed).status_code, demo.world.value(reviews)) == (303, before + 1)


def test_markup_stays_text_on_every_page_and_formulas_in_every_export(world, serve):
    def said(value):
        if isinstance(value, dict):
            return {key: said(each) for key, each in value.items()}
        return MARKUP if value == "Said by the judge." else value

    def respond(asked):
        evidence = [{"message": 1, "quote": MARKUP[1:9]}]
        bad = {"c1": {"evidence": evidence}, "o1": {"outcome": "not_met"}, "tone": {"verdict": "fail"}}
        return said(asked.answer(**bad, recommendations=[MARKUP], s1=0))

    (world.folder / "rules.md").write_text(MARKUP)
    world.agent |= {"tool_calling": True, "instructions_file": "rules.md", "sentiment": {}}
    world.agent["evaluation"]["criteria"][0] = {"name": MARKUP, "instructions": MARKUP}
    world.agent["objectives"] = {"items": [{"title": MARKUP, "description": MARKUP}]}
    world.provider.respond = respond
    details = {"visitor_name": MARKUP, "channel": MARKUP, "url": "javascript:alert(1)"}
    call = world.row("agent", MARKUP, MARKUP, tool_calls=[{"name": MARKUP, "arguments": MARKUP}])
    world.load(
        [
            world.row("visitor", MARKUP, MARKUP, **details),
            call,
            world.row("visitor", MARKUP, MARKUP, step=MARKUP, ended=True),
        ]
    )
    world.publish()
    world.clock.advance(hours=1)
    world.do(sampling.draw_today)
    world.grade()
    world.do(merge_due, True)
    world.build_marts()
    app = serve(world)
    client = app.client("admin", name=MARKUP)
    for path in [*TABS, f"conversations/{app.key(MARKUP)}", "learnings/1", f"conversations?id={MARKUP}"]:
        page = client.get(f"{ACME}/{path}")
        assert page.status_code == 200 and "<i " not in page.text and "javascript:" not in page.text, path
        assert path in ("overview", "trials") or "?" in path or MARKUP in unescape(words(page)), path
    for name in ("evaluations", "conversations", "problems", "learnings", "quality"):
        (row,) = exported(client, f"{ACME}/{name}.csv")
        assert f"'{MARKUP}" in row.values() and not any(cell.startswith("=") for cell in row.values())


def test_a_conversation_past_its_retention_keeps_its_scores_and_says_so(demo):
    demo.world.settings["retention"] = {"transcript_days": 1}
    demo.world.clock.advance(days=2)
    client = demo.client("viewer")
    demo.world.do(enforce_retention)
    page = words(client.get(f"{VENTAS}/conversations/{demo.key('ventas-21')}"))
    assert "and have been deleted" in page and "Evaluation 70" in page and "Mauricio" not in page
    keys = demo.world.column("select conversation_key from baremo_raw.conversations where workspace = 'andina'")
    for path in [*TABS, "conversations.csv", "problems.csv", *(f"conversations/{key}" for key in keys)]:
        assert client.get(f"{VENTAS}/{path}").status_code == 200, path


def test_every_page_speaks_each_language(demo):
    client = demo.client("admin")
    for language, word in (("es", "Configuración"), ("pt", "Configurações")):
        for path in [*TABS, f"conversations/{demo.key('ventas-21')}"]:
            assert word in client.get(f"{VENTAS}/{path}", headers={"Accept-Language": f"de, {language}-BR;q=0.8"}).text
    assert "62,5" in words(client.get(f"{VENTAS}/evaluations?lang=es"))
    assert "Calidad por día" in words(client.get(f"{VENTAS}/quality"))  # The choice is remembered.


@pytest.mark.parametrize("language", [code for code in LANGUAGES if code != "en"])
def test_the_catalogues_are_complete(language):
    with (LOCALES / f"{language}.po").open("rb") as file:
        catalogue = read_po(file)
    translated = {m.id for m in catalogue if (all(m.string) if m.pluralizable else m.string) and not m.fuzzy}
    assert set(messages()) - translated == set(), "run scripts/update_catalogues.py, and translate what it prints"
    assert list(catalogue.check()) == []


@given(st.text("ab …", max_size=20), st.lists(st.text("ab …", min_size=1, max_size=4), max_size=4))
def test_quotes_may_overlap_and_the_text_stays_whole(text, quoted):
    citations = [{"message_id": "m", "quote": quote} for quote in quoted]
    quotes = Quotes(citations)
    pieces = quotes.pieces("m", text)
    assert "".join(piece for piece, _ in pieces) == text
    for citation in citations:
        if citation["quote"] in text:
            assert "".join(piece for piece, names in pieces if quotes.name(citation) in names) == citation["quote"]
