"""`check` and `publish`, and what other commands say about the draft."""

from pathlib import Path

from baremo.clock import Clock
from baremo.project_folder import read_project
from baremo.text import counted
from pipelines.cli.terminal import complain, say
from resources.notifier import check_destination
from services import publishing
from services.session import Session, open_session


def check(folder: Path, offline: bool) -> int:
    from services import checking, pulling

    project = read_project(folder)
    drafts = publishing.resolve_drafts(project, Clock().now())
    say(f"baremo.yaml is valid: {counted(len(drafts), 'agent')}.")
    for key, draft in drafts.items():
        if draft.settings.evaluation.enabled and not draft.settings.evaluation.criteria:
            say(f"{'/'.join(key)} has evaluation on and no criteria, so it evaluates nothing.", "yellow")
        if draft.settings.objectives.enabled and not draft.settings.objectives.items:
            say(f"{'/'.join(key)} has objectives on and none listed, so it grades none.", "yellow")
        for destination in project.settings.destinations_for(*key):
            check_destination(destination)
    checking.judges_of(project.settings, need_key=not offline)
    if offline:
        return 0
    code = 0
    with open_session(folder) as session:
        for profile, fault in checking.try_judges(session):
            name, rates = f"{profile.settings.provider}:{profile.settings.model}", profile.price.rates(0)
            if fault:
                complain(f"The judge {name} does not work. {fault}")
                code = 1
            else:
                say(
                    f"The judge {name} is ready, at {rates.input:g} USD in and {rates.output:g} out per million tokens."
                )
        for name, fault in pulling.try_sources(session):
            if fault:
                complain(f"The source {name} does not work. {fault}")
                code = 1
            else:
                say(f"The source {name} is ready.")
        mention_draft(session)
    return code


def publish(folder: Path) -> None:
    from services.batches.collecting import cancel_unwanted

    with open_session(folder) as session:
        published = publishing.publish(session)
        announce(published)
        for batch in cancel_unwanted(session):
            name = f"batch of {batch.grader} for {batch.workspace}/{batch.agent}"
            if batch.error or not batch.remote_id:
                say(f"A {name} is not cancelled yet, and the next run tries again. {batch.error or ''}", "yellow")
            else:
                say(f"Cancelled a {name}. What it had answered is billed, and the next run collects it.")
    if not published:
        say("Nothing to publish: the draft is the same as the current versions.")
    elif any(version.version > 1 for version in published):
        say("It applies to conversations that start from now. `baremo backfill` grades past ones under it.")


def publish_new_agents(session: Session) -> int:
    published, faults = publishing.publish_new_agents(session)
    announce(published)
    for fault in faults:
        complain(fault)
    return 2 if faults else 0


def announce(published: list[publishing.Published]) -> None:
    for workspace, agent, version, is_retired in published:
        if is_retired:
            say(
                f"{workspace}/{agent} has left baremo.yaml, so its conversations will no longer be graded. "
                "They belong to that name: if you only renamed it, put the old name back and publish again.",
                "yellow",
            )
        else:
            say(f"Published {workspace}/{agent} as version {version}.")


def mention_draft(session: Session) -> bool:
    changed = publishing.unpublished_changes(session)
    if changed:
        say(
            f"\nThe draft of {', '.join(map('/'.join, changed))} differs from what is published.\n"
            "`baremo publish` applies it to new conversations. `baremo run --regrade` also grades past ones again.",
            "yellow",
        )
    return bool(changed)
