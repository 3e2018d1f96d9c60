"""Baremo's tables as Postgres lists them, for the rules that must hold for every one, later ones included."""

from typing import NamedTuple

from psycopg.sql import Identifier

from warehouse.connection import Connection

MARTS = "baremo_analytics"
OPERATIONAL = ("baremo_raw", "baremo_grading")
OWNER = "(select relowner from pg_class where oid = 'baremo_grading.migrations'::regclass)"


class Table(NamedTuple):
    schema: str
    name: str
    columns: list[str]
    oid: int  # Tells a table from one that was built again under its name.

    @property
    def identifier(self) -> Identifier:
        return Identifier(self.schema, self.name)


def in_schemas(connection: Connection, *schemas: str) -> list[Table]:
    query = f"""
        select nspname, relname, array(
            select attname::text from pg_attribute
            where attrelid = pg_class.oid and attnum > 0 and not attisdropped order by attnum
        ), pg_class.oid
        from pg_class join pg_namespace on relnamespace = pg_namespace.oid
        where nspname = any(%s) and relkind = 'r'
            and pg_has_role(relowner, {OWNER}, 'member')  -- Not what someone else keeps there.
        order by 1, 2
    """
    return [Table(*row) for row in connection.execute(query, [list(schemas)])]
