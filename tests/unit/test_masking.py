from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from baremo.masking import Masker
from baremo.project import Masking
from baremo.transcript import Message, Turn
from baremo.uploads import MAX_CHARS
from resources.uploads import read_upload

ALL = Masking(emails=True, phones=True, national_ids=True)
GAPS = ["/", ",", ", ", " | ", "·", "+", "    ", " \r\n\r\n", "** **", "%20", "&nbsp;", r"\u00a0", r"\\n"]

# One of the ten endings passes a card's check.
ENDS_IN_ANY_DIGIT = [
    "lat 40.4167754321098",
    "p = 0.411111111111111",
    '{"card": "ok", "total": 45.9900000000000',
    "+49 151 2345678",
    "EAN 400638133393",
    "300 123 4567 - 310 123 456",
    "45.000.000 - 52.000.00",
    "23-03-2027 - 24-03-202",
    "[4512,4388,5120,4999,471",
]


def turns(*said):
    now = datetime(2027, 1, 1, tzinfo=UTC)
    return [Turn(n, now, Message(f"m{n}", *message)) for n, message in enumerate(said, 1)]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("4111111111111111", "[card 1]"),
        ("visa:4111-1111-1111-1111.", "visa:[card 1]."),
        ("4111\u00a01111\u00a01111\u00a01111 12/27 cvv: 123", "[card 1] 12/27 cvv: [card code 1]"),
        ("3782 822463 10005", "[card 1]"),
        ("4111\n1111\n1111\n1111", "[card 1]"),
        (r'{"n":"4111\n1111\n1111\n1111"}', '{"n":"[card 1]"}'),
        ("4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1", "[card 1]"),
        ("４１１１１１１１１１１１１１１１ y 4111.1111.1111.1111", "[card 1] y [card 1]"),
        ("pedido 12 5555 5555 5555 4444 0927", "pedido 12 [card 1] 0927"),
        ("4111111111111111 5555555555554444", "[card 1] [card 2]"),
        ("mi tarjeta es 4111 1111 1111 1112", "mi tarjeta es [card 1]"),
        ("tarjeta 3782 822463 10006", "tarjeta [card 1]"),
        ('{"card_number":"4111111111111112"}', '{"card_number":"[card 1]"}'),
        *((gap.join(["4111", "1111", "1111", "1111"]), "[card 1]") for gap in GAPS),
        (r'"N\u00b04111111111111111"', r'"N\u00b0[card 1]"'),
        ("q=%224111111111111111%22", "q=%22[card 1]%22"),
        ("1. 41 11 11 11 11 11 11 11", "1. [card 1]"),
        ("411 111 111 111 1111 12/27 123", "[card 1] 12/27 123"),
        ("my card is 4, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1", "my card is [card 1]"),
        ("tarjeta 1.4111111111111111", "tarjeta 1.[card 1]"),
        ("17,4111111111111111,1227,4111111111111111.0", "17,[card 1],1227,[card 1].0"),
        ("4.111.111.111.111.111", "[card 1]"),
        ("visa 4222222222222", "visa [card 1]"),
        *((f"4111111111111111{glued}", f"[card 1]{glued}") for glued in ("1227", "12/27", "032029", "0329123")),
        ("4111 1111 1111 111112/2027 y 4111111111111111", "[card 1]12/2027 y [card 1]"),
        ("3782822463100050928 y 305693090259040928", "[card 1]0928 y [card 2]0928"),
        ("tarjeta 4111111111111111123", "tarjeta [card 1]123"),
        ("4512 4111111111121227", "4512 [card 1]"),
    ],
)
def test_cards_are_masked_by_default_however_they_are_typed(text, masked):
    assert Masker(Masking())(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "pedido 4111111111111112",
        "at 1767225600000 and 20270310150000",
        "+55 11 91234-5678, ana@example.com, CPF 123.456.789-09",
        "guía 9400111899223197428490",
        "guía 41111111111111119999 o 41111111111111121227",
        *(f"{start}{digit}" for start in ENDS_IN_ANY_DIGIT for digit in range(10)),
        "cupo de la tarjeta: 45.000.000 - 52.000.000",
        "visa del 27-03-2027 - 27-04-2027",
        "cards ending 4242, 5556, 1881, 0005",
        "your security code is 4821",
        "card fees: 2250 2300 2450 2600",
    ],
)
def test_the_default_leaves_other_numbers_alone(text):
    assert Masker(Masking())(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Ana.Paz+x@Example.co.uk o ana.paz+x@example.co.uk.", "[email 1] o [email 1]."),
        (r'"hola\nana@example.com" ana@example.com', r'"hola\n[email 1]" [email 1]'),
        ("+34 612 345 678, 612345678 o (601) 555-0142", "[phone 1], [phone 1] o [phone 2]"),
        ("tel 555-0142, pedido 5550199", "tel [phone 1], pedido 5550199"),
        ("123.456.789-09, 12345678Z, X1234567L, 078-05-1120", "[id 1], [id 2], [id 3], [id 4]"),
        ("12.345.678-K y GODE561231HDFRRN09", "[id 1] y [id 2]"),
        ("cédula 1.020.304.050, cel 3001234567", "cédula [id 1], cel [phone 1]"),
        ("el 2027-03-10 10:30, por $1.200.000.000 o 350.000.000 pesos", None),
        ("del 10.03.2027 - 15.03.2027, 5.000 euros", None),
    ],
)
def test_emails_phones_and_ids_get_one_placeholder_for_each_value(text, masked):
    assert Masker(ALL)(text) == (masked or text)


def test_a_bare_number_is_known_by_its_question_and_wherever_it_is_repeated():
    said = turns(("agent", "¿Tu cédula?"), ("visitor", "79555123"), ("agent", "Listo, 79.555.123. Pedido 88123456."))
    masked = Masker(Masking(national_ids=True), said).turns(said)
    assert [turn.message.text for turn in masked[1:]] == ["[id 1]", "Listo, [id 1]. Pedido 88123456."]


def test_a_mistyped_card_stays_masked_where_it_is_repeated():
    said = turns(("visitor", "mi tarjeta: 4111 1111 1111 1112"), ("agent", "¿Es 4111111111111112?"))
    assert Masker(Masking(), said).turns(said)[1].message.text == "¿Es [card 1]?"


def test_a_security_code_is_masked_in_a_message_of_its_own():
    said = turns(("agent", "¿Y el CVV?"), ("visitor", "737"), ("agent", "cvv 737. ¿Importe?"), ("visitor", "500"))
    masked = [turn.message.text for turn in Masker(Masking(), said).turns(said)]
    assert masked == ["¿Y el CVV?", "[card code 1]", "cvv [card code 1]. ¿Importe?", "500"]


@pytest.mark.parametrize("gap", [" ", ", ", " | ", " / "])
def test_a_long_file_is_not_cut_inside_a_card(tmp_path, gap):
    card = gap.join(["4242"] * 4)
    for shown in range(1, len(card)):
        (tmp_path / "long.txt").write_text(f"{'word ' * MAX_CHARS}"[: MAX_CHARS - shown - 1] + f" {card} end")
        upload = read_upload("long.txt", tmp_path, (), with_images=False)
        assert upload.is_cut
        assert "4" not in upload.text


def test_no_account_number_is_taken_for_a_card():
    for ending in range(100):
        account = f"2100 4418 4502 0005 13{ending:02}"
        iban = f"ES{98 - int(account.replace(' ', '') + '142800') % 97:02} {account}"
        assert Masker(Masking())(iban) == iban


PIECES = ["4111 1111 1111 1111", "378282246310005", "ana@example.com", "+57 300 123 4567", "hola", "sí", "ok"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6), st.data())
def test_any_quote_of_masked_text_leads_back_to_the_pieces_it_covers(pieces, data):
    pieces = [*pieces, PIECES[0]]
    said = turns(("visitor", "; ".join(pieces)))
    mask = Masker(ALL, said)
    shown = mask.turns(said)[0].message.text.split("; ")
    first = data.draw(st.integers(0, len(pieces) - 1))
    last = data.draw(st.integers(first + 1, len(pieces)))
    answer = {"c1": {"evidence": [{"message": 1, "quote": "; ".join(shown[first:last]).upper().strip("[]")}]}}
    (citation,) = mask.with_source_quotes(answer, {1: said[0]})["c1"]["evidence"]
    assert citation["quote"] == "; ".join(pieces[first:last])


@given(
    st.text("0123456789 -.,/|+%x@\\n", max_size=30),
    st.text("0123456789 -.,/|+%x@\\n", max_size=30),
    st.sampled_from(["", " ", "-"]),
)
def test_no_neighbouring_text_uncovers_a_card(before, after, gap):
    card = gap.join(["4242"] * 4)
    assert "4242" not in Masker(Masking())(f"{before.replace('4242', '')} {card} {after.replace('4242', '')}")
