"""A project with every grader on, and a judge that repeats the visitor's words wherever it can."""

import json
import re

from services.sampling import draw_today
from services.suggestions import merge_due


def turn_everything_on(world):
    objectives = {"items": [{"title": "Help", "description": "Helps the visitor."}]}
    world.agent |= {"tool_calling": True, "objectives": objectives, "sentiment": {"enabled": True}}
    world.workspace["notify"] = ["file:alerts.txt"]


def quoting(asked, in_prose=False):
    """Fails everything, and quotes the whole of the first message."""
    first = re.search(r'^1 visitor: (".*")$', asked.user, re.M)
    said = json.loads(first[1]) if first else ""
    prose = f"Said: {said}" if in_prose else "Said by the judge."
    entry = {"evidence": [{"message": 1, "quote": said}], "explanation": prose, "analysis": prose}
    texts = dict.fromkeys(("summary", "reason", "what_happened", "should_have"), prose)
    lists = {name: [prose] for name in ("strengths", "weaknesses", "recommendations")}
    merges = {f"s{n}": 0 for n in range(1, 9)}
    return asked.answer(
        c1=entry, o1=entry, tone=entry | {"verdict": "fail"}, irritated=True, **texts, **lists, **merges
    )


def grade_everything(world):
    world.publish()
    world.do(draw_today)
    world.clock.advance(minutes=10)
    world.grade()
    world.do(merge_due, at_once=True)
