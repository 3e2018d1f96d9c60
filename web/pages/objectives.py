"""Whether the agent did its job: by week or month, its problematic conversations, and its learnings."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.responses import RedirectResponse

from baremo.errors import UserError
from services import reviewing
from warehouse import dashboards, learnings, listings
from warehouse.connection import Row
from web.access import NOT_FOUND
from web.exports import export
from web.page import Day, Key, Page, PageNumber, Reading, Reviewing

router = APIRouter()

MAX_WORDING = 2000
ReviewStatus = Literal["pending", "reviewed", "all"]
LearningStatus = Literal["pending", "applied", "discarded", "all"]


@router.get("/objectives")
def objectives(
    page: Reading,
    period: Literal["week", "month"] = "week",
    day: Day = None,
    status: ReviewStatus = "pending",
    learning_status: Annotated[LearningStatus, Query(alias="learnings")] = "pending",
    number: PageNumber = 1,
) -> Response:
    connection = page.session.connection
    periods = dashboards.objective_periods(connection, page.lane, period)
    position = next((n for n, row in enumerate(periods) if day is None or row["period_start"] <= day), len(periods) - 1)
    chosen = periods[position] if periods else None
    span = chosen and dashboards.Span(*page.lane, chosen["period_start"], chosen["period_end"])
    return page.render(
        "objectives.html",
        "objectives",
        period=period,
        periods=periods[max(position - 2, 0) :][:6],
        chosen=chosen,
        by_objective=dashboards.objectives(connection, span) if span else [],
        status=status,
        problems=page.part(listings.problematic(page.lane, _unless_all(status)), number),
        learning_status=learning_status,
        learnings=learnings.ranked(connection, *page.lane, _unless_all(learning_status)),
    )


@router.get("/problems.csv")
def problems_csv(page: Reading, status: ReviewStatus = "pending") -> Response:
    rows = listings.problematic(page.lane, _unless_all(status)).whole(page.session.connection)
    columns = ("conversation_id", "visitor_name", "local_date", "score", "summary", "review_status", "reviewer")
    return export("problems", columns, rows, page.zone)


@router.get("/learnings.csv")
def learnings_csv(page: Reading, status: LearningStatus = "pending") -> Response:
    rows = learnings.ranked(page.session.connection, *page.lane, _unless_all(status))
    return export("learnings", ("text", "conversations", "status", "decided_at"), rows, page.zone)


@router.post("/conversations/{key}/review")
def mark_reviewed(page: Reviewing, key: Key, seen: str | None = None, back: Annotated[str, Form()] = "") -> Response:
    reviewing.mark_reviewed(page.session, page.conversation(key), page.lane.agent, page.grant.name, seen)
    return page.done("reviewed", back)


@router.get("/learnings/{key}")
def learning(page: Reviewing, key: Key, text: Annotated[str | None, Query(max_length=MAX_WORDING)] = None) -> Response:
    found, diff, fault = _learning(page, key), [], None
    try:
        diff = reviewing.preview_learning(page.session, key, text).diff(context=3)
    except UserError as error:
        fault = str(error)
    return page.render(
        "learning.html",
        "objectives",
        learning=found,
        text=text or found["text"],
        max_length=MAX_WORDING,
        file=page.catalog.settings.agent(*page.lane).instructions_file,
        diff=diff,
        fault=fault,
    )


@router.post("/learnings/{key}/apply")
def apply(
    page: Reviewing,
    key: Key,
    text: Annotated[str, Form(max_length=MAX_WORDING)],
    previewed: Annotated[str, Form()] = "",
    preview: Annotated[bool, Form()] = False,
) -> Response:
    _learning(page, key)
    if preview or text.split() != previewed.split():  # No wording is applied before its diff has been seen.
        return RedirectResponse(page.url("learnings", key, text=text), 303)
    reviewing.apply_learning(page.session, key, text)
    return page.done("applied", page.url("objectives"))


@router.post("/learnings/{key}/discard")
def discard(page: Reviewing, key: Key) -> Response:
    _learning(page, key)
    reviewing.discard_learning(page.session, key)
    return page.done("discarded", page.url("objectives"))


def _learning(page: Page, key: int) -> Row:
    found = dashboards.learning(page.session.connection, page.lane, key)
    if found is None:
        raise HTTPException(404, NOT_FOUND)
    return found


def _unless_all(status: str) -> str | None:
    return None if status == "all" else status
