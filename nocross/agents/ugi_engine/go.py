"""What a `go` command allows."""

import math
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from nocross.agents.ugi.process import quoted
from nocross.search.limit import MAX_SIMULATIONS, least

_NUMBERS = ("movetime", "nodes", "depth", "movestogo", "p1time", "p2time", "p1inc", "p2inc")
_MOVES_TO_GO = 30
_RESERVE_MS = 100  # of a game's clock, for the pipes' share of its last moves
_SEARCH_MARGIN = 0.03  # seconds for the simulations under way, and then for the pipes
_ANSWER_MARGIN = 0.015
_NODES_AT_DEPTH_0 = 32  # a tree search has no depth, so each ply doubles its simulations


@dataclass(frozen=True)
class Go:
    nodes: int | None = None
    seconds: float = math.inf  # after which the referee may call the move late
    is_infinite: bool = False  # its move waits for `stop`
    stop: threading.Event = field(default_factory=threading.Event)
    answered: threading.Event = field(default_factory=threading.Event)

    @property
    def seconds_to_search(self) -> float:
        return max(self.seconds - _SEARCH_MARGIN, self.seconds / 2)

    @property
    def seconds_to_answer(self) -> float:
        return max(self.seconds - _ANSWER_MARGIN, self.seconds * 0.8)


def parse_go(words: list[str], player: int, complain: Callable[[str], None]) -> Go:
    """Whatever is not understood is left out, since the other side waits for a move anyway."""
    given: dict[str, int] = {}
    unread, rest = [], [word for word in reversed(words) if word != "infinite"]
    while rest:
        word = rest.pop()
        if word in _NUMBERS and rest and re.fullmatch(r"-?\d{1,18}", rest[-1]):
            given[word] = int(rest.pop())
        else:
            unread.append(word)
    if unread:
        known = f"infinite, or a whole number after {', '.join(_NUMBERS)}"
        complain(f"go leaves out {quoted(' '.join(unread))}: it takes {known}")
    if "infinite" in words:
        return Go(is_infinite=True)
    milliseconds, nodes = given.get("movetime", math.inf), given.get("nodes")
    if (left := given.get(f"p{player + 1}time")) is not None:
        share = max(left - _RESERVE_MS, 0) // max(given.get("movestogo", _MOVES_TO_GO), 1)
        milliseconds = min(milliseconds, share + given.get(f"p{player + 1}inc", 0), left // 2)
    if "depth" in given:
        nodes = least(nodes, _NODES_AT_DEPTH_0 << min(max(given["depth"], 0), 32))
    nodes = None if nodes is None else min(max(nodes, 1), MAX_SIMULATIONS)
    return Go(nodes, max(milliseconds, 0) / 1000)
