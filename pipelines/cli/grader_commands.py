"""Declares the commands that act on objective and quality results."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from pipelines.cli.options import HERE, Agent, DryRun, Project, Workspace

commands = Typer()
quality = Typer(rich_markup_mode=None)
learnings = Typer(rich_markup_mode=None)
commands.add_typer(quality, name="quality")
commands.add_typer(learnings, name="learnings")

Number = Annotated[int, Argument(metavar="NUMBER", max=2**63 - 1)]


@commands.command()
def review(
    conversation_ids: Annotated[list[str] | None, Argument(metavar="[ID...]", help="Mark these as reviewed.")] = None,
    status: Literal["pending", "reviewed", "all"] = "pending",
    workspace: Workspace = None,
    agent: Agent = None,
    project: Project = HERE,
) -> None:
    """List problematic conversations, or mark them as reviewed."""
    from pipelines.cli import reviewing

    if conversation_ids:
        reviewing.mark(project, conversation_ids, workspace, agent)
    else:
        reviewing.list_problems(project, workspace, agent, None if status == "all" else status)


@learnings.callback(invoke_without_command=True)
def list_learnings(
    context: Context,
    status: Literal["pending", "applied", "discarded", "all"] = "pending",
    workspace: Workspace = None,
    agent: Agent = None,
    project: Project = HERE,
) -> None:
    """List suggestions for an agent's instructions, or apply or discard one."""
    if context.invoked_subcommand is None:
        from pipelines.cli import reviewing

        reviewing.list_learnings(project, workspace, agent, None if status == "all" else status)


@learnings.command()
def apply(
    number: Number,
    text: Annotated[str | None, Option(help="Apply it in these words instead.")] = None,
    project: Project = HERE,
) -> None:
    """Add a learning to the draft instructions file."""
    from pipelines.cli import reviewing

    reviewing.apply(project, number, text)


@learnings.command()
def discard(number: Number, project: Project = HERE) -> None:
    """Drop a learning for good."""
    from pipelines.cli import reviewing

    reviewing.discard(project, number)


@quality.callback(invoke_without_command=True)
def show_quality(context: Context, workspace: Workspace = None, agent: Agent = None, project: Project = HERE) -> None:
    """Show recent quality and what was flagged, grade today, or make a regression test."""
    if context.invoked_subcommand is None:
        from pipelines.cli import auditing

        auditing.show(project, workspace, agent)


@quality.command()
def today(dry_run: DryRun = False, workspace: Workspace = None, agent: Agent = None, project: Project = HERE) -> None:
    """Grade a sample of today's conversations. Allowed three times a day."""
    from pipelines.cli import auditing

    sys.exit(auditing.today(project, workspace, agent, dry_run))


@quality.command()
def convert(
    conversation_id: Annotated[str, Argument(metavar="ID")],
    workspace: Workspace = None,
    agent: Agent = None,
    project: Project = HERE,
) -> None:
    """Make a regression test of a flagged conversation."""
    from pipelines.cli import auditing

    auditing.convert(project, conversation_id, workspace, agent)


@commands.command()
def test(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE...]", help="All tests by default.")] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="[default: junit.xml in the project]")] = None,
    project: Project = HERE,
) -> None:
    """Play the regression tests to your agent."""
    from pipelines.cli import replaying

    sys.exit(replaying.play(project, files or [], junit))
