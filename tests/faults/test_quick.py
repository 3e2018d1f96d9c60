"""The slice that every test run includes. The faults share runs, since each run costs seconds to start."""

from tests.faults.audit import Audit, faults_found
from tests.faults.provider import break_off, error, for_the_next
from tests.faults.rig import eventually

DAMAGE = {
    "messages": "delete from baremo_raw.messages where message_number = 2",
    "grades": """
        insert into baremo_grading.grades
        select (jsonb_populate_record(grades, '{"grade_id": 0}')).* from baremo_grading.grades limit 1
    """,
    "work": "update baremo_grading.work set status = 'waiting', reason = 'queued'",
    "calls paid again": "delete from baremo_grading.judge_calls where cost_usd is null",
    "the budget's spend": "update baremo_grading.daily_spend set usd = usd - unsure_usd",
    "fct_evaluations": "update baremo_analytics.fct_evaluations set overall_score = 1",
    "agg_spend_daily": "delete from baremo_analytics.agg_spend_daily",
}


def test_one_fault_after_another_loses_nothing_and_the_audit_would_tell(new_rig):
    rig, provider = new_rig, new_rig.provider
    audit, file = Audit(rig), rig.new_file(120)

    with rig.held_in("grading") as reached:
        run = rig.start("run", file)
        reached()
        run.kill()

    with rig.held_in("grading") as reached:
        run = rig.start("run", file)
        reached()
        rig.stop_postgres("immediate")
        provider.trouble = for_the_next(6, error(429, "Slow down.", {"retry-after-ms": "50"}))
    with rig.held_in("grading") as reached:
        reached()
        provider.trouble = error(401, "This key was revoked.")
    assert "judge_key_rejected" in run.ends(1)

    provider.trouble = for_the_next(2, break_off)
    with rig.held_in("marts") as reached:
        run = rig.start("run")
        reached()
        run.kill()
        eventually(lambda: not rig.locks())

    file = rig.new_file()
    for run in [rig.start("run", file), rig.start("run", file)]:
        run.ends()
    assert audit.passes(strikes=2, cut_off=2) > 2

    with rig.connect() as connection:
        for finding, damage in DAMAGE.items():
            with connection.transaction(force_rollback=True):
                connection.execute(damage)
                assert any(found.startswith(finding) for found in faults_found(rig, connection)), finding
