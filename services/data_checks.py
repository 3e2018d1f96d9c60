"""Great Expectations checks on new rows, for the faults that no constraint can see."""

from collections.abc import Callable
from typing import NamedTuple

from baremo.calls import Json
from resources.expectations import MeanBetween, validate
from warehouse import grades, loads
from warehouse.connection import Connection

# Fewer results than this say nothing about a judge, so they wait to be checked with later ones.
FEWEST_RESULTS = 20
MOST_RESULTS = 5000


class Check(NamedTuple):
    name: str
    description: str
    expects: MeanBetween


class Finding(NamedTuple):
    check: Check
    passed: bool
    observed: float | None  # None where there was nothing new to look at.
    rows: int


LOAD_CHECKS = (
    Check("has_agent_replies", "Each file has agent messages. If not, check its roles.", MeanBetween("has_agent", 1)),
    Check("has_visitor_messages", "Each file has visitor messages.", MeanBetween("has_visitor", 1)),
    Check("loaded_whole", "No file is refused and no row set aside.", MeanBetween("is_whole", 1)),
)
EVALUATION_CHECKS = (
    Check("judge_discriminates", "Not every result is full marks.", MeanBetween("is_top", highest=0.995)),
    Check("few_unknowns", "At most half the results are unknown or unscored.", MeanBetween("is_unknown", highest=0.5)),
    Check("quotes_are_real", "At most a fifth of cited results misquote.", MeanBetween("misquotes", highest=0.2)),
)


def _evaluation_rows(result: Json) -> list[Json]:
    return [
        {
            "is_top": None if row["score"] is None else row["score"] == 100,
            "is_unknown": row["score"] is None,
            "misquotes": bool(row["dropped_citations"]) if row["evidence"] or row["dropped_citations"] else None,
        }
        for row in result["criteria"]
    ]


GRADE_CHECKS: dict[str, tuple[tuple[Check, ...], Callable[[Json], list[Json]]]] = {
    "evaluation": (EVALUATION_CHECKS, _evaluation_rows),
}


def check_new_loads(connection: Connection) -> list[Finding]:
    rows = []
    for load in loads.take_unchecked(connection):
        counts = load["counts"] or {}
        roles = counts.get("roles") if counts.get("new_conversations") else None
        rows.append(
            {
                "has_agent": None if roles is None else "agent" in roles,
                "has_visitor": None if roles is None else "visitor" in roles,
                "is_whole": not (load["error"] or counts.get("rejected")),
            }
        )
    return _validate(LOAD_CHECKS, rows)


def check_new_grades(connection: Connection, grader: str) -> list[Finding]:
    checks, rows_of = GRADE_CHECKS[grader]
    results = grades.take_unchecked(connection, grader, FEWEST_RESULTS, MOST_RESULTS)
    return _validate(checks, [row for result in results for row in rows_of(result)])


def _validate(checks: tuple[Check, ...], rows: list[Json]) -> list[Finding]:
    columns = {check.expects.column: [row[check.expects.column] for row in rows] for check in checks}
    counts = {check: len(rows) - columns[check.expects.column].count(None) for check in checks}
    runnable = [check for check in checks if counts[check]]
    results = validate(columns, [check.expects for check in runnable]) if runnable else []
    found = dict(zip(runnable, results, strict=True))
    return [Finding(check, *found.get(check, (True, None)), counts[check]) for check in checks]
