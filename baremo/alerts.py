"""What a notification says. A visitor's words stay words: no markup, no link and no mention."""

import re
from typing import NamedTuple
from urllib.parse import quote

from baremo.addresses import is_web_link
from baremo.masking import Masker
from baremo.phrases import phrase
from baremo.text import shorten
from baremo.transcript import Conversation

# Each chat service has markup and escapes of its own, so these become look-alikes that none of them reads.
_INERT = str.maketrans("@<>&*_~`[]|#\\", "＠‹›＆∗＿∼ˋ［］｜＃＼")


class Alert(NamedTuple):
    title: str
    body: str


def inert(text: str, limit: int) -> str:
    words = shorten(" ".join(text.split()), limit)
    printable = "".join(char for char in words if char.isprintable())
    return re.sub(r"(?<=\w)\.(?=[^\W\d]{2})", "․", printable.translate(_INERT)).replace("://", ":∕∕")


def link_to(conversation: Conversation, app_url: str) -> str:
    """Its page in the app and, below that, its address in its source, where the team can answer."""
    page, url = f"{app_url}/conversations/{conversation.key}", conversation.details.url or ""
    return f"{page}\n{quote(url, safe=':/?=&%#+,;')}" if is_web_link(url) else page


def frustration_alert(
    conversation: Conversation, text: str, signs: list[str], language: str, mask: Masker, app_url: str
) -> Alert:
    name = conversation.details.visitor_name
    sentence = phrase(language, "alert").format(
        visitor=inert(mask(name), 60) if name else phrase(language, "a_visitor"),
        agent=f"{conversation.workspace}/{conversation.agent}",
        signs=", ".join(phrase(language, sign) for sign in signs),
        text=inert(mask(text), 200),
    )
    return Alert(phrase(language, "frustrated_visitor"), f"{sentence}\n{link_to(conversation, app_url)}")
