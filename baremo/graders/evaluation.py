"""Evaluation: the user's own criteria, judged when a conversation ends."""

from collections.abc import Mapping
from functools import lru_cache, partial
from statistics import fmean

from baremo import answers, uploads
from baremo.calls import Json
from baremo.evidence import EVIDENCE_SCHEMA, Citation, check_citations
from baremo.graders.base import Brief, Case, Due, Question, Result, Scope, Skip
from baremo.project import Criterion, language_name
from baremo.prompting import quoted, render
from baremo.text import digest
from baremo.transcript import Turn
from baremo.versions import Version, version_at_start

SCOPE: Scope = "conversation"
MAX_EVALUATIONS = 3
VERDICTS = ("success", "failure", "unknown")
RELIABILITIES = ("no_data", "self_reported", "confirmed")  # Lowest first.

version_for = version_at_start


def is_on(version: Version) -> bool:
    return version.settings.evaluation.enabled


def content(case: Case) -> str:
    return case.conversation.digest


def plan(case: Case) -> Skip | Due:
    conversation, criteria = case.conversation, _criteria(case.version)
    if not criteria:
        return Skip("no_criteria")
    if not _judgeable(case):
        about_visitor = any(criterion.about == "visitor" for criterion in criteria.values())
        return Skip("no_visitor_message" if about_visitor else "no_agent_reply")
    trigger = partial(conversation.digest_at_last_end, case.waits.conversation_end)
    done = 0 if case.work.is_backfill else case.work.automatic_grades
    if done >= MAX_EVALUATIONS:
        return Due(None, trigger)
    # The last evaluation waits longer, so that a slow chat does not use them all before its real ending.
    silence = case.waits.final_evaluation if done == MAX_EVALUATIONS - 1 else case.waits.conversation_end
    return Due(conversation.ends_at(max(silence, case.waits.conversation_end)), trigger)


@lru_cache(maxsize=256)
def rubric_digest(version: Version) -> str:
    files = ["read_files"] if version.settings.evaluation.read_files else []
    return digest(_revisions(version), version.settings.language, version.instructions, *files)


def brief(case: Case) -> Brief:
    turns = case.turns_without_own_prompt
    if case.uploads:
        return Brief(uploads.attached(turns, case.uploads), _judgeable(case), terms=case.uploads)
    unread = len(uploads.uploading(turns)) if case.version.settings.evaluation.read_files else 0
    return Brief(turns, _judgeable(case), unread_files=unread)


@lru_cache(maxsize=256)
def question(version: Version, items: tuple[str, ...], is_last: bool) -> Question:
    criteria = {key: _criteria(version)[key] for key in items}
    shapes = {key: f"score_{c.max}" if c.type == "score" else "yes_no" for key, c in criteria.items()}
    properties = {key: answers.reference(shape) for key, shape in shapes.items()}
    system = render(
        "evaluation",
        criteria=criteria,
        references=version.references,
        instructions=version.instructions,
        language=language_name(version.settings.language),
        with_summary=is_last,
    )
    schema = answers.object_schema(
        properties | ({"summary": answers.STRING} if is_last else {}),
        {shapes[key]: _entry_schema(criterion) for key, criterion in criteria.items()},
    )
    return Question(system, schema, answer_tokens=300 * len(items) + 200)


def note(case: Case, items: tuple[str, ...], results: Json, is_last: bool) -> str:
    if not (is_last and results):
        return ""
    fields = ("criterion", "outcome", "points", "max_points", "reasoning")
    earlier = [{name: r[name] for name in fields if r[name] is not None} for r in results.values()]
    return f"Earlier verdicts, for the summary only: {quoted(earlier)}"


def read(case: Case, items: tuple[str, ...], answer: Json, shown: Mapping[int, Turn], is_last: bool) -> Json:
    returned = [key for key in items if answer.get(key) is not None]
    if not returned:
        raise answers.InvalidAnswer(f"the reply must have the keys {', '.join(items)}")
    results: Json = {key: _read_entry(case, key, answers.read_entry(answer, key), shown) for key in returned}
    return results | {"summary": answers.read_text(answer, "summary")} if is_last else results


def conclude(case: Case, results: Json) -> Result:
    judged, rows = _judgeable(case), []
    for key, criterion in _criteria(case.version).items():
        # Where its subject never spoke there is no data. Otherwise, the judge did not return it.
        outcome = "unknown" if key not in judged and criterion.type == "yes_no" else "unscored"
        rows.append(results.get(key) or _row(case.version, key, outcome))
    values = [row["score"] for row in rows if row["score"] is not None]
    files = {"files": uploads.report(case.uploads)} if case.uploads else {}
    return Result(fmean(values) if values else None, {"summary": results["summary"], "criteria": rows} | files)


def criterion_score(criterion: Criterion, outcome: str, points: int | None) -> float | None:
    """What a result counts for in the overall score, from 0 to 100, or None if it is left out."""
    value = points * 100 / criterion.max if points is not None else {"success": 100, "failure": 0}.get(outcome)
    return 100 - value if value is not None and criterion.lower_is_better else value


def revisions(version: Version) -> list[str]:
    """Of each criterion, in order."""
    return list(_revisions(version).values())


def _entry_schema(criterion: Criterion) -> Json:
    verdict = (
        {"points": answers.points_schema(criterion.max)}
        if criterion.type == "score"
        else {"verdict": answers.choice_schema(VERDICTS)}
    )
    # A model writes these in order, so the evidence and explanation come before the verdict they support.
    return answers.object_schema(
        {"evidence": EVIDENCE_SCHEMA, "explanation": answers.STRING}
        | verdict
        | {"reliability": answers.choice_schema(RELIABILITIES[::-1])}
    )


def _read_entry(case: Case, key: str, entry: Json, shown: Mapping[int, Turn]) -> Json:
    version = case.version
    criterion, points = _criteria(version)[key], None
    if criterion.type == "score":
        points = answers.read_points(entry, "points", criterion.max)
        outcome = "unscored" if points is None else "scored"
    else:
        outcome = answers.read_choice(entry, "verdict", VERDICTS)
    citations, dropped = check_citations(entry.get("evidence"), shown)
    claimed = RELIABILITIES.index(answers.read_choice(entry, "reliability", RELIABILITIES))
    supported = max((_support(citation, criterion, case) for citation in citations), default=0)
    return _row(version, key, outcome, points) | {
        "reasoning": answers.read_text(entry, "explanation"),
        "reliability": RELIABILITIES[0 if outcome in ("unknown", "unscored") else min(claimed, supported)],
        "evidence": [citation.stored() for citation in citations],
        "dropped_citations": dropped,
    }


def _support(citation: Citation, criterion: Criterion, case: Case) -> int:
    """The highest reliability that one checked citation allows."""
    if citation.is_from_file or citation.source in ("step_answer", "tool_result"):
        return 2
    if citation.message.role == "visitor":  # The name of an unread file is only the visitor's word too.
        return 1
    if criterion.about == "agent":
        return 2 if citation.source == "agent" and case.conversation.author(citation.message) == case.work.agent else 1
    return 0


def _row(version: Version, key: str, outcome: str, points: int | None = None) -> Json:
    criterion = _criteria(version)[key]
    return {
        "criterion": criterion.name,
        "revision": _revisions(version)[key],
        "type": criterion.type,
        "about": criterion.about,
        "lower_is_better": criterion.lower_is_better,
        "outcome": outcome,
        "points": points,
        "max_points": criterion.max if criterion.type == "score" else None,
        "score": criterion_score(criterion, outcome, points),
        "reasoning": None,
        "reliability": "no_data",
        "evidence": [],
        "dropped_citations": 0,
    }


def _judgeable(case: Case) -> tuple[str, ...]:
    """The criteria whose subject spoke. A judge asked about silence tends to pass it."""
    conversation = case.conversation
    spoke = {
        "visitor": conversation.last_visitor_turn is not None,
        "agent": any(conversation.is_reply(turn.message, case.work.agent) for turn in conversation.turns),
    }
    return tuple(key for key, criterion in _criteria(case.version).items() if spoke[criterion.about])


@lru_cache(maxsize=256)
def _criteria(version: Version) -> dict[str, Criterion]:
    """Short keys keep the schema small, and users' text out of it."""
    return {f"c{n}": criterion for n, criterion in enumerate(version.settings.evaluation.criteria, 1)}


@lru_cache(maxsize=256)
def _revisions(version: Version) -> dict[str, str]:
    """Identifies each criterion's wording, so that an edited one starts a new trend."""
    return {
        key: digest(
            criterion.model_dump(exclude_defaults=True, exclude={"reference_file", "reference_url"}),
            [version.references[source] for source in (criterion.reference_file, criterion.reference_url) if source],
        )[:8]
        for key, criterion in _criteria(version).items()
    }
