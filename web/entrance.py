"""Signing in and out, the addresses that lead to an agent's pages, and the app's own files."""

import mimetypes
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from services import access
from services.session import Session
from warehouse import transcripts
from warehouse.queue import Lane
from web.access import NOT_FOUND, WRONG_ROLE, InSession, Known, cookie_name, is_from_another_site, refuse_other_sites
from web.page import Key, address, lanes_of, local_address
from web.rendering import STATIC, render

router = APIRouter()


@router.get("/sign-in")
def follow_link(request: Request, session: InSession, token: Annotated[str, Query()] = "") -> Response:
    if not token:
        return sign_in_page(request, "/")
    # Any site could otherwise put its own workspace in place of the reader's, and see what they then type.
    if is_from_another_site(request) and (grants := access.grants_of_token(session, token.strip())):
        return render(request, "confirm_sign_in.html", token=token, grants=grants.values())
    return _sign_in(request, session, token, "/")


@router.post("/sign-in")
def submit_token(
    request: Request, session: InSession, token: Annotated[str, Form()] = "", back: Annotated[str, Form()] = ""
) -> Response:
    refuse_other_sites(request)
    return _sign_in(request, session, token, back)


@router.post("/sign-out")
def sign_out(request: Request, caller: Known, session: InSession) -> Response:
    access.sign_out(session, caller.sign_in or "")
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(cookie_name(request))
    return response


@router.get("/")
def home(caller: Known, session: InSession) -> Response:
    for lane in lanes_of(caller, session.catalog()):
        return RedirectResponse(address(lane, "overview"), 303)
    raise HTTPException(403, WRONG_ROLE)


@router.get("/conversations/{key}")
def from_alert(key: Key, caller: Known, session: InSession) -> Response:
    found = transcripts.read_conversations(session.connection, [key]).get(key)
    grant = caller.grants.get(found.workspace) if found else None
    if not (found and grant and grant.may("read")):
        raise HTTPException(404, NOT_FOUND)
    return RedirectResponse(address(Lane(found.workspace, found.agent), "conversations", key), 303)


@router.get("/static/{name}")
def static(name: str, caller: Known) -> Response:
    if name not in STATIC:
        raise HTTPException(404, NOT_FOUND)
    headers = {"Cache-Control": "private, max-age=31536000"}  # Pages name a digest of the files in their address.
    return Response(STATIC[name], headers=headers, media_type=mimetypes.guess_type(name)[0])


def sign_in_page(request: Request, back: str, was_refused: bool = False) -> Response:
    response = render(request, "sign_in.html", 401, back=back, was_refused=was_refused)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _sign_in(request: Request, session: Session, token: str, back: str) -> Response:
    secret = access.sign_in(session, token.strip())
    if secret is None:
        return sign_in_page(request, back, was_refused=True)
    app_url = session.project.settings.app_url or ""
    # Behind a proxy that ends TLS, the request itself may look like plain HTTP.
    is_secure = request.url.scheme == "https" or app_url.rstrip("/") == f"https://{request.url.netloc}"
    response = RedirectResponse(local_address(back) or "/", 303)
    seconds = int(access.SIGN_IN_LASTS.total_seconds())
    response.set_cookie(cookie_name(request), secret, seconds, httponly=True, samesite="lax", secure=is_secure)
    return response
