"""Puts the routes together, with the headers, limits and errors that they all share."""

from http import HTTPStatus
from importlib.metadata import version

import psycopg
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from baremo.errors import Unavailable, UserError
from web import api, entrance
from web.access import NOT_FOUND
from web.i18n import N_
from web.page import PREFIX, raw_path
from web.pages import TABS
from web.rendering import CONTENT_SECURITY_POLICY, render
from web.site import Site

MAX_BODY_BYTES = 10 * 2**20

_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_app(site: Site) -> FastAPI:
    # FastAPI's own documentation pages need no token and load their scripts from another host.
    app = FastAPI(
        title="Baremo",
        version=version("baremo"),
        description=api.__doc__ or "",
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    app.state.tabs = {name: title for name, (title, _) in TABS.items()}
    app.include_router(api.router)
    app.include_router(entrance.router, include_in_schema=False)
    for _, router in TABS.values():
        app.include_router(router, prefix=PREFIX, include_in_schema=False)
    for kind in (
        HTTPException,
        RequestValidationError,
        UserError,
        Unavailable,
        psycopg.OperationalError,
        psycopg.DataError,
        psycopg.errors.InsufficientPrivilege,
    ):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(_explaining_the_limit)
    app.add_middleware(_with_headers)
    return app


def _explaining_the_limit(app: ASGIApp) -> ASGIApp:
    """Starlette's limit answers in plain text, in place of whatever the error handlers say."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = False

        async def send_unless_refused(message: Message) -> None:
            nonlocal is_refused
            is_refused |= message.get("status") == 413
            if not is_refused:
                await send(message)

        await app(scope, receive, send_unless_refused)
        if is_refused:
            error = HTTPException(413, N_("The request is over 10 MB, and nothing was stored. Send less at a time."))
            await _explain(Request(scope), error)(scope, receive, send)

    return wrapped


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped


def _explain(request: Request, error: Exception) -> Response:
    status, message = _status_of(error)
    if request.url.path.startswith(("/api/v1/", "/api/openapi.json")):
        return JSONResponse({"detail": message}, status, getattr(error, "headers", None))
    if status == HTTPStatus.UNAUTHORIZED:
        back = raw_path(request) + (f"?{request.url.query}" if request.url.query else "")
        return entrance.sign_in_page(request, back if request.method == "GET" else "/")
    return render(request, "error.html", status, code=status, message=message)


def _status_of(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, NOT_FOUND
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 400, "\n".join(f"`{fault['loc'][-1]}`: {fault['msg']}." for fault in error.errors())
        case psycopg.DataError():
            return 400, N_("The request holds a value that cannot be stored or looked up.")
        case psycopg.errors.InsufficientPrivilege():
            return 403, f"Postgres refused the app's own role: {error.diag.message_primary}."
        case UserError():
            return 409, str(error)
    # The driver's own message names the database's host, which is not for every reader.
    return 503, N_("The warehouse cannot be reached. What was acknowledged is safe. Try again shortly.")
