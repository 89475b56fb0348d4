"""Timing a learner's updates, without a run's gates and files. The other benchmarks import it."""

import time
from types import SimpleNamespace

from nocross.train.learner import Learner


def seconds_per_step(learner: Learner, updates: int) -> float:
    """By the clock, over so many updates after a first one."""
    marks = []

    def after_update(_) -> bool:
        marks.append((time.perf_counter(), learner.steps))
        return len(marks) <= updates

    learner.learn(SimpleNamespace(schedule_progress=1.0, after_update=after_update))
    started, first_step = marks[0]
    ended, last_step = marks[-1]
    return (ended - started) / (last_step - first_step)
