"""Which readable rows a conversation cannot take: those of another agent, and those past its limits."""

from msgspec.structs import asdict

from baremo.merging import Excerpt, text_digest
from baremo.readers.limits import MAX_CONVERSATION_BYTES, MAX_CONVERSATION_MESSAGES, MB
from baremo.readers.placement import Placement
from baremo.readers.values import BadRow, Rejection
from baremo.transcript import Conversation


def of_one_agent(
    excerpts: list[Excerpt], known: Conversation | None, placement: Placement
) -> tuple[str | None, list[Excerpt], list[Rejection]]:
    """The conversation's agent, the excerpts that do not contradict it, and the rest."""
    try:
        named = (excerpt.agent for excerpt in excerpts if excerpt.agent)
        agent = known.agent if known else next(named, None) or placement.default_agent(excerpts[0].workspace)
    except BadRow as fault:
        return None, [], _rejected(excerpts, str(fault))
    assumed = (known and placement.agent) or agent
    own = [excerpt for excerpt in excerpts if (excerpt.agent or assumed) == agent]
    if len(own) == len(excerpts):
        return agent, own, []
    cause = (
        f"conversation {excerpts[0].conversation_id!r} belongs to the agent {agent!r}; give this one "
        "an id of its own or, for a message that another agent wrote, use `author_agent`"
    )
    others = [excerpt for excerpt in excerpts if (excerpt.agent or assumed) != agent]
    # With no row in common, these are of another conversation that has the same id, and this one has lost nothing.
    return agent, own, _rejected(others, cause, is_namesake=not own)


def too_large(first: Excerpt) -> Rejection:
    cause = (
        f"conversation {first.conversation_id!r} is over the limit of {MAX_CONVERSATION_MESSAGES:,} messages or "
        f"{MAX_CONVERSATION_BYTES // MB} MB, so none of its rows here were loaded; check the `conversation_id` "
        "column, or set `split_after`"
    )
    return _rejected([first], cause)[0]._replace(message_id=None, text_digest=None)


def _rejected(excerpts: list[Excerpt], cause: str, is_namesake: bool = False) -> list[Rejection]:
    """The rows as written are gone by now. Each keeps its messages, and its visitor for an erasure to find it by."""
    source_id = excerpts[0].thread_id or excerpts[0].conversation_id
    visitors = [excerpt.details and excerpt.details.visitor_id for excerpt in excerpts]
    first_named = next(filter(None, visitors), None)
    rejections = []
    for excerpt, visitor in zip(excerpts, visitors, strict=True):
        content: object = list(map(asdict, excerpt.messages))
        if first_named:
            owner = {"conversation_id": None if is_namesake else source_id, "visitor_id": visitor or first_named}
            content = owner | {"messages": content}
        first = excerpt.messages[0] if excerpt.messages else None
        rejections.append(
            Rejection.of(excerpt.line, cause, content)._replace(
                workspace=None if is_namesake else excerpt.workspace,
                conversation_id=source_id,
                message_id=(first.id or None) if first else None,
                text_digest=text_digest(first.text) if first else None,
                is_whole=excerpt.is_whole,
            )
        )
    return rejections
