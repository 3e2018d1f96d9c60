"""Who may do what in a workspace."""

import hashlib
import secrets
from typing import Literal, NamedTuple

Role = Literal["ingest", "viewer", "reviewer", "admin"]
Action = Literal["post", "read", "review", "publish"]

_ALLOWED: dict[Role, set[Action]] = {
    "ingest": {"post"},
    "viewer": {"read"},
    "reviewer": {"read", "review"},
    "admin": {"post", "read", "review", "publish"},
}


class Grant(NamedTuple):
    workspace: str
    role: Role
    name: str  # Whose token it is. Reviews are recorded under it.

    def may(self, action: Action) -> bool:
        return action in _ALLOWED[self.role]


def new_secret() -> str:
    return f"baremo_{secrets.token_hex(24)}"


def secret_digest(secret: str) -> str:
    """A fast hash is enough, since a secret is 192 random bits and not a password."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
