"""`check` and `publish`, and what other commands say about the draft."""

from pathlib import Path

from baremo.clock import Clock
from baremo.project_folder import read_project
from baremo.text import counted
from pipelines.cli.terminal import complain, say
from services import publishing
from services.session import Session, open_session


def check(folder: Path, offline: bool) -> int:
    from services import checking

    project = read_project(folder)
    drafts = publishing.resolve_drafts(project, Clock().now())
    say(f"baremo.yaml is valid: {counted(len(drafts), 'agent')}.")
    for key, draft in drafts.items():
        if draft.settings.evaluation.enabled and not draft.settings.evaluation.criteria:
            say(f"{'/'.join(key)} has evaluation on and no criteria, so it evaluates nothing.", "yellow")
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
        mention_draft(session)
    return code


def publish(folder: Path) -> None:
    with open_session(folder) as session:
        published = publishing.publish(session)
    announce(published)
    if not published:
        say("Nothing to publish: the draft is the same as the current versions.")
    elif any(version.version > 1 for version in published):
        say("It applies to conversations that start from now. `baremo backfill` grades past ones under it.")


def announce(published: list[publishing.Published]) -> None:
    for workspace, agent, version in published:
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
