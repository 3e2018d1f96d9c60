"""What a notification says. A visitor's words stay words: no markup, no link and no mention."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from baremo.addresses import is_web_link
from baremo.masking import Masker
from baremo.phrases import phrase
from baremo.text import shorten
from baremo.transcript import Conversation

# Each chat service has markup and escapes of its own, so these become look-alikes that none of them reads.
_INERT = str.maketrans("@<>&*_~`[]|#\\", "＠‹›＆∗＿∼ˋ［］｜＃＼")
ALL_CHECKS = "all checks"  # The series of conversations that pass every quality check.
# One example of a fall: its id and page, and then any link to its source, which has no spaces.
_EXAMPLE = re.compile(r"\n.*: \S+/conversations/(?P<key>\d+)$(?:\n\S+$)?", re.M)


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


def regression_alert(fall: Mapping[str, Any], examples: list[Conversation], language: str, app_url: str) -> Alert:
    """`fall` is a row of agg_regressions."""
    is_overall = (fall["grader"], fall["item"]) == ("quality", ALL_CHECKS)
    item = phrase(language, "all_checks") if is_overall else f"“{inert(fall['item'], 200)}”"
    sentence = phrase(language, "fell").format(
        item=item[0].upper() + item[1:],
        since=fall["fell_on"].isoformat(),
        rate=f"{fall['rate']:.0%}",
        total=fall["total"],
        baseline=f"{fall['baseline_rate']:.0%}",
        baseline_total=fall["baseline_total"],
    )
    links = [f"{inert(example.id, 100)}: {link_to(example, app_url)}" for example in examples]
    lines = [sentence, phrase(language, "examples"), *links] if links else [sentence]
    title = phrase(language, "fell_title").format(agent=f"{fall['workspace']}/{fall['agent']}", item=item)
    return Alert(title, "\n".join(lines))


def without_examples(body: str, conversation_keys: Collection[int]) -> str:
    """The body of a `regression_alert`, without these conversations."""
    shorter = _EXAMPLE.sub(lambda example: "" if int(example["key"]) in conversation_keys else example[0], body)
    return shorter if shorter == body or _EXAMPLE.search(shorter) else shorter.partition("\n")[0]


def budget_alert(workspace: str, is_monthly: bool, usd: float, language: str) -> Alert:
    return Alert(
        phrase(language, "budget_title").format(workspace=workspace),
        phrase(language, "monthly_budget" if is_monthly else "daily_budget").format(usd=f"{usd:.10g}"),
    )


def backlog_alert(agent: str, count: int, hours: float, reason: str, language: str) -> Alert:
    return Alert(
        phrase(language, "backlog_title").format(agent=agent),
        phrase(language, "backlog").format(count=count, hours=f"{hours:.0f}", reason=reason),
    )
