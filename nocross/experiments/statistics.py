"""Intervals over seeds. A seed is one sample, however many games have rated it.

Every interval here is a t-interval, and its margin is half its width: the standard error times a
quantile of Student's t distribution, which grows as the seeds get fewer.
"""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy.special import stdtrit

ERROR_RATE = 0.05  # of calling equal groups different
POWER = 0.8  # the chance that `seeds_needed` show a difference that is there
MOST_SEEDS = 100


class Sample(NamedTuple):
    """The ratings of a group's seeds, summed up."""

    size: int  # the number of seeds
    mean: float  # their mean rating
    variance: float  # of one seed's rating; infinite where there is only one


def sample_of(ratings: Sequence[float], noise: float = 0.0) -> Sample:
    """Sum up some ratings, each of which has the variance `noise` from the luck of its games.

    The variance is never put below that, since seeds that lie closer do so by luck.
    """
    spread = max(variance(ratings), noise) if len(ratings) > 1 else math.inf
    return Sample(size=len(ratings), mean=fmean(ratings), variance=spread)


def mean_margin(sample: Sample) -> float:
    """Return the margin of the sample's mean."""
    return _margin(sample.variance / sample.size, sample.size - 1, ERROR_RATE)


def difference_margin(a: Sample, b: Sample, error_rate: float = ERROR_RATE) -> float:
    """Return the margin of the difference of two means: the wider of Welch's and Student's.

    Welch's allows for unequal spreads, but calls equal groups of unequal sizes different too often.
    """
    if min(a.size, b.size) < 2:
        return math.inf
    return max(_welch_margin(a, b, error_rate), _student_margin(a, b, error_rate))


def _welch_margin(a: Sample, b: Sample, error_rate: float) -> float:
    variance_of_a = a.variance / a.size  # of its mean
    variance_of_b = b.variance / b.size
    total = variance_of_a + variance_of_b
    # The degrees of freedom are those of the Welch-Satterthwaite equation.
    freedom = total**2 / (variance_of_a**2 / (a.size - 1) + variance_of_b**2 / (b.size - 1))
    return _margin(total, freedom, error_rate)


def _student_margin(a: Sample, b: Sample, error_rate: float) -> float:
    freedom = a.size + b.size - 2
    pooled_variance = ((a.size - 1) * a.variance + (b.size - 1) * b.variance) / freedom
    return _margin(pooled_variance / a.size + pooled_variance / b.size, freedom, error_rate)


def margin_from_fixed(sample: Sample, noise: float, error_rate: float = ERROR_RATE) -> float:
    """Return the margin of the difference from one model, whose rating has the variance `noise`."""
    return _margin(sample.variance / sample.size + noise, sample.size - 1, error_rate)


def seeds_needed(a: Sample, b: Sample, error_rate: float = ERROR_RATE) -> int | None:
    """Return the seeds a side that would show the difference, were it and the spreads as measured.

    The answer is None where that takes more than `MOST_SEEDS`.
    """
    difference = abs(b.mean - a.mean)
    unlucky_rate = 2 * (1 - POWER)  # doubled, since a margin has two sides and only one is unlucky
    for size in range(min(a.size, b.size) + 1, MOST_SEEDS + 1):
        margin = difference_margin(a._replace(size=size), b._replace(size=size), error_rate)
        # The difference must clear the margin even where it is measured too low by this much.
        bad_luck = _margin((a.variance + b.variance) / size, 2 * size - 2, unlucky_rate)
        if margin + bad_luck <= difference:
            return size
    return None


def _margin(variance: float, freedom: float, error_rate: float) -> float:
    """Return the margin of an estimate with this variance and these degrees of freedom."""
    quantile = float(stdtrit(max(freedom, 1), 1 - error_rate / 2))
    return quantile * math.sqrt(variance)
