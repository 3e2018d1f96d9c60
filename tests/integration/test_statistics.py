"""The SQL functions behind every interval, correction and alert in the marts."""

import numpy as np
import pytest
from scipy import stats

from baremo.statistics import share_interval
from tests.support import statistics as simulate
from warehouse.calibration import agreement


@pytest.fixture
def db(world):
    simulate.create_functions(world.db)
    return world.db


def test_intervals_are_wilsons_as_in_trials(db):
    query = "select baremo_analytics.rate_low(%(k)s, %(n)s), baremo_analytics.rate_high(%(k)s, %(n)s)"
    for k, n in [(0, 1), (1, 1), (0, 20), (17, 20), (20, 20), (3500, 5000)]:
        bounds = db.execute(query, {"k": k, "n": n}).fetchone()
        assert bounds == pytest.approx(stats.binomtest(k, n).proportion_ci(method="wilson"))
        assert bounds == pytest.approx(share_interval([1] * k + [0] * (n - k))[1:])
        assert 0 <= bounds[0] <= k / n <= bounds[1] <= 1
    assert db.execute(query, {"k": 0, "n": 0}).fetchone() == (None, None)


def test_the_corrected_interval_covers_and_is_narrower_than_the_labels_alone(db):
    covered, narrower = simulate.coverage_and_narrowing(db, 0.7)
    assert 0.93 <= covered <= 0.97
    assert narrower >= 0.15
    assert 0.93 <= simulate.coverage_and_narrowing(db, 0.95)[0] <= 0.97


@pytest.mark.parametrize(
    ("rate", "judge"),
    [
        (0.7, {"labels": 10}),
        (0.99, {}),
        (0.5, {"labels": 50, "sensitivity": 0.5, "specificity": 0.5}),
        (0.9, {"labels": 50, "sensitivity": 1, "specificity": 0.6}),
        (0.5, {"labels": 30, "sensitivity": 1, "specificity": 0.9}),
        (0.7, {"conversations": 170}),
    ],
)
def test_it_covers_with_few_labels_and_with_useless_or_nearly_perfect_judges(db, rate, judge):
    assert simulate.coverage_and_narrowing(db, rate, trials=4000, **judge)[0] >= 0.93


def test_abstentions_by_either_side_do_not_bias_it(db):
    # Rows: a person's yes, no and unknown. Columns: the judge's. It abstains mostly where the truth is no.
    cells = np.array([[0.45, 0.04, 0.01], [0.05, 0.10, 0.15], [0.15, 0.01, 0.04]])
    random, rate = np.random.default_rng(3), 0.5 / 0.8
    labelled, rest = random.multinomial(150, cells.ravel(), 4000), random.multinomial(4850, cells.sum(0), 4000)
    found = simulate.corrected(db, np.c_[labelled[:, [0, 1, 3, 4]], rest[:, :2], labelled[:, [2, 5, 6, 7]]])
    assert np.mean([row["rate"] for row in found]) == pytest.approx(rate, abs=0.005)
    assert 0.93 <= np.mean([row["low"] <= rate <= row["high"] for row in found]) <= 0.97


def test_any_counts_give_a_rate_inside_its_interval(db):
    counts = np.random.default_rng(5).choice([0, 0, 0, 1, 2, 40, 5000], (5000, 10))
    for row, own in zip(simulate.corrected(db, counts), counts, strict=True):
        if own[[0, 1, 2, 3, 6, 7]].any():
            assert 0 <= row["low"] <= row["rate"] <= row["high"] <= 1, own
            assert row["low"] < row["high"]
        else:
            assert row["rate"] is None


@pytest.mark.slow
def test_point_estimates_equal_those_of_ppi_python(db):
    from ppi_py import ppi_mean_pointestimate

    counts = np.r_[
        simulate.biased_judge(0.7, trials=100),
        simulate.biased_judge(0.95, trials=100),
        simulate.biased_judge(0.5, 40, 0.5, 0.5, 300, trials=100),
    ]
    for row, own in zip(simulate.corrected(db, counts), counts, strict=True):
        labels, verdicts = np.repeat([1.0, 1, 0, 0], own[:4]), np.repeat([1.0, 0, 1, 0], own[:4])
        (expected,) = ppi_mean_pointestimate(labels, verdicts, np.repeat([1.0, 0], own[4:]))
        assert row["rate"] == pytest.approx(min(expected, 1), abs=1e-9)


def test_agreement_matches_a_matrix_worked_by_hand(db):
    cells = {("pass", "pass"): 20, ("pass", "fail"): 5, ("fail", "pass"): 10, ("fail", "fail"): 15}
    row = agreement(db, [pair for pair, count in cells.items() for _ in range(count)])
    assert [row[name] for name in ("agreement", "balanced_accuracy", "kappa")] == pytest.approx([0.7, 0.7, 0.4])
    assert row["balanced_accuracy_low"] < 0.7 < row["balanced_accuracy_high"]
    assert {(cell["label"], cell["verdict"]): cell["count"] for cell in row["confusion"]} == cells

    abstains = agreement(db, [("success", "success"), ("failure", "unknown"), ("unknown", "unknown")])
    assert (abstains["balanced_accuracy"], abstains["kappa"]) == (0.5, pytest.approx(0.5))
    one_sided = agreement(db, [("met", "met")] * 5)
    assert (one_sided["agreement"], one_sided["balanced_accuracy"], one_sided["kappa"]) == (1, None, None)
    assert (agreement(db, [])["labels"], agreement(db, [])["confusion"]) == (0, [])


def test_points_get_credit_for_being_near(db):
    row = agreement(db, [("1", "2"), ("3", "3"), ("5", "4"), ("4", "unscored")], max_points=5)
    # Squared distance is 2/3 on average, and would be 10/3 by chance.
    assert (row["agreed"], row["kappa"], row["mean_points_error"]) == (1, pytest.approx(0.8), pytest.approx(2 / 3))


@pytest.mark.parametrize("rate", [0.5, 0.6, 0.7, 0.85])
def test_false_alerts_are_rare_and_a_drop_of_twenty_points_is_caught_in_three_days(db, rate):
    assert simulate.false_alerts_a_year(db, rate, 50) <= 2
    assert simulate.share_caught(db, rate, 50) >= 0.9


@pytest.mark.parametrize(("rate", "sample"), [(0.95, 1), (0.7, 3), (0.999, 5000), (0.7, 20_000)])
def test_false_alerts_stay_rare_at_any_volume(db, rate, sample):
    assert simulate.false_alerts_a_year(db, rate, sample, years=40) <= 2


def test_a_second_fall_is_reported_and_a_thin_baseline_proves_nothing(db):
    assert simulate.falls(db, np.array([[5] * 30 + [20] * 15 + [40] * 15]), 50) == [(0, 30), (0, 45)]
    assert simulate.falls(db, np.array([[0] * 7 + [300]]), [1] * 7 + [1000]) == []
