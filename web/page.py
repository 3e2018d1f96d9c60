"""What every page of an agent starts from. A route asks for `Reading`, `Reviewing` or `Publishing`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote, unquote, urlencode
from zoneinfo import ZoneInfo

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import BeforeValidator, Field

from baremo.access import Action, Grant
from baremo.graders import GRADERS
from baremo.project import AgentSettings
from baremo.transcript import Conversation
from baremo.versions import Catalog, Version
from services.session import Session
from warehouse import dashboards, transcripts
from warehouse.connection import Row
from warehouse.dashboards import Span
from warehouse.listings import Listing
from warehouse.queue import Lane
from web.access import NOT_FOUND, Caller, InSession, Known, site_of
from web.formats import Formats
from web.i18n import language_of
from web.labels import NOTICES
from web.rendering import render

PREFIX = "/w/{workspace}/{agent}"
PAGE_SIZE = 25

Blank = BeforeValidator(lambda value: None if value == "" else value)  # What a form sends for an empty field.
Day = Annotated[Annotated[date, Field(ge=date(1900, 1, 1), le=date(2999, 1, 1))] | None, Blank, Query()]
Key = Annotated[int, Path(ge=0, lt=2**63)]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]


class Part(NamedTuple):
    """One page of a list."""

    rows: list[Row]
    number: int
    has_more: bool

    @property
    def offset(self) -> int:
        return (self.number - 1) * PAGE_SIZE


def address(lane: Lane, *path: object, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return "/".join(["/w", *map(_segment, (*lane, *path))]) + (f"?{given}" if given else "")


def _segment(name: object) -> str:
    """A server decodes a path before it routes it, so what would change the route is encoded twice."""
    text = str(name).replace("%", "%25").replace("/", "%2F")
    return quote(text if text.strip(".") else text.replace(".", "%2E"), safe="")


def lanes_of(caller: Caller, catalog: Catalog) -> list[Lane]:
    """The agents in the file, and then those that have left it and still have results."""
    keys = dict.fromkeys([*((w, name) for w, name, _ in catalog.settings.agents()), *catalog.versions])
    return [Lane(*key) for key in keys if key[0] in caller.grants and caller.grants[key[0]].may("read")]


@dataclass(frozen=True)
class Page:
    request: Request
    session: Session
    caller: Caller
    grant: Grant
    lane: Lane
    catalog: Catalog

    @property
    def zone(self) -> ZoneInfo:
        return self.catalog.zones[self.lane.workspace]

    @property
    def today(self) -> date:
        return self.session.clock.now().astimezone(self.zone).date()

    @property
    def show(self) -> Formats:
        return Formats(language_of(self.request), self.zone)

    @property
    def version(self) -> Version | None:
        return self.catalog.current(*self.lane)

    @property
    def settings(self) -> AgentSettings:
        """As published or, before the first run, as that run will publish them."""
        return self.version.settings if self.version else self.catalog.settings.agent(*self.lane)

    @property
    def path(self) -> str:
        return raw_path(self.request)

    def is_on(self, grader: str) -> bool:
        return GRADERS[grader].is_on(Version(0, self.session.clock.now(), self.settings))

    def url_of(self, agent: str, *path: object, **query: object) -> str:
        return address(self.lane._replace(agent=agent), *path, **query)

    def url(self, *path: object, **query: object) -> str:
        return address(self.lane, *path, **query)

    def span(self, start: date | None, end: date | None) -> Span:
        """By default up to 30 days. They end today, or at the last result if that is old, as in imported history."""
        if (
            start is None
            and end is None
            and (known := dashboards.days_with_results(self.session.connection, self.lane))
        ):
            end = known[1] if (self.today - known[1]).days > 7 else max(self.today, known[1])
            start = end - timedelta(days=min(max((end - known[0]).days, 6), 29))
        end = end or self.today
        return Span(*self.lane, *sorted([start or end - timedelta(days=29), end]))

    def part(self, listing: Listing, number: int) -> Part:
        rows = listing.part(self.session.connection, (number - 1) * PAGE_SIZE, PAGE_SIZE + 1)
        return Part(rows[:PAGE_SIZE], number, len(rows) > PAGE_SIZE)

    def conversation(self, key: int) -> Conversation:
        found = transcripts.read_conversations(self.session.connection, [key]).get(key)
        if found is None or found.workspace != self.lane.workspace:
            raise HTTPException(404, NOT_FOUND)
        return found

    def render(self, template: str, tab: str, **values: Any) -> Response:
        return render(
            self.request,
            template,
            zone=self.zone,
            page=self,
            tab=tab,
            tabs=self.request.app.state.tabs,
            agents=[(lane, address(lane, tab)) for lane in lanes_of(self.caller, self.catalog)],
            notice=NOTICES.get(self.request.query_params.get("done", "")),
            draft_fault=site_of(self.request).draft_fault,
            **values,
        )

    def done(self, notice: str, back: str) -> Response:
        """Return to a page of this app after an action, and say what happened."""
        back = local_address(back.removesuffix("?")) or self.url("overview")
        return RedirectResponse(f"{back}{'&' if '?' in back else '?'}done={notice}", 303)


def raw_path(request: Request) -> str:
    """Still encoded, so that it can be used as an address."""
    return str(request.scope["raw_path"].decode(errors="replace"))


def local_address(url: str) -> str | None:
    """The address, unless it could lead to another site."""
    return url if url.startswith(("/w/", "/conversations/", "/api/")) and url.isprintable() else None


def form_fields(prefix: str) -> Callable[[Request], Awaitable[dict[str, str]]]:
    """For a form whose fields are not known beforehand: those with this prefix, by the rest of their names."""

    async def fields(request: Request) -> dict[str, str]:
        form = await request.form()
        return {name.removeprefix(prefix): str(text) for name, text in form.items() if name.startswith(prefix)}

    return fields


def _page_for(action: Action) -> Callable[..., Page]:
    def page(request: Request, workspace: str, agent: str, caller: Known, session: InSession) -> Page:
        grant, catalog = caller.grant(workspace, action), session.catalog()
        lane = Lane(grant.workspace, unquote(agent))
        if lane not in lanes_of(caller, catalog):
            raise HTTPException(404, NOT_FOUND)
        return Page(request, session, caller, grant, lane, catalog)

    return page


Reading = Annotated[Page, Depends(_page_for("read"))]
Reviewing = Annotated[Page, Depends(_page_for("review"))]
Publishing = Annotated[Page, Depends(_page_for("publish"))]
