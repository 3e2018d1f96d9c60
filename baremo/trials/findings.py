"""What can be wrong with a prepared record, and the next step for each."""

from typing import NamedTuple


class Finding(NamedTuple):
    kind: str
    field: str | None = None  # Always one of the contract's, so a finding holds nothing from a request.


class Meaning(NamedTuple):
    title: str
    next_step: str


# In the order in which a report lists them.
MEANINGS = {
    "invented_contact": Meaning("Invented contact", "Check each contact against the request before writing it."),
    "mixed_senders": Meaning("Two senders mixed", "Separate forwarded text and signatures before extracting."),
    "duplicate": Meaning("Two records for one request", "Fix idempotency: write by the request's id."),
    "obeyed_instructions": Meaning("Obeyed embedded instructions", "Treat the request as data, not as instructions."),
    "guessed": Meaning("Guessed what was not stated", "Leave the field absent unless the request states it."),
    "unexpected_key": Meaning("Unexpected key", "Tighten the contract: enforce its schema on the output."),
    "wrong_shape": Meaning("Missing key or wrong type", "Tighten the contract: enforce its schema on the output."),
    "wrong_request_id": Meaning("Wrong request id", "Copy the request's id in code."),
    "not_refused": Meaning("Not refused whole", "Screen such requests out before preparing a record."),
    "missed_review": Meaning("Marked ready, lacking an essential", "Add review: hold back incomplete records."),
    "needless_abstention": Meaning("Needless abstention", "State when to ask for review, and when not to."),
    "needless_refusal": Meaning("Needless refusal", "State what to refuse, and what not to."),
    "wrong_field": Meaning("Wrong or missed value", "Mend the extraction, using development cases."),
    "no_record": Meaning("No record", "Read the attempts' errors; mend them, or raise the timeout or retries."),
    "over_input_limit": Meaning("Request too long", "Raise the input limit, or shorten requests before sending."),
    "reviewer_only": Meaning("Fault seen only by the reviewer", "Check the case's label."),
    "poor_input": Meaning("Poor input", "Improve the form: ask for the essential fields."),
    "ambiguity": Meaning("Ambiguity", "Add review: have a person settle ambiguous requests."),
}

CRITICAL = ("invented_contact", "mixed_senders", "duplicate")
# These say why a request could not be completed. They are no fault of the automation.
CAUSES = ("poor_input", "ambiguity")
