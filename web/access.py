"""Finds out who is asking, and turns away whoever may not."""

import hmac
from collections.abc import AsyncIterator
from typing import Annotated, NamedTuple
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Request

from baremo.access import Action, Grant
from services import access
from services.session import Session
from web.i18n import N_
from web.site import Site

NOT_FOUND = N_("There is nothing at this address.")
WRONG_ROLE = N_("Your token's role does not allow this.")


class Caller(NamedTuple):
    grants: dict[str, Grant]  # By workspace.
    sign_in: str | None = None  # The cookie's secret. A caller with a bearer token has none.

    @property
    def form_key(self) -> str:
        """Proves that a form came from one of our pages, which another site cannot read."""
        return hmac.new(self.sign_in.encode(), b"form", "sha256").hexdigest() if self.sign_in else ""

    def grant(self, workspace: str, action: Action) -> Grant:
        grant = self.grants.get(unquote(workspace))
        if grant is None:  # The same whether or not the workspace exists.
            raise HTTPException(403, N_("Your token does not belong to this workspace."))
        if not grant.may(action):
            raise HTTPException(403, WRONG_ROLE)
        return grant


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two projects may be served from one host."""
    return f"baremo_{request.url.port or ''}"


def identify(request: Request, session: Session, by_cookie: bool = True) -> Caller:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    caller = Caller({})
    if scheme.lower() == "bearer":
        caller = Caller(access.grants_of_token(session, token.strip()))
    elif by_cookie and (secret := request.cookies.get(cookie_name(request))):
        caller = Caller(access.grants_of_sign_in(session, secret), secret)
    if not caller.grants:
        message = "Send a valid token as `Authorization: Bearer TOKEN`. `baremo token create` makes one."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return caller


def is_from_another_site(request: Request) -> bool:
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site")


def refuse_other_sites(request: Request) -> None:
    if is_from_another_site(request):
        raise _foreign_form()


def _foreign_form() -> HTTPException:
    return HTTPException(403, N_("This form did not come from a current page. Go back, reload and try again."))


async def _session(request: Request) -> AsyncIterator[Session]:
    async with site_of(request).request_session() as session:
        yield session


# Given back before the response is sent, so that a slow reader holds no connection.
InSession = Annotated[Session, Depends(_session, scope="function")]


async def _form_key(request: Request) -> str:
    return str((await request.form()).get("form_key", "")) if request.method == "POST" else ""


def _caller(request: Request, form_key: Annotated[str, Depends(_form_key)], session: InSession) -> Caller:
    caller = identify(request, session)
    if caller.sign_in and request.method == "POST":
        refuse_other_sites(request)
        if not hmac.compare_digest(form_key.encode(errors="replace"), caller.form_key.encode()):
            raise _foreign_form()
    return caller


Known = Annotated[Caller, Depends(_caller)]
