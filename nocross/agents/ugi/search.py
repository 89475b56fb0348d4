"""What `go` means: its limits, the search that answers it, and the `info` lines on the way."""

import math
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from nocross.agents.baselines import UctAgent
from nocross.agents.guided import GuidedAgent
from nocross.agents.perfect import PerfectAgent
from nocross.agents.players import Player, as_agent, require_board
from nocross.agents.protocol import Agent, checked_move
from nocross.agents.ugi.agent import UgiAgent
from nocross.agents.ugi.process import quoted
from nocross.game.game import Game
from nocross.game.notation import path_text
from nocross.game.rules import Rules
from nocross.search.analysis import Analysis
from nocross.search.guided.search import compile_search
from nocross.search.limit import MAX_SIMULATIONS, Limit

Number = TypeVar("Number", int, float)

_GO_NUMBERS = ("movetime", "nodes", "depth", "movestogo", "p1time", "p2time", "p1inc", "p2inc")
_MOVES_TO_GO = 30
_OVERHEAD_MS = 30  # for the pipes, and for the simulations that are under way
_NODES_AT_DEPTH_0 = 32  # a tree search has no depth, so each ply doubles its simulations
_DEFAULT = Limit(seconds=1.0)


@dataclass(frozen=True)
class Go:
    limit: Limit
    stop: threading.Event
    is_infinite: bool  # its move waits for `stop`


def parse_go(words: list[str], player: int, complain: Callable[[str], None]) -> Go:
    """Whatever is not understood is left out, since the other side waits for a move anyway."""
    given: dict[str, int] = {}
    unread, rest = [], [word for word in reversed(words) if word != "infinite"]
    while rest:
        word = rest.pop()
        if word in _GO_NUMBERS and rest and re.fullmatch(r"-?\d{1,18}", rest[-1]):
            given[word] = int(rest.pop())
        else:
            unread.append(word)
    if unread:
        known = f"infinite, or a whole number after {', '.join(_GO_NUMBERS)}"
        complain(f"go leaves out {quoted(' '.join(unread))}: it takes {known}")
    stop = threading.Event()
    if "infinite" in words:
        return Go(Limit(stop=stop), stop, True)
    milliseconds, nodes = given.get("movetime"), given.get("nodes")
    if (left := given.get(f"p{player + 1}time")) is not None:
        share = left // max(given.get("movestogo", _MOVES_TO_GO), 1)
        share += given.get(f"p{player + 1}inc", 0)
        milliseconds = _least(milliseconds, min(share, left // 2) - _OVERHEAD_MS)
    if "depth" in given:
        nodes = _least(nodes, _NODES_AT_DEPTH_0 << min(max(given["depth"], 0), 32))
    simulations = None if nodes is None else min(max(nodes, 1), MAX_SIMULATIONS)
    seconds = None if milliseconds is None else max(milliseconds, 1) / 1000
    return Go(Limit(simulations, seconds, stop), stop, False)


def _least(a: Number | None, b: Number | None) -> Number | None:
    return min((value for value in (a, b) if value is not None), default=None)


def _within(limit: Limit, other: Limit) -> Limit:
    simulations = _least(limit.simulations, other.simulations)
    return Limit(simulations, _least(limit.seconds, other.seconds), limit.stop)


def info_line(analysis: Analysis, n: int) -> str:
    line, proof = analysis.moves[0].line, analysis.proof
    if proof:
        score = f"mate {(proof.plies + 1) // 2 * (1 if proof.wins else -1)}"
    else:
        chance = min(max(analysis.chance, 0.001), 0.999)
        score = f"cp {round(400 * math.log10(chance / (1 - chance)))}"
    nodes, seconds = analysis.simulations, analysis.seconds
    return (
        f"info depth {len(line)} score {score} time {round(1000 * seconds)} nodes {nodes} "
        f"nps {round(nodes / max(seconds, 1e-3))} pv {path_text(line, n)}"
    )


class Thinker:
    """A named player as it plays anywhere, except that `go` can cut its search short.

    With no player it is the search of `best`.
    """

    def __init__(self, player: Player | None, seed: int | None, threads: int) -> None:
        self.is_named, self._threads = player is not None, threads
        self._player = "best" if player is None else player
        self.agent = as_agent(self._player, seed, threads)
        self._ready: dict[Rules, Agent] = {}

    def seed(self, seed: int) -> None:
        self.agent = as_agent(self._player, seed, self._threads)
        self._ready = {}

    def prepare(self, rules: Rules) -> Agent:
        """The agent for these rules, with nothing left to load or compile on the clock."""
        if rules not in self._ready:
            agent = self.agent
            require_board(rules, agent)
            if isinstance(agent, GuidedAgent):
                compile_search(agent.evaluator, rules)
            elif isinstance(self._player, str) and not isinstance(agent, PerfectAgent | UgiAgent):
                _move(as_agent(self._player, 0), Game.from_moves([0], rules), Limit(1))
            self._ready = {rules: agent}
        return self._ready[rules]

    def move(self, agent: Agent, game: Game, go: Go, say: Callable[[str], None]) -> int:
        if not isinstance(agent, GuidedAgent):
            return _move(agent, game, go.limit)
        limit, n = go.limit, game.rules.n
        if self.is_named:
            limit = _within(limit, agent.limit)
        elif not (go.is_infinite or limit.seconds or limit.simulations):
            limit = _within(limit, _DEFAULT)
        analysis = agent.analyse(game, limit, lambda so_far: say(info_line(so_far, n)))
        say(info_line(analysis, n))
        return analysis.best


def _move(agent: Agent, game: Game, limit: Limit) -> int:
    if isinstance(agent, UctAgent):
        return agent.select_move(game, _within(limit, agent.limit))
    return checked_move(agent, game)
