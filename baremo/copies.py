"""Cuts out of a judge's prose whatever it copied from a transcript."""

import re
import unicodedata
from collections.abc import Callable, Iterable

CUT = "[…]"
LONG_RUN_WORDS = 5
# A whole message this long, or one word this long with a digit or sign in it, is distinctive by itself.
DISTINCTIVE_CHARS = 10

# An address or a code is one word. So is each character of the scripts that put no spaces between words.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:[-.@+/'’][^\W\u3040-\u9fff]+)*")
_QUOTED = re.compile(r'"[^"]+"|“[^”]+”|«[^»]+»|‘[^’]+’|`[^`]+`|(?<!\w)\'.+?\'(?!\w)')


def copy_cutter(sources: Iterable[str]) -> Callable[[str], str]:
    """A function that cuts quotations, long runs of words, whole messages, and addresses or codes."""
    messages = [words for source in sources if (words := _words(source))]
    everything = f" {' '.join(word for words in messages for word in words)} "
    runs = {words[i : i + LONG_RUN_WORDS] for words in messages for i in range(len(words) - LONG_RUN_WORDS + 1)}
    runs |= {words for words in messages if 1 < len(words) < LONG_RUN_WORDS and _is_long(" ".join(words))}
    runs |= {(word,) for words in messages for word in words if _is_long(word) and not word.isalpha()}

    def without_quotation(match: re.Match[str]) -> str:
        return CUT if f" {' '.join(_words(match[0]))} " in everything else match[0]

    def cut(prose: str) -> str:
        prose = _QUOTED.sub(without_quotation, unicodedata.normalize("NFKC", prose)).replace("[...]", CUT)
        spans = list(_WORD.finditer(prose))
        words = tuple(_fold(span[0]) for span in spans)
        copied = {
            position
            for start in range(len(words))
            for length in range(1, LONG_RUN_WORDS + 1)
            if start + length <= len(words) and words[start : start + length] in runs
            for position in range(start, start + length)
        }
        for position in sorted(copied, reverse=True):
            joins_previous = position - 1 in copied
            start = spans[position - 1].end() if joins_previous else spans[position].start()
            prose = prose[:start] + ("" if joins_previous else CUT) + prose[spans[position].end() :]
        return prose

    return cut


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_fold, _WORD.findall(unicodedata.normalize("NFKC", text))))


def _fold(word: str) -> str:
    """A copy is still a copy with its case or accents mended."""
    word = word.casefold().replace("’", "'")
    return (
        word
        if word.isascii()
        else "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    )


def _is_long(text: str) -> bool:
    return len(text) >= DISTINCTIVE_CHARS
