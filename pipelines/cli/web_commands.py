"""Declares the commands that serve the app and manage its tokens."""

from typing import Annotated

from typer import Argument, Option, Typer

from baremo.access import Role
from baremo.addresses import APP_PORT
from pipelines.cli.options import HERE, Project, Workspace

commands = Typer()
token = Typer(no_args_is_help=True, rich_markup_mode=None, help="Tokens for the app and the API.")
commands.add_typer(token, name="token")

Host = Annotated[str, Option("--host", help="The address that the app listens on. Dagster stays on loopback.")]


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535)] = APP_PORT, host: Host = "127.0.0.1", project: Project = HERE
) -> None:
    """Run the review app and the HTTP API alone, until stopped."""
    from pipelines.cli import hosting

    hosting.serve(project, host, port)


@token.command()
def create(
    name: Annotated[str, Argument(help="Whose it is. Reviews are recorded under this name.")],
    role: Annotated[Role, Option()] = "viewer",
    workspace: Annotated[str | None, Option(help="Needed where the project has several.")] = None,
    days: Annotated[int | None, Option(min=1, max=36500, help="Expire after this long. Never by default.")] = None,
    project: Project = HERE,
) -> None:
    """Make a token, and print it once."""
    from pipelines.cli import hosting

    hosting.create_token(project, name, role, workspace, days)


@token.command("list")
def list_tokens(workspace: Workspace = None, project: Project = HERE) -> None:
    """List the tokens, without their secrets."""
    from pipelines.cli import hosting

    hosting.list_tokens(project, workspace)


@token.command()
def revoke(number: Annotated[int, Argument(metavar="NUMBER", max=2**63 - 1)], project: Project = HERE) -> None:
    """End a token at once, and every browser that signed in with it."""
    from pipelines.cli import hosting

    hosting.revoke_token(project, number)
