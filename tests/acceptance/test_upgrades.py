"""What a release stored, or a backup holds, must open whole.

Each archive in tests/released holds that release's demo project with two more files loaded, one review and one
model-written label, and its warehouse as `pg_dump --no-owner --no-privileges --rows-per-insert=500` wrote it.
"""

import subprocess
import tarfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.world import World, miscounted
from warehouse import embedded, tables
from warehouse.binaries import find_binaries
from warehouse.connection import connect

RELEASES = sorted((Path(__file__).parents[1] / "released").glob("*.tar.xz"))
# An upgrade builds the marts again, and loading a file again is noted.
MOVING = {"migrations", "mart_build", "loads", "rejected_rows"}


def contents(world, stored):
    """In the columns that the release had. Sums may round differently in their last digits."""
    found = {}
    for table in stored:
        columns = ", ".join(f'"{name}"' for name in table.columns if (table.name, name) != ("work", "revision"))
        rows = world.db.execute(f"select {columns} from {table.schema}.{table.name}")
        found[table.name] = sorted(str([round(v, 9) if isinstance(v, float) else v for v in row]) for row in rows)
    return found


@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.name)
def test_an_upgrade_keeps_every_row_and_view_and_pays_for_nothing(
    archive, tmp_path, new_database, provider, monkeypatch
):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    url = new_database("template0")
    with connect(url) as connection:
        connection.execute((tmp_path / "warehouse.sql").read_bytes())
    monkeypatch.setenv("BAREMO_DATABASE_URL", url)
    world = World(tmp_path, url, provider)
    world.settings = YAML(typ="safe").load(tmp_path / "baremo.yaml")
    world.clock.time = world.value("select max(loaded_at) from baremo_raw.loads")
    with world.db:
        world.db.execute("create view mine as select * from baremo_analytics.agg_criterion_daily")
        stored = [t for t in tables.in_schemas(world.db, *tables.OPERATIONAL, tables.MARTS) if t.name not in MOVING]
        before = contents(world, stored)
        assert len(before["grades"]) > 200 and before["labels"] and before["reviews"]

        ran = world.command("run", *(tmp_path / name for name in ("conversations.jsonl", "rows.csv", "no-ids.jsonl")))
        assert "This run graded nothing new: 0 calls" in ran.output and "differs" not in ran.output
        assert world.value("select count(*) from baremo_grading.sub_criteria")
        after = contents(world, stored)
        assert [name for name in before if after[name] != before[name]] == []
        assert world.value("select count(*) from mine") == len(before["agg_criterion_daily"])
        assert miscounted(world.db) == []


def test_a_backup_restores_as_the_manual_says(demo_world, new_database, tmp_path, monkeypatch):
    world, dump, url = demo_world, tmp_path / "baremo.dump", new_database("template0")
    programs = find_binaries(embedded.home(), world.db.info.server_version // 10000)
    stored = tables.in_schemas(world.db, *tables.OPERATIONAL, tables.MARTS)
    before = contents(world, stored)
    for command in (
        ["pg_dump", "--format=custom", "--exclude-schema=baremo_dagster", f"--file={dump}", world.url],
        ["pg_restore", "--no-owner", "--single-transaction", f"--dbname={url}", dump],
    ):
        subprocess.run([programs / command[0], *command[1:]], check=True)
    world.db.close()
    world.db = connect(url)
    assert contents(world, stored) == before
    monkeypatch.setenv("BAREMO_DATABASE_URL", url)
    ran = world.command("run")
    assert ran.code == 0 and "This run graded nothing new: 0 calls" in ran.output
