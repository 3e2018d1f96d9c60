import pytest

from baremo.spreadsheets import cell


@pytest.mark.parametrize(
    ("value", "written"),
    [("=1+1", "'=1+1"), ("\t@x", "'\t@x"), ("hola;=1+1", "hola;'=1+1"), ("a; b - c", "a; b - c"), (-1.5, -1.5)],
)
def test_no_text_starts_a_formula_whichever_separator_a_spreadsheet_uses(value, written):
    assert cell(value) == written
