"""Turns the draft in the project file into immutable versions."""

import hashlib
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from baremo.errors import UserError
from baremo.graders import GRADERS, REPORTED
from baremo.project import OPERATING_KEYS, Agent, AgentSettings
from baremo.project_folder import Project
from baremo.text import digest
from baremo.versions import Version, faults
from resources import documents
from services.session import Session
from warehouse import batches, catalog, work
from warehouse.connection import Lock, lock_until_commit

REFERENCE_CHARS = 3000
AgentKey = tuple[str, str]  # Workspace and agent.

# What an agent that has left the file is published as.
_RETIRED = AgentSettings.model_validate({name: {"enabled": False} for name in REPORTED})


class Published(NamedTuple):
    workspace: str
    agent: str
    version: int
    is_retired: bool = False


def resolve_drafts(project: Project, now: datetime, only: list[AgentKey] | None = None) -> dict[AgentKey, Version]:
    """Each agent's draft with its files and links read. Raises UserError with every fault."""
    drafts, found = {}, []
    for workspace, name, agent in project.settings.agents():
        if only is None or (workspace, name) in only:
            try:
                drafts[workspace, name] = _resolve(project, agent, now)
            except UserError as error:
                found += [f"  {workspace}/{name}: {line}." for line in str(error).splitlines()]
    if found:
        raise UserError("\n".join(["The draft cannot be published:", *found]))
    return drafts


def never_published(session: Session) -> list[AgentKey]:
    known = session.catalog().versions
    return [(w, name) for w, name, _ in session.project.settings.agents() if (w, name) not in known]


def publish(session: Session, first_of: list[AgentKey] | None = None, within: str | None = None) -> list[Published]:
    """Store a version of each agent that changed or, with `first_of`, only the first version of these.

    `within` keeps it to one workspace, whose administrator has no say over the others.
    """
    connection, now, first_only = session.connection, session.clock.now(), first_of is not None
    own = [(w, name) for w, name, _ in session.project.settings.agents() if within in (None, w)]
    drafts = resolve_drafts(session.project, now, first_of if first_only else own)
    if not drafts:
        return []
    published = []
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG)
        known = session.catalog()
        if not first_only:
            gone = [key for key in known.versions if key not in drafts and within in (None, key[0])]
            drafts |= dict.fromkeys(gone, Version(0, now, _RETIRED, draft_digest="retired"))
        for (workspace, agent), draft in drafts.items():
            current = known.current(workspace, agent)
            if current and (
                first_only or (current.draft_digest, current.references) == (draft.draft_digest, draft.references)
            ):
                continue
            version = replace(draft, number=current.number + 1 if current else 1)
            catalog.write_version(connection, workspace, agent, version)
            published.append(Published(workspace, agent, version.number, draft.settings is _RETIRED))
            if current is None:
                work.queue_unpublished(connection, workspace, agent, now)
            for name in _switched_off(current, version):
                work.stop_waiting(connection, work.Selection(workspace, agent, name))
                batches.check_all(connection, now)  # So that one with nothing left to do is cancelled.
    return published


def publish_new_agents(session: Session) -> tuple[list[Published], list[str]]:
    """What a run publishes, and why it could not. One agent's unfinished draft does not stop the others."""
    published, found = [], []
    for agent in never_published(session):
        try:
            published += publish(session, first_of=[agent])
        except UserError as error:
            found.append(str(error))
    if found and not session.catalog().versions:
        raise UserError("\n".join(found))
    return published, found


def unpublished_changes(session: Session) -> list[AgentKey]:
    """The published agents whose draft differs. Links are not fetched to find out."""
    drafts = {(w, name): _draft_digest(session.project, agent) for w, name, agent in session.project.settings.agents()}
    versions = session.catalog().versions
    return [key for key in versions if versions[key][-1].draft_digest != drafts.get(key, "retired")]


def _switched_off(before: Version | None, after: Version) -> set[str]:
    names = {name for name, g in GRADERS.items() if not g.is_on(after) and (before is None or g.is_on(before))}
    nights_stop = before is not None and before.settings.quality.daily and not after.settings.quality.daily
    return names | {"quality"} if nights_stop else names


def _resolve(project: Project, agent: Agent, now: datetime) -> Version:
    found, references, instructions = faults(agent), {}, None
    if agent.instructions_file:
        try:
            instructions = documents.plain_text(project.folder / agent.instructions_file)
        except UserError as error:
            found.append(str(error))
    for criterion in agent.evaluation.criteria if agent.evaluation.enabled else ():
        try:
            if name := criterion.reference_file:
                references[name] = documents.file_text(project.folder / name, REFERENCE_CHARS)
            if (url := criterion.reference_url) and url not in references:
                references[url] = documents.link_text(url, project.settings.allowed_hosts, REFERENCE_CHARS)
        except UserError as error:
            found.append(f'criterion "{criterion.name}": {error}')
    if found:
        raise UserError("\n".join(found))
    settings = AgentSettings.model_validate(agent.model_dump(exclude_unset=True, exclude=OPERATING_KEYS))
    return Version(0, now, settings, instructions, references, _draft_digest(project, agent))


def _draft_digest(project: Project, agent: Agent) -> str:
    files = []
    for name in filter(None, [agent.instructions_file, *(c.reference_file for c in agent.evaluation.criteria)]):
        try:
            files.append(hashlib.sha256(documents.read_bytes(project.folder / name)).hexdigest())
        except UserError:
            files.append("unreadable")
    return digest(agent.model_dump(exclude_defaults=True, exclude=OPERATING_KEYS), files)
