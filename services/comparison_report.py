"""What a comparison found: where the two sides agree, where they flip, and which is nearer to people's labels."""

from statistics import fmean
from typing import NamedTuple

from baremo.labels import items_of
from baremo.statistics import Difference, paired_difference
from services.comparing import Comparison
from warehouse import calibration, comparisons, labels
from warehouse.connection import Connection, Row


class Ruling(NamedTuple):
    conversation_id: str
    published: str
    candidate: str
    label: str | None
    reasoning: str | None  # The candidate's.


class Accuracy(NamedTuple):
    published: Row  # Each side's agreement with the labels.
    candidate: Row
    gain: Difference  # The candidate's, over the published side.


class ItemReport(NamedTuple):
    item: str
    agreement: Row  # Of the two sides with each other.
    flips: list[Ruling]
    accuracy: Accuracy | None


class Report(NamedTuple):
    conversations: int  # Those that both sides graded.
    items: list[ItemReport]
    unmatched: list[str]  # Items that were added, removed, renamed or given another scale.
    published_usd: float  # For each conversation.
    candidate_usd: float


def report_of(connection: Connection, comparison: Comparison) -> Report | None:
    """None if no conversation has both grades. A reworded item is held to the labels of its published wording."""
    done = [(a.judging.case.conversation, a.paid, b.paid) for a, b in comparison.pairs if a.paid and b.paid]
    if not done:
        return None
    revisions = {item.name: item.revision for item in items_of(comparison.published, comparison.grader)}
    given = {
        (label.conversation_key, label.item): label
        for label in labels.of_conversations(connection, [conversation.key for conversation, *_ in done])
        if (label.agent, label.grader) == (comparison.lane.agent, comparison.grader)
        and label.item_revision == revisions.get(label.item)
    }
    rulings: dict[tuple[str, int | None], list[Ruling]] = {}
    unmatched: set[str] = set()
    for conversation, ours, theirs in done:
        before, after = (comparisons.verdicts(connection, comparison.grader, paid.result) for paid in (ours, theirs))
        unmatched |= before.keys() ^ after.keys()
        for item in (item for item in before if item in after):
            old, new, label = before[item], after[item], given.get((conversation.key, item))
            if old["max_points"] != new["max_points"]:
                unmatched.add(item)
                continue
            said = label.label if label and label.read_up_to >= conversation.last_message_at else None
            ruling = Ruling(conversation.id, old["verdict"], new["verdict"], said, new["reasoning"])
            rulings.setdefault((item, old["max_points"]), []).append(ruling)
    return Report(
        len(done),
        [_item_report(connection, *item, own) for item, own in rulings.items()],
        sorted(unmatched),
        fmean(ours.cost_usd for _, ours, _ in done),
        fmean(theirs.cost_usd for *_, theirs in done),
    )


def _item_report(connection: Connection, item: str, max_points: int | None, rulings: list[Ruling]) -> ItemReport:
    agreement = calibration.agreement(connection, [(r.published, r.candidate) for r in rulings], max_points)
    flips = [ruling for ruling in rulings if ruling.published != ruling.candidate]
    ours = [(ruling.label, ruling.published) for ruling in rulings if ruling.label]
    theirs = [(ruling.label, ruling.candidate) for ruling in rulings if ruling.label]
    if not ours:
        return ItemReport(item, agreement, flips, None)
    gain = paired_difference(*([float(label == verdict) for label, verdict in side] for side in (theirs, ours)))
    figures = (calibration.agreement(connection, side, max_points) for side in (ours, theirs))
    return ItemReport(item, agreement, flips, Accuracy(next(figures), next(figures), gain))
