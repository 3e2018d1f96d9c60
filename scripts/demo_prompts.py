"""Prints the demo's prompts that have no recorded answer.

    python scripts/demo_prompts.py [GRADER]

Answer each as its judge would, and add {"subject": ..., "conversation": ..., "answer": ...} as a line of
resources/judges/recordings/GRADER.jsonl. Editing a demo conversation or rubric changes its subject.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from baremo.calls import Outcome
from baremo.clock import Clock
from baremo.judging import Judging
from baremo.planning import case_for
from baremo.readers.placement import Placement
from resources.judges.judge import Judge
from resources.judges.profile import profile_of
from services.demo import make_demo
from services.loading import load_file
from services.publishing import publish
from services.session import Session, open_session
from warehouse import embedded, transcripts, work


async def print_unanswered(session: Session, graders: list[str]) -> None:
    judge = Judge(profile_of(session.project.settings.judge))
    due = [item for _, sample in work.sample_due(session.connection, session.clock.now(), 1000) for item in sample]
    conversations = transcripts.read_conversations(session.connection, {item.conversation_key for item in due})
    last_system = None
    for item in sorted(due, key=lambda item: (item.grader, item.conversation_key)):
        conversation = conversations[item.conversation_key]
        request = Judging(case_for(item, conversation, session.catalog()), judge.profile.limits).request()
        if (
            request
            and item.grader in (graders or [item.grader])
            and (await judge.ask(request)).outcome is Outcome.NOT_RECORDED
        ):
            if request.system != last_system:
                print(f"\n===== SYSTEM PROMPT ({item.grader}) =====\n{request.system}")
                last_system = request.system
            print(f"\n----- subject {request.subject}, conversation {conversation.id} -----\n{request.user}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        conversations = make_demo(folder, Clock().now())
        try:
            with open_session(folder) as session:
                publish(session)
                load_file(session, conversations, Placement(session.project.settings))
                asyncio.run(print_unanswered(session, sys.argv[1:]))
        finally:
            embedded.remove(embedded.server_folder(folder))


if __name__ == "__main__":
    main()
