"""Results on the user's own criteria: the mean, the distribution, each criterion, and a ranking."""

from fastapi import APIRouter, Response

from warehouse import dashboards, listings
from web import charts
from web.exports import export
from web.page import Day, PageNumber, Reading

router = APIRouter()


@router.get("/evaluations")
def evaluations(page: Reading, start: Day = None, end: Day = None, number: PageNumber = 1) -> Response:
    connection, span = page.session.connection, page.span(start, end)
    counts, bands = dashboards.score_distribution(connection, span), []
    for low in range(0, 100, 10):
        count = page.show.number(counts.get(low, 0))
        tip = f"{low}–{'100' if low == 90 else f'<{low + 10}'}: {count}"
        bands.append(charts.Mark(str(low), counts.get(low, 0), tip, text=count if low in counts else ""))
    return page.render(
        "evaluations.html",
        "evaluations",
        span=span,
        mean=dashboards.headline(connection, span, "evaluation"),
        trend=charts.over_time(page, span, dashboards.trend(connection, span, "evaluation"), page.show.number),
        coverage=dashboards.coverage(connection, span).get("evaluation"),
        bands=bands,
        criteria=dashboards.criteria(connection, span),
        ranked=page.part(listings.ranked(span), number),
    )


@router.get("/evaluations.csv")
def evaluations_csv(page: Reading, start: Day = None, end: Day = None) -> Response:
    rows = listings.ranked(page.span(start, end)).whole(page.session.connection)
    columns = ("conversation_id", "visitor_name", "overall_score", "summary", "local_date")
    return export("evaluations", columns, rows, page.zone)
