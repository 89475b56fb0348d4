"""What a `go` command allows."""

import math
import re
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from nocross.agents.ugi.process import quoted
from nocross.search.limit import MAX_SIMULATIONS, least

_NUMBERS = ("movetime", "nodes", "depth", "movestogo", "p1time", "p2time", "p1inc", "p2inc")
_MOVES_TO_GO = 30
_RESERVE_MS = 100  # of a game's clock, for the pipes' share of its last moves
_NODES_AT_DEPTH_0 = 32  # a tree search has no depth, so each ply doubles its simulations
_MOST_DEPTH = 32  # which is already beyond MAX_SIMULATIONS

# The seconds that are kept back, and the share of a very short time that is used all the same.
_SEARCH_MARGIN = 0.03  # for the simulations under way, and then for the pipes
_LEAST_SEARCH_SHARE = 0.5
_ANSWER_MARGIN = 0.015  # for the pipes alone
_LEAST_ANSWER_SHARE = 0.8


@dataclass(frozen=True)
class Go:
    """One request for a move.

    Attributes:
        nodes: The most simulations, if there is such a limit.
        seconds: The time after which the referee may call the move late.
        is_infinite: Whether the move waits for `stop`.
        stop: Set when the search has to end, or has ended.
        answered: Set once `bestmove` has been said, after which nothing more is.
    """

    nodes: int | None = None
    seconds: float = math.inf
    is_infinite: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    answered: threading.Event = field(default_factory=threading.Event)

    @property
    def seconds_to_search(self) -> float:
        """The time after which the player should end its search."""
        return max(self.seconds - _SEARCH_MARGIN, self.seconds * _LEAST_SEARCH_SHARE)

    @property
    def seconds_to_answer(self) -> float:
        """The time after which some move is given, whether the player has one or not."""
        return max(self.seconds - _ANSWER_MARGIN, self.seconds * _LEAST_ANSWER_SHARE)


def parse_go(words: list[str], player: int, complain: Callable[[str], None]) -> Go:
    """Read the words after `go`, for the `player` who is to move.

    Whatever is not understood goes to `complain` and is left out, since the other side waits for a
    move anyway.
    """
    given, unread = _read_numbers([word for word in words if word != "infinite"])
    if unread:
        known = f"infinite, or a whole number after {', '.join(_NUMBERS)}"
        complain(f"go leaves out {quoted(' '.join(unread))}: it takes {known}")
    if "infinite" in words:
        return Go(is_infinite=True)
    return Go(_nodes(given), _milliseconds(given, player) / 1000)


def _read_numbers(words: list[str]) -> tuple[dict[str, int], list[str]]:
    """Return the numbers by the names that they follow, and the words that are neither."""
    given = {}
    unread = []
    rest = deque(words)
    while rest:
        word = rest.popleft()
        if word in _NUMBERS and rest and re.fullmatch(r"-?\d{1,18}", rest[0]):
            given[word] = int(rest.popleft())
        else:
            unread.append(word)
    return given, unread


def _nodes(given: dict[str, int]) -> int | None:
    """Return the lower of `nodes` and what `depth` stands for, if either is given."""
    nodes = given.get("nodes")
    if "depth" in given:
        depth = min(max(given["depth"], 0), _MOST_DEPTH)
        nodes = least(nodes, _NODES_AT_DEPTH_0 << depth)
    if nodes is None:
        return None
    return min(max(nodes, 1), MAX_SIMULATIONS)


def _milliseconds(given: dict[str, int], player: int) -> float:
    """Return the lower of `movetime` and this move's share of the player's clock."""
    milliseconds = given.get("movetime", math.inf)
    seat = f"p{player + 1}"
    on_clock = given.get(f"{seat}time")
    if on_clock is not None:
        moves_to_go = max(given.get("movestogo", _MOVES_TO_GO), 1)
        share = max(on_clock - _RESERVE_MS, 0) // moves_to_go
        increment = given.get(f"{seat}inc", 0)
        milliseconds = min(milliseconds, share + increment, on_clock // 2)
    return max(milliseconds, 0)
