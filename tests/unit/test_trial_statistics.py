import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from baremo.statistics import paired_difference, share_interval, sign_test
from baremo.trials.matching import stands_in

shares = st.sampled_from([0, 1 / 3, 2 / 3, 1])


def test_known_values():
    assert share_interval([1] * 8 + [0] * 2) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert sign_test(9, 1) == pytest.approx(22 / 1024)
    assert not paired_difference([1] * 5, [0] * 5).is_clear
    assert paired_difference([1] * 6, [0] * 6).is_clear


@given(st.lists(st.tuples(shares, shares), min_size=1))
def test_swapping_the_configurations_mirrors_the_difference(pairs):
    first, second = zip(*pairs, strict=True)
    ours, theirs = paired_difference(first, second), paired_difference(second, first)
    assert (ours.interval.low, ours.is_clear) == (pytest.approx(-theirs.interval.high), theirs.is_clear)


def test_equal_configurations_are_seldom_told_apart_though_repetitions_are_correlated():
    draw, covered, told_apart = random.Random(1), 0, 0

    def run():
        chances = [draw.betavariate(0.7, 0.3) for _ in range(45)]
        return [fmean(draw.random() < chance for _ in range(3)) for chance in chances]

    for _ in range(500):
        first, interval = (sample := run()), share_interval(sample)
        covered += interval.low <= 0.7 <= interval.high
        told_apart += paired_difference(first, run()).is_clear
    assert covered >= 475
    assert told_apart <= 25


def test_a_contact_stands_in_a_request_only_whole():
    assert stands_in("ana@a.example", "Escribe a <ANA@a.example>.", "text")
    assert not stands_in("ana@a.example", "juana@a.example, maria.ana@a.example, ana@a.example.org", "text")
    assert stands_in("+34600000101", "Tel. 600 00 01 01", "phone")
