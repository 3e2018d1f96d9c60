"""Reads the replies that batches have brought back."""

from msgspec.structs import replace

from baremo.batching import judging_as_sent
from baremo.calls import TROUBLE, Json, Outcome, Reply
from baremo.planning import case_for, plan_work
from baremo.project import JudgeSettings
from baremo.text import to_json
from baremo.transcript import Conversation
from baremo.work import Work
from resources.judges.batch_api import call_id
from resources.judges.judge import Judge
from resources.judges.profile import profile_of
from services.engine import recording
from services.engine.hand import Hand
from services.engine.jobs import Assignment, Ending, Job
from services.engine.troubles import give_up
from warehouse import batches, ledger, queue, transcripts
from warehouse.batches import Replied

_REPLIES_AT_ONCE = 200
_UNMATCHED = Reply(Outcome.INVALID, "The answer could not be used: its prompt could not be rebuilt to check it.")


class BatchReplies:
    def __init__(self, hand: Hand, assignment: Assignment) -> None:
        self.hand, self.graders = hand, assignment.graders
        self.are_waiting = not assignment.only and batches.any_replies(hand.connection, self.graders)
        self._past_judges: dict[str, Judge] = {}

    def read(self) -> None:
        """Their work stays locked until it is handed back, in this same transaction."""
        hand = self.hand
        claimed = queue.claim_replied(hand.connection, hand.worker, self.graders, _REPLIES_AT_ONCE)
        self.are_waiting = bool(claimed)
        replies = batches.take_replies(hand.connection, [work.id for work in claimed])
        conversations = transcripts.read_conversations(hand.connection, {work.conversation_key for work in claimed})
        earlier = recording.earlier_grades(hand.connection, claimed)
        for work in claimed:
            hand.jobs[work.id] = None
            previous = earlier[work.id][-1].result if earlier[work.id] else None
            self._resume(
                replace(work, in_batch=False), conversations[work.conversation_key], previous, replies[work.id]
            )

    def _resume(self, stored: Work, conversation: Conversation, previous: Json | None, replied: Replied) -> None:
        """Read a batch's reply as of when it was asked for. Any further call is planned afresh, as things stand."""
        hand = self.hand
        sent, reply = replied.request, replied.reply
        work = plan_work(stored, conversation, hand.catalog, hand.now)
        uploads = dict(sent.uploads) if sent.uploads else None
        judging = judging_as_sent(sent.terms, sent.conversation or conversation, uploads, previous, hand.catalog)
        batch_call = call_id(sent.token, sent.position)
        if judging is None and reply.outcome is Outcome.ANSWERED:
            ledger.amend(hand.connection, work.conversation_key, batch_call, _UNMATCHED)
        if judging is None or reply.outcome in (Outcome.UNSENT, Outcome.EXPIRED):
            hand.endings.append(Ending(work, conversation, judging))
            return
        job = Job(work, self._judge_of_batch(replied.judge), judging, conversation)
        is_trouble = reply.outcome in TROUBLE and not judging.blames_images(reply)
        if not is_trouble and (read := judging.accept(reply)).outcome is not reply.outcome:
            ledger.amend(hand.connection, work.conversation_key, batch_call, read)
        # Trouble or failure says nothing of work that has since changed, or is no longer wanted.
        is_as_sent = work.due_at == hand.now and judging.grader.content(judging.case) == judging.grader.content(
            case_for(work, conversation, hand.catalog)
        )
        if judging.is_done or (judging.failure and is_as_sent):
            hand.proceed(job)
        elif is_trouble and is_as_sent:
            verdict = give_up(job, reply, replied.others_succeeded, hand.now)
            if not replied.others_succeeded:
                hand.refusals[job.lane] = verdict.stop._replace(until=verdict.due_at or verdict.stop.until)
            hand.follow(job, verdict)
        else:
            hand.endings.append(Ending(work, conversation, judging))

    def _judge_of_batch(self, stored: Json) -> Judge:
        """Only to name it on the grade, so it needs no key and no price."""
        if (key := to_json(stored)) not in self._past_judges:
            self._past_judges[key] = Judge(
                profile_of(JudgeSettings.model_validate(stored | {"price": {"input": 0, "output": 0}}), need_key=False)
            )
        return self._past_judges[key]
