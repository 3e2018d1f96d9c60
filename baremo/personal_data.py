"""Finds payment cards, emails, phones and national ids in text.

In doubt a number counts as personal: an order number that is masked can still be told from any other.
"""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from baremo.cards import digits_of, find_cards, may_hold_one
from baremo.project import Masking


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    value: str  # The same however it was spaced or cased.


_CARD_CODE = re.compile(r"(?:\bcv[vc]2?|security code|c[oó]digo de segur\w+)\D{0,10}(\d{3,4})(?!\d)", re.I)
_CVV = re.compile(r"cv[vc](?![a-z])", re.I)  # Unlike "security code", it means nothing else.
_BARE_CODE = re.compile(r"\W{0,3}(\d{3,4})\W{0,3}")

_EMAIL = re.compile(
    r"(?:(?<=\\[nrt])|(?<![\w.+%-])(?!(?<=\\)[nrt]))[\w.+%-]{1,64}(?:'[\w.+-]{1,64})?"
    r"(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}"
)

_ID_BY_SHAPE = re.compile(
    r"""(?:(?<=\\[nrt])|(?<![\w.-]))(?:
        \d{3}\.\d{3}\.\d{3}-\d{2}                   # Brazil's CPF
        | \d{3}-\d{2}-\d{4}                         # The US social security number
        | \d{1,2}\.?\d{3}\.?\d{3}-[\dkK]            # Chile's RUT
        | (?:2[0347]|3[034])-\d{8}-\d               # Argentina's CUIL
        | (?:\d{2}\.?\d{3}\.?\d{3}|[XYZ]-?\d{7})-?[A-Z]  # Spain's DNI and NIE
        | [A-Z]{4}\d{6}(?:[HMX][A-Z]{5}[A-Z\d]\d|[A-Z\d]{3})  # Mexico's CURP and RFC
    )(?![\w-])""",
    re.X | re.I,
)
_ID_WORD = re.compile(
    r"(?<![^\W_])(?:c[eé]dula|c\.?c|dni|ni[eft]|cpf|rg|rut|cui[lt]|curp|ssn|social.security|pass?(?:a?porte?)"
    r"|documento|identi(?:dade?|ty|ficaci[oó]n)|national.id|id.number)(?![^\W\d_])",
    re.I,
)
_ID_NUMBER = re.compile(r"(?:\b[A-Z]{1,3})?(?<!\d)\d(?:[.\- ]?\d){5,13}(?!\d)")

_PHONE = re.compile(r"(?<!\d)(?:\+ ?)?(?:\((?=\d{1,4}\)))?\d(?:[ .\-()\u00a0\u2010-\u2015]{0,3}\d){6,}")
_PHONE_WORD = re.compile(r"\btel\b|tel[eé]fono|phone|\bcel|m[oó]vil|mobile|whats|\bfone|\bcall\b|ll[aá]m", re.I)
_DATE_OR_AMOUNT = re.compile(
    r"""(?<![\d.-])(?:(?:19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d|\d\d?:\d\d)(?![\d.-]\d)
    | (?:[$€£]|\b(?:USD|EUR|COP|MXN|BRL|ARS|CLP))[ ]?\d[\d.,]*
    | (?<![\d.,])\d[\d.,]{0,20}[ ]?(?:€|(?:de[ ])?(?:pesos|euros|reais|d[oó]ll?ar|USD|EUR|COP|MXN|BRL|ARS|CLP))""",
    re.X | re.I,
)
_SIX_DIGITS = re.compile(r"\d(?:\W{0,3}\d){5}")  # Every phone number and id has them.
# How far before a number its label may stand.
_LABEL_REACH = 40


def may_hold_any(text: str, masking: Masking) -> bool:
    """A quick look, which is all that most texts need."""
    return bool(
        (masking.cards and (may_hold_one(text) or _CVV.search(text)))
        or (masking.emails and ("@" in text or "%40" in text))
        or ((masking.phones or masking.national_ids) and _SIX_DIGITS.search(text))
    )


def find(text: str, masking: Masking, question: str = "", known: Container[tuple[str, str]] = ()) -> list[Found]:
    """In order. A bare number counts where `question` asked for one, or its kind and value are `known`."""
    found: list[Found] = []
    asks_for_code = masking.cards and _CVV.search(question) and not _CARD_CODE.search(question)
    if asks_for_code and (code := _BARE_CODE.fullmatch(text)):
        return [Found(*code.span(1), "card code", code[1])]
    if not may_hold_any(text, masking):
        return found

    def take(matches: Iterator[Found]) -> None:
        nonlocal text
        new = list(matches)
        found.extend(new)
        text = replaced(text, [(each, "#" * (each.end - each.start)) for each in new])

    if masking.emails:
        take(Found(*m.span(), "email", m[0].casefold().replace("%40", "@")) for m in _EMAIL.finditer(text))
    if masking.cards and (may_hold_one(text) or _CVV.search(text)):
        cards = find_cards(text, question, is_known=lambda digits: ("card", digits) in known)
        take(Found(start, end, "card", digits) for start, end, digits in cards)
        take(Found(*match.span(1), "card code", match[1]) for match in _CARD_CODE.finditer(text))
    if masking.national_ids:
        take(Found(*match.span(), "id", digits_of(match[0])) for match in _ID_BY_SHAPE.finditer(text))
    if masking.national_ids or masking.phones:
        text = _DATE_OR_AMOUNT.sub(lambda match: "#" * len(match[0]), text)
    if masking.national_ids:
        take(_labelled_ids(text, question, known))
    if masking.phones:
        take(_phones(text, question, known))
    return sorted(found)


def replaced(text: str, replacements: list[tuple[Found, str]]) -> str:
    pieces, position = [], 0
    for found, replacement in replacements:
        pieces += [text[position : found.start], replacement]
        position = found.end
    return "".join([*pieces, text[position:]])


def _labelled_ids(text: str, question: str, known: Container[tuple[str, str]]) -> Iterator[Found]:
    for match in _ID_NUMBER.finditer(text):
        if ("id", digits := digits_of(match[0])) in known or _is_labelled(_ID_WORD, match, question):
            yield Found(*match.span(), "id", digits)


def _phones(text: str, question: str, known: Container[tuple[str, str]]) -> Iterator[Found]:
    for match in _PHONE.finditer(text):
        digits = digits_of(match[0])
        value = digits[-9:]  # The same with or without its country code.
        is_evident = len(digits) >= 9 or match[0].startswith("+")
        if is_evident or ("phone", value) in known or _is_labelled(_PHONE_WORD, match, question):
            yield Found(*match.span(), "phone", value)


def _is_labelled(label: re.Pattern[str], number: re.Match[str], question: str) -> bool:
    before = number.string[max(number.start() - _LABEL_REACH, 0) : number.start()]
    # A label belongs to the first number after it.
    return bool(label.search(re.split(r"[\d#]{3}", before)[-1]) or label.search(question))
