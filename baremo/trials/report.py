"""A trial's results as plain numbers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from baremo.calls import Json
from baremo.errors import UserError
from baremo.statistics import Difference, Interval, paired_difference, share_interval
from baremo.trials.cases import CASE_SETS, REPETITIONS, CaseSet
from baremo.trials.findings import CAUSES, MEANINGS, Finding

# Below this, an interval can be more than 10 points wide on each side.
SMALL_SAMPLE = 100
_EXAMPLES = 3


class Entrant(NamedTuple):
    """A configuration, as it is now or as it once was."""

    configuration_key: int
    name: str
    hash: str
    contract_digest: str
    is_current: bool
    frozen: Json

    @property
    def title(self) -> str:
        return self.name if self.is_current else f"{self.name} ({self.hash})"


class Effort(NamedTuple):
    attempts: int = 0
    failed_attempts: int = 0
    attempts_of_unknown_cost: int = 0
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    review_seconds: float = 0


class Result(NamedTuple):
    """One task, with all its attempts added up."""

    configuration_key: int
    case_id: str
    case_set: CaseSet
    is_real: bool
    status: str
    outcome: str | None
    is_provisional: bool
    abstained: bool
    findings: list[Finding]
    critical_errors: list[str]
    effort: Effort

    @classmethod
    def from_stored(cls, row: Json) -> Result:
        findings = [Finding(*finding) for finding in row["findings"]]
        whole: Json = row | {"findings": findings, "effort": Effort(*(row[name] for name in Effort._fields))}
        return cls(*(whole[name] for name in cls._fields))


class NextStep(NamedTuple):
    kind: str
    title: str
    next_step: str
    tasks: int
    cases: int
    fields: list[str]
    examples: list[str]  # Case ids, of synthetic cases only.


@dataclass(frozen=True)
class Measure:
    """One configuration on one set of cases. With no finished task it is not measured."""

    configuration: Entrant
    planned: int
    tasks: int
    cases: int
    to_rerun: int
    reviewed: dict[str, int]  # Tasks by outcome.
    provisional: dict[str, int]
    abstentions: int
    critical_tasks: int
    critical_errors: dict[str, int]
    accepted: Interval | None
    critical: Interval | None
    unsteady_cases: int  # Those whose repetitions had different outcomes.
    effort: Effort
    next_steps: list[NextStep]

    def total(self, outcome: str) -> int:
        return self.reviewed.get(outcome, 0) + self.provisional.get(outcome, 0)


class Comparison(NamedTuple):
    first: str
    second: str
    accepted: Difference
    critical: Difference


class SetReport(NamedTuple):
    case_set: CaseSet
    cases: int
    measures: list[Measure]
    comparison: Comparison | None
    not_compared: str | None  # Why not, where two configurations have results.


@dataclass(frozen=True)
class Report:
    trial: str
    description: str
    is_real: bool
    configurations: list[Entrant]
    sets: list[SetReport]
    earlier: list[Entrant] = field(default_factory=list)  # Replaced configurations that have results.
    earlier_on_evaluation: int = 0


def build_report(
    trial: Json,
    case_counts: dict[CaseSet, int],
    entrants: Sequence[Entrant],
    results: Sequence[Result],
    compare: tuple[str, str] | None = None,
) -> Report:
    """Of the current configurations or, with `compare`, of the two with those names or hashes."""
    shown = _pair(entrants, compare) if compare else [entrant for entrant in entrants if entrant.is_current]
    grouped: dict[tuple[CaseSet, int], list[Result]] = defaultdict(list)
    for result in results:
        grouped[result.case_set, result.configuration_key].append(result)
    sets = [
        _set_report(case_set, case_counts[case_set], [(e, grouped[case_set, e.configuration_key]) for e in shown])
        for case_set in CASE_SETS
        if case_set in case_counts
    ]
    if compare and not any(part.comparison for part in sets):
        raise UserError(" ".join(filter(None, (part.not_compared for part in sets))) or _unrun(shown))
    tried = {(result.configuration_key, result.case_set) for result in results if result.outcome}
    earlier = [e for e in entrants if not e.is_current and any((e.configuration_key, s) in tried for s in CASE_SETS)]
    on_evaluation = sum((entrant.configuration_key, "evaluation") in tried for entrant in earlier)
    return Report(trial["name"], trial["description"], trial["is_real"], shown, sets, earlier, on_evaluation)


def _pair(entrants: Sequence[Entrant], names: tuple[str, str]) -> list[Entrant]:
    pair = []
    for name in names:
        found = [e for e in entrants if e.is_current and e.name == name] or [e for e in entrants if e.hash == name]
        if not found:
            known = ", ".join(e.name if e.is_current else e.hash for e in entrants)
            raise UserError(f"No configuration has the name or hash {name}. There are: {known}.")
        pair += found
    if pair[0] == pair[1]:
        raise UserError("Name two different configurations to compare.")
    if pair[0].contract_digest != pair[1].contract_digest:
        raise UserError(
            f"{pair[0].title} and {pair[1].title} are under different contracts, so their results are not compared. "
            "List both in trial.yaml, and run them under the present one."
        )
    return pair


def _unrun(pair: Sequence[Entrant]) -> str:
    return f"{pair[0].title} and {pair[1].title} have no results on the same cases. Run both with `baremo trial run`."


def _set_report(case_set: CaseSet, cases: int, runs: list[tuple[Entrant, list[Result]]]) -> SetReport:
    measures = [_measure(entrant, results, cases * REPETITIONS) for entrant, results in runs]
    complete = [run for run, measure in zip(runs, measures, strict=True) if measure.tasks == measure.planned]
    if len(complete) < 2:
        started = [measure for measure in measures if measure.tasks or measure.to_rerun]
        short = [f"{m.configuration.title} has {m.tasks:,} of {m.planned:,}" for m in started if m.tasks < m.planned]
        why = f"Results on different cases are not compared: {' and '.join(short)} {case_set} tasks as they now stand."
        return SetReport(case_set, cases, measures, None, why if len(started) > 1 else None)
    (first, ours), (second, theirs) = complete[:2]
    accepted, critical = (paired_difference(_shares(ours, t), _shares(theirs, t)) for t in (_is_accepted, _is_critical))
    return SetReport(case_set, cases, measures, Comparison(first.title, second.title, accepted, critical), None)


def _measure(entrant: Entrant, results: Sequence[Result], planned: int) -> Measure:
    finished = [result for result in results if result.status == "finished"]
    return Measure(
        entrant,
        planned,
        tasks=len(finished),
        cases=len({result.case_id for result in finished}),
        to_rerun=sum(result.status == "to_rerun" for result in results),
        reviewed=dict(Counter(str(result.outcome) for result in finished if not result.is_provisional)),
        provisional=dict(Counter(str(result.outcome) for result in finished if result.is_provisional)),
        abstentions=sum(result.abstained for result in finished),
        critical_tasks=sum(map(_is_critical, finished)),
        critical_errors=dict(Counter(kind for result in finished for kind in result.critical_errors)),
        accepted=share_interval(_shares(finished, _is_accepted)) if finished else None,
        critical=share_interval(_shares(finished, _is_critical)) if finished else None,
        unsteady_cases=sum(len({result.outcome for result in case}) > 1 for case in _by_case(finished)),
        # Unfinished tasks, and those whose case has since changed, were paid for too.
        effort=Effort(*map(sum, zip(*(result.effort for result in results), strict=True))),
        next_steps=_next_steps(finished),
    )


def _is_accepted(result: Result) -> bool:
    return result.outcome == "accepted"


def _is_critical(result: Result) -> bool:
    return bool(result.critical_errors)


def _by_case(results: Sequence[Result]) -> list[list[Result]]:
    cases = defaultdict(list)
    for result in results:
        if result.status == "finished":
            cases[result.case_id].append(result)
    return [cases[case_id] for case_id in sorted(cases)]


def _shares(results: Sequence[Result], test: Callable[[Result], bool]) -> list[float]:
    return [fmean(map(test, case)) for case in _by_case(results)]


def _standing(result: Result) -> list[Finding]:
    """The reviewer has the last word on whether anything was wrong."""
    causes = [finding for finding in result.findings if finding.kind in CAUSES]
    if _is_accepted(result):
        return causes
    return result.findings if result.findings != causes else [*causes, Finding("reviewer_only")]


def _next_steps(results: Sequence[Result]) -> list[NextStep]:
    tasks: dict[str, list[Result]] = defaultdict(list)
    fields: dict[str, set[str | None]] = defaultdict(set)
    for result in results:
        findings = _standing(result)
        for kind in {finding.kind for finding in findings}:
            tasks[kind].append(result)
        for finding in findings:
            fields[finding.kind].add(finding.field)
    return [
        NextStep(
            kind,
            *meaning,
            tasks=len(tasks[kind]),
            cases=len({result.case_id for result in tasks[kind]}),
            fields=sorted(filter(None, fields[kind])),
            examples=sorted({result.case_id for result in tasks[kind] if not result.is_real})[:_EXAMPLES],
        )
        for kind, meaning in MEANINGS.items()
        if kind in tasks
    ]
