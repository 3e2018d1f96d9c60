"""A project with its own Postgres and provider, the real `baremo` processes on it, and the moments to strike at."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
from psycopg.pq import PGconn, Ping

from tests.faults.provider import FaultyProvider
from tests.support.world import BUDGET, URGENCY
from warehouse import embedded
from warehouse.connection import Lock, column, connect, holders, value
from warehouse.migrate import migrate

BAREMO = Path(sys.executable).with_name("baremo")
CONCURRENCY = 4
WORKSPACES = ("acme", "globex")
# Long enough for a crowded machine. Nothing waits this long unless the test is failing.
PATIENCE = 600
# The tables at which a load or a build can be held.
GATED = {
    "load": ["baremo_raw.loads", "baremo_raw.conversations", "baremo_raw.messages"],
    "marts": [
        f"baremo_analytics.{name}"
        for name in ("dim_conversations", "fct_evaluations", "fct_judge_calls", "agg_evaluation_daily")
    ],
}


def eventually(condition, seconds=PATIENCE, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(pause)
    return result


class Command:
    """A `baremo` process."""

    def __init__(self, folder, log, arguments):
        self.log = log
        environment = os.environ | {"OPENAI_API_KEY": "sk-faults", "PYTHONUNBUFFERED": "1", "TMPDIR": f"{folder}/tmp"}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [BAREMO, *map(str, arguments)],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    @property
    def output(self):
        return self.log.read_text()

    @property
    def is_running(self):
        return self.process.poll() is None

    def ends(self, code=0):
        assert self.process.wait(PATIENCE) == code, self.output
        assert "Traceback" not in self.output and "Exception" not in self.output, self.output
        return self.output

    def kill(self):
        assert self.is_running, self.output
        self.process.kill()
        self.process.wait()

    def descendants(self, word):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child] if word in " ".join(child.cmdline()) else []
        return found


class Rig:
    def __init__(self, folder):
        self.folder, self.provider = folder, FaultyProvider()
        self.messages = set()  # Every one that was handed over: workspace, conversation, number and text.
        self.commands, self._numbers = [], count(1)
        self.chance = random.Random(0)
        judge = {"provider": "openai", "model": "gpt-6-luna", "base_url": f"{self.provider.url}/v1"}
        agent = {"evaluation": {"criteria": [BUDGET, URGENCY]}, "sentiment": {"enabled": False}}
        settings = {
            "judge": judge | {"concurrency": CONCURRENCY},
            "workspaces": {name: {"agents": {"support": agent}} for name in WORKSPACES},
        }
        (folder / "baremo.yaml").write_text(json.dumps(settings))
        (folder / "tmp").mkdir()
        self.server = embedded.server_folder(folder)
        self.url = embedded.start(self.server)
        with self.connect() as connection:
            migrate(connection)

    def calm_down(self):
        self.provider.resume()
        self.provider.trouble, self.provider.turned_away = None, 0
        self.set_timeout(300)
        for command in self.commands:
            if command.is_running and command.process.args[1] == "run":
                command.kill()

    def close(self):
        self.calm_down()
        for command in self.commands:
            command.process.terminate()
            command.process.wait(PATIENCE)
        self.provider.close()
        embedded.remove(self.server)

    def connect(self):
        return connect(f"{self.url}?application_name=rig")

    def is_reachable(self):
        return PGconn.ping(self.url.encode()) == Ping.OK

    def value(self, query, *parameters):
        with self.connect() as connection:
            return value(connection, query, parameters or None)

    def set_timeout(self, seconds):
        path = self.folder / "baremo.yaml"
        settings = json.loads(path.read_text())
        settings["judge"]["timeout_seconds"] = seconds
        path.write_text(json.dumps(settings))

    def start(self, *arguments):
        self.commands.append(Command(self.folder, self.folder / f"command-{next(self._numbers)}.log", arguments))
        return self.commands[-1]

    def up(self):
        self.port = embedded.free_port()
        up = self.start("up", "--port", self.port, "--app-port", 0)
        eventually(lambda: "Watching" in up.output or not up.is_running)
        assert up.is_running, up.output
        return up

    def new_file(self, conversations=40, into="."):
        """Conversations that have ended, of which each names itself to the provider."""
        name, lines = f"batch{next(self._numbers)}", []
        for number in range(conversations):
            workspace, ticket = self.chance.choice(WORKSPACES), f"{name}-{number}"
            texts = [f"About ticket {ticket}.", *(f"Line {n}" for n in range(self.chance.randrange(1, 8)))]
            turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
            lines.append(json.dumps({"id": ticket, "workspace": workspace, "messages": turns}) + "\n")
            self.messages |= {(workspace, ticket, n, text) for n, text in enumerate(texts, 1)}
        (self.folder / "unfinished").write_text("".join(lines))
        return (self.folder / "unfinished").rename(self.folder / into / f"{name}.jsonl")

    @contextmanager
    def held_in(self, step):
        """Holds the next run at a seeded point of a step. Yields a function that waits until it is there."""
        if step == "grading":
            self.provider.pause_at(self.chance.randrange(1, 30))
            yield lambda: self._reached(lambda: self.provider.is_paused)
            self.provider.resume()
        else:
            with self.held_at(self.chance.choice(GATED[step])) as reached:
                yield reached

    @contextmanager
    def held_at(self, table):
        """The function returns the id of the backend that waits to write to this table."""
        with self.connect() as gate:
            gate.execute(f"begin; lock table {table} in share mode")
            blocked = "select min(pid) from pg_stat_activity where %s = any(pg_blocking_pids(pid))"
            pid = gate.info.backend_pid
            yield lambda: self._reached(lambda: self.value(blocked, pid))
            gate.close()

    def _reached(self, condition):
        found = eventually(lambda: condition() or not any(command.is_running for command in self.commands))
        assert any(command.is_running for command in self.commands), self.commands[-1].output
        return found

    def locks(self):
        with self.connect() as connection:
            return [lock.name for lock in Lock if column(connection, holders(lock))]

    def stop_postgres(self, mode):
        """`fast` and `immediate` are pg_ctl's modes, and `kill` is kill -9."""
        pid = int((self.server / "data" / "postmaster.pid").read_text().split()[0])
        processes = [postmaster := psutil.Process(pid), *postmaster.children()]
        postmaster.send_signal({"fast": signal.SIGINT, "immediate": signal.SIGQUIT, "kill": signal.SIGKILL}[mode])
        eventually(lambda: not any(map(is_alive, processes)))

    def start_postgres(self):
        assert embedded.start(self.server) == self.url


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
