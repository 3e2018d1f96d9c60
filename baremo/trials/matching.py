"""When two spellings are the same value, and whether a value stands in a request."""

import re
import unicodedata
from typing import Any, Literal

# `text` ignores case, spacing and Unicode form; `loose` accents and punctuation too; `phone` all but digits,
# and a country code that only one side gives.
Matching = Literal["text", "loose", "phone"]

_SHORTEST_PHONE = 7
# No country code starts another, so the first digits say how long it is.
_COUNTRY = re.compile(r"\D*?(?:\+|00)\D*([17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})")
_PHONE = re.compile(r"\d(?:[ \u00a0().-]{0,2}\d)+")


def same(left: Any, right: Any, matching: Matching) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        if matching == "phone" and _digits(left) and _digits(right):
            (ours, number), (theirs, other) = _phone(left), _phone(right)
            return number == other and (ours == theirs or not (ours and theirs))
        if matching == "loose" and (_words(left) or _words(right)):
            return "".join(_words(left)) == "".join(_words(right))
        return folded(left) == folded(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(same(a, b, matching) for a, b in zip(left, right, strict=True))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key], matching) for key in left)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def stands_in(value: Any, request: str, matching: Matching) -> bool:
    """Whole, so that ana@example.com is not found in juana@example.com."""
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return all(stands_in(part, request, matching) for part in parts if part is not None)
    text = str(value)
    if matching == "phone" and _digits(text):
        number = _phone(text)[1]  # The request may write a country code in any way.
        written = [_digits(each) for each in _PHONE.findall(request)]
        return any(each.endswith(number) if len(number) >= _SHORTEST_PHONE else each == number for each in written)
    if matching == "loose":
        return set(_words(text)) <= set(_words(request))
    whole = rf"(?<!\w)(?<!\w[.+-]){re.escape(folded(text))}(?![.-]?\w)"
    return not text.strip() or re.search(whole, folded(request)) is not None


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", folded(text))))


def _phone(text: str) -> tuple[str | None, str]:
    """The country code, if it has one, and the rest without the zero that is dialled only at home."""
    country = _COUNTRY.match(text)
    return country[1] if country else None, _digits(text[country.end() if country else 0 :]).removeprefix("0")


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
