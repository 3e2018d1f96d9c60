"""Database roles. Their privileges and row security are derived by rule, so they reach marts that come later."""

from typing import Literal, NamedTuple

from psycopg.sql import SQL, Identifier
from psycopg.sql import Literal as Value

from baremo.text import digest
from warehouse import tables
from warehouse.connection import Connection, column, value
from warehouse.tables import MARTS, OPERATIONAL, OWNER, Table

Level = Literal["scores", "analyst", "administrator"]

# Columns of any mart that hold a transcript's own words.
QUOTES = {"quote", "source_label"}
# Those that say who the visitor is, or hold the judge's prose, which may repeat what they said.
PERSONAL = {
    *("visitor_id", "visitor_name", "url", "metadata", "summary", "reasoning", "analysis", "text", "note"),
    *("strengths", "weaknesses", "recommendations", "what_happened", "should_have", "fct_quality_results.reason"),
}
_HIDDEN = {"analyst": QUOTES, "scores": QUOTES | PERSONAL}
_SCHEMAS = (*OPERATIONAL, MARTS, "baremo_dagster")


class Grant(NamedTuple):
    role: str
    level: Level
    workspaces: list[str]  # Empty for an administrator, who has them all.


def grants(connection: Connection) -> list[Grant]:
    """Leaves out a role that has since been dropped."""
    query = "select access.* from baremo_grading.access join pg_roles on rolname = role_name order by 1"
    return [Grant(*row) for row in connection.execute(query)]


def is_owner(connection: Connection) -> bool:
    return bool(value(connection, f"select pg_has_role({OWNER}, 'usage')"))


def role_exists(connection: Connection, role: str) -> bool:
    return bool(value(connection, "select 1 from pg_roles where rolname = %s", [role]))


def is_unconfinable(connection: Connection, role: str) -> bool:
    """Whether it can read past any policy or column privilege."""
    query = f"""
        select 1 from pg_roles where pg_has_role(%s, oid, 'member') and (
            rolsuper or rolbypassrls or rolname = 'pg_read_all_data' or oid = {OWNER} or (rolname <> %s and rolname in (
                select role_name from baremo_grading.access where level = 'administrator'
            ))
        )
    """
    return bool(value(connection, query, [role, role]))


def create_login(connection: Connection, role: str, password: str) -> None:
    # Hashed here, so that the server's log cannot hold it.
    hashed = connection.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256").decode()
    connection.execute(SQL("create role {} login password {}").format(Identifier(role), Value(hashed)))


def put(connection: Connection, grant: Grant) -> None:
    """Replaces whatever the role had. Call `apply` in the same transaction."""
    remove(connection, grant.role)
    connection.execute("insert into baremo_grading.access values (%s, %s, %s)", grant)


def remove(connection: Connection, role: str) -> bool:
    """Call `apply` in the same transaction."""
    had = connection.execute("delete from baremo_grading.access where role_name = %s", [role]).rowcount
    connection.execute("update baremo_grading.access_state set digest = ''")
    if had and role_exists(connection, role) and not _owns(connection, role):
        for statement in (
            "revoke all on all tables in schema {schemas} from {role}",
            "revoke all on all sequences in schema {schemas} from {role}",
            "revoke all on schema {schemas} from {role}",
            "alter default privileges for role {owner} in schema {schemas} revoke all on tables from {role}",
            "alter default privileges for role {owner} in schema {schemas} revoke all on sequences from {role}",
        ):
            _run(connection, statement, role)
    return bool(had)


def apply(connection: Connection) -> None:
    """Bring privileges and policies up to date. It locks the marts, so it does nothing unless something changed."""
    granted, applied = grants(connection), value(connection, "select digest from baremo_grading.access_state")
    if not granted and applied is None:
        return
    marts = tables.in_schemas(connection, MARTS)
    state = digest(granted, marts, sorted(QUOTES), sorted(PERSONAL))
    if state == applied or not is_owner(connection):
        return
    readers = [grant for grant in granted if grant.level != "administrator"]
    with connection.transaction():
        for grant in granted:
            _let_in(connection, grant)
        # One with no workspace could not be confined, so it is not shown.
        for mart in (mart for mart in marts if "workspace" in mart.columns):
            _confine(connection, mart, readers)
        connection.execute("delete from baremo_grading.access_state")
        connection.execute("insert into baremo_grading.access_state values (true, %s)", [state])


def _let_in(connection: Connection, grant: Grant) -> None:
    writes = "select, insert, update, delete"
    statements = (
        [
            "grant usage on schema {schemas} to {role}",
            f"grant {writes} on all tables in schema {{schemas}} to {{role}}",
            "grant usage on all sequences in schema {schemas} to {role}",
            f"alter default privileges for role {{owner}} in schema {{schemas}} grant {writes} on tables to {{role}}",
            "alter default privileges for role {owner} in schema {schemas} grant usage on sequences to {role}",
        ]
        if grant.level == "administrator"
        else [
            f"grant usage on schema {MARTS}, baremo_grading to {{role}}",
            "grant select on baremo_grading.migrations to {role}",  # `baremo sql` checks the schema's version.
        ]
    )
    for statement in statements:
        _run(connection, statement, grant.role)


def _confine(connection: Connection, mart: Table, readers: list[Grant]) -> None:
    table = mart.identifier
    ours = "select polname from pg_policy where polrelid = %s and starts_with(polname, 'baremo_')"
    for policy in column(connection, ours, [mart.oid]):
        connection.execute(SQL("drop policy {} on {}").format(Identifier(policy), table))
    # Whoever else has been let in, such as an administrator or a role granted by hand, still sees every row.
    others = """
        alter table {} enable row level security;
        create policy baremo_others on {} using (
            not exists (select from pg_roles where rolname = any({}::name[]) and pg_has_role(oid, 'member'))
        )
    """
    connection.execute(SQL(others).format(table, table, Value([reader.role for reader in readers])))
    for number, reader in enumerate(readers, 1):
        role, hidden = Identifier(reader.role), _HIDDEN[reader.level]
        shown = [name for name in mart.columns if hidden.isdisjoint((name, f"{mart.name}.{name}"))]
        columns = SQL("") if shown == mart.columns else SQL("({})").format(SQL(", ").join(map(Identifier, shown)))
        statements = """
            create policy {policy} on {table} for select to {role} using (workspace = any({workspaces}::text[]));
            revoke all on {table} from {role};
            grant select {columns} on {table} to {role}
        """
        policy, workspaces = Identifier(f"baremo_reader_{number}"), Value(reader.workspaces)
        connection.execute(
            SQL(statements).format(policy=policy, table=table, role=role, workspaces=workspaces, columns=columns)
        )


def _owns(connection: Connection, role: str) -> bool:
    return bool(value(connection, f"select pg_get_userbyid({OWNER}) = %s", [role]))


def _run(connection: Connection, statement: str, role: str) -> None:
    owner = Identifier(value(connection, f"select pg_get_userbyid({OWNER})"))
    schemas = SQL(", ").join(map(Identifier, _SCHEMAS))
    connection.execute(SQL(statement).format(role=Identifier(role), schemas=schemas, owner=owner))
