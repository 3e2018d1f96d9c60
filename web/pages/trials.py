"""The workspace's trials: each one's report, and the review of its records."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response
from fastapi.responses import RedirectResponse

from baremo.errors import UserError
from baremo.text import to_json
from baremo.trials import wording
from baremo.trials.findings import MEANINGS
from baremo.trials.review import Decision, typed
from services.trials import results
from services.trials.results import TaskToReview
from warehouse import trial_tasks, trials
from warehouse.connection import Row
from web.access import NOT_FOUND
from web.i18n import N_
from web.page import Key, Page, Reading, Reviewing, form_fields

router = APIRouter()

# A tab that was left open overnight is not time spent reviewing.
LONGEST_REVIEW_SECONDS = 1800


@router.get("/trials")
def report(page: Reading, trial: str | None = None) -> Response:
    own = _trials_of(page)
    name = trial or next(iter(own), None)
    if name is None:
        return page.render("trials.html", "trials", name=None)
    _trial(page, name)
    cards: list[list[tuple[str, Any]]] = []
    for block in wording.blocks(results.trial_report(page.session, name)):
        if isinstance(block, wording.Heading) and block.level < 3:
            cards.append([])
        cards[-1].append((type(block).__name__, block))
    waiting = len(results.review_queue(page.session, name))
    return page.render("trials.html", "trials", name=name, names=list(own), cards=cards, waiting=waiting)


@router.get("/trials/{name}/review")
def review(page: Reviewing, name: str, skip: Annotated[int, Query(ge=0, le=10**6)] = 0) -> Response:
    _trial(page, name)
    queue = results.review_queue(page.session, name)
    if not queue:
        return page.done("all_reviewed", page.url("trials", trial=name))
    task = results.task_to_review(page.session, queue[skip % len(queue)])
    return _show(page, name, task, skip, page.session.clock.now().timestamp(), {}, None)


@router.post("/trials/{name}/tasks/{key}")
def decide(
    page: Reviewing,
    name: str,
    key: Key,
    decision: Annotated[Decision, Form()],
    shown_at: Annotated[float, Form(allow_inf_nan=False)],
    fields: Annotated[dict[str, str], Depends(form_fields("field:"))],
    skip: Annotated[int, Form(ge=0, le=10**6)] = 0,
) -> Response:
    found = trial_tasks.read_reviewable(page.session.connection, key)
    if found is None or found["trial_key"] != _trial(page, name)["trial_key"]:
        raise HTTPException(404, NOT_FOUND)
    task = results.task_to_review(page.session, key)
    record = task.records[-1] if task.records else {}
    # A browser drops the line breaks of a one-line field, which is no correction.
    edited = {
        field: text
        for field, text in fields.items()
        if field not in record or "".join(text.split()) != "".join(_as_text(record[field]).split())
    }
    changes = {field: typed(text.strip(), field, task.contract) for field, text in edited.items()}
    seconds = min(page.session.clock.now().timestamp() - shown_at, LONGEST_REVIEW_SECONDS)
    try:
        if decision == "accept" and any(text or field in record for field, text in edited.items()):
            raise UserError(page.show.text(N_("You changed a field. Save the correction, or undo the change.")))
        results.decide(page.session, key, decision, page.grant.name, seconds, changes)
    except UserError as error:
        response = _show(page, name, task, skip, shown_at, fields, str(error))
        response.status_code = 409
        return response
    return RedirectResponse(page.url("trials", name, "review", skip=skip or None, done="decided"), 303)


def _show(
    page: Page, name: str, task: TaskToReview, skip: int, shown_at: float, entered: dict[str, str], fault: str | None
) -> Response:
    contract, record = task.contract, task.records[-1] if task.records else {}
    faulty = {finding.field for finding in task.findings}
    rows = [
        field._asdict()
        | {
            "is_faulty": field.name in faulty,
            "is_editable": field.name in contract.schema["properties"] and "correct" not in task.obstacles,
            "text": entered.get(field.name, _as_text(record.get(field.name))),
        }
        for field in task.fields()
    ]
    return page.render(
        "trial_task.html",
        "trials",
        name=name,
        task=task,
        rows=rows,
        findings=[(MEANINGS[kind].title, field) for kind, field in task.findings],
        waiting=len(results.review_queue(page.session, name)),
        skip=skip,
        shown_at=shown_at,
        fault=fault,
    )


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else to_json(value)


def _trials_of(page: Page) -> dict[str, Row]:
    found = trials.read_trials(page.session.connection)
    return {name: trial for name, trial in found.items() if trial["workspace"] == page.lane.workspace}


def _trial(page: Page, name: str) -> Row:
    if trial := _trials_of(page).get(name):
        return trial
    raise HTTPException(404, NOT_FOUND)
