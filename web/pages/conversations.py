"""The list of conversations, and one conversation beside every grader's results."""

from collections import defaultdict
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from baremo.calls import Json
from baremo.clock import day_end, day_start
from baremo.graders import GRADERS
from baremo.graders.sentiment import SENTIMENTS
from baremo.text import shorten
from baremo.transcript import Conversation
from services import converting, reporting
from warehouse import listings
from warehouse.connection import Row
from warehouse.listings import Listing
from web.charts import Mark
from web.exports import export
from web.page import Blank, Day, Key, Page, PageNumber, Reading
from web.quotes import Quotes

router = APIRouter()

Score = Annotated[Annotated[float, Field(ge=0, le=100)] | None, Blank, Query()]
Frustration = Literal["frustrated", "high", "moderate", "low", "none"]
Status = Literal["problematic", "flagged", "graded", "waiting", "skipped", "failed"]


def _filtered(
    page: Reading,
    start: Day = None,
    end: Day = None,
    min_score: Score = None,
    max_score: Score = None,
    frustration: Annotated[Frustration | None, Blank, Query()] = None,
    status: Annotated[Status | None, Blank, Query()] = None,
    conversation_id: Annotated[str, Query(alias="id")] = "",
) -> Listing:
    filters = listings.Filters(
        day_start(start, page.zone) if start else None,
        day_end(end, page.zone) if end else None,
        min_score,
        max_score,
        ["moderate", "high"] if frustration == "frustrated" else [frustration] if frustration else None,
        status,
        conversation_id.strip() or None,
    )
    return listings.conversations(page.session.connection, page.lane, filters)


Filtered = Annotated[Listing, Depends(_filtered)]


@router.get("/conversations")
def conversations(page: Reading, listing: Filtered, number: PageNumber = 1) -> Response:
    is_filtered = any(value for name, value in page.request.query_params.items() if name not in ("lang", "done"))
    return page.render("conversations.html", "conversations", found=page.part(listing, number), is_filtered=is_filtered)


@router.get("/conversations.csv")
def conversations_csv(page: Reading, listing: Filtered) -> Response:
    columns = ["conversation_id", "visitor_name", "channel", "last_message_at", "message_count", "evaluation_score"]
    columns += ["objectives_score", "quality_score", "sentiment", "frustration", "is_problematic", "is_flagged"]
    return export("conversations", [*columns, "statuses"], listing.whole(page.session.connection), page.zone)


@router.get("/conversations/{key}")
def conversation(page: Reading, key: Key) -> Response:
    found = reporting.explanation_of(page.session, page.conversation(key))
    grades = {grade.grade_id: grade for grade in found.grades}
    results: dict[str, list[Row]] = defaultdict(list)
    for work in sorted(found.work, key=lambda work: (work.agent != page.lane.agent, work.agent, work.part)):
        grade = grades.get(work.grade_id) if work.grade_id else None
        versions = page.catalog.versions.get((work.workspace, work.agent), [])
        is_outdated = grade and reporting.predates(work.grader, [grade.agent_version], versions)
        results[work.grader].append({"work": work, "grade": grade, "is_outdated": is_outdated})
    current = [each["grade"].result for name in GRADERS for each in results[name] if each["grade"]]
    items = [item for result in current for item in result.get("criteria", []) + result.get("objectives", [])]
    sentiment: Json = next((each["grade"].result for each in results["sentiment"] if each["grade"]), {})
    ratings = {rating["message_id"]: rating for rating in sentiment.get("messages", [])}
    calls = defaultdict(list)
    for call in found.calls:
        calls[call["grader"]].append(call["cost_usd"])
    tests = converting.made_from(page.session.project, page.lane.workspace, found.conversation.id)
    return page.render(
        "conversation.html",
        "conversations",
        conversation=found.conversation,
        numbers={turn.message.id: turn.number for turn in found.conversation.turns},
        results=results,
        quotes=Quotes(citation for item in items for citation in item["evidence"]),
        ratings=ratings,
        mood=_mood(page, found.conversation, ratings, sentiment.get("worst_message_id")),
        # A live sign of frustration stands until its message has been rated.
        signs={
            each["work"].part: each["grade"].result["signs"]
            for each in results["frustration"]
            if each["grade"] and each["grade"].result["signs"] and each["work"].part not in ratings
        },
        reviews=listings.reviews_of(page.session.connection, key),
        tests={test.agent: path.name for path, test in tests.items()},
        calls=calls,
    )


def _mood(page: Page, conversation: Conversation, ratings: dict[str, Json], worst: str | None) -> list[Mark]:
    show, marks = page.show, []
    for turn in conversation.turns:
        if rating := ratings.get(turn.message.id):
            sentiment, frustration = rating["sentiment"], rating["frustration"]
            said = shorten(turn.message.text, 140)
            marks.append(
                Mark(
                    str(turn.number),
                    SENTIMENTS.index(sentiment),
                    f"{turn.number}. {show.label(sentiment)} · {show.label(frustration)}: “{said}”",
                    show.tone(frustration),
                    f"#m{turn.number}",
                    {"moderate": "!", "high": "!!"}.get(frustration, ""),
                    turn.message.id == worst,
                )
            )
    return marks
