"""Connects as each role."""

import re
from itertools import count

import psycopg
import pytest
from psycopg.sql import SQL, Identifier

from resources import dbt
from tests.support.privacy import grade_everything, quoting, turn_everything_on
from warehouse import tables
from warehouse.connection import column, connect, value

_roles = count(1)  # They belong to the server, and outlive a test's database.


def granted(world, *options):
    ran = world.command("db", "grant", f"Role {next(_roles)}", *options)
    return re.search(r"postgresql://\S+", ran.output)[0]


def readable(url, world):
    """All that a role can read, by table and column."""
    found = {}
    with connect(url) as connection:
        for table in tables.in_schemas(world.db, tables.MARTS, *tables.OPERATIONAL):
            for name in table.columns:
                query = SQL("select {}::text from {}").format(Identifier(name), table.identifier)
                try:
                    found[table.name, name] = set(column(connection, query))
                except psycopg.errors.InsufficientPrivilege:
                    continue
    return found


def holding(found, text):
    return {where for where, values in found.items() if text in str(values)}


def test_what_each_role_can_and_cannot_do(world, provider, monkeypatch):
    turn_everything_on(world)
    world.settings["workspaces"]["other"] = world.workspace
    provider.respond = lambda asked: quoting(asked, in_prose="Prosa" in asked.user)
    for name in ("acme", "other"):
        world.load(world.chat("c1", "Zyxwvu", workspace=name, visitor_name="Quirina", visitor_id="Quirina"))
        world.load(world.chat("c2", "Prosa", workspace=name))
    grade_everything(world)
    # Before any mart exists.
    analyst, scores = granted(world, "--workspace", "acme"), granted(world, "--workspace", "other", "--scores-only")
    admin = granted(world, "--admin")
    world.build_marts()

    seen = readable(analyst, world)
    assert {table for table, _ in seen} == dbt.mart_names() | {"migrations"}
    assert {name for (_, key), values in seen.items() if key == "workspace" for name in values} == {"acme"}
    assert (holding(seen, "Zyxwvu"), ("fct_evaluations", "summary") in holding(seen, "Prosa")) == (set(), True)
    seen = readable(scores, world)
    assert seen["fct_evaluations", "workspace"] == {"other"}
    assert holding(seen, "Zyxwvu") | holding(seen, "Prosa") | holding(seen, "Quirina") == set()
    assert {("messages", "text"), ("fct_evidence", "quote")} <= holding(readable(admin, world), "Zyxwvu")
    with connect(analyst) as connection:
        for statement in ("delete from baremo_analytics.fct_evaluations", "create table baremo_analytics.mine ()"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)

    def command(url, *arguments):
        monkeypatch.setenv("BAREMO_DATABASE_URL", url)
        return world.command(*arguments)

    assert command(analyst, "sql", "select count(*) from fct_evaluations", "--format=csv").output == "count\n2\n"
    world.agent["language"] = "pt"
    for arguments in (["publish"], ["explain", "c1"], ["forget", "c1"], ["db", "grant", "me", "--admin"]):
        ran = command(analyst, *arguments)
        assert (ran.code, "permission denied" in ran.output) == (2, True)
    assert "only an administrator can publish" in command(world.url, "publish").output
    assert command(admin, "publish").code == 0
    assert world.value("select max(version) from baremo_grading.agent_versions") == 2
    assert "Only the role that owns" in command(admin, "db", "grant", "me", "--admin").output
    assert command(admin, "forget", "c1", "--workspace", "acme").code == 0  # It refreshes the marts.
    assert readable(analyst, world)["fct_evaluations", "conversation_id"] == {"c2"}


def test_a_grant_replaces_the_last_and_leaves_roles_granted_by_hand_alone(world):
    world.settings["workspaces"]["other"] = world.workspace
    world.db.execute("""
        create table baremo_analytics.later as select unnest('{acme,other}'::text[]) as workspace, 'Hola' as quote;
        create table baremo_analytics.unconfinable as select 1 as total;
        create role by_hand; grant usage on schema baremo_analytics to by_hand;
        grant select on baremo_analytics.later to by_hand
    """)
    url = granted(world, "--admin")
    role = value(world.db, "select role_name from baremo_grading.access")
    world.command("db", "grant", role, "--workspace", "other")
    assert {k: v for k, v in readable(url, world).items() if k[0] != "migrations"} == {
        ("later", "workspace"): {"other"}
    }
    with world.db.transaction():
        world.db.execute("set local role by_hand")
        assert world.value("select count(*) from baremo_analytics.later") == 2
    assert role in world.command("db", "roles").output
    assert world.command("db", "revoke", role).code == 0
    assert readable(url, world) == {}
    world.db.execute(SQL("drop role {}").format(Identifier(role)))  # Nothing is left that depends on it.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ana"], "Give --workspace"),
        (["ana", "--workspace", "acne"], "Choose from acme"),
        (["public", "--admin"], "does not allow"),
        (["baremo", "--workspace", "acme"], "can already read everything"),
    ],
)
def test_a_grant_that_could_not_hold_is_refused(world, arguments, message):
    ran = world.command("db", "grant", *arguments)
    assert (ran.code, message in ran.output) == (2, True)
