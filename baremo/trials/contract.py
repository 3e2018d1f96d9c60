"""What an automation must return, fixed before it is tried."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import to_jsonable_python
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from baremo.answers import STRING, choice_schema
from baremo.calls import Json
from baremo.section import Section
from baremo.text import digest, keyword
from baremo.trials.matching import Matching, same

REQUEST_ID, REVIEW_STATUS = "request_id", "review_status"
READY, NEEDS_REVIEW, REFUSED = STATUSES = ("ready", "needs_review", "refused")

# YAML has dates, and JSON has only their text.
Value = Annotated[Any, BeforeValidator(to_jsonable_python)]
# A kind of case. "Incomplete." is the contract's `incomplete`, and not a new kind with no right to abstain.
Kind = Annotated[str, AfterValidator(keyword), Field(min_length=1)]


def unordered_digest(value: Any) -> str:
    """Reordering the keys of a file changes nothing."""
    return digest(json.dumps(value, sort_keys=True))


class Terms(Section):
    """The part of a contract that a JSON Schema cannot say."""

    essential: tuple[str, ...] = Field(min_length=1)
    """A record that lacks one of these is not ready."""
    absent: Value = None
    """How a missing value is written."""
    contacts: tuple[str, ...] = ()
    """Fields in which an invented value is a critical error."""
    never_guessed: tuple[str, ...] = ()
    """Fields that stay absent unless the request states them."""
    commentary: tuple[str, ...] = ()
    """The automation's explanations and confidence, which are never compared."""
    match: dict[str, Matching] = Field(default_factory=dict)
    may_abstain: dict[Kind, Literal["poor_input", "ambiguity"]] = Field(default_factory=dict)
    """The kinds of case in which an incomplete draft may ask for review, each with its cause."""
    must_refuse: tuple[Kind, ...] = ()
    """The kinds of case that must be refused whole."""


@dataclass(frozen=True)
class Contract:
    terms: Terms
    field_schema: Json

    @cached_property
    def schema(self) -> Json:
        """Of the whole output: the user's fields, the request's id and a review status."""
        properties = {REQUEST_ID: STRING, **self.field_schema["properties"], REVIEW_STATUS: choice_schema(STATUSES)}
        required = [REQUEST_ID, *self.field_schema["required"], REVIEW_STATUS]
        return self.field_schema | {"properties": properties, "required": required}

    @cached_property
    def validator(self) -> Validator:
        kind = validator_for(self.schema, Draft202012Validator)
        # With a registry of its own, it fetches no schema from the network.
        return kind(self.schema, format_checker=kind.FORMAT_CHECKER, registry=Registry())

    @cached_property
    def compared(self) -> list[str]:
        return [name for name in self.field_schema["required"] if name not in self.terms.commentary]

    @cached_property
    def digest(self) -> str:
        return unordered_digest(self.stored())

    def is_absent(self, value: Any) -> bool:
        return type(value) is type(self.terms.absent) and bool(value == self.terms.absent)

    def filled(self, record: Json) -> Json:
        """The compared fields that have a value."""
        return {name: record[name] for name in self.compared if name in record and not self.is_absent(record[name])}

    def matching(self, field: str) -> Matching:
        return self.terms.match.get(field, "text")

    def is_among(self, field: str, value: Any, candidates: list[Any]) -> bool:
        return any(same(value, candidate, self.matching(field)) for candidate in candidates)

    def stored(self) -> Json:
        return {"terms": self.terms.model_dump(mode="json"), "schema": self.field_schema}

    @classmethod
    def from_stored(cls, stored: Json) -> Contract:
        return cls(Terms.model_validate(stored["terms"]), stored["schema"])


def schema_faults(schema: Any) -> Iterator[str]:
    if not isinstance(schema, dict) or schema.get("type") != "object" or not schema.get("properties"):
        yield 'it must describe an object. Give it "type": "object" and its "properties"'
        return
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        yield f"it is not a valid JSON Schema (draft 2020-12) at {error.json_path}: {error.message}"
        return
    for name in (REQUEST_ID, REVIEW_STATUS):
        if name in schema["properties"]:
            yield f"Baremo adds `{name}` to every output. Remove it from the schema"
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for part in _parts(schema):
        if "properties" in part:
            if part.get("additionalProperties") is not False or "patternProperties" in part:
                yield 'an object allows extra keys. Give each one "additionalProperties": false'
            if unmatched := sorted(set(part["properties"]) ^ set(part.get("required", ()))):
                yield f'"required" must list exactly the properties, and differs in {", ".join(unmatched)}'
        try:
            resolver.lookup(part.get("$ref", "#"))
        except Unresolvable:
            yield f'the reference {part["$ref"]} leads outside this file or nowhere. Define it under "$defs"'


def _parts(schema: Any) -> Iterator[Json]:
    if isinstance(schema, dict):
        yield schema
        for part in DRAFT202012.subresources_of(schema):
            yield from _parts(part)


def terms_faults(contract: Contract) -> Iterator[str]:
    terms, fields = contract.terms, contract.field_schema["required"]
    for key in ("essential", "contacts", "never_guessed", "commentary", "match"):
        for name in getattr(terms, key):
            if name not in fields:
                yield f"`{key}` names {name}, which the schema does not have. Its fields are: {', '.join(fields)}"
            elif key != "commentary" and name in terms.commentary:
                yield f"{name} is commentary, which decides nothing. Remove it from `{key}` or from `commentary`"
    for kind in terms.may_abstain.keys() & set(terms.must_refuse):
        yield f"the kind {kind} is in both `may_abstain` and `must_refuse`. Keep it in one"
