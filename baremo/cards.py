"""Finds payment card numbers, and tells them from the amounts, dates and lists that pass their check by chance."""

import re
from collections.abc import Callable, Iterator

# As in a tool's JSON arguments, a URL or a page. The digits of an escape belong to no number.
_ESCAPE = re.compile(r"(?P<space>\\{1,4}(?:[nrt]|u00[aA]0|u20[012]\w)|%20|&nbsp;)|\\u[\da-fA-F]{4}|%22")
_LONG_NUMBER = re.compile(r"\d(?:[\s.\-_*,/|+·•\u200b-\u2015\u2060\u2212]{0,16}\d){12,}")
_DIGITS = re.compile(r"\d+")
_LIST_SIGNS = set(",/|+")
# The networks' prefixes and lengths, which spare timestamps and most phone and order numbers.
_CARD = re.compile(r"4\d{12}|3[47]\d{13}|3[0689]\d{12,17}|(?:2[2-7]|35|[456]\d|8[12]|97)\d{14}|(?:35|[456]\d)\d{17}")
# A card with no gap before its expiry date, its security code, or both.
_GLUED = re.compile(
    r"""(?<!\d)(?P<card>3[0689](?:[ .-]?\d){12} | 3[47](?:[ .-]?\d){13} | [2-689](?:[ .-]?\d){15})
    (?P<glued>(?P<expiry>(?:0[1-9]|1[0-2])[/-]?(?:20)?[2-4]\d)(?:\d{3,4})? | \d{3,4})(?!\d)""",
    re.X,
)
_CARD_WORD = re.compile(r"(?<![a-z])card(?:s|n[ou]\w*)?(?![a-z])|tarjeta|cart[aã]o|\bvisa\b|mastercard|\bamex\b", re.I)
_OTHER_NUMBER = re.compile(
    r"""(?<![\d.,/])(?<!\d-)(?:
        (?:\d\d?[-./]\d\d?[-./](?:19|20)\d\d | (?:19|20)\d\d-\d\d-\d\d | \d\d/\d\d)(?![-./]?\d)  # A date
    ) | (?<![\d.,])\d{1,3}(?:[.,]\d{3}){1,3}(?:[.,]\d\d)?(?![.,]?\d)  # An amount
    | (?<![\d.])\d{1,4}\.(?P<fraction>\d{9,})
    | (?<!\w)\+\d(?:[ -]?\d){6,13}(?![ -]?\d)  # A phone
    | \b(?P<iban>[A-Z]{2}\d\d(?:[ ]?[A-Z\d]{4}){3,7}(?:[ ]?\d{1,3})?)\b""",
    re.X,
)


def may_hold_one(text: str) -> bool:
    return bool(_LONG_NUMBER.search(_unescaped(text)))


def find_cards(text: str, question: str, is_known: Callable[[str], bool]) -> list[tuple[int, int, str]]:
    """The start, end and digits of each. A card may have its expiry date, or another card, right beside it."""
    is_expected = bool(_CARD_WORD.search(f"{question} {text}"))
    text = _OTHER_NUMBER.sub(lambda match: _unless_card(match, is_expected), _unescaped(text))
    # Both ways, since the last digits of a card can look like an expiry date.
    texts = {text, _GLUED.sub(lambda match: _unglued(match, is_expected), text)}
    found: list[tuple[int, int, str]] = []
    cards = {card for each in texts for card in _cards(each, is_expected, is_known)}
    for start, end, digits in sorted(cards, key=lambda card: (card[0], -card[1])):
        if found and start < found[-1][1]:  # Either reading may be the true one, so both are covered.
            start, earlier_end, digits = found.pop()
            end = max(end, earlier_end)
        found.append((start, end, digits))
    return found


def digits_of(text: str) -> str:
    return "".join(str(int(char)) for char in text if char.isdecimal())


def _unescaped(text: str) -> str:
    """Of the same length, so that positions hold."""
    if not ("\\" in text or "%2" in text or "&nbsp;" in text):  # Far quicker than the pattern, and true of most texts.
        return text
    return _ESCAPE.sub(lambda match: (" " if match["space"] else "#") * len(match[0]), text)


def _unless_card(other: re.Match[str], is_expected: bool) -> str:
    """Blanks out a number that is plainly something else."""
    if iban := other["iban"]:
        is_other = int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4] if char != " ")) % 97 == 1
    else:  # What looks like a fraction may be the first answer in a numbered list.
        fraction = digits_of(other["fraction"] or "")
        is_other = not (is_expected and _CARD.fullmatch(fraction) and _passes_luhn(fraction))
    return "#" * len(other[0]) if is_other else other[0]


def _unglued(match: re.Match[str], is_expected: bool) -> str:
    """A long reference can start with a card's digits by chance, so it takes an expiry date or a word for a card."""
    return match["card"] + "#" * len(match["glued"]) if match["expiry"] or is_expected else match[0]


def _cards(text: str, is_expected: bool, is_known: Callable[[str], bool]) -> Iterator[tuple[int, int, str]]:
    for run in _LONG_NUMBER.finditer(text):
        groups = list(_DIGITS.finditer(text, *run.span()))
        numbers = [digits_of(group[0]) for group in groups]
        gaps = ["", *(gap.strip() or " " for gap in _DIGITS.split(run[0])[1:-1]), ""]
        for first, after, digits in _readings(numbers):
            if is_known(digits) or _is_card(numbers[first:after], gaps[first : after + 1], is_expected):
                yield groups[first].start(), groups[after - 1].end(), digits


def _readings(numbers: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each stretch of groups that has a card's prefix and length."""
    for first in range(len(numbers)):
        digits = ""
        for last in range(first, len(numbers)):
            digits += numbers[last]
            if len(digits) > 19:
                break
            if _CARD.fullmatch(digits):
                yield first, last + 1, digits


def _is_card(numbers: list[str], gaps: list[str], is_expected: bool) -> bool:
    """`gaps` are what stands before, between and after the groups."""
    digits, sizes, between = "".join(numbers), [len(number) for number in numbers], set(gaps[1:-1])
    starts_apart, ends_apart = gaps[0] not in between, gaps[-1] not in between
    stands_apart, is_even = starts_apart and ends_apart, len(set(sizes)) == 1
    is_as_printed = all(size % 4 == 0 for size in sizes[:-1]) or sizes[:-1] == [4, 6]
    are_round = len(numbers) > 2 and all(number.endswith("0") for number in numbers)  # As prices are.
    if _LIST_SIGNS.intersection("".join(between)):  # More often a list of numbers, so it takes more.
        is_printed = is_as_printed and max(sizes) <= 6
        has_the_shape = starts_apart and (is_printed or is_even) if is_expected else stands_apart and is_printed
        return has_the_shape and len(digits) >= 15 and not are_round and _passes_luhn(digits)
    if not _passes_luhn(digits):  # One with a mistyped digit gives the card away too.
        has_the_shape = (stands_apart and (is_as_printed or is_even)) or set(sizes) == {4}
        return is_expected and len(digits) in (15, 16) and has_the_shape and not are_round
    if is_expected:
        return is_as_printed or starts_apart or min(sizes) >= 3
    if len(digits) == 13:  # Far more often a bar code or a phone.
        return False
    return is_as_printed or stands_apart or (is_even and starts_apart)


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + i % 2), 10)) for i, digit in enumerate(reversed(digits))) % 10 == 0
