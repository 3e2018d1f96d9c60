"""What a person can label in a conversation, and which answers each thing takes."""

import re
import unicodedata
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from baremo.errors import UserError
from baremo.graders import evaluation, objectives, quality
from baremo.text import shorten
from baremo.transcript import Conversation
from baremo.versions import Version

LABELLED = ("evaluation", "objectives", "quality")

_CHECKS = {
    "answered": "The visitor got a reply to their question.",
    "grounded": "Every claim about prices, deadlines, policies or stock traces to the instructions or a tool result.",
    "handoff": "A person was brought in if the visitor wanted one or the agent was stuck.",
    "tone": "The manner and business rules of the instructions were kept.",
}
_YES = {"yes", "y", "true", "1", "si", "sim", "verdadero", "verdadeiro", "success", "met", "pass"}
_NO = {"no", "n", "false", "0", "nao", "falso", "failure", "not_met", "fail"}
_NEITHER = {"n/a", "unknown", "unscored", "not_applicable"}


class Item(NamedTuple):
    """A criterion, objective or quality check, as one version words it."""

    grader: str
    name: str
    revision: str
    question: str
    outcomes: tuple[str, ...]  # From the yes to the no, and then the one that takes no side.
    max_points: int | None = None
    references: tuple[str, ...] = ()

    @property
    def answers(self) -> list[str]:
        return [*map(str, range(self.max_points + 1) if self.max_points else ()), *self.outcomes]

    @property
    def hint(self) -> str:
        return ", ".join([f"0 to {self.max_points}", *self.outcomes] if self.max_points else self.outcomes)

    def read_label(self, text: str) -> str:
        """The label as the judge would write it."""
        word = re.sub(r"[\s-]+", "_", _plain(text))
        if word in self.outcomes:
            return word
        if word in _NEITHER:
            return self.outcomes[-1]
        if self.max_points:
            points = re.fullmatch(rf"([0-9]{{1,3}})([.,]0{{1,2}})?(_?/_?{self.max_points})?", word)
            if points and int(points[1]) <= self.max_points:
                return str(int(points[1]))
        elif (word := word.removesuffix(".0")) in _YES | _NO:
            return self.outcomes[0 if word in _YES else -2]
        raise UserError(f"{shorten(repr(text), 60)} is no label for {self.name}; write one of: {self.hint}")


def items_of(version: Version, grader: str | None = None) -> list[Item]:
    """Those of the graders that are on."""
    settings, items = version.settings, []
    if evaluation.is_on(version):
        for criterion, revision in zip(settings.evaluation.criteria, evaluation.revisions(version), strict=True):
            question = "\n".join(filter(None, [criterion.instructions, criterion.rubric]))
            sources = filter(None, [criterion.reference_file, criterion.reference_url])
            references = tuple(version.references[source] for source in sources)
            item = Item("evaluation", criterion.name, revision, question, evaluation.VERDICTS, None, references)
            is_score = criterion.type == "score"
            items.append(item._replace(outcomes=("unscored",), max_points=criterion.max) if is_score else item)
    if objectives.is_on(version):
        for objective, revision in zip(settings.objectives.items, objectives.revisions(version), strict=True):
            items.append(Item("objectives", objective.title, revision, objective.description, objectives.OUTCOMES))
    if quality.is_on(version):
        items += [
            Item("quality", check, "", _CHECKS[check], ("pass", "fail", "not_applicable")) for check in quality.CHECKS
        ]
    return [item for item in items if grader in (None, item.grader)]


def find_item(version: Version, name: str, grader: str | None = None) -> Item:
    items = items_of(version, grader)
    found = [item for item in items if item.name == name] or [
        item for item in items if _plain(item.name) == _plain(name.removeprefix("'"))
    ]
    if not found:
        known = ", ".join(item.name for item in items) or "none"
        raise UserError(
            f"version {version.number} has no criterion, objective or check {shorten(repr(name), 60)}; it has: {known}"
        )
    if len(found) > 1:
        raise UserError(f"{' and '.join(item.grader for item in found)} each have {name!r}; give the grader too")
    return found[0]


def as_read(conversation: Conversation, up_to: datetime) -> Conversation:
    return replace(conversation, turns=tuple(turn for turn in conversation.turns if turn.sent_at <= up_to))


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", " ".join(text.split()).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
