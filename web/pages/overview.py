"""Headline scores with their trends, what needs a person, the backlog and the spend."""

from fastapi import APIRouter, Response

from warehouse import dashboards, ledger
from web import charts
from web.page import Day, Reading

router = APIRouter()


@router.get("/overview")
def overview(page: Reading, start: Day = None, end: Day = None) -> Response:
    connection, span, show = page.session.connection, page.span(start, end), page.show
    sayings = {
        "evaluation": show.number,
        "objectives": show.number,
        "sentiment": lambda value: show.percent(value / 100),
        "spend": show.usd,
    }
    headlines = {
        name: {
            "value": dashboards.headline(connection, span, name),
            "before": dashboards.headline(connection, span.previous, name),
            "marks": charts.over_time(page, span, dashboards.trend(connection, span, name), say),
        }
        for name, say in sayings.items()
    }
    days = {
        day: row for day, row in dashboards.quality_days(connection, page.lane).items() if span.start <= day <= span.end
    }
    months = dashboards.objective_periods(connection, page.lane, "month")
    return page.render(
        "overview.html",
        "overview",
        span=span,
        headlines=headlines,
        coverage=dashboards.coverage(connection, span),
        quality=days[max(days)] if days else None,
        quality_marks=charts.quality_bars(page, days, span.end, min(span.days, 92)),
        pending_review=sum(month["pending_review"] for month in months),
        pending_learnings=sum(month["pending_learnings"] for month in months),
        backlog=dashboards.backlog(connection, page.lane),
        funds=ledger.read_funds(connection, page.lane.workspace, page.session.clock.now()),
        spend=dashboards.spend_by_grader(connection, span),
    )
