"""Merging the judge's recommendations into learnings, and adding one to an agent's instructions."""

import re

from baremo import answers
from baremo.calls import Request
from baremo.prompting import quoted, render
from baremo.text import digest, shorten

MAX_CHARS = 400


def wording_of(recommendation: str) -> tuple[str, str]:
    """Its text on one line, and a digest that ignores case and punctuation."""
    text = shorten(" ".join(recommendation.split()), MAX_CHARS)
    return digest(re.findall(r"\w+", text.casefold())), text


def merge_request(known: list[str], new: list[str], thinking_tokens: int) -> Request:
    lines = [f"{number}. {quoted(text)}" for number, text in enumerate(known + new, 1)]
    keys = {f"s{position}": len(known) + position for position in range(1, len(new) + 1)}
    listed = ", ".join(f"{key} is line {number}" for key, number in keys.items())
    return Request(
        render("learnings"),
        "\n".join([*lines, "", f"Keys: {listed}."]),
        answers.object_schema({key: {"type": "integer"} for key in keys}),
        max_output_tokens=15 * len(new) + 100 + thinking_tokens,
        subject=digest("learnings", known, new),
    )


def read_merge(text: str, known: int, new: int) -> list[int | None]:
    """For each new suggestion, the index of an earlier line that says the same. Raises InvalidAnswer."""
    answer, same_as = answers.read_object(text), []
    for position in range(1, new + 1):
        number = answers.read_points(answer, f"s{position}", known + new)
        if number is None:
            raise answers.InvalidAnswer(f"`s{position}` must be a line's number, or 0")
        same_as.append(number - 1 if 0 < number < known + position else None)
    return same_as


def with_learning(instructions: str, text: str) -> str:
    """The instructions with one more rule at their end, in their own line endings."""
    newline = "\r\n" if "\r\n" in instructions else "\n"
    body, rule = instructions.rstrip(), f"- {' '.join(text.split())}"
    if rule in body.splitlines():
        return instructions
    continues_list = not body or body.splitlines()[-1].startswith("- ")
    return f"{body}{newline * (bool(body) + (not continues_list))}{rule}{newline}"
