"""95% intervals whose unit is the case. Repetitions of one request are not independent, so they add no cases."""

from collections.abc import Sequence
from math import exp, lgamma, log, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Difference(NamedTuple):
    """The first configuration's share minus the second's, on the same cases."""

    interval: Interval
    higher: int  # Cases.
    lower: int
    tied: int
    p_value: float

    @property
    def is_clear(self) -> bool:
        """The interval is approximate, and too bold on a handful of cases, so the exact test must agree."""
        agrees = self.interval.low > 0 if self.higher > self.lower else self.interval.high < 0
        return agrees and self.p_value < ALPHA


def share_interval(shares: Sequence[float]) -> Interval:
    """Wilson's, on each case's share of repetitions. Such a share varies no more than a yes or no does."""
    cases, mean = len(shares), fmean(shares)
    centre = (cases * mean + _Z**2 / 2) / (cases + _Z**2)
    margin = _Z * sqrt(cases * mean * (1 - mean) + _Z**2 / 4) / (cases + _Z**2)
    return Interval(mean, max(min(centre - margin, mean), 0), min(max(centre + margin, mean), 1))


def paired_difference(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Bonett and Price's interval: one imagined win for each side keeps it open when every case agrees."""
    gaps = [a - b for a, b in zip(first, second, strict=True)]
    padded, mean = [*gaps, 1, -1], fmean(gaps)
    centre = fmean(padded)
    margin = _Z * sqrt(fmean((gap - centre) ** 2 for gap in padded) / len(padded))
    interval = Interval(mean, max(centre - margin, -1), min(centre + margin, 1))
    higher, lower = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    return Difference(interval, higher, lower, len(gaps) - higher - lower, sign_test(higher, lower))


def sign_test(higher: int, lower: int) -> float:
    """The chance of a split this uneven, either way, if each case were a coin toss."""
    n = higher + lower
    tail = sum(
        exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2)) for k in range(min(higher, lower) + 1)
    )
    return min(2 * tail, 1)
