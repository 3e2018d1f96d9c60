"""Quality: four fixed checks on a sampled conversation. The work's part is the sampled day."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache

from baremo import answers
from baremo.calls import Json
from baremo.clock import day_end
from baremo.copies import copy_cutter
from baremo.evidence import EVIDENCE_SCHEMA, check_citations
from baremo.graders.base import Brief, Case, Due, Question, Result, Scope, Skip
from baremo.project import language_name
from baremo.prompting import render
from baremo.text import digest, shorten
from baremo.transcript import Conversation, Turn, content_digest
from baremo.versions import Version

SCOPE: Scope = "request"
CHECKS = ("answered", "grounded", "handoff", "tone")
ACCOUNT = ("reason", "what_happened", "should_have")


def is_on(version: Version) -> bool:
    return version.settings.quality.enabled and version.settings.tool_calling


def version_for(versions: list[Version], conversation: Conversation) -> Version:
    return versions[-1]


def content(case: Case) -> str:
    return content_digest(_read_turns(case))


def plan(case: Case) -> Skip | Due:
    turns = _read_turns(case)
    if not any(case.conversation.is_reply(turn.message, case.work.agent) for turn in turns):
        return Skip("no_agent_reply")
    return Due(turns[-1].sent_at, lambda: content(case))


def rubric_digest(version: Version) -> str:
    return digest(version.settings.language, version.instructions)


def brief(case: Case) -> Brief:
    turns = _read_turns(case)
    has_instructions = case.version.instructions or any(t.message.role == "system" and t.message.text for t in turns)
    if has_instructions and _has_every_tool_result(turns):
        return Brief(turns, CHECKS, items_per_call=len(CHECKS))
    # With no record of what the agent knew, a true claim cannot be told from an invented one.
    others = tuple(check for check in CHECKS if check != "grounded")
    return Brief(turns, others, {"grounded": _row("not_applicable")}, len(others))


@lru_cache(maxsize=256)
def question(version: Version, items: tuple[str, ...], is_last: bool) -> Question:
    def entry(check: str) -> Json:
        verdict = answers.choice_schema(_verdicts(check))
        return answers.object_schema({"evidence": EVIDENCE_SCHEMA, "explanation": answers.STRING, "verdict": verdict})

    language = language_name(version.settings.language)
    system = render("quality", checks=items, instructions=version.instructions, language=language)
    shapes = {check: "optional_check" if check == "handoff" else "check" for check in items}
    schema = answers.object_schema(
        {check: answers.reference(shape) for check, shape in shapes.items()}
        | {"wrong_message": {"type": "integer"}}
        | dict.fromkeys(ACCOUNT, answers.STRING),
        {shape: entry(check) for check, shape in shapes.items()},
    )
    return Question(system, schema, answer_tokens=1600)


def note(case: Case, items: tuple[str, ...], results: Json, is_last: bool) -> str:
    return ""


def read(case: Case, items: tuple[str, ...], answer: Json, shown: Mapping[int, Turn], is_last: bool) -> Json:
    """Keeps references to messages and the judge's own words, and nothing of the transcript."""
    messages = [turn.message for turn in case.conversation.turns]
    tools = {call.name for message in messages for call in message.tool_calls or ()}  # No one's words.
    cut = copy_cutter(text for message in messages for text in message.texts if text not in tools)
    results: Json = {}
    for check in items:
        entry = answers.read_entry(answer, check)
        citations, dropped = check_citations(entry.get("evidence"), shown)
        results[check] = _row(answers.read_choice(entry, "verdict", _verdicts(check))) | {
            "explanation": cut(answers.read_text(entry, "explanation")),
            "message_ids": list(dict.fromkeys(citation.message.id for citation in citations)),
            "dropped_citations": dropped,
        }
    if failed := [row for row in results.values() if row["verdict"] == "fail"]:
        account = {name: cut(answers.read_text(answer, name)) for name in ACCOUNT}
        number = answer.get("wrong_message")
        named = [shown[number].message.id] if isinstance(number, int) and number in shown else []
        candidates = [*named, *(id for row in failed for id in row["message_ids"][-1:]), shown[max(shown)].message.id]
        results["flag"] = account | {"reason": shorten(account["reason"], 120), "message_id": candidates[0]}
    return results


def conclude(case: Case, results: Json) -> Result:
    verdicts = Counter(results[check]["verdict"] for check in CHECKS)
    score = verdicts["pass"] * 100 / (verdicts["pass"] + verdicts["fail"])
    return Result(score, {"checks": {check: results[check] for check in CHECKS}, "flag": results.get("flag")})


def _read_turns(case: Case) -> list[Turn]:
    end = day_end(date.fromisoformat(case.work.part), case.zone)
    return [turn for turn in case.turns_without_own_prompt if turn.sent_at < end]


def _has_every_tool_result(turns: Sequence[Turn]) -> bool:
    calls = [call.id for turn in turns for call in turn.message.tool_calls or ()]
    results = [turn.message.tool_call_id for turn in turns if turn.message.role == "tool" and turn.message.text]
    return len(results) >= len(calls) and (None in calls or None in results or set(calls) <= set(results))


def _verdicts(check: str) -> tuple[str, ...]:
    return ("pass", "fail", "not_applicable") if check == "handoff" else ("pass", "fail")


def _row(verdict: str) -> Json:
    return {"verdict": verdict, "explanation": None, "message_ids": [], "dropped_citations": 0}
