"""Great Expectations checks on new rows, for the faults that no constraint can see."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from baremo.calls import Json
from warehouse import grades, loads
from warehouse.connection import Connection

# Fewer results than this say nothing about a judge, so they wait to be checked with later ones.
FEWEST_RESULTS = 20
MOST_RESULTS = 5000


class Check(NamedTuple):
    """The mean of one column of the new rows must lie within bounds. Nulls are left out."""

    name: str
    description: str
    column: str
    lowest: float | None = None
    highest: float | None = None


class Finding(NamedTuple):
    check: Check
    passed: bool
    observed: float | None  # None where there was nothing new to look at.
    rows: int


LOAD_CHECKS = (
    Check("has_agent_replies", "Each file has agent messages. If not, check its roles.", "has_agent", lowest=1),
    Check(
        "has_visitor_messages",
        "Each file has visitor messages. If not, check its roles.",
        "has_visitor",
        lowest=1,
    ),
    Check(
        "loaded_whole",
        "No file was refused and no row set aside. `baremo status` lists them.",
        "is_whole",
        lowest=1,
    ),
)
EVALUATION_CHECKS = (
    Check(
        "judge_discriminates",
        "Not every result is full marks. If so, the judge or rubric is lax.",
        "is_top",
        highest=0.995,
    ),
    Check("few_unknowns", "At most half the results are unknown or unscored.", "is_unknown", highest=0.5),
    Check(
        "quotes_are_real",
        "At most a fifth of the results cite a quote that is not there.",
        "misquotes",
        highest=0.2,
    ),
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
    if not rows:
        return [Finding(check, True, None, 0) for check in checks]
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import pandas
    from great_expectations.expectations.core.expect_column_mean_to_be_between import ExpectColumnMeanToBeBetween

    frame = pandas.DataFrame(rows).astype(float)
    batch = _batch_of(frame)
    findings = []
    for check in checks:
        count = int(frame[check.column].count())
        if not count:
            findings.append(Finding(check, True, None, 0))
            continue
        result = batch.validate(
            ExpectColumnMeanToBeBetween(column=check.column, min_value=check.lowest, max_value=check.highest)
        )
        findings.append(Finding(check, bool(result.success), float(result.result["observed_value"]), count))
    return findings


def _batch_of(frame: Any) -> Any:
    from great_expectations.data_context.data_context.context_factory import get_context
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("baremo").add_dataframe_asset("new_rows")
    return asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
