"""How each grader's result reads in a terminal."""

from collections.abc import Callable

from rich.text import Text

from baremo.calls import Json
from baremo.text import counted, shorten
from baremo.transcript import Conversation
from pipelines.cli.terminal import plain, say, score, table
from warehouse.grades import Grade

_COLOURS = {
    **dict.fromkeys(("success", "met", "pass", "green"), "green"),
    **dict.fromkeys(("partial", "moderate", "negative", "amber"), "yellow"),
    **dict.fromkeys(("failure", "not_met", "fail", "high", "very_negative", "red"), "red"),
    **dict.fromkeys(("unknown", "unscored", "not_applicable"), "dim"),
}


def coloured(outcome: str) -> Text:
    return plain(outcome, _COLOURS.get(outcome, ""))


def _evaluation(grade: Grade, conversation: Conversation) -> None:
    say(f"  Overall: {score(grade.score)}. {grade.result['summary']}")
    rows = []
    for row in grade.result["criteria"]:
        points = row["points"] if row["max_points"] == 100 else f"{row['points']} / {row['max_points']}"
        result = coloured(row["outcome"]) if row["points"] is None else points
        grounds = _grounds(row["reasoning"] or "The judge gave no result.", row, conversation)
        rows.append((row["criterion"], result, row["reliability"], grounds))
    table(("criterion", "result", "reliability", "why"), rows, indent=2)
    for file in grade.result.get("files", ()):
        if (turn := conversation.turn_of(file["message_id"])) and (file["problem"] or file["is_cut"]):
            how = f"was not read: {file['problem']}" if file["problem"] else "was read only in part"
            say(f"  {turn.message.file}, in message {turn.number}, {how}.", "yellow")


def _objectives(grade: Grade, conversation: Conversation) -> None:
    result = grade.result
    headline = "No score for this conversation" if grade.score is None else f"Score: {score(grade.score)}"
    say(f"  {headline}{', problematic' if result['is_problematic'] else ''}. {result['summary'] or ''}")
    not_yet = "The agent has not replied since this objective was published."
    rows = [
        (
            row["objective"],
            coloured(row["outcome"]),
            row["score"],
            _grounds(row["analysis"] or not_yet, row, conversation),
        )
        for row in result["objectives"]
    ]
    table(("objective", "outcome", "score", "why"), rows, indent=2)
    for name in ("strengths", "weaknesses", "recommendations"):
        if result[name]:
            say(f"  {name.capitalize()}: {'; '.join(result[name])}")


def _sentiment(grade: Grade, conversation: Conversation) -> None:
    result = grade.result
    worst = _number(conversation, result["worst_message_id"])
    say(f"  It ended {result['sentiment']}. Frustration was {result['frustration']} at its worst, in message {worst}.")
    rows = [
        (
            turn.number,
            coloured(row["sentiment"]),
            coloured(row["frustration"]),
            shorten(" ".join(turn.message.text.split()), 70),
        )
        for row in result["messages"]
        if (turn := conversation.turn_of(row["message_id"]))
    ]
    table(("message", "sentiment", "frustration", "text"), rows, indent=2)


def _frustration(grade: Grade, conversation: Conversation) -> None:
    say(f"  Signs of frustration: {', '.join(grade.result['signs']) or 'none'}.")


def _quality(grade: Grade, conversation: Conversation) -> None:
    say(f"  Score: {score(grade.score)}.")
    unrecorded = "The instructions or a tool's result were not recorded."
    rows = [
        (
            name,
            coloured(row["verdict"]),
            ", ".join(_number(conversation, id) for id in row["message_ids"]),
            row["explanation"] or unrecorded,
        )
        for name, row in sorted(grade.result["checks"].items())
    ]
    table(("check", "verdict", "messages", "why"), rows, indent=2)
    if flag := grade.result["flag"]:
        say(f"  Flagged at message {_number(conversation, flag['message_id'])}: {flag['reason']}", "red")
        say(f"  What happened: {flag['what_happened']}\n  What it should have done: {flag['should_have']}")


def _grounds(reasoning: str, row: Json, conversation: Conversation) -> Text:
    lines = [plain(reasoning)]
    for citation in row["evidence"]:
        source = " ".join(filter(None, [citation["source"].replace("_", " "), citation["label"]]))
        lines.append(
            plain(f"message {_number(conversation, citation['message_id'])}, {source}: “{citation['quote']}”", "cyan")
        )
    if row["score"] is not None and not row["evidence"]:
        lines.append(plain("No checked evidence.", "yellow"))
    if row["dropped_citations"]:
        lines.append(plain(f"{counted(row['dropped_citations'], 'quote')} not found, and dropped.", "yellow"))
    return Text("\n").join(lines)


def _number(conversation: Conversation, message_id: str) -> str:
    turn = conversation.turn_of(message_id)
    return str(turn.number) if turn else "?"


SHOW_RESULT: dict[str, Callable[[Grade, Conversation], None]] = {
    "evaluation": _evaluation,
    "objectives": _objectives,
    "sentiment": _sentiment,
    "frustration": _frustration,
    "quality": _quality,
}
