"""Post messages as they happen, and read a conversation's results.

Send a token as `Authorization: Bearer TOKEN`. An error is a JSON object with a `detail`.
"""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from baremo.access import Action, Grant
from baremo.errors import UserError
from baremo.readers import check_format
from baremo.readers.placement import Placement
from baremo.work import REASONS
from services import advising, loading, reporting
from services.session import Session
from warehouse import reports
from web.access import InSession, Known, identify, site_of
from web.api_models import Advice, Grade, Receipt, Rejected, Result, Results
from web.rendering import render
from web.site import Site, log

router = APIRouter(prefix="/api")

# Only tells the OpenAPI document about the header, which `identify` reads.
_BEARER = [Depends(HTTPBearer(auto_error=False))]
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"description": "The token is missing, unknown, expired or revoked."},
    403: {"description": "The token has another role, or belongs to another workspace."},
    "4XX": {"description": "Any other fault in the request, which `detail` explains."},
    503: {"description": "The warehouse cannot be reached. Send it again."},
}
_EXAMPLE = {
    "conversation_id": "c-17",
    "sent_at": "2027-03-10T15:00:00Z",
    "role": "visitor",
    "text": "Where is my order?",
}
_BODY = {"required": True, "content": {"application/json": {"schema": {}, "example": _EXAMPLE}, "*/*": {"schema": {}}}}

Workspace = Annotated[str, Path(description="The token's workspace.")]


def _allowed(action: Action) -> Callable[..., Any]:
    async def grant(request: Request, workspace: Workspace) -> Grant:
        async with site_of(request).request_session() as session:
            return (await run_in_threadpool(identify, request, session, by_cookie=False)).grant(workspace, action)

    return grant


@router.post(
    "/v1/{workspace}/messages",
    dependencies=_BEARER,
    openapi_extra={"requestBody": _BODY},
    response_description="Everything is committed.",
    responses=_REFUSALS
    | {
        400: {"description": "Nothing was stored: the body or a parameter could not be read."},
        413: {"description": "Nothing was stored: the body is over 10 MB."},
        422: {"description": "Some rows were set aside, and the rest are committed.", "model": Receipt},
    },
)
async def post_messages(
    request: Request,
    response: Response,
    grant: Annotated[Grant, Depends(_allowed("post"))],
    agent: Annotated[str | None, Query(description="For rows that name no agent.")] = None,
    body_format: Annotated[str | None, Query(alias="format", description="Detected by default.")] = None,
    source: Annotated[str | None, Query(description="A source in baremo.yaml, whose column names apply.")] = None,
    advice: Annotated[bool, Query(description="Also check the visitor's last message for frustration.")] = False,
    wait: Annotated[float, Query(gt=0, le=30, description="The most seconds to wait for that advice.")] = 3,
) -> Receipt:
    """Takes one message or a batch, in any format that a file can have. Needs the role `ingest` or `admin`.

    It answers once they are committed, and is safe to repeat. Give each message its `sent_at`: a conversation
    with no times counts as ended, and the same words said twice may be taken for a repeat.
    """
    site, body = site_of(request), await request.body()
    async with site.request_session() as session:
        report = await run_in_threadpool(_load, session, grant, body, agent, body_format, source)
    receipt = Receipt(
        conversations=report.conversations,
        messages=report.roles.total(),
        new_messages=report.new_messages,
        edited_messages=report.edited_messages,
        rejected=report.rejected,
        rejections=[Rejected(line=row.line, cause=row.cause) for row in report.examples],
        notes=report.notes,
    )
    if report.latest and report.latest.times_estimated:
        receipt.notes.append("a conversation with no times counts as ended; give `sent_at` while it is still going on")
    if advice:
        receipt.advice = await _advice(site, report, wait)
    response.status_code = 422 if report.rejected else 200
    return receipt


@router.get(
    "/v1/{workspace}/conversations/{conversation_id:path}",
    dependencies=_BEARER,
    response_description="Its results as they stand, without waiting for the marts.",
    responses=_REFUSALS | {404: {"description": "The workspace has no such conversation."}},
)
def read_results(
    grant: Annotated[Grant, Depends(_allowed("read"))],
    conversation_id: Annotated[str, Path(description="The source's own id.")],
    session: InSession,
) -> Results:
    """Each grader's current grade, or the reason that it has none. Needs the role `viewer`, `reviewer` or `admin`."""
    try:
        conversation, work, grades, calls = reporting.explain(session, conversation_id, grant.workspace)
    except UserError as error:
        raise HTTPException(404, str(error)) from None
    by_id = {grade.grade_id: Grade.model_validate(grade, from_attributes=True) for grade in grades}
    return Results(
        conversation_id=conversation.id,
        workspace=conversation.workspace,
        agent=conversation.agent,
        **reports.extent_of(session.connection, conversation.key),
        is_expired=conversation.is_expired,
        cost_usd=sum(call["cost_usd"] or 0 for call in calls),
        results=[
            Result(
                grader=item.grader,
                agent=item.agent,
                part=item.part or None,
                status=item.status,
                reason=item.reason,
                explanation=REASONS.get(item.reason or ""),
                is_stale=item.is_stale,
                grade=by_id.get(item.grade_id),
            )
            for item in sorted(work, key=lambda item: (item.grader, item.agent, item.part))
        ],
    )


@router.get("/openapi.json", include_in_schema=False)
def openapi(request: Request, caller: Known) -> Response:
    return JSONResponse(request.app.openapi())


@router.get("/docs", include_in_schema=False)
def documentation(request: Request, caller: Known) -> Response:
    return render(request, "api.html", api=request.app.openapi())


def _load(
    session: Session, grant: Grant, body: bytes, agent: str | None, body_format: str | None, source: str | None
) -> loading.LoadReport:
    settings = session.project.settings
    if grant.workspace not in settings.workspaces:
        raise HTTPException(400, f"baremo.yaml no longer has the workspace {grant.workspace}.")
    # The reader sees a project of one workspace, so no row can reach another or learn its name.
    own = settings.model_copy(update={"workspaces": {grant.workspace: settings.workspaces[grant.workspace]}})
    try:
        check_format(body_format)
        placement = Placement(own, grant.workspace, agent)
        placement.check()
        if source is not None:
            if source not in settings.sources or settings.sources[source].workspace not in (None, grant.workspace):
                raise UserError(f"baremo.yaml has no source {source!r} for this workspace.")
            placement = placement.under(settings.sources[source])
    except UserError as error:
        raise HTTPException(400, str(error)) from None
    report = loading.load_body(session, body, placement, f"posted to {grant.workspace} by {grant.name}", body_format)
    if report.error:
        raise HTTPException(400, report.error)
    return report


async def _advice(site: Site, report: loading.LoadReport, seconds: float) -> Advice:
    """The messages are already committed, so whatever the judge does, the caller gets its receipt."""
    conversation = report.latest
    if conversation is None or report.conversations > 1:
        return Advice(checked=False, reason="not_one_conversation")

    def advise(session: Session) -> advising.Advice:
        answer = advising.advise(session, conversation)
        if answer.is_frustrated:
            site.notify_soon()
        return answer

    try:
        # A call that is under way finishes in its thread, so asking again is free and the team is still alerted.
        return Advice(**asdict(await asyncio.wait_for(asyncio.wrap_future(site.ask_judge(advise)), seconds)))
    except TimeoutError:
        return Advice(checked=False, reason="timeout")
    except Exception:
        log.exception("A message was stored, but could not be checked for frustration.")
        return Advice(checked=False, reason="judge_unavailable")
