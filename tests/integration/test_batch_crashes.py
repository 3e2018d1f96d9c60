"""Kills a real worker at each step of a batch. It must end with live mode's grades, at half its cost."""

import multiprocessing
import os
import signal
from unittest import mock

import pytest

from services.engine import grade_due
from services.session import open_session
from tests.support.batching import JUDGES, drain, quoting, spend
from tests.support.provider import DROPPED
from tests.support.world import OFFER, FakeClock, World
from warehouse.connection import Lock, holding

GRADES = """
    select conversation_id, grader, model, template_digest, fingerprint, message_ids, score, result
    from baremo_grading.grades join baremo_raw.conversations using (conversation_key) order by 1, 2
"""
# The server kills the worker as it takes a request, or once it has acted on it and before it answers.
AT_THE_PROVIDER = [
    (when, step) for step in ("upload", "create", "poll", "download", "delete") for when in ("before", "after")
]
# The worker kills itself on reaching these, some of them halfway through a transaction.
IN_THE_WORKER = [
    ("reaching", "warehouse.batches.add_requests"),
    ("reaching", "services.batches.submitting.Submitter._submit"),
    ("reaching", "warehouse.queue.wake_after_batch"),
    ("reaching", "warehouse.queue.claim_replied"),
    ("reaching", "warehouse.grades.append"),
]
ALWAYS = [("after", "create"), ("reaching", "warehouse.grades.append")]
STEPS = [
    pytest.param(name, when, step, marks=() if (when, step) in ALWAYS else pytest.mark.slow)
    for name in JUDGES
    for when, step in AT_THE_PROVIDER + IN_THE_WORKER
    if (name, step) != ("anthropic", "upload")
]

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [__name__, "genai_prices.data", "resources.judges.openai_batches", "resources.judges.anthropic_batches"]
)
_live = {}


def work(folder, url, now, dies_at):
    os.environ["BAREMO_DATABASE_URL"] = url
    if dies_at:

        def die(*arguments):
            if arguments[-1] != []:  # Only once there is something to lose.
                os.kill(os.getpid(), signal.SIGKILL)

        mock.patch(dies_at, die).start()
    with open_session(folder, FakeClock(now)) as session:
        grade_due(session)


def prepare(world, name, **judge):
    world.judge |= JUDGES[name] | {"criteria_per_call": 1} | judge
    world.agent |= {"sentiment": {}, "objectives": {"items": [OFFER]}}
    world.provider.respond = quoting
    world.load([row for n in (1, 20, 300) for row in world.chat(f"c{n}", f"Tengo {n} euros")])
    world.publish()
    world.clock.advance(hours=1)


@pytest.fixture
def live(name, tmp_path_factory, new_database, provider, monkeypatch):
    if name not in _live:
        with monkeypatch.context() as patch:
            world = World(tmp_path_factory.mktemp("live"), new_database(), provider)
            patch.setenv("BAREMO_DATABASE_URL", world.url)
            prepare(world, name)
            world.grade()
        _live[name] = world.rows(GRADES), spend(world), len(provider.requests)
        world.db.close()
        provider.requests.clear()
    return _live[name]


@pytest.mark.parametrize(("name", "when", "step"), STEPS)
def test_a_killed_worker_neither_loses_a_batch_nor_pays_twice(world, provider, live, name, when, step):
    prepare(world, name, batch=["evaluation", "objectives", "sentiment"])

    def kill():
        worker.kill()
        return DROPPED

    if when != "reaching":
        getattr(provider, when)[step] = kill
    for _ in ("submits", "collects"):
        arguments = world.folder, world.url, world.clock.now(), step if when == "reaching" else None
        worker = _processes.Process(target=work, args=arguments)
        worker.start()
        worker.join()
        if worker.exitcode:
            break
        provider.finish()
        world.clock.advance(minutes=15)
    assert worker.exitcode == -signal.SIGKILL
    for dead in world.column("select worker from baremo_grading.workers"):
        with holding(world.db, Lock.WORKER, dead):  # Waits until Postgres has noticed.
            pass

    drain(world)
    grades, cost, calls = live
    assert len(grades) == 9
    assert world.rows(GRADES) == grades
    assert spend(world) == pytest.approx(cost / 2)
    assert sum(len(batch.asked) for batch in provider.batches.values()) == len(provider.requests) == calls
    assert provider.copies == []
