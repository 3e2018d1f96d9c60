"""Great Expectations checks as asset checks. They warn of drift, and block nothing."""

from collections.abc import Iterator
from typing import Any

from dagster import (
    AssetCheckExecutionContext,
    AssetCheckResult,
    AssetCheckSeverity,
    AssetCheckSpec,
    AssetKey,
    ResourceParam,
    multi_asset_check,
)

from pipelines.assets.grades import GRADES
from pipelines.assets.transcripts import MESSAGES
from pipelines.resources import Baremo
from services.data_checks import GRADE_CHECKS, LOAD_CHECKS, Check, check_new_grades, check_new_loads

_CHECKS: dict[AssetKey, tuple[Check, ...]] = {MESSAGES: LOAD_CHECKS} | {
    GRADES[grader]: checks for grader, (checks, _) in GRADE_CHECKS.items()
}
_GRADER_OF = {key: grader for grader, key in GRADES.items()}


@multi_asset_check(
    name="baremo_data_checks",
    can_subset=True,
    specs=[
        AssetCheckSpec(c.name, asset=key, description=c.description) for key, checks in _CHECKS.items() for c in checks
    ],
)
def data_checks(context: AssetCheckExecutionContext, baremo: ResourceParam[Baremo]) -> Iterator[AssetCheckResult]:
    selected = {(key.asset_key, key.name) for key in context.selected_asset_check_keys}
    baremo.observer.working("Checking new rows")
    with baremo.session() as session:
        found = {
            key: check_new_loads(session.connection)
            if key == MESSAGES
            else check_new_grades(session.connection, _GRADER_OF[key])
            for key in {key for key, _ in selected}
        }
    for key, findings in found.items():
        baremo.observer.checked(findings)
        for finding in findings:
            if (key, finding.check.name) in selected:
                observed: dict[str, Any] = (
                    {"note": "Too few new rows to check."} if finding.observed is None else {"share": finding.observed}
                )
                yield AssetCheckResult(
                    asset_key=key,
                    check_name=finding.check.name,
                    passed=finding.passed,
                    severity=AssetCheckSeverity.WARN,
                    metadata={"rows": finding.rows, **observed},
                )
