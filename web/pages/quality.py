"""The daily sample: a bar per day, the four checks, what was flagged, and "grade today"."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from baremo.graders.quality import ACCOUNT, CHECKS
from services import converting, publishing, sampling
from warehouse import dashboards, listings
from warehouse.connection import Row
from web import charts
from web.access import WRONG_ROLE, site_of
from web.exports import export
from web.page import PAGE_SIZE, Day, Key, Page, PageNumber, Part, Reading, Reviewing

router = APIRouter()

DAYS_SHOWN = 14


@router.get("/quality")
def quality(page: Reading, day: Day = None, number: PageNumber = 1) -> Response:
    connection, days = page.session.connection, dashboards.quality_days(page.session.connection, page.lane)
    todays = listings.quality_sample(connection, page.lane, page.today)
    latest = page.today if todays or not days else max(days)
    day = day or latest
    sample = todays if day == page.today else listings.quality_sample(connection, page.lane, day)
    # The chart moves a whole screen at a time, so that choosing a bar does not shift the others.
    last = latest - timedelta(days=(latest - day).days // DAYS_SHOWN * DAYS_SHOWN)
    count = 7 if days and (last - min(days)).days < 7 else DAYS_SHOWN
    first = last - timedelta(days=count - 1)
    flagged = [row for row in sample if row["flag"]]
    ungraded = [row for row in sample if row["status"] != "graded"]
    tests = converting.converted(page.session.project, page.lane.workspace)
    return page.render(
        "quality.html",
        "quality",
        day=day,
        totals=days.get(day),
        has_results=bool(days or sample),
        bars=charts.quality_bars(page, days, last, count, day),
        earlier=max((each for each in days if each < first), default=None),
        later=min((each for each in days if each > last), default=None),
        checks=CHECKS,
        sample=sample,
        flagged=Part(flagged[(number - 1) * PAGE_SIZE :][:PAGE_SIZE], number, len(flagged) > number * PAGE_SIZE),
        ungraded=ungraded,
        is_grading=any(row["reason"] == "queued" for row in ungraded),
        is_behind=_differs(sample, days.get(day)),
        uses_left=sampling.uses_left(page.session, page.lane),
        tests={origin: path.name for path, origin, test in tests if test.agent == page.lane.agent},
    )


@router.get("/quality.csv")
def quality_csv(page: Reading, day: Day = None) -> Response:
    day = day or page.today
    columns = ("local_date", "conversation_id", "visitor_name", "status", "score", *CHECKS, *ACCOUNT)
    return export("quality", columns, _flat(page, day), page.zone)


@router.post("/quality/today")
def grade_today(page: Reviewing) -> Response:
    if page.version is None:
        if not page.grant.may("publish"):
            raise HTTPException(403, WRONG_ROLE)
        publishing.publish(page.session, first_of=[page.lane])
    (draw,) = sampling.draw_today(page.session, *page.lane)
    site_of(page.request).grade_quality_soon()  # Also for an earlier sample that a stopped server left waiting.
    return page.done("sampled" if draw.sampled else "nothing_to_grade", page.url("quality", day=draw.day))


@router.post("/conversations/{key}/convert")
def convert(page: Reviewing, key: Key, back: Annotated[str, Form()] = "") -> Response:
    converting.convert(page.session, page.conversation(key), page.lane.agent)
    return page.done("converted", back)


def _differs(sample: list[Row], totals: Row | None) -> bool:
    return sum(row["score"] is not None for row in sample) != (totals["conversations"] if totals else 0)


def _flat(page: Page, day: date) -> list[Row]:
    return [
        row
        | {"local_date": day}
        | {check: row["checks"] and row["checks"][check]["verdict"] for check in CHECKS}
        | {name: row["flag"] and row["flag"][name] for name in ACCOUNT}
        for row in listings.quality_sample(page.session.connection, page.lane, day)
    ]
