"""Which readable rows a conversation cannot take: those of another agent, and those past its limits."""

from baremo.merging import Excerpt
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
        return None, [], [Rejection.of_excerpt(excerpt, str(fault)) for excerpt in excerpts]
    assumed = (known and placement.agent) or agent
    own, others = [], []
    for excerpt in excerpts:
        if (excerpt.agent or assumed) == agent:
            own.append(excerpt)
        else:
            cause = (
                f"conversation {excerpt.conversation_id!r} belongs to the agent {agent!r}; give this one "
                "an id of its own or, for a message that another agent wrote, use `author_agent`"
            )
            others.append(Rejection.of_excerpt(excerpt, cause))
    # With no row in common, these are of another conversation that has the same id, and this one has lost nothing.
    return agent, own, others if own else [rejection._replace(workspace=None) for rejection in others]


def too_large(first: Excerpt) -> Rejection:
    cause = (
        f"conversation {first.conversation_id!r} is over the limit of {MAX_CONVERSATION_MESSAGES:,} messages or "
        f"{MAX_CONVERSATION_BYTES // MB} MB, so none of its rows here were loaded; check the `conversation_id` "
        "column, or set `split_after`"
    )
    return Rejection.of_excerpt(first, cause)._replace(message_id=None, text_digest=None)
