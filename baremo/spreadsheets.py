"""Cells for CSV files that people open in a spreadsheet."""

import re
from typing import Any

from baremo.text import to_json

# Where the list separator is a semicolon, as in Spanish and Portuguese, a new cell can start after one.
_FORMULA = re.compile(r"^(?=\s*[=+\-@])|(?<=;)(?=[=+\-@])")


def cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, dict | list):
        value = to_json(value)
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
