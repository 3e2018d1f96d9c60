"""What the help desks' formats have in common."""

from baremo.readers.values import Record
from baremo.sources import Source


def is_named_bot(sender: Record, source: Source) -> bool:
    """Many bots sign in as a teammate, and only the project file can tell them from people."""
    names = {str(sender[key]).strip().casefold() for key in ("id", "name", "email") if sender.get(key)}
    return not names.isdisjoint(bot.casefold() for bot in source.bots)


def content_with(text: object, files: list[object]) -> object:
    """A message's text, followed by a block for each attachment."""
    if not files:
        return text or ""
    return [*([{"type": "text", "text": text}] if text else []), *({"type": "file", "url": file} for file in files)]
