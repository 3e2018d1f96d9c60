"""Every fault, under `baremo up`. Nothing is done to help, so these wait out the product's real pauses."""

import shutil
from contextlib import contextmanager, suppress

import httpx2
import pytest

from benchmarks.processes import redis
from pipelines.cli.supervising import MAX_RESTARTS
from tests.faults.audit import Audit
from tests.faults.provider import error, for_the_next, hang, now_and_then
from tests.faults.rig import CONCURRENCY, eventually, is_alive

pytestmark = pytest.mark.slow
# By a word of each one's command line.
WORKER, CODE_SERVER, DAEMON, WEBSERVER = "spawn_main", "api grpc", "dagster._daemon", "dagster_webserver"


@pytest.fixture(scope="module")
def up(built_rig):
    """The same one must outlast every fault, and then stop cleanly."""
    up = built_rig.up()
    yield up
    children = up.descendants("")
    built_rig.start("down").ends()
    up.ends()
    eventually(lambda: not any(map(is_alive, children)), 30)


@contextmanager
def struck_in(rig, up, step, strikes=1):
    """Around the fault. Afterwards all must come right, with no run left in a slot of the queue."""
    audit = Audit(rig)
    with rig.held_in(step) as reached:
        rig.new_file(into="inbox")
        reached()
        yield
    unfinished = "select count(*) from baremo_dagster.runs where status in ('STARTED', 'STARTING')"

    def has_settled():
        assert up.is_running, up.output
        return rig.is_reachable() and not rig.value(unfinished) and not audit.findings()

    eventually(has_settled, pause=1)
    audit.passes(strikes)
    eventually(lambda: serves_the_code(rig.port), pause=1)


def serves_the_code(port):
    query = {"query": "{repositoriesOrError {... on RepositoryConnection {nodes {jobs {name}}}}}"}
    with suppress(httpx2.TransportError):
        return "baremo_pipeline" in httpx2.post(f"http://127.0.0.1:{port}/graphql", json=query, trust_env=False).text


def kill(up, *words):
    for victims in [up.descendants(word) for word in words]:
        assert victims
        for victim in victims:
            victim.kill()


@pytest.mark.parametrize("step", ["load", "grading", "marts"])
def test_a_killed_worker_is_replaced(rig, up, step):
    with struck_in(rig, up, step):
        kill(up, WORKER)


@pytest.mark.parametrize("victim", [DAEMON, WEBSERVER, CODE_SERVER])
def test_a_killed_part_of_dagster_is_started_again_and_the_run_goes_on(rig, up, victim):
    with struck_in(rig, up, "grading", strikes=0):
        kill(up, victim)
    assert up.descendants(victim)


def test_a_run_that_dies_with_all_of_dagster_is_failed(rig, up):
    failed = "select count(*) from baremo_dagster.event_logs where event like '%Its process was killed%'"
    before = rig.value(failed)
    with struck_in(rig, up, "grading"):
        kill(up, CODE_SERVER, WORKER, DAEMON, WEBSERVER)
    assert rig.value(failed) > before


def test_up_gives_up_on_a_daemon_that_keeps_dying(new_rig):
    up = new_rig.up()
    others = up.descendants(CODE_SERVER) + up.descendants(WEBSERVER)
    for _ in range(MAX_RESTARTS + 1):
        (daemon,) = eventually(lambda: up.descendants(DAEMON))
        daemon.kill()
        eventually(lambda daemon=daemon: not is_alive(daemon))
    assert "Dagster's daemon keeps stopping" in up.ends(1)
    assert not any(map(is_alive, others))


@pytest.mark.parametrize(("step", "mode"), [("load", "kill"), ("grading", "immediate"), ("marts", "fast")])
def test_everything_carries_on_after_a_restart_of_postgres(rig, up, step, mode):
    with struck_in(rig, up, step):
        rig.stop_postgres(mode)


@pytest.mark.parametrize("trouble", [error(503, "Down."), error(401, "Revoked.")], ids=["outage", "revoked_key"])
def test_work_resumes_once_the_provider_is_mended(rig, up, trouble):
    with struck_in(rig, up, "grading", strikes=0):
        rig.provider.trouble = trouble
        rig.provider.resume()
        held = "select count(*) from baremo_grading.holds where until > now()"
        eventually(lambda: rig.provider.turned_away and rig.value(held) and "WORKER" not in rig.locks(), pause=1)
        rig.provider.trouble = None


@pytest.mark.parametrize("trouble", ["storm", "hang"])
def test_passing_trouble_is_ridden_out(rig, up, trouble):
    rig.set_timeout(5)
    storm = for_the_next(30, now_and_then(error(429, "Slow down."), 0.6, rig.chance))
    with struck_in(rig, up, "grading"):
        rig.provider.trouble = storm if trouble == "storm" else for_the_next(CONCURRENCY, hang)
    assert rig.provider.turned_away


def test_a_run_from_the_command_line_shares_the_job_and_is_failed_if_killed(rig, up):
    with struck_in(rig, up, "grading"):
        run = rig.start("run", rig.new_file())
        eventually(lambda: rig.value("select count(distinct worker) from baremo_grading.reservations") >= 2)
        run.kill()


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server on PATH")
def test_a_backlog_is_sent_to_the_workers_and_finished_when_one_is_killed(new_rig, monkeypatch):
    new_rig.start("run", new_rig.new_file(5)).ends()
    with redis() as broker:
        monkeypatch.setenv("BAREMO_BROKER_URL", broker)
        monkeypatch.setenv("BAREMO_DATABASE_URL", new_rig.url)
        audit, _ = Audit(new_rig), new_rig.up()
        workers = [new_rig.start("worker") for _ in range(2)]
        eventually(lambda: all("Waiting" in worker.output for worker in workers))
        with new_rig.held_in("grading"):
            new_rig.new_file(800, into="inbox")
            calling = "select count(distinct worker) from baremo_grading.reservations"
            eventually(lambda: new_rig.value(calling) == 3, pause=1)  # The pipeline's run is the third.
            workers[0].kill()
        eventually(lambda: not audit.findings(), pause=1)
        assert audit.passes() > 0
        new_rig.start("down").ends()
        workers[1].process.terminate()
        workers[1].ends()
