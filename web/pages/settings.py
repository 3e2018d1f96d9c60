"""The published criteria and objectives, and their history. The project file is the only editor."""

from difflib import unified_diff
from io import StringIO

from fastapi import APIRouter, HTTPException, Response
from ruamel.yaml import YAML

from baremo.errors import UserError
from baremo.graders import GRADERS, REPORTED
from baremo.versions import Version
from services import publishing
from web.access import NOT_FOUND, site_of
from web.page import Publishing, Reading

router = APIRouter()


@router.get("/settings")
def settings(page: Reading, version: int | None = None) -> Response:
    versions = page.catalog.versions.get(page.lane, [])
    if version is not None and not 1 <= version <= len(versions):
        raise HTTPException(404, NOT_FOUND)
    shown = versions[(version or 0) - 1] if versions else None
    changed = publishing.unpublished_changes(page.session) + publishing.never_published(page.session)
    return page.render(
        "settings.html",
        "settings",
        versions=versions,
        shown=shown,
        graders={name: GRADERS[name].is_on(shown) for name in REPORTED} if shown else {},
        diff=_changes(versions[shown.number - 2], shown) if shown and shown.number > 1 else [],
        unpublished=[agent for workspace, agent in changed if workspace == page.lane.workspace],
        judge=page.catalog.settings.judge_for(*page.lane),
    )


@router.post("/settings/publish")
def publish(page: Publishing) -> Response:
    if site_of(page.request).draft_fault:
        raise UserError("baremo.yaml has an error, so nothing was published. `baremo check` says where.")
    published = publishing.publish(page.session, within=page.lane.workspace)
    return page.done("published" if published else "nothing_to_publish", page.url("settings"))


def _changes(before: Version, after: Version) -> list[str]:
    def lines(version: Version) -> list[str]:
        text, yaml = StringIO(), YAML()
        yaml.width = 10**6
        references = {"references": version.references} if version.references else {}
        yaml.dump(version.settings.model_dump(mode="json", exclude_unset=True) | references, text)
        return [*text.getvalue().splitlines(), "", *(version.instructions or "").splitlines()]

    return list(unified_diff(lines(before), lines(after), lineterm="", n=2))[3:]
