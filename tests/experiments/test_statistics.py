"""The verdicts, on simulated ratings."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from nocross.experiments.rated_runs import RatedRun
from nocross.experiments.results import Comparison, Group
from nocross.experiments.statistics import Sample, difference_margin, sample_of, seeds_needed

NOISE = 17  # of one benchmark, in Elo


def group(ratings, margin=1.96 * NOISE):
    runs = [RatedRun(Path(), 0, r, (r - margin, r + margin), 0, 0) for r in map(float, ratings)]
    return Group("group", runs, {})


def share_called_different(draw, sizes, trials):
    """Only those that are real, without the verdict's search for the seeds that are needed."""
    called = 0
    for _ in range(trials):
        a, b = (group(draw(side, size)).sample for side, size in enumerate(sizes))
        called += abs(b.mean - a.mean) > difference_margin(a, b)
    return called / trials


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (5, 5), (2, 10)])
@pytest.mark.parametrize("collapses", [0, 0.2])
def test_equal_groups_are_called_different_at_most_one_time_in_twenty(sizes, collapses):
    rng = np.random.default_rng(0)

    def draw(_, size):
        return rng.normal(800, 30, size) - 150 * (rng.random(size) < collapses / 2)

    assert share_called_different(draw, sizes, 2000) <= 0.05


def test_so_are_any_of_several_equal_groups(monkeypatch):
    monkeypatch.setattr("nocross.experiments.results.seeds_needed", lambda *_: None)
    ratings = np.random.default_rng(0).normal(800, 30, (1000, 4, 5))
    trials = (Comparison(list(map(group, groups))).differences for groups in ratings)
    assert np.mean([any(each.is_real for each in trial) for trial in trials]) <= 0.05


@pytest.mark.parametrize(("a", "b"), [([1, 5, 9], [20, 60, 90]), ([700, 790], range(600, 900, 30))])
def test_the_interval_is_the_wider_of_welchs_and_students(a, b):
    tests = (stats.ttest_ind(b, a, equal_var=equal) for equal in (False, True))
    expected = min(test.confidence_interval() for test in tests)
    result = Comparison([group(a, 0), group(b, 0)])
    assert result.interval == pytest.approx(expected)
    assert result.groups[1].interval == pytest.approx(stats.ttest_1samp(b, 0).confidence_interval())


def test_the_seeds_that_it_asks_for_show_the_difference_four_times_in_five():
    needed = seeds_needed(Sample(3, 800, 40**2), Sample(3, 845, 40**2))
    rng = np.random.default_rng(0)
    shown = share_called_different(
        lambda side, size: rng.normal(800 + 45 * side, 40, size), (needed, needed), 1000
    )
    assert 0.77 <= shown <= 0.87
    assert seeds_needed(sample_of([790, 810]), sample_of([790, 812])) is None


def test_seeds_that_agree_by_luck_are_no_surer_than_their_games():
    assert not Comparison([group([800, 800]), group([830, 830])]).is_real
    swept = Group("swept", [RatedRun(Path(), 0, 1900, (1600, math.inf), 0, 0)] * 2, {})
    assert Comparison([swept, swept]).interval == pytest.approx((-659, 659), abs=1)
