"""Prints the demo's prompts that have no recorded answer.

Answer each as its judge would, and add {"subject": ..., "answer": ...} as a line of a file in
resources/judges/recordings/. Editing a demo conversation or rubric changes its subject. The prompts that merge
learnings appear once the objectives are answered.
"""

import tempfile
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from baremo.calls import Outcome, Reply, Request
from baremo.clock import Clock
from baremo.readers.placement import Placement
from resources.judges.judge import PROVIDERS
from resources.judges.recorded import Recorded
from services.demo import make_demo
from services.engine import grade_due
from services.loading import load_file
from services.publishing import publish
from services.regrading import request_backfill
from services.session import open_session
from services.suggestions import merge_due
from warehouse import embedded
from warehouse.work import Selection

unanswered: dict[str, dict[str, str]] = defaultdict(dict)


class Listening(Recorded):
    async def ask(self, request: Request) -> Reply:
        reply = await super().ask(request)
        if reply.outcome is Outcome.NOT_RECORDED:
            unanswered[request.system][request.subject] = request.user
        return reply


class Later(Clock):
    def now(self) -> datetime:
        return super().now() + timedelta(days=2)


def main() -> None:
    PROVIDERS["recorded"] = "__main__:Listening"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        conversations = make_demo(folder, Clock().now())
        try:
            with open_session(folder) as session:
                publish(session)
                load_file(session, conversations, Placement(session.project.settings))
                grade_due(session)
                merge_due(session)
            with open_session(folder, Later()) as session:  # What a user's later runs will ask for.
                request_backfill(session, Selection())
                grade_due(session)
        finally:
            embedded.remove(embedded.server_folder(folder))
    for system, prompts in sorted(unanswered.items()):
        print(f"\n===== SYSTEM PROMPT =====\n{system}")
        for subject, user in prompts.items():
            print(f"\n----- subject {subject} -----\n{user}")


if __name__ == "__main__":
    main()
