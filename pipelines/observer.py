"""Follows a run as it happens. The command line draws it, and under Dagster's daemon no one does."""

from services.data_checks import Finding
from services.engine.jobs import Tally
from services.loading import LoadReport
from services.notifying import Delivery
from services.sampling import Draw
from services.trials.running import TrialTally


class Observer:
    def working(self, activity: str, done: int | None = None, total: int | None = None) -> None:
        pass

    def loaded(self, report: LoadReport) -> None:
        pass

    def grading(self, tally: Tally) -> None:
        """The tally goes on counting, so it is right even if the run is stopped."""

    def sampled(self, draws: list[Draw]) -> None:
        pass

    def notified(self, delivery: Delivery) -> None:
        pass

    def merged(self, faults: list[str]) -> None:
        pass

    def tried(self, tally: TrialTally) -> None:
        pass

    def checked(self, findings: list[Finding]) -> None:
        pass
