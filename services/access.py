"""Makes, checks and revokes tokens, and signs browsers in with them."""

from collections.abc import Iterable
from datetime import timedelta

from baremo.access import Grant, Role, new_secret, secret_digest
from baremo.errors import UserError
from baremo.text import storable
from services.session import Session
from warehouse import tokens

SIGN_IN_LASTS = timedelta(days=30)
# A server's link ends up in terminals and logs, and a server that is killed cannot withdraw it.
LINK_LASTS = timedelta(hours=24)


def create_token(session: Session, name: str, role: Role, workspace: str | None, days: int | None = None) -> str:
    known = list(session.project.settings.workspaces)
    if workspace not in known and (workspace or len(known) > 1):
        raise UserError(f"A token belongs to one workspace. Give --workspace with one of: {', '.join(known)}.")
    if not name.strip():
        raise UserError("Give the token a name that says whose it is, such as ana or chat-backend.")
    grant = Grant(workspace or known[0], role, storable(name.strip()))
    return _issue(session, [grant], timedelta(days=days) if days else None)


def create_link_token(session: Session) -> str:
    """For whoever starts the server, who has the project's files and its database anyway."""
    return _issue(session, [Grant(name, "admin", "owner") for name in session.project.settings.workspaces], LINK_LASTS)


def withdraw_link_token(session: Session, token: str) -> None:
    tokens.remove(session.connection, secret_digest(token))


def revoke_token(session: Session, token_id: int) -> None:
    if not tokens.revoke(session.connection, token_id, session.clock.now()):
        raise UserError(f"There is no token {token_id}. `baremo token list` shows their numbers.")


def grants_of_token(session: Session, token: str) -> dict[str, Grant]:
    """By workspace. Empty if the token is unknown, revoked or expired."""
    return tokens.grants(session.connection, secret_digest(token), session.clock.now())


def sign_in(session: Session, token: str) -> str | None:
    """A secret for the browser's cookie, so that the token itself is not kept there."""
    if not any(grant.may("read") for grant in grants_of_token(session, token).values()):
        return None
    secret, now = new_secret(), session.clock.now()
    tokens.add_sign_in(session.connection, secret_digest(secret), secret_digest(token), now, now + SIGN_IN_LASTS)
    return secret


def grants_of_sign_in(session: Session, secret: str) -> dict[str, Grant]:
    connection, now = session.connection, session.clock.now()
    return tokens.grants(connection, tokens.token_of_sign_in(connection, secret_digest(secret), now), now)


def sign_out(session: Session, secret: str) -> None:
    tokens.remove_sign_in(session.connection, secret_digest(secret))


def _issue(session: Session, grants: Iterable[Grant], lasts: timedelta | None) -> str:
    token, now = new_secret(), session.clock.now()
    for grant in grants:
        tokens.add(session.connection, secret_digest(token), grant, now, now + lasts if lasts else None)
    return token
