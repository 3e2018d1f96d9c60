"""Cells for CSV files that people open in a spreadsheet."""

from typing import Any

from baremo.text import to_json


def cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, dict | list):
        return to_json(value)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
