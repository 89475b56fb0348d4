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
from nocross.search.limit import Limit, Meter
from nocross.support.errors import NocrossError

_BARE_GO = Limit(seconds=1.0)
_GRACE_SECONDS = 0.2  # for the player to answer `stop`
_INSTANT_SECONDS = 1e-6  # the least that a limit is given
_REHEARSAL = Limit(simulations=64)
_STAND_IN_PLIES = 2  # it takes a kill, and gives none away
_SUREST_CHANCE = 0.999  # in a score, which is the log of the odds
_ELO_SCALE = 400


class Lane:
    """Runs work in the order given. Unlike an executor's, its threads do not hold up the exit."""

    def __init__(self) -> None:
        self._last: threading.Thread | None = None

    def add(self, work: Callable[[], None]) -> threading.Thread:
        """Return a thread that does the work once all the earlier work is done."""

        def run(previous: threading.Thread | None) -> None:
            if previous:
                previous.join()
            work()

        thread = threading.Thread(target=run, args=(self._last,), daemon=True)
        thread.start()
        self._last = thread
        return thread

    def join(self) -> None:
        """Wait until all the work so far is done."""
        if self._last:
            self._last.join()


class Thinker:
    """Plays a named player as it plays anywhere, except that `go` can cut its search short.

    With no player it is the search of `best`, for as long as `go` allows.
    """

    def __init__(self, player: Player | None, seed: int | None, threads: int) -> None:
        self.is_named = player is not None
        self._player = "best" if player is None else player
        self._threads = threads
        self.agent = as_agent(self._player, seed, threads)
        self._stand_in = LookaheadAgent(_STAND_IN_PLIES, seed)
        self._lane = Lane()  # for all that the agent does
        self._loading: threading.Thread | None = None  # the latest, which may have finished
        self._loading_rules: Rules | None = None
        self._loading_error: str | None = None
        self._loaded: Game | None = None  # which keeps its board's table in memory

    def seed(self, seed: int) -> None:
        """Make the agent anew with this seed, once it is free."""

        def renew() -> None:
            self.agent = as_agent(self._player, seed, self._threads)

        self._lane.add(renew)
        self._loading = None

    def get_ready(self, rules: Rules) -> None:
        """Wait until nothing is left to load or compile on the clock.

        Raises:
            NocrossError: The player cannot play under these rules.
        """
        self._start_loading(rules).join()
        if self._loading_error:
            raise NocrossError(self._loading_error)

    def move(self, position: Reference, go: Go, meter: Meter, say: Callable[[str], None]) -> str:
        """Return the name of the player's move, or of the best one known when the time is up.

        Args:
            position: The game, by the plain rules, which need nothing to be loaded.
            go: What the search may take.
            meter: It has been running since the request's time began.
            say: Writes a line of output.
        """
        rules = position.rules
        moves = actions_of(position)
        best_known = self._stand_in_move(position)
        outcome: int | Exception | None = None

        def tell(analysis: Analysis) -> None:
            nonlocal best_known
            best_known = analysis.best
            say(_info_line(analysis, rules.n))

        def think() -> None:
            nonlocal outcome
            try:
                if not go.answered.is_set():
                    outcome = self._search(Game.from_moves(moves, rules), go, meter, tell)
            except Exception as error:  # a user's agent can raise anything
                outcome = error
            if not go.is_infinite:
                go.stop.set()

        loading = self._start_loading(rules)
        thinking = self._lane.add(think)
        _wait_while_there_is_time(loading, thinking, go, meter)
        if outcome is None:
            say("info string the player is out of time, so this is the best move known so far")
            return point_name(best_known, rules.n)
        if isinstance(outcome, Exception):
            raise outcome
        return point_name(outcome, rules.n)

    def _stand_in_move(self, position: Reference) -> int:
        """Return a move at once: a shallow search's if the board is loaded, else the nearest."""
        rules = position.rules
        nearest = position.nearest_move()
        if nearest is None:
            raise NocrossError("the game is over: there is no move to select")
        if self._loaded and self._loaded.rules == rules:
            return self._stand_in.select_move(Game.from_moves(actions_of(position), rules))
        x, y = nearest
        return y * rules.n + x

    def _search(self, game: Game, go: Go, meter: Meter, tell: Callable[[Analysis], None]) -> int:
        """Return the agent's move, within what `go` allows if it is one that takes a limit."""
        agent = self.agent
        seconds = None
        if go.seconds < math.inf:
            if isinstance(agent, GuidedAgent):
                tell(agent.analyse(game, Limit(simulations=1)))  # in case the machine stalls
            seconds = max(go.seconds_to_search - meter.elapsed, _INSTANT_SECONDS)
        limit = Limit(simulations=go.nodes, seconds=seconds, stop=go.stop)
        if isinstance(agent, LookaheadAgent | UctAgent | PerfectAgent | UgiAgent):
            return agent.select_move(game, limit)
        if not isinstance(agent, GuidedAgent):
            return checked_move(agent, game)

        is_bare_go = not (go.is_infinite or seconds or go.nodes)
        if self.is_named:
            limit = agent.limit.within(limit)
        elif is_bare_go:
            limit = _BARE_GO.within(limit)
        analysis = agent.analyse(game, limit, tell)
        tell(analysis)
        return agent.chosen_from(analysis)

    def _start_loading(self, rules: Rules) -> threading.Thread:
        """Return the thread that loads these rules, and start one if there is none."""
        if self._loading is None or self._loading_rules != rules:
            self._loading = self._lane.add(lambda: self._load(rules))
            self._loading_rules = rules
        return self._loading

    def _load(self, rules: Rules) -> None:
        """Rehearse a move, in a way that leaves the player's random state as it was."""
        agent = self.agent
        self._loading_error = None
        game = Game.from_moves([0], rules)
        LookaheadAgent(_STAND_IN_PLIES).select_move(game)
        self._loaded = game
        try:
            require_board(rules, agent)
            if isinstance(agent, GuidedAgent):
                GuidedAgent(agent.evaluator, _REHEARSAL, threads=agent.threads).analyse(game)
            elif isinstance(agent, PolicyAgent):
                evaluate(agent.evaluator, [game])
            elif isinstance(agent, UgiAgent):
                agent.start(rules)
            elif isinstance(agent, LookaheadAgent | UctAgent | PerfectAgent):
                deepcopy(agent).select_move(game, Limit(seconds=_INSTANT_SECONDS))
        except NocrossError as error:
            self._loading_error = str(error)
        gc.freeze()  # collecting among all that is loaded would stop every thread for 0.1 s


def actions_of(position: Reference) -> list[int]:
    """Return the moves of a game by the plain rules, which keep them as coordinates."""
    return [y * position.rules.n + x for x, y in position.path]


def _wait_while_there_is_time(
    loading: threading.Thread, thinking: threading.Thread, go: Go, meter: Meter
) -> None:
    """Wait for the search to end or be stopped, but no longer than an answer can wait."""
    allowed = min(go.seconds_to_answer, threading.TIMEOUT_MAX)
    go.stop.wait(allowed / 2 - meter.elapsed)
    if loading.is_alive():  # which holds the interpreter for too long to cut it fine
        allowed = 0
    go.stop.wait(allowed - meter.elapsed)
    go.stop.set()
    thinking.join(min(allowed - meter.elapsed, _GRACE_SECONDS))


def _info_line(analysis: Analysis, n: int) -> str:
    line = analysis.moves[0].line
    milliseconds = round(1000 * analysis.seconds)
    nodes = analysis.simulations
    nodes_per_second = round(nodes / max(analysis.seconds, 1e-3))
    return (
        f"info depth {len(line)} score {_score(analysis)} time {milliseconds} nodes {nodes} "
        f"nps {nodes_per_second} pv {path_text(line, n)}"
    )


def _score(analysis: Analysis) -> str:
    """Return a proof as the mover's moves to the end, and else the chance as an Elo difference."""
    if proof := analysis.proof:
        own_moves = (proof.plies + 1) // 2
        return f"mate {own_moves if proof.wins else -own_moves}"
    chance = min(max(analysis.chance, 1 - _SUREST_CHANCE), _SUREST_CHANCE)
    odds = chance / (1 - chance)
    return f"cp {round(_ELO_SCALE * math.log10(odds))}"
