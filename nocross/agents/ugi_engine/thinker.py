"""Getting a move from any player in time.

The player loads and thinks on a thread of its own. Whoever asks for the move keeps the clock, and
always holds some move to give, so no player can make the engine late.
"""

import gc
import math
import threading
from collections.abc import Callable
from copy import deepcopy

from nocross.agents.baselines import LookaheadAgent, UctAgent
from nocross.agents.guided import GuidedAgent
from nocross.agents.perfect import PerfectAgent
from nocross.agents.players import Player, as_agent, require_board
from nocross.agents.policy import PolicyAgent, evaluate
from nocross.agents.protocol import checked_move
from nocross.agents.ugi.agent import UgiAgent
from nocross.agents.ugi_engine.go import Go
from nocross.game.game import Game
from nocross.game.notation import path_text, point_name
from nocross.game.reference import Reference
from nocross.game.rules import Rules
from nocross.search.analysis import Analysis
from nocross.search.limit import Clock, Limit
from nocross.support.errors import NocrossError

_BARE_GO = Limit(seconds=1.0)
_GRACE_SECONDS = 0.2  # for the player to answer `stop`


class Lane:
    """Runs work in the order given. Unlike an executor's, its threads do not hold up the exit."""

    def __init__(self) -> None:
        self._last: threading.Thread | None = None

    def add(self, work: Callable[[], None]) -> threading.Thread:
        def run(previous: threading.Thread | None) -> None:
            if previous:
                previous.join()
            work()

        thread = threading.Thread(target=run, args=(self._last,), daemon=True)
        thread.start()
        self._last = thread
        return thread

    def join(self) -> None:
        if self._last:
            self._last.join()


class Thinker:
    """A named player as it plays anywhere, except that `go` can cut its search short.

    With no player it is the search of `best`, for as long as `go` allows.
    """

    def __init__(self, player: Player | None, seed: int | None, threads: int) -> None:
        self.is_named, self._threads = player is not None, threads
        self._player = "best" if player is None else player
        self.agent = as_agent(self._player, seed, threads)
        self._stand_in, self._lane = LookaheadAgent(2, seed), Lane()
        self._loading: tuple[Rules, threading.Thread] | None = None
        self._loaded: Game | None = None  # which keeps its board's table in memory
        self._fault: str | None = None

    def seed(self, seed: int) -> None:
        def renew() -> None:
            self.agent = as_agent(self._player, seed, self._threads)

        self._lane.add(renew)
        self._loading = None

    def get_ready(self, rules: Rules) -> None:
        """Wait until nothing is left to load or compile on the clock."""
        self._start_loading(rules).join()
        if self._fault:
            raise NocrossError(self._fault)

    def move(self, position: Reference, go: Go, clock: Clock, say: Callable[[str], None]) -> str:
        """The name of the player's move, or of the best one known when the time is up."""
        rules = position.rules
        if (nearest := position.nearest_move()) is None:
            raise NocrossError("the game is over: there is no move to select")
        *moves, best = (y * rules.n + x for x, y in (*position.path, nearest))
        if self._loaded and self._loaded.rules == rules:
            best = self._stand_in.select_move(Game.from_moves(moves, rules))
        outcome: list[int | Exception] = []

        def tell(analysis: Analysis) -> None:
            nonlocal best
            best = analysis.best
            say(_info_line(analysis, rules.n))

        def think() -> None:
            try:
                if not go.answered.is_set():
                    game = Game.from_moves(moves, rules)
                    outcome.append(self._search(game, go, clock, tell))
            except Exception as error:  # a user's agent can raise anything
                outcome.append(error)
            if not go.is_infinite:
                go.stop.set()

        loading, thinking = self._start_loading(rules), self._lane.add(think)
        allowed = min(go.seconds_to_answer, threading.TIMEOUT_MAX)
        go.stop.wait(allowed / 2 - clock.elapsed)
        if loading.is_alive():  # which holds the interpreter for too long to cut it fine
            allowed = 0
        go.stop.wait(allowed - clock.elapsed)
        go.stop.set()
        thinking.join(min(allowed - clock.elapsed, _GRACE_SECONDS))
        if not outcome:
            say("info string the player is out of time, so this is the best move known so far")
        elif isinstance(found := outcome[0], Exception):
            raise found
        else:
            best = found
        return point_name(best, rules.n)

    def _search(self, game: Game, go: Go, clock: Clock, tell: Callable[[Analysis], None]) -> int:
        agent, seconds = self.agent, None
        if go.seconds < math.inf:
            if isinstance(agent, GuidedAgent):
                tell(agent.analyse(game, Limit(1)))  # in case the machine stalls
            seconds = max(go.seconds_to_search - clock.elapsed, 1e-6)
        limit = Limit(go.nodes, seconds, go.stop)
        if isinstance(agent, LookaheadAgent | UctAgent | PerfectAgent | UgiAgent):
            return agent.select_move(game, limit)
        if not isinstance(agent, GuidedAgent):
            return checked_move(agent, game)
        if self.is_named:
            limit = agent.limit.within(limit)
        elif not (go.is_infinite or seconds or go.nodes):
            limit = _BARE_GO.within(limit)
        tell(analysis := agent.analyse(game, limit, tell))
        return agent.chosen_from(analysis)

    def _start_loading(self, rules: Rules) -> threading.Thread:
        if not (self._loading and self._loading[0] == rules):
            self._loading = rules, self._lane.add(lambda: self._load(rules))
        return self._loading[1]

    def _load(self, rules: Rules) -> None:
        """A rehearsal, which leaves the player's random state as it was."""
        agent, game, self._fault = self.agent, Game.from_moves([0], rules), None
        LookaheadAgent(2).select_move(game)
        self._loaded = game
        try:
            require_board(rules, agent)
            if isinstance(agent, GuidedAgent):
                GuidedAgent(agent.evaluator, Limit(64), threads=agent.threads).analyse(game)
            elif isinstance(agent, PolicyAgent):
                evaluate(agent.evaluator, [game])
            elif isinstance(agent, UgiAgent):
                agent.start(rules)
            elif isinstance(agent, LookaheadAgent | UctAgent | PerfectAgent):
                deepcopy(agent).select_move(game, Limit(seconds=1e-6))
        except NocrossError as error:
            self._fault = str(error)
        gc.freeze()  # collecting among all that is loaded would stop every thread for 0.1 s


def _info_line(analysis: Analysis, n: int) -> str:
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
