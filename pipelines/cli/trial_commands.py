"""The `trial` commands."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from pipelines.cli.options import HERE, Project

commands = Typer(no_args_is_help=True, rich_markup_mode=None, help="Trials of automations that prepare records.")

Trial = Annotated[str | None, Argument(metavar="[TRIAL]", help="Needed where the project has several.")]


@commands.command()
def init(name: str, project: Project = HERE) -> None:
    """Start a trial from the CRM example."""
    from pipelines.cli import trials

    trials.init(project, name)


@commands.command()
def run(
    trial: Trial = None,
    configuration: Annotated[
        list[str] | None, Option("--configuration", "-c", help="Only this one. Repeatable.")
    ] = None,
    case_set: Annotated[Literal["development", "evaluation"] | None, Option("--set", help="Only these cases.")] = None,
    project: Project = HERE,
) -> None:
    """Run each case three times under each configuration, or resume."""
    from pipelines.cli import trials

    sys.exit(trials.run(project, trial, configuration or [], case_set))


@commands.command()
def review(
    trial: Trial = None,
    configuration: Annotated[str | None, Option("--configuration", "-c", help="Only this one.")] = None,
    case: Annotated[str | None, Option(metavar="ID", help="Only this case.")] = None,
    again: Annotated[bool, Option("--again", help="Include tasks that already have a decision.")] = False,
    reviewer: Annotated[str | None, Option(help="Your login name by default.")] = None,
    project: Project = HERE,
) -> None:
    """Accept, correct or reject the prepared records."""
    from pipelines.cli import trial_reviewing

    trial_reviewing.review(project, trial, configuration, case, again, reviewer)


@commands.command()
def report(
    trial: Trial = None,
    compare: Annotated[tuple[str, str] | None, Option(metavar="A B", help="Two names or hashes.")] = None,
    output: Annotated[Literal["text", "markdown"], Option("--format")] = "text",
    project: Project = HERE,
) -> None:
    """Show the results, with configurations side by side."""
    from pipelines.cli import trials

    trials.report(project, trial, compare, output)
