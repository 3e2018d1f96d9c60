"""Who is on duty. One run at a time keeps grading, and one keeps the marts up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from warehouse.connection import Connection, Lock, column, holders, value


class Duty(IntEnum):
    GRADING = 1
    MARTS = 2


@contextmanager
def taking(connection: Connection, duty: Duty) -> Iterator[bool]:
    """False if another run has it. It is free again as soon as its holder dies."""
    key = [Lock.DUTY.value, duty.value]
    is_ours = bool(value(connection, "select pg_try_advisory_lock(%s::integer, %s::integer)", key))
    try:
        yield is_ours
    finally:
        if is_ours and not connection.closed:
            connection.execute("select pg_advisory_unlock(%s::integer, %s::integer)", key)


def is_taken(connection: Connection, duty: Duty) -> bool:
    return duty.value in column(connection, holders(Lock.DUTY))
