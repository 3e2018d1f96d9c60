"""How the judge measures against people's labels, and the blind random queue that collects them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Response

from baremo.labels import LABELLED, items_of
from services import labelling
from services.calibrating import calibrations
from warehouse.changes import existing_marts
from web.page import Key, Reading, Reviewing, form_fields
from web.quotes import Quotes

router = APIRouter()

DISAGREEMENTS = 10

Grader = Literal["evaluation", "objectives", "quality"]


@router.get("/calibration")
def calibration(page: Reading) -> Response:
    connection, version = page.session.connection, page.version
    is_built = "agg_calibration" in existing_marts(connection)
    return page.render(
        "calibration.html",
        "calibration",
        found=calibrations(connection, page.lane, version, DISAGREEMENTS) if version and is_built else [],
        graders=[grader for grader in LABELLED if version and items_of(version, grader)],
    )


@router.get("/calibration/review")
def label(page: Reviewing, grader: Grader = "evaluation") -> Response:
    task = labelling.next_task(page.session, page.lane, grader, page.grant.name)
    if task is None:
        return page.done("all_labelled", page.url("calibration"))
    # The transcript's marks would give the judge's view away, so it gets none.
    return page.render(
        "labelling.html",
        "calibration",
        task=task,
        grader=grader,
        conversation=task.conversation,
        quotes=Quotes([]),
        ratings={},
        signs={},
    )


@router.post("/calibration/draws/{key}")
def answer(
    page: Reviewing,
    key: Key,
    grader: Annotated[Grader, Form()],
    answers: Annotated[dict[str, str], Depends(form_fields("answer:"))],
) -> Response:
    is_saved = labelling.answer_task(page.session, page.lane, grader, page.grant.name, key, answers)
    return page.done("labelled" if is_saved else "not_labelled", page.url("calibration", "review", grader=grader))
