import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.batch_provider import BatchProvider
from tests.support.world import World, miscounted
from warehouse import embedded
from warehouse.connection import connect
from warehouse.migrate import migrate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.app"]

_databases = count(1)
_OWN_VARIABLES = ("BAREMO_DATABASE_URL", "BAREMO_PROJECT", "BAREMO_BROKER_URL")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    """No test sees the developer's keys, warehouse or Dagster."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "DAGSTER_")) or name in _OWN_VARIABLES:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def server_url():
    """A real Postgres, with a migrated database for each test to clone."""
    folder = Path(tempfile.mkdtemp(prefix="test-", dir=embedded.home()))
    url = embedded.start(folder)
    with connect(url) as connection:
        connection.execute("alter system set fsync = off")
        connection.execute("select pg_reload_conf()")
        migrate(connection)
    yield url.removesuffix("/baremo")
    embedded.remove(folder)


@pytest.fixture
def new_database(server_url):
    """Makes databases: migrated ones, or empty ones from `template0`."""
    names = []

    def create(template="baremo"):
        names.append(f"test_{next(_databases)}")
        admin.execute(f"create database {names[-1]} template {template}")
        return f"{server_url}/{names[-1]}"

    with connect(f"{server_url}/postgres") as admin:
        yield create
        for name in names:
            admin.execute(f"drop database {name} with (force)")


@pytest.fixture(scope="session")
def _provider_server():
    provider = BatchProvider()
    yield provider
    provider.close()


@pytest.fixture
def provider(_provider_server):
    _provider_server.reset()
    return _provider_server


@pytest.fixture
def world(tmp_path, new_database, provider, monkeypatch):
    url = new_database()
    monkeypatch.setenv("BAREMO_DATABASE_URL", url)
    world = World(tmp_path, url, provider)
    provider.now = world.clock.now
    yield world
    with world.db:
        assert world.db.closed or miscounted(world.db) == []


@pytest.fixture
def scratch():
    """A folder for projects that start servers of their own, which are removed afterwards."""
    folder = Path(tempfile.mkdtemp(prefix="baremo-test-")).resolve()
    folder.chmod(0o755)
    yield folder
    for pointer in folder.rglob(".baremo/server"):
        if (server := embedded.home() / pointer.read_text()).exists():
            embedded.remove(server)
    shutil.rmtree(folder)


@pytest.fixture
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public data and benchmark kit in ../shared")
    return folder
