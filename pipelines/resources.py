"""The one Dagster resource: a project, and who is watching the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dagster import Failure

from baremo.clock import Clock
from baremo.errors import Unavailable, UserError
from pipelines.observer import Observer
from services.session import Session, open_session


@dataclass(frozen=True)
class Baremo:
    """Judges and the database are set in the project file and the environment, so no key reaches Dagster."""

    folder: Path
    clock: Clock = field(default_factory=Clock)
    observer: Observer = field(default_factory=Observer)

    @contextmanager
    def session(self) -> Iterator[Session]:
        try:
            with open_session(self.folder, self.clock) as session:
                yield session
        except (UserError, Unavailable) as error:
            raise Failure(str(error)) from None
