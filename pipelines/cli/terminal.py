"""Writes to the terminal. Text from transcripts and judges stays text: no markup, no control codes."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from baremo.text import storable
from baremo.text import usd as usd

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_EVERY_SECONDS = 10


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, width=None if stream.isatty() else 160)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", storable(str(text)).replace("\r\n", "\n")), style)


def say(text: str = "", style: str = "") -> None:
    _console().print(plain(text, style), soft_wrap=True)


def complain(text: str) -> None:
    _console(stderr=True).print(plain(text, "red"), soft_wrap=True)


def table(headers: Sequence[str] | None, rows: Iterable[Sequence[object]], indent: int = 0) -> None:
    grid = Table(box=box.SIMPLE_HEAD if headers else None, show_header=bool(headers), show_edge=False, pad_edge=False)
    for header in headers or ():
        grid.add_column(plain(header), overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain("" if cell is None else cell) for cell in row))
    console = _console()
    with console.capture() as drawn:
        console.print(Padding(grid, (0, 0, 0, indent), expand=False))
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def score(value: float | None) -> str:
    return "no score" if value is None else f"{value:.1f}".removesuffix(".0")


def local_time(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M")


def confirm(question: str, default: bool = True) -> bool:
    """With no terminal there is no one to ask, and the command itself is the request."""
    if not sys.stdin.isatty():
        return True
    from typer import confirm as ask

    return ask(question, default=default)


class Activity:
    """Shows long work on standard error: a bar on a terminal, and otherwise a line now and then."""

    def __init__(self) -> None:
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
        )
        self._bar = Progress(
            *columns,
            console=_console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
            redirect_stdout=sys.stdout.isatty(),
        )
        self._name: str | None = None
        self._logged_at = time.monotonic()

    def __enter__(self) -> Activity:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, name: str, done: int | None = None, total: int | None = None) -> None:
        total = total and max(total, done or 0)
        text = name + (f" {done:,}" if done is not None else "") + (f" of {total:,}" if total else "")
        if name != self._name:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._name, self._task = name, self._bar.add_task(text, total=None)
        self._bar.update(self._task, description=text, completed=done, total=total or None)
        if self._bar.disable and time.monotonic() - self._logged_at >= _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            print(text, file=sys.stderr)
