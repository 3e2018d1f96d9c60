"""Follows a run as it happens. The command line draws it, and under Dagster's daemon no one does."""

from services.data_checks import Finding
from services.engine.jobs import Tally
from services.loading import LoadReport


class Observer:
    def working(self, activity: str, done: int | None = None, total: int | None = None) -> None:
        pass

    def loaded(self, report: LoadReport) -> None:
        pass

    def graded(self, tally: Tally) -> None:
        pass

    def checked(self, findings: list[Finding]) -> None:
        pass
