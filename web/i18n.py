"""The app's languages. Catalogues are compiled in memory, so there is nothing to build."""

import io
import re
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from fastapi import Request

LANGUAGES = {"en": "English", "es": "Español", "pt": "Português"}
LOCALES = Path(__file__).with_name("locales")
COOKIE = "baremo_language"


def N_(message: str) -> str:
    """Marks text for the catalogues. It is translated where it is shown."""
    return message


def language_of(request: Request) -> str:
    """The one that was chosen, else the browser's first that the app has."""
    accepted = re.findall(r"(?:^|,)\s*([a-z]+)", request.headers.get("accept-language", "").lower())
    wanted = [request.query_params.get("lang"), request.cookies.get(COOKIE), *accepted]
    return next((code for code in wanted if code and code in LANGUAGES), "en")


@cache
def translations(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    compiled = io.BytesIO()
    with (LOCALES / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
