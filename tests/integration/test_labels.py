import csv

import pytest

from baremo.errors import UserError
from services import labelling
from services.regrading import request_backfill
from tests.support.world import BUDGET
from warehouse.queue import Lane
from warehouse.work import Selection

LANE = Lane("acme", "support")


def stored(world):
    query = """
        select conversation_id, item, label, is_random from baremo_grading.labels
        join baremo_raw.conversations using (conversation_key) order by 1, 2, 4
    """
    return world.db.execute(query).fetchall()


def sheet(world, text, *options):
    (world.folder / "labels.csv").write_text(text, encoding="utf-8")
    return world.command("labels", "import", world.folder / "labels.csv", *options)


def test_labels_are_read_as_people_write_them_and_bad_rows_are_named(world):
    world.agent |= {"tool_calling": True, "objectives": {"items": [{"title": "Tone", "description": "Be kind."}]}}
    world.load(world.chat("a") + world.chat("+57300"))
    world.publish()
    text = """Our labels

Conversation ID;Criterion;Label;Grader
a;has a budget;Sí;
a;Urgency;4 / 5;
a;handoff;N/A;
a;tone;FALSE;quality
'+57300;Tone;Not met;
+57300;Urgency;;
a;Has a budget;no;
a;TONE;yes;
+57300;Urgency;6;
+57300;Has a budget;maybe;
+57300;Manners;yes;
nobody;Urgency;1;
"""
    ran = sheet(world, text)
    assert ran.code == 1
    assert "5 labels stored, 1 left blank, 6 rejected" in ran.output
    for cause in (
        "Line 10: line 4 gives it another label",
        "Line 11: objectives and quality each have 'TONE'",
        "Line 12: '6' is no label for Urgency; write one of: 0 to 5, unscored",
        "Line 13: 'maybe' is no label",
        "Line 14: version 1 has no criterion, objective or check 'Manners'",
        "Line 15: there is no conversation 'nobody'",
    ):
        assert cause in ran.output
    assert stored(world) == [
        ("+57300", "Tone", "not_met", False),
        ("a", "Has a budget", "success", False),
        ("a", "Urgency", "4", False),
        ("a", "handoff", "not_applicable", False),
        ("a", "tone", "fail", False),
    ]

    world.clock.advance(hours=1)
    world.load([world.row("visitor", "Otra cosa", "a")])
    assert "0 labels stored, 5 already known" in sheet(world, text).output
    assert "need the columns conversation_id, item and label" in sheet(world, "id,label\na,yes\n").output
    world.db.execute("delete from baremo_raw.conversations where conversation_id = 'a'")
    assert len(stored(world)) == 1


def test_labels_below_a_skipped_row_are_not_random_until_it_is_filled_in(world):
    world.load([row for name in "abcd" for row in world.chat(name)])
    world.publish()
    text = """conversation_id,item,label,random
a,Has a budget,yes,yes
b,Has a budget,{},yes
b,Urgency,1,yes
c,Has a budget,no,yes
d,Has a budget,,yes
"""
    output = " ".join(sheet(world, text.format("")).output.split())
    assert "1 label below a skipped row cannot count as random. Fill in the blanks from line 3 on" in output
    assert [(name, is_random) for name, *_, is_random in stored(world)] == [("a", True), ("b", True), ("c", False)]

    assert "skipped" not in sheet(world, text.format("n/a")).output
    assert ("c", "Has a budget", "failure", True) in stored(world)


def test_from_a_blind_sheet_to_a_corrected_rate_through_regrades_and_an_edit(world, provider):
    """Of 200 conversations, 140 have a budget. The judge also passes 30 of the others."""
    kinds = {f"c{n}": "rich" if n < 140 else "vague" if n < 170 else "poor" for n in range(200)}
    provider.respond = lambda asked: asked.answer(c1={"verdict": "failure" if "poor" in asked.user else "success"})
    world.load(
        [row for name, kind in kinds.items() for row in world.chat(name, f"=I am {kind}, card 4111 1111 1111 1111")]
    )
    world.grade()

    path = world.folder / "sheet.csv"
    assert "120 questions on 60 random conversations" in world.command("labels", "draw", path, "--count", 60).output
    assert "exists" in world.command("labels", "draw", path).output
    assert not any(text in path.read_text(encoding="utf-8") for text in ("Said by the judge", "4111 1111"))
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["transcript"].startswith("1. visitor: =I am")
    drawn = [row["conversation_id"] for row in rows if row["item"] == BUDGET["name"]]
    for row in rows:
        row["label"] = "2" if row["item"] == "Urgency" else "yes" if kinds[row["conversation_id"]] == "rich" else "no"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    assert "120 labels stored. Drawn at random: 120" in world.command("labels", "import", path).output
    # Someone goes through what the judge failed, and also overrules one random label with the verdict in view.
    flagged = [name for name in kinds if kinds[name] == "poor" and name not in drawn]
    overruled = next(name for name in drawn if kinds[name] == "vague")
    lines = [*(f"{name},Has a budget,no" for name in flagged), f"{overruled},Has a budget,yes"]
    sheet(world, "\n".join(["conversation_id,item,label", *lines]))

    output = world.command("calibrate").output
    rich, vague = (sum(kinds[name] == kind for name in drawn) for kind in ("rich", "vague"))
    measure = "select * from baremo_analytics.agg_calibration where item = 'Has a budget' and labels > 0 order by model"
    (judge,) = world.rows(measure)
    assert (judge["labels"], judge["agreed"]) == (60 + len(flagged), 60 + len(flagged) - (vague - 1))
    assert (judge["random_labels"], judge["sensitivity"], judge["labels_needed"]) == (59, 1, 0)
    correct = "select * from baremo_analytics.agg_corrected_rates where period = 'all'"
    (rate,) = world.rows(correct)
    assert (rate["judged"], rate["judge_rate"], rate["labels"], rate["label_yes"]) == (200, 0.85, 60, rich)
    assert rate["corrected_rate_low"] < 0.7 < rate["corrected_rate_high"] < 0.85
    assert f"{rate['corrected_rate']:.1%}" in output
    assert f"Disagreements, 5 of {vague - 1}" in output
    assert "Too few labels to rely on these figures. At least 10 more needed, including 10 positives" in output
    (day,) = world.rows("select * from baremo_analytics.agg_criterion_daily where criterion_type = 'yes_no'")
    assert (day["success_rate_low"], day["success_rate_high"]) == pytest.approx((0.7939, 0.8929), abs=1e-4)

    # The queue goes on where the sheet ended, and holds each labeller's conversation until it is answered.
    ana, again, luis = (world.do(labelling.next_task, LANE, "evaluation", who) for who in ("ana", "ana", "luis"))
    assert ana.draw_id == again.draw_id
    assert len({ana.conversation.id, luis.conversation.id, *drawn}) == 62
    assert not world.do(labelling.answer_task, LANE, "evaluation", "luis", ana.draw_id, {"0": "yes", "1": "3"})
    with pytest.raises(UserError, match="no label for Urgency"):
        world.do(labelling.answer_task, LANE, "evaluation", "ana", ana.draw_id, {"0": "yes"})

    # A better judge regrades, after one labelled conversation has grown.
    world.clock.advance(hours=1)
    world.load(world.chat(drawn[0], "One more thing"))
    provider.respond = lambda asked: asked.answer(c1={"verdict": "success" if "rich" in asked.user else "failure"})
    world.judge["model"] = "better"
    world.do(request_backfill, Selection())
    world.grade()
    world.build_marts()
    better, old = world.rows(measure)
    assert old == judge
    assert (better["labels"], better["agreed"]) == (judge["labels"] - 1, judge["labels"] - 2)
    assert [(row["judge_rate"], row["labels"]) for row in world.rows(correct)] == [(0.7, 59)]
    assert world.do(labelling.next_task, LANE, "evaluation", "eva").conversation.id == drawn[0]

    world.agent["evaluation"]["criteria"][0]["instructions"] = "The visitor names an amount."
    world.publish()
    assert "labelled under an earlier wording" in world.command("calibrate").output
    assert f"Carried {61 + len(flagged)} labels" in world.command("labels", "carry", "Has a budget").output
    assert "No label" in world.command("labels", "carry", "Has a budget").output
    world.do(request_backfill, Selection())
    world.grade()
    world.build_marts()
    (reworded,) = (row for row in world.rows(measure) if row["item_revision"] != judge["item_revision"])
    assert (reworded["labels"], reworded["agreed"]) == (better["labels"], better["agreed"])


def test_labels_heaped_on_a_few_days_give_no_corrected_rate_for_the_whole_span(world):
    world.agent |= {"evaluation": None, "tool_calling": True, "quality": {"daily": True, "sample_size": 50}}
    world.agent["objectives"] = {"items": [{"title": "Help", "description": "Always."}]}
    days = {"feb": "2027-02-10T15:00:00Z", "mar": "2027-03-09T15:00:00Z"}
    world.load([row for day, at in days.items() for n in range(30) for row in world.chat(f"{day}{n}", sent_at=at)])
    world.publish()
    world.do(request_backfill, Selection())
    world.grade()
    lines = [f"{name},{item},yes" for name in ["mar0", *(f"feb{n}" for n in range(25))] for item in ("Help", "tone")]
    sheet(world, "\n".join(["conversation_id,item,label", *lines]), "--random")
    assert "the labels are heaped on some days" in world.command("calibrate").output
    query = "select period, judged, corrected_rate from baremo_analytics.agg_corrected_rates where item = %s order by 1"
    for item in ("Help", "tone"):
        assert world.db.execute(query, [item]).fetchall() == [("2027-02", 30, 1), ("2027-03", 30, 1), ("all", 60, None)]

    for grader, answers in {"objectives": {"0": "partial"}, "quality": dict.fromkeys("0123", "fail")}.items():
        task = world.do(labelling.next_task, LANE, grader, "ana")
        assert world.do(labelling.answer_task, LANE, grader, "ana", task.draw_id, answers)
        assert not world.do(labelling.answer_task, LANE, grader, "ana", task.draw_id, answers)
        assert (task.conversation.id, task.items[0].name, answers["0"], True) in stored(world)
        assert world.do(labelling.next_task, LANE, grader, "ana").conversation.id != task.conversation.id
