"""`init --from`."""

import glob
import json
import re
from pathlib import Path

from baremo.errors import UserError
from baremo.project_folder import PROJECT_FILE
from baremo.readers.proposals import Proposal, propose
from baremo.text import keyword, storable
from pipelines.cli import starting
from pipelines.cli.terminal import say


def init_from(folder: Path, sample: Path) -> None:
    try:
        proposal = propose(sample)
    except UserError as error:
        raise UserError(f"Cannot propose how to read {sample.name}. {error}") from None
    project_file = folder / PROJECT_FILE
    is_new = not project_file.exists()
    if is_new:
        starting.init(folder, sample)
        say()
    if proposal is None:
        say(f"{sample.name} is in a format that Baremo knows, and needs no mapping.")
        return
    block = storable("\n".join(_lines(sample, proposal)))
    if is_new:
        with project_file.open("a", encoding="utf-8") as file:
            file.write(f"\n{block}\n")
    say(f"{'It has this' if is_new else f'Add this to {project_file}, as the'} mapping for {sample.name}:\n", "bold")
    say(block)
    has_gaps = proposal.missing or proposal.unsettled_date or None in proposal.roles.values()
    say(f"\nIt is a guess from the first rows. Check it{', and settle the lines marked TODO' if has_gaps else ''}.")


def _lines(sample: Path, proposal: Proposal) -> list[str]:
    # The numbers in a name are likely the date of one export among many.
    pattern = re.sub(r"\d+([-_.]\d+)*", "*", glob.escape(sample.name))
    name = keyword(re.sub(r"\d+", " ", sample.name.partition(".")[0]))[:50] or "export"
    lines = [
        "sources:",
        f"  {_quoted(name)}:",
        f"    files: {_quoted(pattern)}",
        "    columns:  # Baremo's name: yours",
    ]
    lines += [f"      {field}: {_quoted(column)}" for field, column in proposal.columns.items()]
    lines += [f"      # TODO {field}: the column that holds it" for field in proposal.missing]
    if proposal.unused:
        lines.append(f"      # Not read: {', '.join(map(_quoted, proposal.unused[:30]))}")
    if proposal.roles:
        lines.append("    roles:  # yours: visitor, agent (the AI), staff (a person), tool, system or ignore")
    for role, known in proposal.roles.items():
        lines.append(f"      {_quoted(role)}: {known}" if known else f"      # TODO {_quoted(role)}: which is it?")
    if proposal.date_order:
        lines.append(f"    date_order: {proposal.date_order}")
    if proposal.unsettled_date:
        lines.append(f"    # TODO date_order: day_first or month_first, for {proposal.unsettled_date}")
    return lines


def _quoted(text: str) -> str:
    is_plain = re.fullmatch(r"[^\W\d][\w ]*\w", text) and text.lower() not in ("true", "false", "null")
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())
