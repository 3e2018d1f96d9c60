"""What must hold after any fault."""

from collections import Counter

from tests.faults.rig import CONCURRENCY
from warehouse.connection import value

_JOINED = "join baremo_raw.conversations using (conversation_key)"
# Each mart's rows, and the same as the source tables have them.
_MARTS = {
    "dim_conversations": (
        "conversation_key, message_count",
        "select conversation_key, count(*) from baremo_raw.messages group by 1",
    ),
    "fct_evaluations": (
        "conversation_key, overall_score::float",
        "select conversation_key, score from baremo_grading.grades",
    ),
    "fct_criterion_results": (
        "conversation_key, criterion",
        "select conversation_key, jsonb_path_query(result, '$.criteria.criterion') #>> '{}' from baremo_grading.grades",
    ),
    "fct_grading_status": (
        "conversation_key, grader, status",
        "select conversation_key, grader, status from baremo_grading.work",
    ),
    "fct_judge_calls": (
        "call_id, outcome, cost_usd",
        "select call_id, outcome, cost_usd from baremo_grading.judge_calls",
    ),
    "agg_evaluation_daily": ("sum(graded)", "select count(*) from baremo_grading.grades"),
    "agg_spend_daily": ("sum(calls)", "select count(*) from baremo_grading.judge_calls"),
}


def faults_found(rig, connection):
    """Everything that is wrong, in words."""
    found = []

    def counts(query):
        return Counter(connection.execute(query).fetchall())

    def compare(name, actual, expected):
        if actual != expected:
            found.append(f"{name}: missing {list(expected - actual)[:3]}, extra {list(actual - expected)[:3]}")

    stored = counts(f"select workspace, conversation_id, message_number, text from baremo_raw.messages {_JOINED}")
    compare("messages", stored, Counter(rig.messages))
    once_each = Counter({(ticket,) for _, ticket, _, _ in rig.messages})
    compare("grades", counts(f"select conversation_id from baremo_grading.grades {_JOINED}"), once_each)
    current = "baremo_grading.work join baremo_grading.grades using (grade_id, conversation_key)"
    compare("work", counts(f"select conversation_id from {current} {_JOINED} where status = 'graded'"), once_each)

    calls = f"select conversation_id from baremo_grading.judge_calls {_JOINED}"
    compare("calls of known cost", counts(f"{calls} where cost_usd > 0"), once_each)
    billed = Counter({(ticket,): times for ticket, times in rig.provider.billed.items()})
    if unpaid := once_each - billed:
        found.append(f"grades that the provider never gave: {list(unpaid)[:3]}")
    if hidden := billed - once_each - counts(f"{calls} where cost_usd is null"):
        found.append(f"calls paid again that the ledger does not show: {list(hidden)[:3]}")
    spend = """
        select (select sum(usd) from baremo_grading.daily_spend)
            = (select sum(coalesce(cost_usd, reserved_usd)) from baremo_grading.judge_calls)
    """
    if not value(connection, spend):
        found.append("the budget's spend is not the ledger's")
    if value(connection, "select count(*) from baremo_grading.reservations"):
        found.append("reservations are left")

    for mart, (columns, source) in _MARTS.items():
        compare(mart, counts(f"select {columns} from baremo_analytics.{mart}"), counts(source))
    return found


class Audit:
    """Start it before the fault."""

    def __init__(self, rig):
        self.rig = rig
        self.unknown_before = self._unknown()

    def findings(self):
        with self.rig.connect() as connection, connection.transaction():
            connection.execute("set transaction isolation level repeatable read")
            return faults_found(self.rig, connection)

    def passes(self, strikes=1, cut_off=0):
        """Returns how many calls are of unknown cost. Every call that was paid again is among them."""
        assert self.findings() == []
        unknown = self._unknown() - self.unknown_before
        assert unknown <= strikes * 2 * CONCURRENCY + cut_off
        return unknown

    def _unknown(self):
        return self.rig.value("select count(*) from baremo_grading.judge_calls where cost_usd is null")
