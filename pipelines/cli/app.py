"""The commands. Exit 0: nothing went wrong. 1: rows were rejected or work failed. 2: bad usage or settings."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from baremo.addresses import APP_PORT
from baremo.errors import Unavailable, UserError
from pipelines import collect_garbage_rarely
from pipelines.cli import grader_commands, privacy_commands, trial_commands, trust_commands, web_commands
from pipelines.cli.options import (
    HERE,
    Agent,
    DryRun,
    Format,
    Grader,
    Project,
    RowAgent,
    RowWorkspace,
    Workspace,
    Yes,
)

app = Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
db = Typer(no_args_is_help=True, rich_markup_mode=None, help="The warehouse.")
app.add_typer(db, name="db")
app.add_typer(grader_commands.commands)
app.add_typer(trial_commands.commands, name="trial")
app.add_typer(privacy_commands.commands)
db.add_typer(privacy_commands.db_commands)
app.add_typer(trust_commands.commands)
app.add_typer(web_commands.commands)


@app.callback()
def baremo(project: Project = HERE) -> None:
    """Grades the conversations of AI agents with an LLM judge, into your own Postgres."""
    os.environ["BAREMO_PROJECT"] = str(project)


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("baremo-demo"),
    judge: Annotated[str | None, Option(metavar="PROVIDER:MODEL", help="Use a live judge.")] = None,
) -> None:
    """Make a sample project and run it, with no key."""
    from pipelines.cli import starting

    sys.exit(starting.demo(folder, judge))


@app.command()
def init(
    folder: Annotated[Path | None, Argument(metavar="[DIR]")] = None,
    sample: Annotated[Path | None, Option("--from", metavar="FILE", help="Propose how to read this file.")] = None,
    project: Project = HERE,
) -> None:
    """Start a project."""
    from pipelines.cli import proposing, starting

    if sample:
        proposing.init_from(folder or project, sample)
    else:
        starting.init(folder or project)


@app.command()
def check(
    offline: Annotated[bool, Option("--offline", help="Do not call the judge.")] = False,
    project: Project = HERE,
) -> None:
    """Validate the draft, and try the judge with one small call."""
    from pipelines.cli import drafts

    sys.exit(drafts.check(project, offline))


@app.command()
def publish(project: Project = HERE) -> None:
    """Store a new version of each agent that changed."""
    from pipelines.cli import drafts

    drafts.publish(project)


@app.command()
def ingest(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE...]")] = None,
    workspace: RowWorkspace = None,
    agent: RowAgent = None,
    file_format: Format = None,
    project: Project = HERE,
) -> None:
    """Load files or, with none, pull the Postgres sources. Grades nothing."""
    from pipelines.cli import ingesting

    sys.exit(ingesting.ingest(project, ingesting.Inputs(files or [], workspace, agent, file_format)))


@app.command()
def rejected(
    conversation_id: Annotated[str | None, Argument(metavar="[ID]")] = None,
    accept: Annotated[bool, Option("--accept", help="Give these rows up, and grade without them.")] = False,
    workspace: Workspace = None,
    project: Project = HERE,
) -> None:
    """List the rows that were set aside, or accept their loss."""
    from pipelines.cli import ingesting

    ingesting.rejected(project, conversation_id, workspace, accept)


@app.command()
def run(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE...]")] = None,
    regrade: Annotated[
        bool, Option("--regrade", help="Publish the draft, and grade past conversations under it.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    workspace: RowWorkspace = None,
    agent: RowAgent = None,
    file_format: Format = None,
    project: Project = HERE,
) -> None:
    """Load, grade all that is due, and build the marts."""
    from pipelines.cli import ingesting, running

    sys.exit(running.run(project, ingesting.Inputs(files or [], workspace, agent, file_format), regrade, dry_run, yes))


@app.command()
def backfill(
    conversation_id: Annotated[str | None, Argument(metavar="[ID]")] = None,
    since: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Only those active on or after this local date.")
    ] = None,
    sample: Annotated[int | None, Option(min=1, help="Only a random sample of this many.")] = None,
    use_batch: Annotated[
        bool | None,
        Option("--batch/--live", help="Use the provider's batch API, or do not. The judge's `batch` by default."),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    workspace: Workspace = None,
    agent: Agent = None,
    grader: Grader = None,
    project: Project = HERE,
) -> None:
    """Grade past conversations under the current version."""
    from pipelines.cli import running

    selection = running.Selection(workspace, agent, grader, conversation_id, since.date() if since else None)
    sys.exit(running.backfill(project, selection, sample, dry_run, yes, use_batch))


@app.command()
def retry(
    conversation_id: Annotated[str | None, Argument(metavar="[ID]")] = None,
    workspace: Workspace = None,
    agent: Agent = None,
    grader: Grader = None,
    project: Project = HERE,
) -> None:
    """Try failed work again."""
    from pipelines.cli import running

    sys.exit(running.retry(project, running.Selection(workspace, agent, grader, conversation_id)))


@app.command()
def status(project: Project = HERE) -> None:
    """Show the backlog and the spend."""
    from pipelines.cli import status

    status.show(project)


@app.command()
def explain(
    conversation_id: Annotated[str, Argument(metavar="ID")],
    workspace: Workspace = None,
    project: Project = HERE,
) -> None:
    """Say why a conversation has the grades it has, or none."""
    from pipelines.cli import explaining

    explaining.show(project, conversation_id, workspace)


@app.command(context_settings={"ignore_unknown_options": True})  # A query may start with a comment.
def sql(
    query: str,
    output: Annotated[Literal["table", "csv", "json"], Option("--format")] = "table",
    project: Project = HERE,
) -> None:
    """Query the warehouse. The marts need no schema name."""
    from pipelines.cli import querying

    querying.show(project, query, output)


@app.command()
def up(
    port: Annotated[int, Option(min=1, max=65535, help="The Dagster UI's port.")] = 3000,
    app_port: Annotated[int, Option(min=0, max=65535, help="The review app's and the API's port.")] = APP_PORT,
    host: web_commands.Host = "127.0.0.1",
    project: Project = HERE,
) -> None:
    """Run the review app, the Dagster UI and its daemon until stopped."""
    from pipelines.cli import serving

    serving.up(project, port, host, app_port)


@app.command()
def down(project: Project = HERE) -> None:
    """Stop the app, Dagster and the embedded Postgres."""
    from pipelines.cli import serving

    serving.down(project)


@app.command()
def worker(project: Project = HERE) -> None:
    """Grade backlogs for `baremo up`, as one of several Celery workers."""
    from pipelines.cli import working

    working.work(project)


@db.command()
def url(project: Project = HERE) -> None:
    """Print the warehouse's connection URL, password included."""
    from pipelines.cli import querying

    querying.print_url(project)


def main() -> None:
    collect_garbage_rarely()
    try:
        app(prog_name="baremo")
    except Exception as error:
        import psycopg

        from pipelines.cli.terminal import complain

        if isinstance(error, psycopg.OperationalError):
            error = Unavailable(f"Postgres failed: {error}\nWhat was committed is safe. Run the command again.")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            error = UserError(
                f"Postgres refused: {error.diag.message_primary}. Put a role that may do this in BAREMO_DATABASE_URL."
            )
        if not isinstance(error, UserError | Unavailable):
            raise
        complain(str(error))
        sys.exit(2 if isinstance(error, UserError) else 1)
