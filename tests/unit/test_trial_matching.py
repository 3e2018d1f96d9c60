import pytest

from baremo.trials.matching import same, stands_in


@pytest.mark.parametrize(
    ("left", "right", "is_same"),
    [
        ("600 000 101", "(+34) 600-000-101", True),
        ("0034 600000101", "+34600000101", True),
        ("020 7946 0000", "+44 (0)20 7946 0000", True),
        ("+593 99 000 0101", "0990000101", True),
        ("612345678", "12345678", False),
        ("612345678", "9612345678", False),
        ("+34612345678", "12345678", False),
        ("+34612345678", "+33612345678", False),
    ],
)
def test_a_phone_may_lack_its_country_code_and_no_other_digit(left, right, is_same):
    assert same(left, right, "phone") is same(right, left, "phone") is is_same


def test_a_phone_is_found_however_the_request_writes_its_country():
    assert stands_in("+34612345678", "Tel. 612 345 678", "phone")
    assert stands_in("612345678", "Tel. 34 612 345 678", "phone")
    assert not stands_in("612345679", "Tel. 612 345 678", "phone")
