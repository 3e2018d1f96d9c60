"""Short ways to move batches along."""

import json
import re

JUDGES = {
    "openai": {"provider": "openai", "model": "gpt-6-luna"},
    "anthropic": {"provider": "anthropic", "model": "claude-haiku-5-5"},
}


def quoting(asked):
    """An answer that only fits its own conversation: it cites the first message, and something never said."""
    first = re.search(r'^1 visitor: (".*?")', asked.user, re.M)
    said = json.loads(first[1]) if first else ""
    evidence = [{"message": 1, "quote": said}, {"message": 1, "quote": "never said"}]
    return asked.answer(c1={"evidence": evidence}, c2={"points": len(said) % 6}, summary=said)


def collect(world):
    world.provider.finish()
    world.clock.advance(minutes=15)
    return world.grade()


def drain(world):
    """Run until no work waits and no batch is open. Returns how many rounds that took."""
    world.grade()
    for rounds in range(20):
        if not world.rows(
            "select from baremo_grading.work where status = 'waiting' union all "
            "select from baremo_grading.batches where state <> 'closed'"
        ):
            return rounds
        collect(world)
    raise AssertionError("The batches never end.")


def spend(world):
    return world.value("select sum(coalesce(cost_usd, reserved_usd))::float from baremo_grading.judge_calls")
