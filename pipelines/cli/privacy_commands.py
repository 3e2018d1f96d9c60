"""The commands that erase, and that grant access."""

import sys
from typing import Annotated

from typer import Argument, Option, Typer

from pipelines.cli.options import HERE, Project, Workspace

commands = Typer(rich_markup_mode=None)
db_commands = Typer(rich_markup_mode=None)


@commands.command()
def forget(
    identity: Annotated[str, Argument(metavar="ID")],
    visitor: Annotated[bool, Option("--visitor", help="ID is a visitor's, and not a conversation's.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be erased, and change nothing.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    workspace: Workspace = None,
    project: Project = HERE,
) -> None:
    """Erase a conversation or a visitor for good."""
    from pipelines.cli import privacy

    sys.exit(privacy.forget(project, identity, workspace, visitor, dry_run, yes))


@db_commands.command()
def grant(
    role: str,
    workspaces: Annotated[
        list[str] | None, Option("--workspace", help="Make it an analyst of this workspace. May be repeated.")
    ] = None,
    scores_only: Annotated[
        bool, Option("--scores-only", help="Also hide the judge's prose and who the visitor is.")
    ] = False,
    admin: Annotated[bool, Option("--admin", help="Make it an administrator, who alone can publish.")] = False,
    project: Project = HERE,
) -> None:
    """Give a database role access, creating the role if need be."""
    from pipelines.cli import privacy

    privacy.grant(project, role, workspaces or [], scores_only, admin)


@db_commands.command()
def revoke(role: str, project: Project = HERE) -> None:
    """Take a role's access away."""
    from pipelines.cli import privacy

    privacy.revoke(project, role)


@db_commands.command()
def roles(project: Project = HERE) -> None:
    """List the roles that have been granted access."""
    from pipelines.cli import privacy

    privacy.roles(project)
