"""The ledger of calls, and the reservations that keep concurrent workers within a budget."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec
from psycopg.types.json import Jsonb

from baremo.batching import BUDGET_SHARE
from baremo.calls import Reply
from baremo.work import Priority
from warehouse.connection import Connection, Lock, lock_until_commit


class Call(msgspec.Struct):
    """A reservation at first, and an entry in the ledger once its outcome is known."""

    worker: int
    ticket: int
    workspace: str
    agent: str
    grader: str
    provider: str
    model: str
    called_at: datetime
    reserved_usd: float
    conversation_key: int | None = None
    is_history: bool = False
    outcome: str | None = None  # Stays None if the call was never made.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    error: str | None = None
    batch_call: str | None = None  # Its id in a batch.


class Funds(NamedTuple):
    """A workspace's budget as it stands, in USD."""

    daily: float
    monthly: float | None
    spent_today: float
    spent_this_month: float
    spent_on_history: float
    reserved: float
    unsure_today: float
    # What batches have reserved. It counts against the day on which each was opened, however long it is out.
    batched_today: float = 0
    batched_this_month: float = 0
    batched_history: float = 0

    @property
    def has_batches(self) -> bool:
        return bool(self.batched_this_month or self.batched_history)

    @property
    def without_batches(self) -> Funds:
        return self._replace(batched_today=0, batched_this_month=0, batched_history=0)

    def with_batched(self, usd: float, is_history: bool) -> Funds:
        return self._replace(
            batched_today=self.batched_today + usd,
            batched_this_month=self.batched_this_month + usd,
            batched_history=self.batched_history + usd * is_history,
        )

    def covers(self, usd: float, is_history: bool = False) -> bool:
        """Whether this could be spent if no live call were reserved. A budget of 0 stops free calls too."""
        history = self.spent_on_history + self.batched_history if is_history else 0
        left = self.daily - max(self.spent_today + self.batched_today, history)
        if self.monthly is not None:
            left = min(left, self.monthly - self.spent_this_month - self.batched_this_month)
        return 0 not in (self.daily, self.monthly) and usd <= max(left, 0)

    def can_reserve(self, usd: float, is_history: bool = False) -> bool:
        return self.covers(usd and usd + self.reserved, is_history)

    def can_batch(self, usd: float) -> bool:
        """Whether batches would still leave a share for live work. One call alone may use the last of a budget."""
        held = self.batched_today
        return not held or self.covers((held + usd) / BUDGET_SHARE - held)


_RESERVED = "workspace, agent, conversation_key, grader, provider, model, called_at, reserved_usd"
_SETTLED = """
    outcome, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, seconds, error, batch_call
"""
# Follows a CTE named `entries`.
_ENTER = f"""
    entered as (
        insert into baremo_grading.judge_calls ({_RESERVED}, {_SETTLED})
        select {_RESERVED}, {_SETTLED} from entries
        returning call_id, workspace, called_at, cost_usd, coalesce(cost_usd, reserved_usd) as usd
    ), noted as (
        insert into baremo_grading.changes select 'call', call_id from entered
    )
    insert into baremo_grading.daily_spend as spend
    select workspace, (called_at at time zone timezone)::date, sum(usd), sum(usd - coalesce(cost_usd, 0))
    from entered join baremo_raw.workspaces on name = workspace group by 1, 2 order by 1, 2
    on conflict (workspace, local_date)
    do update set usd = spend.usd + excluded.usd, unsure_usd = spend.unsure_usd + excluded.unsure_usd
"""


def lock_budgets(connection: Connection) -> None:
    """One lock for all workspaces: it is held for milliseconds, and one lock cannot deadlock."""
    lock_until_commit(connection, Lock.BUDGET)


def read_funds(connection: Connection, workspace: str, now: datetime) -> Funds:
    query = """
        select daily_usd::float, monthly_usd::float,
            (select coalesce(sum(usd), 0)::float from baremo_grading.daily_spend
             where workspace = name and local_date = today),
            (select coalesce(sum(usd), 0)::float from baremo_grading.daily_spend
             where workspace = name and local_date between date_trunc('month', today)::date and today),
            (select coalesce(sum(usd), 0)::float from baremo_grading.history_spend where workspace = name),
            (select coalesce(sum(reserved_usd), 0)::float from baremo_grading.reservations where workspace = name),
            (select coalesce(sum(unsure_usd), 0)::float from baremo_grading.daily_spend
             where workspace = name and local_date = today),
            batched.*
        from baremo_raw.workspaces, cast(%s at time zone timezone as date) as today, lateral (
            select coalesce(sum(reserved_usd) filter (where day = today), 0),
                coalesce(sum(reserved_usd) filter (where day >= date_trunc('month', today)::date), 0),
                coalesce(sum(reserved_usd) filter (where is_history), 0)
            from baremo_grading.batches, cast(opened_at at time zone timezone as date) as day
            where workspace = name and state <> 'closed'
        ) as batched
        where name = %s
    """
    return Funds(*connection.execute(query, [now, workspace]).fetchall()[0])


def reserve(connection: Connection, calls: list[Call]) -> None:
    """Call `lock_budgets` and `read_funds` first, in the same transaction."""
    if calls:
        connection.execute(
            """
            insert into baremo_grading.reservations
            select * from jsonb_populate_recordset(null::baremo_grading.reservations, %s)
            """,
            [Jsonb(calls)],
        )


def settle(connection: Connection, calls: list[Call]) -> None:
    """Turn one worker's reservations into entries. Call `lock_budgets` first."""
    if not calls:
        return
    made = [call for call in calls if call.outcome]
    connection.execute(
        f"""
        with released as (
            delete from baremo_grading.reservations where worker = %s and ticket = any(%b::bigint[])
        ), entries as (
            select * from jsonb_populate_recordset(null::baremo_grading.judge_calls, %s)
        ), {_ENTER}
        """,
        [calls[0].worker, [call.ticket for call in calls], Jsonb(made)],
    )
    for workspace in {call.workspace for call in made if call.is_history}:
        history = [call for call in made if call.is_history and call.workspace == workspace]
        connection.execute(
            """
            insert into baremo_grading.history_spend as spend values (%s, %s)
            on conflict (workspace) do update set usd = spend.usd + excluded.usd
            """,
            [
                workspace,
                sum(call.reserved_usd if call.cost_usd is None else call.cost_usd for call in history),
            ],
        )


def amend(connection: Connection, conversation_key: int, batch_call: str, reply: Reply) -> None:
    """A batch's calls are entered when it is collected, which is before an answer can be found invalid."""
    query = """
        with amended as (
            update baremo_grading.judge_calls set outcome = %s, error = %s
            where conversation_key = %s and batch_call = %s returning call_id
        )
        insert into baremo_grading.changes select 'call', call_id from amended
    """
    connection.execute(query, [reply.outcome.value, reply.text, conversation_key, batch_call])


def steady_graders(connection: Connection, model: str, since: datetime) -> set[tuple[str, str, str]]:
    """Each workspace, agent and grader that has called this model in more than one minute since then."""
    query = """
        select workspace, agent, grader
        from (select * from baremo_grading.judge_calls order by call_id desc limit 1000) as latest
        where model = %s and called_at > %s and batch_call is null
        group by 1, 2, 3 having max(called_at) - min(called_at) >= interval '1 minute'
    """
    return set(connection.execute(query, [model, since]).fetchall())


def write_off(connection: Connection, workers: Collection[int]) -> None:
    """Enter what dead workers had reserved. Those calls may have been billed."""
    lock_budgets(connection)
    connection.execute(
        f"""
        with released as (
            delete from baremo_grading.reservations where worker = any(%s) returning *
        ), entries as (
            select (jsonb_populate_record(
                null::baremo_grading.judge_calls, to_jsonb(released) || '{{"outcome": "interrupted"}}'
            )).* from released
        ), {_ENTER}
        """,
        [list(workers)],
    )


def renew_history_allowance(connection: Connection) -> None:
    """Once no history is waiting, the next to be loaded gets a day's budget of its own."""
    # In the order of the backlog's index, or Postgres may look for the first row by reading all work.
    connection.execute(f"""
        delete from baremo_grading.history_spend as spend where (
            select id from baremo_grading.work
            where status = 'waiting' and workspace = spend.workspace and priority = {Priority.HISTORY}
            order by agent, last_message_at desc limit 1
        ) is null
    """)
