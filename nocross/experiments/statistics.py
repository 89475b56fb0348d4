"""Intervals over seeds. A seed is one sample, however many games have rated it."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy.special import stdtrit

ERROR_RATE = 0.05  # of calling equal groups different
POWER = 0.8  # the chance that `seeds_needed` show a difference that is there
MOST_SEEDS = 100


class Sample(NamedTuple):
    size: int
    mean: float
    variance: float


def sample_of(ratings: Sequence[float], noise: float = 0.0) -> Sample:
    """`noise` is one rating's own variance. Seeds that lie closer than that do so by luck."""
    spread = max(variance(ratings), noise) if len(ratings) > 1 else math.inf
    return Sample(len(ratings), fmean(ratings), spread)


def mean_margin(sample: Sample) -> float:
    """Half the width of the mean's interval."""
    return _margin(sample.variance / sample.size, sample.size - 1, ERROR_RATE)


def difference_margin(a: Sample, b: Sample, error_rate: float = ERROR_RATE) -> float:
    """The wider of Welch's and Student's.

    Welch's allows for unequal spreads, but calls equal groups of unequal sizes different too often.
    """
    if min(a.size, b.size) < 2:
        return math.inf
    of_a = a.variance / a.size
    of_b = b.variance / b.size
    freedom = a.size + b.size - 2
    pooled = ((a.size - 1) * a.variance + (b.size - 1) * b.variance) / freedom
    welch = (of_a + of_b) ** 2 / (of_a**2 / (a.size - 1) + of_b**2 / (b.size - 1))
    return max(
        _margin(of_a + of_b, welch, error_rate),
        _margin(pooled / a.size + pooled / b.size, freedom, error_rate),
    )


def margin_from_fixed(sample: Sample, noise: float, error_rate: float = ERROR_RATE) -> float:
    """Of the difference from one given model, whose rating has only the variance `noise`."""
    return _margin(sample.variance / sample.size + noise, sample.size - 1, error_rate)


def seeds_needed(a: Sample, b: Sample, error_rate: float = ERROR_RATE) -> int | None:
    """For each side, were the difference and the spreads as measured. None is too many to say."""
    for size in range(min(a.size, b.size) + 1, MOST_SEEDS + 1):
        luck = _margin((a.variance + b.variance) / size, 2 * size - 2, 2 * (1 - POWER))
        margin = difference_margin(a._replace(size=size), b._replace(size=size), error_rate)
        if margin + luck <= abs(b.mean - a.mean):
            return size
    return None


def _margin(variance: float, freedom: float, error_rate: float) -> float:
    return float(stdtrit(max(freedom, 1), 1 - error_rate / 2)) * math.sqrt(variance)
