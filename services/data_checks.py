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
DISCRIMINATES = Check("judge_discriminates", "Not every result is full marks.", MeanBetween("is_top", highest=0.995))
QUOTES_ARE_REAL = Check(
    "quotes_are_real", "At most a fifth of cited results misquote.", MeanBetween("misquotes", highest=0.2)
)
FEW_UNKNOWNS = Check(
    "few_unknowns", "At most half the results are unknown or unscored.", MeanBetween("is_left_out", highest=0.5)
)
OBJECTIVES_APPLY = Check(
    "objectives_apply", "At least one objective in twenty applies.", MeanBetween("is_left_out", highest=0.95)
)
GROUNDING_IS_CHECKED = Check(
    "grounding_is_checked",
    "At least half have their instructions and tool results recorded.",
    MeanBetween("is_left_out", highest=0.5),
)
FEW_FRUSTRATED = Check(
    "few_frustrated", "At most four in five conversations are frustrated.", MeanBetween("is_frustrated", highest=0.8)
)


def _row(is_top: bool | None, is_left_out: bool | None, cited: list[Json], dropped: int) -> Json:
    return {"is_top": is_top, "is_left_out": is_left_out, "misquotes": bool(dropped) if cited or dropped else None}


def _scored_rows(rows: list[Json]) -> list[Json]:
    return [
        _row(
            None if r["score"] is None else r["score"] == 100, r["score"] is None, r["evidence"], r["dropped_citations"]
        )
        for r in rows
    ]


def _objective_rows(result: Json) -> list[Json]:
    # Meeting an objective is full marks, and one that was not yet in force was never put to the judge.
    return _scored_rows(
        [r | {"score": 100} if r["outcome"] == "met" else r for r in result["objectives"] if r["analysis"]]
    )


def _quality_rows(result: Json) -> list[Json]:
    return [
        _row(
            {"pass": True, "fail": False}.get(check["verdict"]),
            check["verdict"] == "not_applicable" if name == "grounded" else None,
            check["message_ids"],
            check["dropped_citations"],
        )
        for name, check in result["checks"].items()
    ]


GRADE_CHECKS: dict[str, tuple[tuple[Check, ...], Callable[[Json], list[Json]]]] = {
    "evaluation": ((DISCRIMINATES, FEW_UNKNOWNS, QUOTES_ARE_REAL), lambda result: _scored_rows(result["criteria"])),
    "objectives": ((DISCRIMINATES, OBJECTIVES_APPLY, QUOTES_ARE_REAL), _objective_rows),
    "sentiment": ((FEW_FRUSTRATED,), lambda result: [{"is_frustrated": result["frustration"] in ("moderate", "high")}]),
    "quality": ((DISCRIMINATES, GROUNDING_IS_CHECKED, QUOTES_ARE_REAL), _quality_rows),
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
    return [Finding(c, *found[c], counts[c]) if c in found else Finding(c, True, None, 0) for c in checks]
