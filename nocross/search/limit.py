"""How long a search may go on."""

import math
import threading
import time
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypeVar

from nocross.support.errors import NocrossError

MAX_SIMULATIONS = 10**9  # visits are counted in 32 bits

Number = TypeVar("Number", int, float)


def least(a: Number | None, b: Number | None) -> Number | None:
    """The lower of two limits, where None is no limit."""
    return min((value for value in (a, b) if value is not None), default=None)


@dataclass(frozen=True)
class Limit:
    """The search ends at the first of these. `stop` is set from another thread."""

    simulations: int | None = None
    seconds: float | None = None
    stop: threading.Event | None = None

    def __post_init__(self) -> None:
        count, seconds = self.simulations, self.seconds
        is_count = isinstance(count, Integral) and not isinstance(count, bool)
        if count is not None and not (is_count and 1 <= count <= MAX_SIMULATIONS):
            raise NocrossError(
                f"simulations must be a whole number from 1 to {MAX_SIMULATIONS:,}, not {count!r}"
            )
        if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
            raise NocrossError(f"seconds must be a number above 0, not {seconds!r}")

    def within(self, other: "Limit | None") -> "Limit":
        """This limit, cut short by another."""
        if other is None:
            return self
        simulations = least(self.simulations, other.simulations)
        return Limit(simulations, least(self.seconds, other.seconds), other.stop or self.stop)


class Clock:
    """A limit from the moment that its search starts."""

    def __init__(self, limit: Limit) -> None:
        self.simulations = int(limit.simulations or MAX_SIMULATIONS)
        self.seconds = limit.seconds or math.inf
        self._stop, self._started = limit.stop, time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def is_up(self) -> bool:
        return self.elapsed >= self.seconds or (self._stop is not None and self._stop.is_set())

    def next_round(self, done: int, most: int) -> int:
        """How many simulations to run before the next look at the clock, after `done`."""
        if self.seconds < math.inf:
            elapsed = max(self.elapsed, 1e-9)
            fitting = done * (self.seconds - elapsed) / elapsed
            most = int(min(most, max(fitting / 2, 4), 4 * done + 4))
        return min(most, self.simulations - done)
