"""`trial init`, `run` and `report`, and the demo's trial."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from baremo.project_folder import read_project
from baremo.text import counted
from baremo.trials import wording
from baremo.trials.folder import TRIALS, Trial, read_trial
from pipelines.cli.terminal import say, table
from services.session import Session, open_session
from services.trials.registering import freeze, register
from services.trials.results import trial_report
from services.trials.running import prepare, run_trial
from services.trials.scaffolding import start_trial

_HEADLINES = ("Tasks", "Accepted unchanged", "Accepted, 95% interval", "With a critical error")
DEMO_TRIAL = "crm"


def init(folder: Path, name: str) -> None:
    say(f"Wrote {start_trial(read_project(folder), name)}: a contract, model-written cases and three configurations.")
    say(f"Two of them need no key: baremo trial run {name} -c rules -c first-match")


def run(folder: Path, name: str | None, only: list[str], case_set: str | None) -> int:
    from pipelines.cli.launching import execute

    trial = read_trial(read_project(folder), name)
    with open_session(folder) as session:
        prepare(session, trial, only)  # Here, so that bad settings are bad usage and not a failed run.
        config = {"trial": trial.name, "configurations": only, "case_set": case_set}
        outcome = execute(session, "baremo_trial", {"baremo_trials": {"config": config}})
        show_headlines(session, trial.name, case_set)
    say("\n`baremo trial report` has the rest, and `baremo trial review` settles the provisional outcomes.")
    return int(outcome.went_wrong)


@contextmanager
def registered(folder: Path, name: str | None) -> Iterator[tuple[Session, Trial]]:
    trial = read_trial(read_project(folder), name)
    with open_session(folder) as session:
        register(session, trial, freeze(trial))
        yield session, trial


def report(folder: Path, name: str | None, compare: tuple[str, str] | None, output: str) -> None:
    with registered(folder, name) as (session, trial):
        found = trial_report(session, trial.name, compare)
    if output == "markdown":
        print(wording.markdown(found), end="")
        return
    for block in wording.blocks(found):
        if isinstance(block, wording.Heading):
            say(("\n" if block.level > 1 else "") + block.text, "bold")
        elif isinstance(block, wording.Table):
            table(*block, indent=2)
        else:
            say(block)


def show_headlines(session: Session, name: str, case_set: str | None = None) -> None:
    found = trial_report(session, name)
    part = next((part for part in found.sets if part.case_set == case_set), found.sets[0])
    cases = counted(part.cases, f"{'real' if found.is_real else 'synthetic'} {part.case_set} case")
    say(f"\nTrial {name}, on {cases}{' (not independent)' if part.case_set == 'development' else ''}:", "bold")
    table(*wording.overview(part, _HEADLINES), indent=2)
    if part.comparison:
        say(f"  {wording.verdict(part.comparison, part)}")


def run_demo_trial(folder: Path) -> None:
    """Only the Python configurations, which need no key. The demo's own run then builds the marts."""
    with open_session(folder) as session:
        if not (folder / TRIALS / DEMO_TRIAL).exists():
            start_trial(session.project, DEMO_TRIAL)
        trial = read_trial(session.project, DEMO_TRIAL)
        if keyless := [name for name, settings in trial.settings.configurations.items() if settings.python]:
            run_trial(session, trial, keyless)
