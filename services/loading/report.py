"""What came of a load."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from baremo.losses import Arrival
from baremo.merging import CARRIED
from baremo.readers.values import Rejection
from baremo.text import counted
from baremo.transcript import Conversation

EXAMPLES = 5


@dataclass
class LoadReport:
    file: str
    error: str | None = None
    conversations: int = 0
    new_conversations: int = 0
    changed_conversations: int = 0
    new_messages: int = 0
    edited_messages: int = 0
    roles: Counter[str] = field(default_factory=Counter)  # Of every message read, new or not.
    rejected: int = 0
    examples: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    latest: Conversation | None = field(default=None, repr=False)  # The last one that it touched.

    @property
    def went_wrong(self) -> bool:
        return bool(self.error or self.rejected)

    @property
    def counts(self) -> str:
        """For logs, which erasure does not reach: a cause or an error may repeat what a visitor wrote."""
        if self.error:
            return "A file or source was not loaded. `baremo status` says why."
        rejected = f" {counted(self.rejected, 'row')} set aside: see `baremo rejected`." if self.rejected else ""
        return f"{counted(self.conversations, 'conversation')}, {counted(self.new_messages, 'new message')}.{rejected}"

    def describe(self) -> str:
        name = Path(self.file).name
        if self.error:
            return f"{name} was not loaded. {self.error}"
        roles = dict.fromkeys(("visitor", "agent"), 0) | self.roles
        lines = [
            f"{name}: {counted(self.conversations, 'conversation')} ({self.new_conversations:,} new), "
            f"{counted(self.roles.total(), 'message')} ({self.new_messages:,} new, {self.edited_messages:,} edited)",
            "  by role: " + ", ".join(f"{role} {count:,}" for role, count in roles.items()),
        ]
        lines += [f"  {note}" for note in self.notes]
        if self.rejected:
            lines.append(f"  {counted(self.rejected, 'row')} set aside in baremo_raw.rejected_rows:")
            lines += [f"    line {rejection.line}: {rejection.cause}" for rejection in self.examples]
            lines.append("  A conversation that lost a row is not graded. `baremo rejected` says how to go on.")
        return "\n".join(lines)

    def count_rejections(self, rejected: list[Rejection]) -> None:
        rows = [rejection for rejection in rejected if not rejection.is_copy]
        self.rejected += len(rows)
        self.examples = sorted(self.examples + rows, key=lambda row: row.line)[:EXAMPLES]

    def count_arrivals(self, arrivals: list[Arrival]) -> None:
        self.conversations += len(arrivals)
        self.roles.update(
            [
                message.role
                for arrival in arrivals
                for excerpt in arrival.excerpts
                for message in excerpt.messages
                if CARRIED not in message.id or message.id in arrival.message_ids
            ]
        )
        for arrival in arrivals:
            self.latest = arrival.after
            self.changed_conversations += arrival.is_change
            if arrival.before is None:
                self.new_conversations += 1
                self.new_messages += len(arrival.after.turns)
            elif arrival.is_change:
                known = {turn.message.id: turn.message for turn in arrival.before.turns}
                for turn in arrival.after.turns:
                    self.new_messages += turn.message.id not in known
                    self.edited_messages += known.get(turn.message.id, turn.message) != turn.message
