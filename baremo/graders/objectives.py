"""Objectives: whether each agent that replied did its own job."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import fmean

from msgspec.structs import replace

from baremo import answers
from baremo.calls import Json
from baremo.evidence import EVIDENCE_SCHEMA, check_citations
from baremo.graders.base import Brief, Case, Due, Question, Result, Scope, Skip
from baremo.project import Objective, language_name
from baremo.prompting import quoted, render
from baremo.text import digest
from baremo.transcript import Conversation, Message, Turn, content_digest
from baremo.versions import Version

SCOPE: Scope = "agent"
OUTCOMES = ("met", "partial", "not_met", "not_applicable")
PROBLEMATIC_UNDER = 60
LISTS = ("strengths", "weaknesses", "recommendations")


def is_on(version: Version) -> bool:
    return version.settings.objectives.enabled


def version_for(versions: list[Version], conversation: Conversation) -> Version:
    return versions[-1]


def content(case: Case) -> str:
    return content_digest(_episode(case))


def plan(case: Case) -> Skip | Due:
    if not _objectives(case.version):
        return Skip("no_objectives")
    episode = _episode(case)
    replies = _replies(case, episode)
    if not replies:
        return Skip("no_agent_reply")
    wait = timedelta(minutes=0 if case.conversation.times_estimated else case.waits.objectives_minutes)
    last = replies[-1]
    return Due(last.sent_at + wait, lambda: content_digest(turn for turn in episode if turn.number <= last.number))


@lru_cache(maxsize=256)
def rubric_digest(version: Version) -> str:
    revisions = [_revision(objective) for objective in _objectives(version).values()]
    return digest(revisions, version.settings.language, version.instructions)


def brief(case: Case) -> Brief:
    starts = _starts(case)
    settled = {key: _row(objective) for key, objective in _objectives(case.version).items() if key not in starts}
    return Brief(_episode(case), tuple(starts), settled, terms=starts)


@lru_cache(maxsize=256)
def question(version: Version, items: tuple[str, ...], is_last: bool) -> Question:
    system = render(
        "objectives",
        objectives={key: _objectives(version)[key] for key in items},
        instructions=version.instructions,
        language=language_name(version.settings.language),
        with_summary=is_last,
    )
    # The score is not nullable: a provider could then pair a null with an outcome that needs a number.
    entry = answers.object_schema(
        {
            "evidence": EVIDENCE_SCHEMA,
            "analysis": answers.STRING,
            "outcome": answers.choice_schema(OUTCOMES),
            "score": {"type": "integer", "minimum": 0, "maximum": 100},
        }
    )
    closing = {"summary": answers.STRING} | dict.fromkeys(LISTS, answers.STRINGS) if is_last else {}
    schema = answers.object_schema(dict.fromkeys(items, answers.reference("objective")) | closing, {"objective": entry})
    return Question(system, schema, answer_tokens=350 * len(items) + 700)


def note(case: Case, items: tuple[str, ...], results: Json, is_last: bool) -> str:
    starts = _starts(case)
    lines = [f"For {key}, judge only the replies from message {starts[key]} on." for key in items if starts[key]]
    if is_last and results:
        earlier = [
            {name: row[name] for name in ("objective", "outcome", "score", "analysis")} for row in results.values()
        ]
        lines.append(f"Earlier verdicts, for the summary and lists only: {quoted(earlier)}")
    return "\n".join(lines)


def read(case: Case, items: tuple[str, ...], answer: Json, shown: Mapping[int, Turn], is_last: bool) -> Json:
    results: Json = {}
    for key in items:
        entry = answers.read_entry(answer, key)
        outcome = answers.read_choice(entry, "outcome", OUTCOMES)
        score = None if outcome == "not_applicable" else answers.read_points(entry, "score", 100)
        if score is None and outcome != "not_applicable":
            raise answers.InvalidAnswer("`score` must be a whole number from 0 to 100")
        citations, dropped = check_citations(entry.get("evidence"), shown)
        results[key] = _row(_objectives(case.version)[key]) | {
            "outcome": outcome,
            "score": score,
            "analysis": answers.read_text(entry, "analysis"),
            "evidence": [citation.stored() for citation in citations],
            "dropped_citations": dropped,
        }
    if is_last:
        results["summary"] = answers.read_text(answer, "summary")
        results |= {name: answers.read_texts(answer, name) for name in LISTS}
    return results


def conclude(case: Case, results: Json) -> Result:
    rows = [results[key] for key in _objectives(case.version)]
    applied = [row for row in rows if row["score"] is not None]
    details = {
        "objectives": rows,
        "is_problematic": any(row["outcome"] == "not_met" or row["score"] < PROBLEMATIC_UNDER for row in applied),
        "summary": results.get("summary"),
    }
    return Result(
        fmean(row["score"] for row in applied) if applied else None,
        details | {name: results.get(name, []) for name in LISTS},
    )


def revisions(version: Version) -> list[str]:
    """Of each objective, in order."""
    return [_revision(objective) for objective in _objectives(version).values()]


def _episode(case: Case) -> list[Turn]:
    """The agent's instructions and all since the last long silence, with only a marker for each staff message."""
    turns = case.turns_without_own_prompt
    first = next((i for i, turn in enumerate(turns) if turn.message.role != "system"), len(turns))
    pause, start = timedelta(days=case.waits.episode_days), first
    if not case.conversation.times_estimated:
        start = max(
            (i for i in range(first + 1, len(turns)) if turns[i].sent_at - turns[i - 1].sent_at > pause), default=first
        )
    return [
        replace(turn, message=Message(turn.message.id, "staff")) if turn.message.role == "staff" else turn
        for turn in (*turns[:first], *turns[start:])
    ]


def _replies(case: Case, episode: list[Turn]) -> list[Turn]:
    return [turn for turn in episode if case.conversation.is_reply(turn.message, case.work.agent)]


def _starts(case: Case) -> dict[str, int]:
    """For each objective with a reply in its time, the first such reply, or 0 where it covers them all."""
    replies, starts = _replies(case, _episode(case)), {}
    for key, objective in _objectives(case.version).items():
        since = _in_force_since(objective, case)
        if covered := [turn for turn in replies if since is None or turn.sent_at >= since]:
            starts[key] = 0 if len(covered) == len(replies) else covered[0].number
    return starts


def _in_force_since(objective: Objective, case: Case) -> datetime | None:
    """When it was last added, edited or switched on. None if it covers history: in version 1, or by a backfill."""
    since = None
    for version in reversed(case.versions):
        if not is_on(version) or objective not in version.settings.objectives.items:
            break
        if version.number in (1, case.work.backfill_version):
            return None
        since = version.published_at
    return since


def _row(objective: Objective) -> Json:
    return {
        "objective": objective.title,
        "revision": _revision(objective),
        "outcome": "not_applicable",
        "score": None,
        "analysis": None,
        "evidence": [],
        "dropped_citations": 0,
    }


def _revision(objective: Objective) -> str:
    return digest(objective.title, objective.description)[:8]


@lru_cache(maxsize=256)
def _objectives(version: Version) -> dict[str, Objective]:
    return {f"o{n}": objective for n, objective in enumerate(version.settings.objectives.items, 1)}
