import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from baremo.evidence import check_citations, find_quote
from baremo.transcript import Message, ToolCall, Turn


@pytest.mark.parametrize(
    ("quote", "text", "found"),
    [
        ("PRESUPUESTO  de 5", "Mi presupuesto\nde 5.000 €", "presupuesto\nde 5"),
        ("atenção", "Obrigado pela atenc\u0327a\u0303o!", "atenc\u0327a\u0303o"),
        ("5 000 EUR", "son 5\u00a0000 ＥＵＲ", "5\u00a0000 ＥＵＲ"),
        ("I can't", "Sorry, I can’t", "I can’t"),
        ("👍", "ok 👍", "👍"),
        ("?", "?", "?"),
        ("si", "sí", None),
        ("si", "si\u0301", None),
        ("500", "son 15000", None),
        ("5.000", "son 5.000.000", None),
        ("000 euros", "son 5.000 euros", None),
        ("500", "ni 1500 ni 500", "500"),
        ("tengo 5.0", "tengo 5.000", "tengo 5.0"),
        ("6.000", "5.000", None),
        ("tengo euros", "tengo 5.000 euros", None),
        (",", "Hola, Ana", None),
        ("", "Hola", None),
        ("", "", None),
    ],
)
def test_a_quote_is_found_in_the_sources_own_spelling(quote, text, found):
    assert find_quote(quote, text) == found


@given(st.text("abcáéñçãß ", min_size=1, max_size=30), st.data())
def test_any_passage_is_found_whatever_its_case_spacing_or_form(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    passage = text[start : data.draw(st.integers(start + 1, len(text)))]
    found = find_quote(unicodedata.normalize("NFD", passage.upper().replace(" ", " \n")), text)
    assert found is None if passage.isspace() else found in text


def test_citations_that_fail_are_dropped_and_counted():
    shown = {
        1: Turn(1, None, Message("a", "visitor", "a < b")),
        2: Turn(2, None, Message("b", "agent", tool_calls=(ToolCall("book", '{"day": "lunes"}'),))),
    }
    claimed = [
        {"message": 1, "quote": "a \\u003c b"},
        {"message": 2, "quote": '\\"day\\": \\"lunes\\"'},
        {"message": 2, "quote": "a < b"},
        {"message": 3, "quote": "a < b"},
        {"message": -1, "quote": "lunes"},
        {"message": 1},
        "a < b",
    ]
    citations, dropped = check_citations(claimed, shown)
    assert [(c.message.id, c.quote) for c in citations] == [("a", "a < b"), ("b", '"day": "lunes"')]
    assert dropped == 5
