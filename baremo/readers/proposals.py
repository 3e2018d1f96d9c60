"""Proposes the mapping for a file, from a sample of its rows. A person confirms it."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from itertools import islice
from pathlib import Path

from baremo.errors import UserError
from baremo.readers import times, unwrapped
from baremo.readers.files import records_of, unpacked_file
from baremo.readers.formats import format_with
from baremo.readers.mapping import OWN_NAMES, missing_fields
from baremo.readers.values import BadRow, Record, unpacked
from baremo.sources import COLUMNS, DateOrder, MappedRole
from baremo.text import keyword

_SAMPLE_ROWS = 5000
_MOST_ROLES = 12
# Parts of a column's name that hint at a field. The first field that fits a column takes it.
_HINTS = {
    "conversation_id": "conv|thread|sess|sesion|chat|ticket|dialog|hilo|caso|case|atendimento|protocolo",
    "thread": "phone|tel|celular|movil|whatsapp|wa_id",
    "question": "question|pregunta|pergunta|prompt|query|input|consulta|^(user|usuario|cliente|customer)(_|$)",
    "answer": "answer|respuesta|resposta|response|reply|output|completion|^(bot|ai|ia|as+istente|assistant)(_|$)",
    "role": "rol|who|quien|quem|from|sender|author|autor|direc|sentido|origen|origem|speaker|type|tipo",
    "text": "text|mess|mens|msg|body|conte|utter",
    "message_id": "(mess|mens|msg).*id|id.*(mess|mens|msg)|uuid",
}
_ROLE_HINTS: dict[MappedRole, str] = {
    "ignore": "note|nota|activity|event|priva",
    "visitor": "^in$|inbound|incoming|entra|recib|receb|lead|guest|hu[eé]sped|paciente|patient|client|custom|user",
    "agent": "^out$|outbound|outgoing|sali|saida|enviad|bot|(^|_)(ai|ia)(_|$)|llm|gpt",
}


@dataclass
class Proposal:
    columns: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # Fields that no column seems to hold.
    unused: list[str] = field(default_factory=list)
    roles: dict[str, MappedRole | None] = field(default_factory=dict)  # None where there is no telling.
    date_order: DateOrder | None = None
    unsettled_date: str | None = None


def propose(path: Path) -> Proposal | None:
    """None for another product's format, which needs no mapping. Raises UserError."""
    rows = _sample(path)
    if format_with(tuple(rows[0])):
        return None
    names = list(dict.fromkeys(name for row in rows for name in row if name))
    columns: dict[str, str] = {}
    for name in names:  # One by one, so that the first of two candidates is proposed.
        columns = OWN_NAMES.known_columns([name]) | columns
    cells = {name: [str(row[name]).strip() for row in rows if row.get(name) not in (None, "")] for name in names}
    if "role" in columns and len(set(cells[columns["role"]])) > _MOST_ROLES:  # People's names, rather than roles.
        del columns["role"]
    if "content" in columns:
        columns["text"] = columns.pop("content")
    columns = {key: name for key, name in columns.items() if key in COLUMNS}
    for name in names:
        if "messages" not in columns and any(_is_transcript(row.get(name)) for row in rows[:20]):
            columns["messages"] = name
    if "messages" not in columns:
        _guess_columns(columns, cells)
    proposal = Proposal(
        {key: columns[key] for key in COLUMNS if key in columns},
        missing_fields(columns),
        [name for name in names if name not in columns.values() and not (name == "id" and "messages" in columns)],
    )
    for role, _ in Counter(cells.get(columns.get("role", ""), [])).most_common(_MOST_ROLES):
        hinted = (known for known, hint in _ROLE_HINTS.items() if re.search(hint, keyword(role)))
        proposal.roles[role] = OWN_NAMES.known_role(role) or next(hinted, None)
    _settle_dates(proposal, cells.get(columns.get("sent_at", ""), []))
    return proposal


def _sample(path: Path) -> list[Record]:
    with unpacked_file(path.name, path) as file:
        records = islice(records_of(file, None, None, lambda header: None), _SAMPLE_ROWS)
        rows = [row for _, record in records if isinstance(record, dict) for row in unwrapped(record, OWN_NAMES)]
    if not rows:
        raise UserError("It has no rows to go by.")
    return rows


def _guess_columns(columns: dict[str, str], cells: dict[str, list[str]]) -> None:
    def free(key: str | None = None) -> list[str]:
        names = [name for name, own in cells.items() if own and name not in columns.values()]
        return [name for name in names if key is None or re.search(_HINTS[key], keyword(name))]

    def take(key: str, names: list[str]) -> None:
        if names and key not in columns:
            columns[key] = names[0]

    def wordiest(names: list[str]) -> list[str]:
        spaces = {name: sum(cell.count(" ") for cell in cells[name]) for name in names}
        return sorted((name for name in names if spaces[name]), key=lambda name: -spaces[name])

    def roles(names: list[str]) -> list[str]:
        kinds = {name: set(cells[name]) for name in names}
        few = [name for name in names if 1 < len(kinds[name]) <= _MOST_ROLES and max(map(len, kinds[name])) < 40]
        return sorted(few, key=lambda name: -sum(OWN_NAMES.known_role(kind) is not None for kind in kinds[name]))

    take(
        "sent_at",
        [name for name in free() if all(map(_is_time, cells[name][:50])) and "id" not in keyword(name).split("_")],
    )
    take("message_id", [name for name in free("message_id") if len(set(cells[name])) == len(cells[name])])
    take("conversation_id", [name for name in free("conversation_id") if name not in wordiest([name])])
    take("conversation_id", free("thread"))
    sides = {key: [columns[key]] if key in columns else wordiest(free(key)) for key in ("question", "answer")}
    if "role" not in columns and all(sides.values()) and sides["question"][0] != sides["answer"][0]:
        columns |= {key: names[0] for key, names in sides.items()}
        return
    take("text", wordiest(free("text")) or wordiest(free()))
    take("role", roles(free("role")) or roles(free()))


def _is_transcript(cell: object) -> bool:
    items = unpacked(cell)
    return isinstance(items, list) and any(isinstance(item, dict) and "role" in item for item in items)


def _is_time(cell: str) -> bool:
    with suppress(BadRow):
        # A short number is more likely a count or an id than a spreadsheet's day.
        return len(cell) > 8 and bool(times.moment({"sent_at": cell}, "sent_at", UTC, lambda date: "day_first"))
    return False


def _settle_dates(proposal: Proposal, dates: list[str]) -> None:
    def order_of(date: str) -> DateOrder:
        proposal.unsettled_date = date
        proposal.date_order = proposal.date_order or times.settle_order(date, dates)
        proposal.unsettled_date = None
        return proposal.date_order

    with suppress(UserError):
        for date in dates:
            with suppress(BadRow):
                times.moment({"sent_at": date}, "sent_at", UTC, order_of)
