"""`forget`, `db grant`, `db revoke` and `db roles`."""

import sys
from pathlib import Path
from urllib.parse import quote, urlencode

from baremo.errors import UserError
from baremo.text import counted
from pipelines.cli.terminal import complain, confirm, say, table
from services import forgetting, granting
from services.marts import refresh_marts
from services.session import Session, open_session
from warehouse.access import Grant, Level

_CAN = {
    "scores": "reads the marts, without quotes, the judge's prose or who the visitor is",
    "analyst": "reads the marts, without quotes",
    "administrator": "reads and changes everything, and can publish",
}


def forget(folder: Path, identity: str, workspace: str | None, is_visitor: bool, dry_run: bool, yes: bool) -> int:
    with open_session(folder) as session:
        if dry_run or (not yes and sys.stdin.isatty()):
            found = forgetting.forget(session, identity, workspace, is_visitor, dry_run=True)
            say(f"This would erase {_extent(found)}.")
            if dry_run:
                _mention_what_is_left(session, found)
            if dry_run or not confirm("It cannot be undone. Go on?", default=False):
                return 0
        found = forgetting.forget(session, identity, workspace, is_visitor)
        say(f"Erased {_extent(found)}. A later load will leave them out.")
        _mention_what_is_left(session, found)
        if failures := refresh_marts(session.connection).failures:
            complain(f"The marts' totals still count them, until a run succeeds: {failures[0].message}")
    return int(bool(failures))


def _extent(found: forgetting.Forgotten) -> str:
    messages = counted(sum(len(conversation.turns) for conversation in found.conversations), "message")
    rejected = f" and {counted(found.rejected_rows, 'rejected row')}" if found.rejected_rows else ""
    return f"{counted(len(found.conversations), 'conversation')} ({messages}){rejected} in {found.workspace}"


def _mention_what_is_left(session: Session, found: forgetting.Forgotten) -> None:
    left = [f"the regression test {path}" for path in found.regression_tests]
    for learning in found.applied_learnings:
        file = session.project.settings.agent(learning["workspace"], learning["agent"]).instructions_file
        left.append(f"a learning applied to {file}: {learning['applied_text'] or learning['text']}")
    uploads = {
        turn.message.file for each in found.conversations for turn in each.turns if turn.message.role == "visitor"
    }
    left += [f"the upload {name}" for name in sorted(filter(None, uploads))]
    say("These are outside the warehouse, and yours to remove:")
    for line in [*left, "the files or tables that they were loaded from, and any backups"]:
        say(f"  {line}")


def grant(folder: Path, role: str, workspaces: list[str], scores_only: bool, admin: bool) -> None:
    if admin == bool(workspaces) or (admin and scores_only):
        raise UserError("Give --workspace NAME for an analyst of that workspace, or else --admin.")
    level: Level = "administrator" if admin else "scores" if scores_only else "analyst"
    with open_session(folder) as session:
        password = granting.grant(session, Grant(role, level, sorted(set(workspaces))))
        say(f"{role} {_CAN[level]}" + (f", in {', '.join(workspaces)}." if workspaces else "."))
        if admin:
            names = ", ".join(each.role for each in granting.granted(session) if each.level == level)
            say(f"From now on only an administrator can publish: {names}.")
        if password:
            info = session.connection.info
            host = f"[{info.host}]" if ":" in info.host else quote(info.host, safe="")
            tls = urlencode({name: text for name, text in info.get_parameters().items() if name == "sslmode"})
            say("It is a new role. Its password is shown only this once:")
            address = f"{quote(role, safe='')}:{password}@{host}:{info.port}/{quote(info.dbname, safe='')}"
            say(f"postgresql://{address}?{tls}".removesuffix("?"))


def revoke(folder: Path, role: str) -> None:
    with open_session(folder) as session:
        granting.revoke(session, role)
    say(f"{role} no longer has access. The role itself still exists.")


def roles(folder: Path) -> None:
    with open_session(folder) as session:
        granted = granting.granted(session)
    if granted:
        rows = [(each.role, ", ".join(each.workspaces) or "all", _CAN[each.level]) for each in granted]
        table(("role", "workspaces", "access"), rows)
    else:
        say("No role has been granted access. `baremo db grant NAME --workspace WORKSPACE` adds an analyst.")
