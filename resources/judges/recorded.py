"""The demo's judge: replays model-written answers, each only for the rubric and transcript it answered."""

from pathlib import Path

from baremo.calls import Outcome, Reply, Request
from baremo.text import parse_json, to_json
from resources.judges.profile import Profile

RECORDINGS = Path(__file__).with_name("recordings")


class Recorded:
    def __init__(self, profile: Profile) -> None:
        lines = [line for path in RECORDINGS.glob("*.jsonl") for line in path.read_text(encoding="utf-8").splitlines()]
        self.answers = {recording["subject"]: recording["answer"] for recording in map(parse_json, lines)}

    async def ask(self, request: Request) -> Reply:
        if request.subject not in self.answers:
            return Reply(Outcome.NOT_RECORDED, "Answers are recorded only for the demo's conversations and rubrics.")
        return Reply(Outcome.ANSWERED, to_json(self.answers[request.subject]))

    async def close(self) -> None:
        self.answers.clear()
