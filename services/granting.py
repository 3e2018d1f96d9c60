"""Lets database roles in, as analysts of some workspaces or as administrators."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from baremo.errors import UserError
from services.session import Session
from warehouse import access, catalog
from warehouse.access import Grant
from warehouse.connection import Connection, Lock, holding

_LONGEST_NAME = 63  # Postgres would cut a longer one silently.


def grant(session: Session, wanted: Grant) -> str | None:
    """Replaces whatever the role had. Returns its password if it had to be created."""
    connection, role, password = session.connection, wanted.role, None
    if not 0 < len(role.encode()) <= _LONGEST_NAME or role in ("public", "none") or role.startswith("pg_"):
        raise UserError(f"Postgres does not allow a role called {role!r}. Choose another name.")
    known = catalog.read_workspaces(connection)
    if unknown := [name for name in wanted.workspaces if name not in known]:
        raise UserError(f"There is no workspace {unknown[0]!r}. Choose from {', '.join(known)}.")
    with _changing_access(connection):
        if not access.role_exists(connection, role):
            password = secrets.token_urlsafe(24)
            try:
                access.create_login(connection, role, password)
            except psycopg.errors.InsufficientPrivilege:
                raise UserError(
                    f"There is no role {role!r}, and this connection may not create one. Have it created, and grant it."
                ) from None
        elif wanted.level != "administrator" and access.is_unconfinable(connection, role):
            raise UserError(
                f"{role} can already read everything, as an owner, an administrator's member or a superuser. "
                "Give the analyst a role of their own."
            )
        access.put(connection, wanted)
    return password


def revoke(session: Session, role: str) -> None:
    """The role itself stays, since other databases on the server may use it."""
    with _changing_access(session.connection):
        if not access.remove(session.connection, role):
            raise UserError(f"{role} has not been granted anything. `baremo db roles` lists those that have.")


def granted(session: Session) -> list[Grant]:
    return access.grants(session.connection)


@contextmanager
def _changing_access(connection: Connection) -> Iterator[None]:
    if not access.is_owner(connection):
        raise UserError("Only the role that owns Baremo's tables can grant access. Put it in BAREMO_DATABASE_URL.")
    with holding(connection, Lock.MARTS), connection.transaction():
        yield
        access.apply(connection)
