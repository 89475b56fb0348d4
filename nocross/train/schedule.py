"""Where the falling learning rate starts again when a run gets a new budget.

A run that has ended has let its rate fall early. Were it only to join the schedule of the longer
run, it would learn with less rate in all than that run does, and end weaker. So it starts higher.

A level is 1 at the first rate and 0 at the final one. Progress is the share of the budget that is
spent. An unbroken run has the level `1 - progress`, and so a mean level of a half. The new level is
the one from which a straight fall to 0 gives the extended run that same mean:

    mean_level * progress + level / 2 * (1 - progress) = 1 / 2
"""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from nocross.train.settings import Settings

_MOST_ABOVE_SCHEDULE = 3  # times its level; a short extension has no time to settle from more


class Restart(NamedTuple):
    """From this `progress` on, the schedule falls from this `level`. By default it is the start."""

    progress: float = 0.0
    level: float = 1.0

    def schedule_progress(self, progress: float) -> float:
        """Return how far the rate has fallen from its first value to its final one."""
        fallen = max(progress - self.progress, 0) / (1 - self.progress)
        return 1 - self.level + self.level * fallen


def progress_of(config: Settings, steps: int, seconds: float) -> float:
    """Return the share of the budget that is spent. Of two budgets, the larger share counts."""
    by_steps = steps / config.steps if config.steps else 0.0
    by_clock = seconds / (60 * config.minutes) if config.minutes else 0.0
    return min(1.0, max(by_steps, by_clock))


def restart_at(progress: float, config: Settings, rates: Sequence[float]) -> Restart:
    """Return where the schedule starts again, after updates at these learning `rates`."""
    span = config.learning_rate - config.final_learning_rate
    mean_level = 0.5
    if span > 0 and rates:
        mean_level = (fmean(rates) - config.final_learning_rate) / span
    left = 1 - progress
    making_up = (1 - 2 * mean_level * progress) / left
    unbroken_level = left
    highest = min(_MOST_ABOVE_SCHEDULE * unbroken_level, 1)
    return Restart(progress, max(unbroken_level, min(making_up, highest)))
