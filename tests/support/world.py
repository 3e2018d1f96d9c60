"""A project with its warehouse, a clock that moves only when told, and short ways to act on them."""

import asyncio
import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest import mock

from ruamel.yaml import YAML

from baremo.clock import Clock
from baremo.readers.placement import Placement
from pipelines.cli.app import main
from services import publishing
from services.engine import grade_due
from services.loading import load_file
from services.marts import refresh_marts
from services.session import open_session
from warehouse.connection import connect, rows

START = datetime(2027, 3, 10, 15, 0, tzinfo=UTC)  # 10:00 in Bogotá.
BUDGET = {"name": "Has a budget", "instructions": "The visitor states a budget."}
URGENCY = {"name": "Urgency", "type": "score", "max": 5, "instructions": "How soon they need it."}
POLITE = {"name": "Polite", "about": "agent", "instructions": "The agent stays courteous."}
OFFER = {"title": "Offer an alternative", "description": "Before cancelling, offer another plan."}
GREET = {"title": "Greet", "description": "Always."}


class FakeClock(Clock):
    def __init__(self, now=START):
        self.time = now
        self.slept = []

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.slept.append(seconds)
        await asyncio.sleep(0)

    def advance(self, **amount):
        self.time += timedelta(**amount)


@dataclass
class Ran:
    code: int
    output: str


def run_command(*arguments):
    """Run `baremo` in this process."""
    output = io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["baremo", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.StringIO()),
        mock.patch.dict("os.environ"),
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        try:
            main()
        except SystemExit as stop:
            return Ran(stop.code or 0, output.getvalue())


def miscounted(db):
    """Where the counts that `baremo status` reads differ from the work itself. Checked after every test."""
    state = "workspace, agent, grader, status, reason, is_stale"
    query = f"""
        select {state}, sum(count) from (
            select {state}, count from baremo_grading.work_counts union all select {state}, -1 from baremo_grading.work
        ) as both_sides group by {state} having sum(count) <> 0
    """
    return db.execute(query).fetchall()


class World:
    """Edit `settings`, `judge`, `workspace` or `agent` freely: the file is written before each action."""

    def __init__(self, folder, url, provider):
        self.folder, self.url, self.provider = folder, url, provider
        self.clock = FakeClock()
        self.db = connect(url)
        self.judge = {"provider": "openai", "model": "gpt-6-luna", "base_url": f"{provider.url}/v1"}
        self.agent = {"language": "es", "evaluation": {"criteria": [dict(BUDGET), dict(URGENCY)]}}
        self.agent["sentiment"] = {"enabled": False}
        self.workspace = {"timezone": "America/Bogota", "agents": {"support": self.agent}}
        self.settings = {"judge": self.judge, "workspaces": {"acme": self.workspace}}
        self._files = count(1)

    def save(self):
        text = io.StringIO()
        YAML().dump(json.loads(json.dumps(self.settings)), text)
        path = self.folder / "baremo.yaml"
        if not path.exists() or path.read_text() != text.getvalue():
            path.write_text(text.getvalue())

    def session(self):
        self.save()
        return open_session(self.folder, self.clock)

    def ago(self, **amount):
        return (self.clock.now() - timedelta(**amount)).isoformat()

    def row(self, role, text="Hola", conversation="c1", **fields):
        return {"conversation_id": conversation, "role": role, "text": text, "sent_at": self.ago()} | fields

    def chat(self, conversation="c1", text="Tengo 5.000 euros", **fields):
        """A visitor's message and the agent's reply, ended by a marker."""
        return [
            self.row("visitor", text, conversation, **fields),
            self.row("agent", "Perfecto, gracias", conversation, **{"ended": True} | fields),
        ]

    def write(self, records, name=None):
        path = self.folder / (name or f"load-{next(self._files)}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def load(self, records, **placement):
        path = self.write(records) if isinstance(records, list) else records
        with self.session() as session:
            return load_file(session, path, Placement(session.project.settings, **placement))

    def publish(self):
        with self.session() as session:
            return publishing.publish(session)

    def grade(self, *graders):
        with self.session() as session:
            publishing.publish(session, publishing.never_published(session))
            return grade_due(session, list(graders))

    def do(self, service, *arguments, **options):
        """Call a service that takes a session."""
        with self.session() as session:
            return service(session, *arguments, **options)

    def build_marts(self):
        refresh = refresh_marts(self.db)
        assert not refresh.failures, [failure.message for failure in refresh.failures]
        return refresh

    def command(self, *arguments):
        """Run a `baremo` command on this project, by this clock."""
        self.save()
        with mock.patch.object(Clock, "now", self.clock.now), mock.patch.object(Clock, "sleep", self.clock.sleep):
            return run_command("--project", self.folder, *arguments)

    def rows(self, query, *parameters):
        return rows(self.db, query, parameters or None)

    def column(self, query, *parameters):
        return [next(iter(row.values())) for row in self.rows(query, *parameters)]

    def value(self, query, *parameters):
        (value,) = self.column(query, *parameters)
        return value

    def work(self, conversation="c1", grader="evaluation", agent=None):
        (work,) = self.rows(
            """
            select work.* from baremo_grading.work join baremo_raw.conversations using (conversation_key)
            where conversation_id = %s and grader = %s and work.agent = coalesce(%s, work.agent)
            """,
            conversation,
            grader,
            agent,
        )
        return work

    def status(self, conversation="c1", grader="evaluation", agent=None):
        """Such as "graded", "graded, stale" or "waiting still_active"."""
        work = self.work(conversation, grader, agent)
        return " ".join(filter(None, [work["status"], work["reason"]])) + (", stale" if work["is_stale"] else "")

    def grades(self, conversation="c1", grader="evaluation"):
        return self.rows(
            """
            select grades.* from baremo_grading.grades join baremo_raw.conversations using (conversation_key)
            where conversation_id = %s and grader = %s order by grade_id
            """,
            conversation,
            grader,
        )

    def texts(self, conversation="c1"):
        return self.column(
            """
            select text from baremo_raw.messages join baremo_raw.conversations using (conversation_key)
            where conversation_id = %s order by message_number
            """,
            conversation,
        )
