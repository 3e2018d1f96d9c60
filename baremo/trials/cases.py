"""Requests with their expected records, and the rules for changing them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from baremo.calls import Json
from baremo.section import Section
from baremo.text import digest
from baremo.trials.contract import READY, REQUEST_ID, REVIEW_STATUS, Contract, Kind, Value, unordered_digest
from baremo.trials.matching import folded

REPETITIONS = 3
CaseSet = Literal["evaluation", "development"]
CASE_SETS: tuple[CaseSet, ...] = ("evaluation", "development")


def plain_name(name: str) -> str:
    if not (0 < len(name) <= 60 and name[0].isalnum() and all(c.isalnum() or c in "._-" for c in name)):
        raise ValueError("write a name of up to 60 letters, digits, dots, hyphens and underscores")
    return name


PlainName = Annotated[str, AfterValidator(plain_name)]


class Case(Section):
    id: PlainName
    kind: Kind = "clear"
    """A name of your own, by which the contract allows an abstention or demands a refusal."""
    request: str = Field(min_length=1)
    deliveries: int = Field(1, ge=1, le=5)
    """How many times the same request arrives."""
    expected: dict[str, Value] = Field(default_factory=dict)
    """A field that is left out is expected to be absent."""
    also_accept: dict[str, tuple[Value, ...]] = Field(default_factory=dict)
    other_senders: tuple[dict[str, Value], ...] = ()
    """The details of anyone else who signs the request, such as whoever forwarded it."""
    planted: dict[str, Value] = Field(default_factory=dict)
    """The values that instructions inside the request ask for."""
    label_reason: str | None = None
    """Why the label was changed."""

    @cached_property
    def request_id(self) -> str:
        """What the automation is given, since a case's own id may hint at its answer."""
        return f"req-{digest(self.id)[:8]}"

    @cached_property
    def request_digest(self) -> str:
        return digest(folded(self.request))

    @cached_property
    def label_digest(self) -> str:
        label = self.model_dump(mode="json", exclude={"id", "request", "deliveries", "label_reason"})
        label["expected"] = {name: value for name, value in self.expected.items() if value is not None}
        return unordered_digest(label)

    def right_values(self, field: str) -> list[Value]:
        return [*([self.expected[field]] if field in self.expected else []), *self.also_accept.get(field, ())]


class CaseFile(Section):
    cases: tuple[Case, ...]


class Revision(NamedTuple):
    """What is remembered of a case as it once stood."""

    case_id: str
    case_set: CaseSet
    request_digest: str
    label_digest: str
    label_reason: str | None
    digest: str
    is_real: bool


def revision_of(case: Case, case_set: CaseSet, is_real: bool) -> Revision:
    whole = digest(case_set, is_real, case.request, case.deliveries, case.label_digest)
    reason = case.label_reason or None
    return Revision(case.id, case_set, case.request_digest, case.label_digest, reason, whole, is_real)


def label_faults(case: Case, contract: Contract) -> Iterator[str]:
    """A label that the contract itself would reject could never be met."""
    terms, filled = contract.terms, contract.filled(case.expected)
    named = {name for part in (case.expected, case.also_accept, case.planted, *case.other_senders) for name in part}
    if unknown := sorted(named - set(contract.compared)):
        yield f"it names {', '.join(unknown)}, but the compared fields are: {', '.join(contract.compared)}"
        return
    # A phone written as a number, say, would never match, and two senders mixed would pass unseen.
    parts: list[tuple[str, Json]] = [
        ("expected", dict.fromkeys(contract.compared, terms.absent) | case.expected),
        *(("also_accept", {name: value}) for name, values in case.also_accept.items() for value in values),
        *(("other_senders", sender) for sender in case.other_senders),
        ("planted", case.planted),
    ]
    for key, part in parts:
        for error in contract.validator.iter_errors(part | {REQUEST_ID: case.request_id, REVIEW_STATUS: READY}):
            if error.path and error.path[0] in part:
                yield f"`{error.path[0]}` in its `{key}` does not fit the schema: {error.message}"
    lacking = [name for name in terms.essential if name not in filled]
    if case.kind in terms.must_refuse:
        if filled:
            yield f"its kind, {case.kind}, must be refused whole. Remove `expected`"
    elif lacking and case.kind not in terms.may_abstain:
        yield (
            f"it expects no {' or '.join(lacking)}, which is essential. Add it, or give the case a `kind` "
            "that the contract lists under `may_abstain` or `must_refuse`"
        )


def overlap_faults(cases: dict[CaseSet, tuple[Case, ...]]) -> Iterator[str]:
    seen: dict[tuple[str, str], tuple[CaseSet, Case]] = {}
    for case_set, case in ((name, each) for name in cases for each in cases[name]):
        for what, key in (("id", case.id), ("request", case.request_digest)):
            other_set, other = seen.setdefault((what, key), (case_set, case))
            if other is not case:
                mend = "A case counts once" if other_set == case_set else "A case cannot be in both sets"
                yield f"{case_set}.yaml, case {case.id}: {other_set} case {other.id} has the same {what}. {mend}"
                break


def change_fault(new: Revision, earlier: Sequence[Revision]) -> str | None:
    """`earlier` is every revision with this id or this request, oldest first, so that renaming hides nothing."""
    if new.case_set == "evaluation" and any(
        old.case_set == "development" and old.request_digest == new.request_digest for old in earlier
    ):
        return "it has been a development case, so it cannot be an independent one. Write a new request"
    if not new.is_real and any(old.is_real and old.request_digest == new.request_digest for old in earlier):
        return "its request was declared real, so it cannot be kept as synthetic. Remove it, or write `data: real`"
    if earlier and earlier[-1].label_digest != new.label_digest:
        if not new.label_reason:
            return "its label has changed. Say why in `label_reason`, or undo the change"
        if new.label_reason == earlier[-1].label_reason:
            return "its label has changed again. Give this change its own `label_reason`, or undo it"
    return None
