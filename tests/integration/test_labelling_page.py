import re

from services.calibrating import bring_marts_up_to_date
from tests.support.app import words

VENTAS = "/w/andina/ventas"


def form_of(page):
    """Where a labelling page posts to, and the last answer to each of its questions that takes a side."""
    answers = {}
    for name, value in re.findall(r'name="(answer:\d+)" value="(\w+)"', page.text):
        if value not in ("unknown", "unscored", "not_applicable"):
            answers[name] = value
    answers |= dict.fromkeys(re.findall(r'<select name="(answer:\d+)"', page.text), "0")
    grader = re.search(r'name="grader" value="(\w+)"', page.text)[1]
    return re.search(r'action="([^"]*/draws/\d+)"', page.text)[1], answers | {"grader": grader}


def test_the_queue_is_blind_and_its_labels_reach_the_calibration_table(demo):
    world, ana, viewer = demo.world, demo.client("reviewer", "andina"), demo.client("viewer", "andina")
    assert "Too few labels: at least 30 more" in words(viewer.get(f"{VENTAS}/calibration"))
    assert "Label:" not in words(viewer.get(f"{VENTAS}/calibration"))
    said = world.column("""
        select reasoning from baremo_grading.grades, baremo_grading.verdicts_of(grader, result)
        where reasoning is not null
    """)
    for grader in ("evaluation", "objectives", "quality"):
        for _ in range(3):
            page = ana.get(f"{VENTAS}/calibration/review?grader={grader}")
            assert not any(reasoning[:40] in words(page) for reasoning in said)
            assert not re.search(r"data-quotes|frustration|checked|selected|/conversations/", page.text)
            url, answers = form_of(page)
            assert ana.post(url, data=answers).headers["location"].endswith("done=labelled")
    assert world.value("select count(*) from baremo_grading.labels where not (is_random and labeller = 'ana')") == 0

    bring_marts_up_to_date(world.db)
    text = words(viewer.get(f"{VENTAS}/calibration"))
    for part in ("at random: 3", "Corrected rate", "and the labels differ", "Too few labels: at least 27 more"):
        assert part in text
    assert "Tasa corregida" in words(viewer.get(f"{VENTAS}/calibration?lang=es"))
    assert "Guardar e continuar" in words(ana.get(f"{VENTAS}/calibration/review?lang=pt"))


def test_only_whole_answers_to_ones_own_draw_are_stored(demo):
    ana, luis = demo.client("reviewer", "andina"), demo.client("reviewer", "andina", name="luis")
    url, answers = form_of(ana.get(f"{VENTAS}/calibration/review"))
    assert luis.post(url, data=answers).headers["location"].endswith("not_labelled")
    elsewhere = url.replace("andina/ventas", "maresia/reservas")
    assert demo.client("admin", "maresia").post(elsewhere, data=answers).headers["location"].endswith("not_labelled")
    assert ana.post(url, data=answers | {"answer:1": "perhaps"}).status_code == 409
    assert ana.get(f"{VENTAS}/calibration/review?grader=sentiment").status_code == 400
    assert demo.world.value("select count(*) from baremo_grading.labels") == 0

    demo.world.clock.advance(hours=2)
    assert form_of(luis.get(f"{VENTAS}/calibration/review"))[0] != url
    assert ana.post(url, data=answers).headers["location"].endswith("not_labelled")
