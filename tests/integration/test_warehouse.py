import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from baremo.errors import Unavailable, UserError
from resources.database import database_url, open_warehouse
from warehouse import binaries, embedded
from warehouse.connection import connect, value
from warehouse.migrate import MIGRATIONS, migrate


def test_migrations_apply_once_however_many_processes_start_together(new_database):
    url = new_database("template0")

    def start(_):
        with connect(url) as connection:
            migrate(connection)
            return value(connection, "select count(*) from baremo_grading.migrations")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(start, range(4))) == {len(list(MIGRATIONS.glob("*.sql")))}


def test_a_failed_migration_leaves_nothing_and_an_older_baremo_is_refused(world, tmp_path):
    folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (folder / "9999_next.sql").write_text("create table next (); select 1 / 0")
    with pytest.raises(psycopg.DataError):
        migrate(world.db, folder)
    (folder / "9999_next.sql").write_text("create table next ()")
    migrate(world.db, folder)
    with pytest.raises(UserError, match="newer Baremo"):
        migrate(world.db)


def test_connection_errors_never_show_the_password():
    for url, kind in (
        ("postgres//me:hunter2@x", UserError),
        (f"postgresql://me:hunter2@127.0.0.1:{embedded.free_port()}", Unavailable),
    ):
        with pytest.raises(kind) as error:
            connect(url)
        assert "hunter2" not in str(error.value)


def test_the_embedded_server_is_private_and_follows_its_project(scratch):
    project = scratch / "one"
    project.mkdir()
    with open_warehouse(project) as connection:
        connection.execute("create table kept as select 7")
        assert value(connection, "show listen_addresses") == "127.0.0.1"
    url, server = database_url(project), embedded.server_folder(project)
    assert server.stat().st_mode & 0o077 == 0
    assert server.stat().st_uid != 0
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(url, password="guess")

    assert embedded.stop(server)
    assert not embedded.stop(server)
    moved = project.rename(scratch / "two")
    with open_warehouse(moved) as connection:
        assert value(connection, "table kept") == 7
    assert embedded.server_folder(shutil.copytree(moved, scratch / "copy")) != server


@pytest.mark.slow
def test_a_machine_with_no_postgres_gets_one(scratch, monkeypatch):
    monkeypatch.setattr(binaries, "_system_binaries", lambda: None)
    monkeypatch.setenv("BAREMO_HOME", os.fspath(scratch / "home"))
    with open_warehouse(scratch) as connection:
        assert connection.info.server_version // 10000 == binaries.DOWNLOADED_MAJOR
    embedded.remove(embedded.server_folder(scratch))
