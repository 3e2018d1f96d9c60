"""Renders templates. Everything is escaped, and no template marks a user's text as safe."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from baremo.addresses import is_web_link
from baremo.text import digest
from web import i18n
from web.formats import Formats

STATIC = {path.name: path.read_text(encoding="utf-8") for path in Path(__file__).with_name("static").iterdir()}

# Pages for those who have not signed in carry the stylesheet inline, so that no file is served to them.
_STYLE_HASH = base64.b64encode(hashlib.sha256(STATIC["app.css"].encode()).digest()).decode()
CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; style-src 'self' 'sha256-{_STYLE_HASH}'; script-src 'self'; connect-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def render(
    request: Request, template: str, status: int = 200, /, zone: ZoneInfo | None = None, **values: Any
) -> HTMLResponse:
    language = i18n.language_of(request)

    def here(**changes: object) -> str:
        """This page's query, with some values changed. A change starts its list from the top."""
        kept = {
            name: value for name, value in request.query_params.items() if name not in ("done", "page", "lang", "token")
        }
        return "?" + urlencode({name: value for name, value in (kept | changes).items() if value not in (None, "")})

    values |= {"show": Formats(language, zone or ZoneInfo("UTC")), "here": here, "query": request.query_params}
    response = HTMLResponse(_environment(language).get_template(template).render(values), status)
    if request.query_params.get("lang") == language:
        response.set_cookie(i18n.COOKIE, language, max_age=365 * 86400, httponly=True)
    return response


@cache
def _environment(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("web"),
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.i18n"],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.install_gettext_translations(i18n.translations(language), newstyle=True)  # type: ignore[attr-defined]
    environment.filters["with_code"] = _with_code
    environment.tests["web_link"] = is_web_link
    environment.globals |= {
        "languages": i18n.LANGUAGES,
        "stylesheet": Markup(STATIC["app.css"]),
        "static_version": digest(STATIC)[:8],
    }
    return environment


def _with_code(text: str) -> Markup:
    """Baremo's own messages put commands between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
