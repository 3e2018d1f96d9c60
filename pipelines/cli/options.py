"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

HERE = Path()

Project = Annotated[
    Path,
    Option(
        "--project",
        envvar="BAREMO_PROJECT",
        metavar="DIR",
        show_default=False,
        help="The folder of baremo.yaml.",
    ),
]
Workspace = Annotated[str | None, Option("--workspace", help="Only this workspace.")]
Agent = Annotated[str | None, Option("--agent", help="Only this agent.")]
Grader = Annotated[str | None, Option("--grader", help="Only this grader.")]
RowWorkspace = Annotated[str | None, Option("--workspace", help="For rows that name no workspace.")]
RowAgent = Annotated[str | None, Option("--agent", help="For rows that name no agent.")]
Format = Annotated[str | None, Option("--format", help="The files' format, if their content is taken for another.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the calls and cost, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")]
