"""How long a search may go on.

Every search takes a `Limit`, which never changes. A running search has a `Meter`, which counts
what is left of its limit.
"""

import math
import threading
import time
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypeVar

from nocross.support.errors import NocrossError

MAX_SIMULATIONS = 10**9  # visits are counted in 32 bits

_LEAST_ROUND = 4  # simulations, however little time is left
_ROUND_GROWTH = 4  # a round is at most so many times all the earlier ones

Number = TypeVar("Number", int, float)


def least(first: Number | None, second: Number | None) -> Number | None:
    """Return the lower of two bounds, where None is no bound."""
    if first is None:
        return second
    if second is None:
        return first
    return min(first, second)


@dataclass(frozen=True)
class Limit:
    """A search ends at the first of these bounds that it reaches. None is no bound.

    Attributes:
        simulations: The most simulations of a tree search.
        seconds: The most time, by the wall clock.
        stop: An event that another thread sets to end the search.
        nodes: The most positions that the exact solver visits.

    Raises:
        NocrossError: A bound is not above 0, or `simulations` is not a whole number in range.
    """

    simulations: int | None = None
    seconds: float | None = None
    stop: threading.Event | None = None
    nodes: int | None = None

    def __post_init__(self) -> None:
        count = self.simulations
        is_whole = isinstance(count, Integral) and not isinstance(count, bool)
        if count is not None and not (is_whole and 1 <= count <= MAX_SIMULATIONS):
            raise NocrossError(
                f"simulations must be a whole number from 1 to {MAX_SIMULATIONS:,}, not {count!r}"
            )
        seconds = self.seconds
        if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
            raise NocrossError(f"seconds must be a number above 0, not {seconds!r}")
        if self.nodes is not None and not self.nodes > 0:
            raise NocrossError(f"nodes must be above 0, not {self.nodes!r}")

    def within(self, other: "Limit | None") -> "Limit":
        """Return this limit, cut short by another."""
        if other is None:
            return self
        return Limit(
            simulations=least(self.simulations, other.simulations),
            seconds=least(self.seconds, other.seconds),
            stop=other.stop or self.stop,
            nodes=least(self.nodes, other.nodes),
        )


NO_LIMIT = Limit()


class Meter:
    """Counts what is left of a limit, from the moment that it is made.

    Several calls can share one limit by passing the same meter on.

    Attributes:
        simulations: The limit's simulations, or MAX_SIMULATIONS.
        seconds: The limit's seconds, or infinity.
        stop: The limit's event, if it has one.
        nodes_left: The nodes that the solver may still visit. It takes off those that it does.
    """

    def __init__(self, limit: Limit = NO_LIMIT) -> None:
        self.simulations = int(limit.simulations or MAX_SIMULATIONS)
        self.seconds = limit.seconds or math.inf
        self.stop = limit.stop
        self.nodes_left = limit.nodes or math.inf
        self._started = time.perf_counter()

    @property
    def elapsed(self) -> float:
        """The seconds since the meter was made."""
        return time.perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        """The seconds until the time is up, which are negative after that."""
        return self.seconds - self.elapsed

    @property
    def is_time_up(self) -> bool:
        """Whether the seconds have passed, or another thread has stopped the search."""
        is_stopped = self.stop is not None and self.stop.is_set()
        return self.elapsed >= self.seconds or is_stopped

    @property
    def is_spent(self) -> bool:
        """Whether the nodes have run out, or the time is up."""
        return self.nodes_left < 1 or self.is_time_up

    def for_part(self, limit: Limit) -> "Meter":
        """Start a meter for a part of this search. Its time is up with this one's at the latest."""
        part = Meter(limit)
        part.seconds = min(part.seconds, self.seconds_left)
        part.stop = self.stop
        return part

    def next_round(self, done: int, most: int) -> int:
        """Return how many simulations to run before the next look at the time.

        Against the clock, a round takes half of the time that is left, at the pace so far.

        Args:
            done: The simulations that have run.
            most: The largest round that the search wants.
        """
        if self.seconds < math.inf:
            elapsed = max(self.elapsed, 1e-9)
            fitting = done * (self.seconds - elapsed) / elapsed
            in_time = max(fitting / 2, _LEAST_ROUND)
            at_known_pace = _ROUND_GROWTH * done + _LEAST_ROUND
            most = int(min(most, in_time, at_known_pace))
        return min(most, self.simulations - done)
