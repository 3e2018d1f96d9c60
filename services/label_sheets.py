"""Labels in spreadsheets: a blind sheet to fill in, and the import of any sheet."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from baremo.errors import UserError
from baremo.labels import find_item
from baremo.masking import Masker
from baremo.project import Masking
from baremo.readers import values
from baremo.readers.files import records_of, unpacked_file
from baremo.readers.values import BadRow, Note, Record, Unreadable
from baremo.spreadsheets import cell
from baremo.text import counted
from baremo.transcript import Conversation, Turn
from baremo.versions import Catalog
from services.labelling import Task, label_of
from services.session import Session
from warehouse import labels, transcripts
from warehouse.labels import Label
from warehouse.queue import Lane

_COLUMNS = ("conversation_id", "item", "label", "answers", "question", "transcript")
_CONTEXT = ("workspace", "agent", "grader", "version", "messages", "random")
_ITEM_COLUMNS = ("item", "criterion", "objective", "check")
_CELL_CHARS = 32_000  # A spreadsheet's cell holds little more.


@dataclass
class Import:
    stored: int = 0
    unchanged: int = 0
    random: int = 0
    blank: int = 0
    rejected: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write_sheet(path: Path, tasks: list[Task], masking: Masking) -> None:
    """The sheet leaves the warehouse, so it is masked as a prompt is."""
    try:
        with path.open("x", encoding="utf-8-sig", newline="") as file:
            sheet = csv.writer(file)
            sheet.writerow(_COLUMNS + _CONTEXT)
            sheet.writerows(map(cell, row) for task in tasks for row in _rows(task, masking))
    except FileExistsError:
        raise UserError(f"{path} exists, and may hold someone's labels. Name another file.") from None
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def _rows(task: Task, masking: Masking) -> Iterator[list[object]]:
    """The transcript stands in the first row, and runs on into the next ones if it is long."""
    conversation = task.conversation
    text = "\n".join(_lines(Masker(masking, conversation.turns, task.version).turns(conversation.turns)))
    pieces = [text[start : start + _CELL_CHARS] for start in range(0, len(text), _CELL_CHARS)]
    for position, item in enumerate(task.items):
        context = [*task.lane, item.grader, task.version.number, len(conversation.turns), "yes"]
        piece = pieces[position] if position < len(pieces) else ""
        yield [conversation.id, item.name, "", item.hint, item.question, piece, *context]
    for piece in pieces[len(task.items) :]:
        yield [conversation.id, "", "", "", "", piece, *[""] * len(_CONTEXT)]


def _lines(turns: Sequence[Turn]) -> Iterator[str]:
    for turn in turns:
        message = turn.message
        about = [message.author_agent, message.step, message.tool_name, "not delivered" if message.failed else None]
        said = [message.text, message.file, *(f"[{call.name} {call.arguments}]" for call in message.tool_calls or ())]
        # Indented, so that no line of a message can pass for the start of another.
        body = "\n    ".join(" ".join(filter(None, said)).splitlines())
        yield f"{turn.number}. {', '.join([message.role, *filter(None, about)])}: {body}"


def import_sheet(session: Session, path: Path, defaults: Record) -> Import:
    """`defaults` fills the cells that a row leaves out. Good rows are stored, whatever is wrong with others."""
    report, catalog = Import(), session.catalog()
    found: dict[tuple[object, ...], tuple[int, Label]] = {}
    with_length: set[tuple[object, ...]] = set()
    conversations: dict[tuple[str | None, str], Conversation] = {}
    skipped: dict[tuple[str, ...], int] = {}  # Each question's first random row that was left blank.
    after_skip: list[int] = []
    with unpacked_file(path.name, path) as file:
        for line, record in records_of(file, None, None, _header_fault):
            if isinstance(record, Note):
                report.notes.append(record.partition(";")[0])
                continue
            try:
                if isinstance(record, Unreadable):
                    raise BadRow(record.cause)
                row = defaults | {
                    _name(key): value for key, value in record.items() if value is not None and str(value).strip()
                }
                if row.get("label") is None:
                    if any(row.get(name) for name in _ITEM_COLUMNS):
                        report.blank += 1
                        if values.flag(row, "random"):
                            skipped.setdefault(_question(row), line)
                    continue
                label = _read_row(session, catalog, row, conversations)
                # Stopping early leaves a random sample. Choosing which rows to answer does not.
                if label.is_random and _question(row) in skipped:
                    label = replace(label, is_random=False)
                    after_skip.append(skipped[_question(row)])
                first_line, first = found.setdefault(label.key, (line, label))
                if first.label != label.label:
                    raise BadRow(f"line {first_line} gives it another label; keep one, or add a `labeller` column")
                if "messages" in row:
                    with_length.add(label.key)
            except (BadRow, UserError) as fault:
                report.rejected.append((line, str(fault)))
    if after_skip:
        report.notes.append(
            f"{counted(len(after_skip), 'label')} below a skipped row cannot count as random. Fill in the blanks from "
            f"line {min(after_skip)} on (`n/a` if there is no telling), and import the file again"
        )
    given = [label for _, label in found.values()]
    with session.connection.transaction():
        # The same label, imported after its conversation has grown, does not mean that the person read on.
        stored = labels.of_conversations(session.connection, {label.conversation_key for label in given})
        known = {(label.key, label.label) for label in stored}
        new = [label for label in given if (label.key, label.label) not in known or label.key in with_length]
        report.stored = labels.store(session.connection, new)
    report.unchanged, report.random = len(given) - report.stored, sum(label.is_random for label in given)
    return report


def _question(row: Record) -> tuple[str, ...]:
    return tuple(
        str(row.get(name) or "").strip().casefold() for name in ("workspace", "agent", "grader", *_ITEM_COLUMNS)
    )


def _name(header: str) -> str:
    name = "_".join(header.lower().replace("-", " ").split())
    return {"is_random": "random", "labeler": "labeller"}.get(name, name)


def _header_fault(header: Sequence[str]) -> str | None:
    names = [_name(name) for name in header if name]
    if repeated := [name for name in names if names.count(name) > 1]:
        return f"there is more than one {repeated[0]} column; rename or remove one"
    if {"conversation_id", "label"} <= set(names) and set(names) & set(_ITEM_COLUMNS):
        return None
    return f"labels need the columns conversation_id, item and label, and it has: {', '.join(names)[:200]}"


def _read_row(
    session: Session, catalog: Catalog, row: Record, conversations: dict[tuple[str | None, str], Conversation]
) -> Label:
    name = next(filter(None, (values.label(row, column) for column in _ITEM_COLUMNS)), None)
    known_as = values.label(row, "workspace"), values.identifier(row, "conversation_id") or ""
    if not name or not known_as[1]:
        raise BadRow("it needs a `conversation_id` and an `item`")
    if known_as not in conversations:
        conversations[known_as] = _conversation(session, *known_as)
    conversation = conversations[known_as]
    lane = Lane(conversation.workspace, values.label(row, "agent") or conversation.agent)
    if lane.agent != conversation.agent and all(t.message.author_agent != lane.agent for t in conversation.turns):
        raise BadRow(f"{lane.agent} did not write in this conversation, which is {conversation.agent}'s")
    versions = catalog.versions.get(lane)
    if not versions:
        raise BadRow(f"{lane.agent} has no published version; `baremo publish` it first")
    item = find_item(versions[_number(row, "version", len(versions)) - 1], name, values.label(row, "grader"))
    read = conversation.turns[: _number(row, "messages", len(conversation.turns))]
    text = str(row["label"])  # As it stands: here "n/a" is an answer, and no missing value.
    read_up_to = read[-1].sent_at if read else conversation.last_message_at
    label = label_of(session, conversation.key, lane, item, text, read_up_to, values.identifier(row, "labeller") or "")
    return replace(label, is_random=bool(values.flag(row, "random")))


def _conversation(session: Session, workspace: str | None, conversation_id: str) -> Conversation:
    # A sheet guards an id such as +57300... with an apostrophe, which may or may not come back.
    keys = transcripts.keys_of(session.connection, conversation_id, workspace) or transcripts.keys_of(
        session.connection, conversation_id.removeprefix("'"), workspace
    )
    if not keys:
        raise BadRow(f"there is no conversation {values.shown(conversation_id)}; check the id, or load it first")
    if len(keys) > 1:
        raise BadRow(f"several workspaces have a conversation {values.shown(conversation_id)}; give --workspace")
    return transcripts.read_conversations(session.connection, keys)[keys[0]]


def _number(row: Record, key: str, last: int) -> int:
    text = values.label(row, key)
    if text is None:
        return last
    if not (text := text.removesuffix(".0")).isdecimal() or len(text) > 9 or not 1 <= int(text) <= last:
        raise BadRow(f"`{key}` is {values.shown(text)}; write a number from 1 to {last}, or leave it out")
    return int(text)
