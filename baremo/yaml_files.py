"""Reads a YAML file into a model, and explains each fault by its line."""

import difflib
import re
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from baremo.errors import UserError
from baremo.text import storable

Location = tuple[int | str, ...]


class _WithoutThousands(RoundTripConstructor):
    def construct_float(self, node: ScalarNode) -> float:
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", text := node.value):
            raise ValueError(
                f"{text}, on line {node.start_mark.line + 1}, can be read in two ways. "
                f"Write {text.replace('.', '')} for thousands, or {text}0 for decimals"
            )
        return float(self.construct_yaml_float(node))


_WithoutThousands.add_constructor("tag:yaml.org,2002:float", _WithoutThousands.construct_float)


def read_yaml[Model: BaseModel](path: Path, model: type[Model], refuse_thousands: bool = False) -> Model:
    """`refuse_thousands` is for amounts copied from people's text, where 2.000 may well be two thousand."""
    yaml = YAML()
    if refuse_thousands:
        yaml.Constructor = _WithoutThousands
    try:
        document = yaml.load(path.read_bytes())
    except ValueError as error:  # Also a date that does not exist.
        raise UserError(f"{path.name}: {error}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise UserError(
            f"{path.name}, line {mark.line + 1}: this is not valid YAML: {error.problem}. "
            "Indent with spaces, and put quotes around text that holds a colon."
            + (" Retype its no-break spaces as plain ones." if "\u00a0".encode() in path.read_bytes() else "")
        ) from None
    except YAMLError:
        raise UserError(f"{path.name} is not readable text. Save it as UTF-8.") from None
    try:
        return model.model_validate(storable(document))
    except ValidationError as invalid:
        faults = [_explain(path, document, model, error) for error in invalid.errors()]
        raise UserError("\n".join(faults)) from None


def _explain(path: Path, document: Any, model: type[BaseModel], error: ErrorDetails) -> str:
    location = error["loc"]
    if error["type"] == "extra_forbidden":
        key, valid = str(location[-1]), _keys_at(model, location[:-1])
        nearest = difflib.get_close_matches(key, valid, n=1, cutoff=0)[0]
        fault = f"unknown key `{key}`. Did you mean `{nearest}`? The keys here are: {', '.join(valid)}"
    elif error["type"] == "missing":
        fault = f"`{location[-1]}` is missing. Add it"
    else:
        key = next((part for part in reversed(location) if isinstance(part, str)), "the file")
        expected = {
            "model_type": "write `key: value` lines here",
            "dict_type": "write `name:` lines here, each with its settings indented below",
            "tuple_type": "write a list here, with `- ` before each item",
        }
        fault = f"`{key}`: {expected.get(error['type'], error['msg'].removeprefix('Value error, '))}"
    return f"{path.name}, line {_line_of(document, location)}: {fault}."


def _line_of(node: Any, location: Location) -> int:
    """The line of the deepest part of a location that the file has."""
    line = 0
    for part in location:
        try:
            line = node.lc.data[part][0]
            node = node[part]
        except AttributeError, LookupError, TypeError:
            break
    return line + 1


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    annotation: Any = model
    for part in location:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            annotation = annotation.model_fields[str(part)].annotation
        else:  # One item of a list or dict.
            annotation = [arg for arg in get_args(annotation) if arg is not Ellipsis][-1]
        if type(None) in get_args(annotation):
            annotation = get_args(annotation)[0]
    return list(annotation.model_fields)
