"""A report in words and tables, written once for the terminal, Markdown or a page."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from baremo.statistics import Difference, Interval
from baremo.text import counted, usd
from baremo.trials.cases import REPETITIONS
from baremo.trials.findings import CRITICAL, MEANINGS
from baremo.trials.report import SMALL_SAMPLE, Comparison, Entrant, Measure, Report, SetReport

NOT_MEASURED = "not measured"


class Heading(NamedTuple):
    text: str
    level: int = 2


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]


# All of it is plain text, for whoever draws it to escape.
Block = Heading | Table | str


def blocks(report: Report) -> Iterator[Block]:
    yield Heading(f"Trial: {report.trial}", 1)
    if report.description:
        yield report.description
    yield (
        "The requests are real, and none appears in this report."
        if report.is_real
        else "The sample is synthetic: results on real requests may differ."
    )
    yield (
        f"A task is one case, run once under one configuration, and each case runs {REPETITIONS} times. "
        "Intervals count cases. An outcome is provisional until a reviewer decides."
    )
    for part in report.sets:
        yield from _set_blocks(part, report)
    yield Heading("Configurations")
    listed = [*report.configurations, *(old for old in report.earlier if old not in report.configurations)]
    yield Table(["Name", "Hash", "Contract", "Runs on", "Settings"], [_described(entrant) for entrant in listed])


def markdown(report: Report) -> str:
    def drawn(block: Block) -> str:
        if isinstance(block, Heading):
            return f"{'#' * block.level} {_escaped(block.text)}"
        if isinstance(block, Table):
            lines = [f"| {' | '.join(map(_escaped, row))} |" for row in (block.headers, *block.rows)]
            return "\n".join([lines[0], "|---" * len(block.headers) + "|", *lines[1:]])
        return re.sub(r"^(\d+(?=[.)])|(?=[-+]))", r"\1\\", _escaped(block))  # Or it would start a list.

    return "\n\n".join(map(drawn, blocks(report))) + "\n"


def _escaped(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"[\\`*_\[\]<>|#~&$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(printable.split()))


def _set_blocks(part: SetReport, report: Report) -> Iterator[Block]:
    yield Heading(f"{part.case_set.capitalize()} set: {counted(part.cases, 'case')}")
    if part.case_set == "development":
        yield "These cases were used to build the automation, so their results are not independent evidence."
    elif report.earlier_on_evaluation:
        yield (
            f"{counted(report.earlier_on_evaluation, 'earlier configuration')} also ran on these cases. "
            "If changes were made after seeing those results, these are no longer independent."
        )
    if part.cases < SMALL_SAMPLE:
        yield f"This is a small sample (under {SMALL_SAMPLE} cases): read the intervals, not just the percentages."
    yield overview(part, _ROWS if any(measure.effort.attempts for measure in part.measures) else ["Tasks"])
    if part.comparison:
        yield from _comparison_blocks(part.comparison, part)
    elif part.not_compared:
        yield part.not_compared
    for measure in part.measures:
        if measure.next_steps:
            yield Heading(f"Next steps for {measure.configuration.title} ({part.case_set} set)", 3)
            yield _steps(measure)


def overview(part: SetReport, rows: Iterable[str]) -> Table:
    """The named rows, with the configurations side by side."""

    def cell(row: str, measure: Measure) -> str:
        if measure.tasks or (measure.effort.attempts and row in _WITHOUT_RESULTS):
            return _ROWS[row](measure)
        return NOT_MEASURED

    titles = [measure.configuration.title for measure in part.measures]
    return Table(["", *titles], [[row, *(cell(row, measure) for measure in part.measures)] for row in rows])


def _share(count: int, total: int, noun: str = "task") -> str:
    # Rounding must not turn "nearly all" into all, or "a few" into none.
    percent = min(max(round(100 * count / total), count > 0), 100 - (count < total))
    return f"{percent}% ({count:,} of {counted(total, noun)})"


def _range(interval: Interval | None, measure: Measure) -> str:
    assert interval
    return f"{interval.low:.0%} to {interval.high:.0%} ({counted(measure.cases, 'case')})"


def _tasks(measure: Measure) -> str:
    rerun = f", {measure.to_rerun:,} to be rerun" if measure.to_rerun else ""
    return f"{measure.tasks:,} of {measure.planned:,} finished{rerun}"


def _by_outcome(counts: dict[str, int]) -> str:
    names = {"accepted": "accepted", "accepted_after_correction": "corrected", "rejected": "rejected"}
    return ", ".join(f"{counts[outcome]:,} {name}" for outcome, name in names.items() if outcome in counts) or "none"


def _cost(measure: Measure) -> str:
    effort = measure.effort
    if effort.attempts_of_unknown_cost == effort.attempts:
        return "not reported"
    unknown = effort.attempts_of_unknown_cost
    return usd(effort.cost_usd) + (f", and {counted(unknown, 'attempt')} of unknown cost" if unknown else "")


def _tokens(measure: Measure) -> str:
    effort = measure.effort
    return f"{effort.input_tokens:,} in, {effort.output_tokens:,} out" if effort.input_tokens else "not reported"


def _outcome_row(outcome: str) -> Callable[[Measure], str]:
    return lambda measure: _share(measure.total(outcome), measure.tasks)


def _critical_row(kind: str) -> Callable[[Measure], str]:
    return lambda measure: counted(measure.critical_errors.get(kind, 0), "task")


_WITHOUT_RESULTS: dict[str, Callable[[Measure], str]] = {
    "Tasks": _tasks,
    "Attempts": lambda m: f"{m.effort.attempts:,}, of which {m.effort.failed_attempts:,} failed",
    "Time of all attempts": lambda m: f"{m.effort.seconds:,.1f} s",
    "Tokens of all attempts": _tokens,
    "Cost of all attempts": _cost,
}
_ROWS: dict[str, Callable[[Measure], str]] = {
    "Tasks": _tasks,
    "Accepted unchanged": _outcome_row("accepted"),
    "Accepted, 95% interval": lambda m: _range(m.accepted, m),
    "Accepted after correction": _outcome_row("accepted_after_correction"),
    "Rejected": _outcome_row("rejected"),
    "Decided by a reviewer": lambda m: _by_outcome(m.reviewed),
    "Provisional": lambda m: _by_outcome(m.provisional),
    "Abstentions": lambda m: _share(m.abstentions, m.tasks),
    "With a critical error": lambda m: _share(m.critical_tasks, m.tasks),
    "Critical, 95% interval": lambda m: _range(m.critical, m),
    **{MEANINGS[kind].title: _critical_row(kind) for kind in CRITICAL},
    "Repetitions disagree": lambda m: _share(m.unsteady_cases, m.cases, "case"),
    **_WITHOUT_RESULTS,
    "Time in review": lambda m: f"{m.effort.review_seconds:,.0f} s",
}


def _comparison_blocks(comparison: Comparison, part: SetReport) -> Iterator[Block]:
    first, second = comparison.first, comparison.second
    yield Heading(f"{first} minus {second}, on the same {counted(part.cases, f'{part.case_set} case')}", 3)
    yield Table(
        ["", "Difference", "95% interval", "Cases higher, lower, tied", "Sign test"],
        [_gap("Accepted unchanged", comparison.accepted), _gap("With a critical error", comparison.critical)],
    )
    yield verdict(comparison, part)


def _gap(title: str, gap: Difference) -> list[str]:
    estimate, low, high = (f"{round(100 * value):+}" for value in gap.interval)
    chance = "p < 0.001" if gap.p_value < 0.001 else f"p = {gap.p_value:.3f}"
    return [title, f"{estimate} points", f"{low} to {high}", f"{gap.higher:,}, {gap.lower:,}, {gap.tied:,}", chance]


def verdict(comparison: Comparison, part: SetReport) -> str:
    first, second, accepted, critical = comparison
    leads = []
    if accepted.is_clear:
        leads.append(f"{first if accepted.interval.estimate > 0 else second} is accepted unchanged more often")
    if critical.is_clear:
        leads.append(f"{first if critical.interval.estimate < 0 else second} makes fewer critical errors")
    if not leads:
        text = f"This sample cannot tell {first} and {second} apart. That does not show that they are equal."
    else:
        text = f"On these cases, {' and '.join(leads)}."
        if len(leads) == 1:
            text += f" The sample cannot tell them apart on {'critical errors' if accepted.is_clear else 'acceptance'}."
    pair = [measure for measure in part.measures if measure.configuration.title in (first, second)]
    if unsafe := [measure.configuration.title for measure in pair if measure.critical_tasks]:
        text += f" Mend the critical errors of {' and '.join(unsafe)} before shipping."
    if provisional := sum(sum(measure.provisional.values()) for measure in pair):
        text += f" Provisional outcomes: {provisional:,} of {sum(measure.tasks for measure in pair):,}."
    return text + (" Decide on evaluation cases, not on these." if part.case_set == "development" else "")


def _steps(measure: Measure) -> Table:
    rows = [
        [
            step.title + (f" ({', '.join(step.fields)})" if step.fields else ""),
            f"{step.tasks:,} of {measure.tasks:,}",
            f"{step.cases:,}" + (f", such as {', '.join(step.examples)}" if step.examples else ""),
            step.next_step,
        ]
        for step in measure.next_steps
    ]
    return Table(["Seen", "Tasks", "Cases", "Next step"], rows)


def _described(entrant: Entrant) -> list[str]:
    frozen = entrant.frozen
    runtime = ", ".join(frozen[key] for key in ("runtime", "model", "model_digest") if frozen.get(key))
    temperature = f"temperature: {frozen['temperature']}; " if "temperature" in frozen else ""
    settings = (
        f"flow {frozen['flow_version']}; {temperature}{frozen['write']}; {frozen['input_limit']:,} characters; "
        f"{frozen['timeout_seconds']:g} s; {counted(frozen['retries'], 'retry', 'retries')}"
    )
    name = entrant.name + ("" if entrant.is_current else " (replaced)")
    return [name, entrant.hash, entrant.contract_digest[:8], runtime, settings]
