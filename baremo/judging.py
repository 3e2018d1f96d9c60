"""Takes one case from its first request to its result. The caller makes the calls."""

from base64 import b64encode
from dataclasses import dataclass, replace

from baremo import answers, uploads
from baremo.calls import Json, Outcome, Reply, Request
from baremo.graders import GRADERS
from baremo.graders.base import Case, Question, Result
from baremo.masking import Masker
from baremo.prices import Usage
from baremo.prompting import DoesNotFit, Transcript, write_transcript
from baremo.text import digest

MAX_ATTEMPTS = 5
MAX_OVERFLOWS = 8
MAX_OUTPUT_TOKENS = 20_000
CONTEXT_BEFORE, CONTEXT_AFTER = 60, 10
# Low for prose and about right for JSON. If it proves too high, the provider says so and the prompt shrinks.
BYTES_PER_TOKEN = 3
_NO_ROOM = "it does not fit the judge's context"


@dataclass(frozen=True)
class Limits:
    """What grading needs to know about a judge."""

    model: str
    context_tokens: int
    criteria_per_call: int
    thinking_tokens: int = 0  # Reasoning counts against the output limit.
    image_tokens: int = 6_000  # The most that one image, as it is sent, can be billed as.


@dataclass(frozen=True)
class Failure:
    outcome: Outcome
    detail: str


class Judging:
    """Call `request`, hand its reply to `accept`, and repeat until `is_done` or `failure`."""

    def __init__(self, case: Case, limits: Limits) -> None:
        if case.uploads:
            fitting = uploads.with_images_that_fit(case.uploads, limits.context_tokens // 3, _NO_ROOM)
            case = replace(case, uploads=fitting)
        self.case, self.limits = case, limits
        self.grader = GRADERS[case.work.grader]
        self.brief = self.grader.brief(case)
        self.subject = digest(
            case.work.grader,
            self.grader.rubric_digest(case.version),
            self.grader.content(case),
            *filter(None, [self.brief.terms]),
        )
        self.fingerprint = digest(self.subject, limits.model)
        self.failure: Failure | None = None

        saved = case.work.progress or {}
        saved = saved if saved.get("fingerprint") == self.fingerprint else {}
        self.results: Json = saved.get("results", {})
        self.asked: int = saved.get("asked", 0)
        self.truncated: bool = saved.get("truncated", False)
        self.message_ids = [turn.message.id for turn in self.brief.turns]

        tries = saved.get("tries", {})
        self._context_tokens: int = min(limits.context_tokens, tries.get("context_tokens") or limits.context_tokens)
        self._attempts: int = tries.get("attempts", 0)
        self._overflows: int = tries.get("overflows", 0)
        self._cut_offs: int = tries.get("cut_offs", 0)
        self._correction: str = tries.get("correction", "")
        self._no_images = ""
        self._sent: tuple[Request, Transcript] | None = None
        self._mask = Masker(case.masking, uploads.attached(case.conversation.turns, case.uploads or {}), case.version)
        if tries.get("no_images"):
            self._leave_out_images(tries["no_images"])

    @property
    def is_done(self) -> bool:
        return self.asked >= len(self.brief.items)

    @property
    def progress(self) -> Json | None:
        """What to keep if the work is put back half done, as it is between two batches. A retry gets new attempts."""
        saved = {"results": self.results, "asked": self.asked, "truncated": self.truncated}
        if not self.failure and (self._attempts or self._overflows or self._no_images):
            saved["tries"] = {
                "attempts": self._attempts,
                "overflows": self._overflows,
                "cut_offs": self._cut_offs,
                "correction": self._correction,
                "context_tokens": self._context_tokens if self._overflows else None,
                "no_images": self._no_images,
            }
        return saved | {"fingerprint": self.fingerprint} if self.asked or "tries" in saved else None

    def request(self) -> Request | None:
        """The next call, or None if the prompt cannot be made to fit, which is a failure."""
        items, is_last = self._group(self.asked)
        question = self.grader.question(self.case.version, items, is_last)
        wanted = (question.answer_tokens + self.limits.thinking_tokens) * 2**self._cut_offs
        output_tokens = min(wanted, MAX_OUTPUT_TOKENS, self._context_tokens // 2)
        note = self._note(items, is_last)
        try:
            transcript = self._transcript(items, question, output_tokens, len(note.encode()))
        except DoesNotFit:
            detail = f"The rubric and instructions leave no room in {self._context_tokens:,} tokens."
            self.failure = Failure(Outcome.TOO_LONG, detail)
            return None
        user = f"{transcript.text}\n{note}".rstrip()
        images = tuple(
            (f"The image of message {turn.number}:", b64encode(turn.upload.image.jpeg).decode())
            for turn in (transcript.turns if self.case.uploads else ())
            if turn.upload and turn.upload.image
        )
        system, image_tokens = self._mask.rubric(question.system), len(images) * self.limits.image_tokens
        request = Request(system, user, question.schema, output_tokens, self.subject, images, image_tokens)
        self._sent = request, transcript
        return request

    def accept(self, reply: Reply) -> Reply:
        """Take the reply to the last request. Returns it as it really turned out: an answer may be invalid."""
        assert self._sent, "accept() follows request()"
        request, transcript = self._sent
        if reply.outcome is Outcome.ANSWERED:
            try:
                self._read(reply.text, transcript)
            except answers.InvalidAnswer as fault:
                reply = replace(reply, outcome=Outcome.INVALID, text=f"The answer could not be used: {fault}.")
                self._correction = f"Your last reply could not be used: {fault}. Answer again in full."
            else:
                return reply
        outcome = reply.outcome
        if self.blames_images(reply):
            self._leave_out_images(_NO_ROOM if outcome is Outcome.TOO_LONG else "the judge did not take images")
            return reply
        if outcome is Outcome.TOO_LONG:
            self._overflows += 1
            sent = request.prompt_bytes // BYTES_PER_TOKEN + request.max_output_tokens
            revealed = reply.context_tokens or self._context_tokens
            is_news = revealed < self._context_tokens
            self._context_tokens = revealed if is_news else int(min(self._context_tokens, sent) * 0.75)
        else:
            self._attempts += 1
            self._cut_offs += outcome is Outcome.TRUNCATED
        if self._attempts >= MAX_ATTEMPTS or self._overflows >= MAX_OVERFLOWS:
            self.failure = Failure(outcome, reply.text)
        return reply

    def blames_images(self, reply: Reply) -> bool:
        """Whether the last request may get through without its images, which `accept` then leaves out."""
        has_images = bool(self._sent and self._sent[0].images)
        return has_images and reply.outcome in (Outcome.REJECTED, Outcome.REFUSED, Outcome.TOO_LONG)

    def result(self) -> Result:
        return self.grader.conclude(self.case, self.brief.settled | self.results)

    def expected_usage(self) -> list[Usage]:
        """A guess at each call still to be made, for estimates."""
        usages, start = [], self.asked
        while start < len(self.brief.items):
            items, is_last = self._group(start)
            question = self.grader.question(self.case.version, items, is_last)
            try:
                transcript = self._transcript(items, question, question.answer_tokens, 0)
            except DoesNotFit:
                break
            prompt_bytes = Request(question.system, transcript.text, question.schema, 0).prompt_bytes
            prompt_bytes += min(self.brief.unread_files, uploads.MAX_FILES) * uploads.TYPICAL_TOKENS * 4
            usages.append(Usage(prompt_bytes // 4, question.answer_tokens // 3 + self.limits.thinking_tokens // 8))
            start += len(items)
        return usages

    def _group(self, start: int) -> tuple[tuple[str, ...], bool]:
        size = self.brief.items_per_call or self.limits.criteria_per_call
        if self.brief.focus:  # The messages being rated must all fit, so a small model gets fewer at a time.
            size = min(size, max(self._context_tokens // 500, 1))
        end = start + size
        return self.brief.items[start:end], end >= len(self.brief.items)

    def _note(self, items: tuple[str, ...], is_last: bool) -> str:
        case, turns = self.case, self._mask.turns(self.case.conversation.turns)
        if turns is not case.conversation.turns:
            case = replace(case, conversation=replace(case.conversation, turns=tuple(turns)))
        note = self.grader.note(case, items, self.results, is_last)
        if self.results:  # An earlier verdict may repeat what the judge saw in an image.
            note = self._mask(note)
        return "\n".join(filter(None, [uploads.NOTE if case.uploads else "", note, self._correction]))

    def _leave_out_images(self, problem: str) -> None:
        """The rest is still graded."""
        self._no_images = problem
        self.case = replace(self.case, uploads=uploads.with_images_that_fit(self.case.uploads or {}, 0, problem))
        self.brief = self.grader.brief(self.case)

    def _transcript(
        self, items: tuple[str, ...], question: Question, output_tokens: int, note_bytes: int
    ) -> Transcript:
        room = (self._context_tokens - output_tokens) * BYTES_PER_TOKEN - len(question.system.encode()) - note_bytes
        case, turns = self.case, self.brief.turns
        focus = [self.brief.focus[item] for item in items if item in self.brief.focus]
        if focus:  # Each call gets the context of its own messages, so a long chat is not sent over and over.
            turns = [turn for turn in turns if min(focus) - CONTEXT_BEFORE <= turn.number <= max(focus) + CONTEXT_AFTER]
        if case.uploads:
            pixels = sum(upload.image.pixels for upload in case.uploads.values() if upload.image)
            room -= pixels // uploads.PIXELS_PER_TOKEN * BYTES_PER_TOKEN
        return write_transcript(case.conversation, self._mask.turns(turns), case.work.agent, case.zone, room, focus)

    def _read(self, text: str, transcript: Transcript) -> None:
        items, is_last = self._group(self.asked)
        numbers = {turn.number for turn in transcript.turns}
        shown = {turn.number: turn for turn in self.brief.turns if turn.number in numbers}  # As their source has them.
        answer = self._mask.with_source_quotes(answers.read_object(text), shown)
        self.results |= self.grader.read(self.case, items, answer, shown, is_last)
        self.asked += len(items)
        if transcript.truncated:
            self.truncated = True
            if not self.brief.focus:
                self.message_ids = [turn.message.id for turn in transcript.turns]
        self._attempts = self._cut_offs = 0
        self._correction = ""
