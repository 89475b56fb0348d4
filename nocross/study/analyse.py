"""`nocross.analyse`: what a search makes of one position."""

import threading
from collections.abc import Callable

from nocross.agents.guided import GuidedAgent
from nocross.agents.players import Player, as_agent, player_name
from nocross.agents.protocol import model_of
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.inference.evaluator import Evaluator
from nocross.search.analysis import Analysis
from nocross.search.limit import NO_LIMIT, Limit
from nocross.search.solve import Solution, solve
from nocross.support.errors import NocrossError
from nocross.support.progress import Interrupted

QUICK_NODES = 100_000  # not a time limit, so that a picture is the same on every machine
DEFAULT_LIMIT = Limit(seconds=0.5)
GLANCE = 300  # simulations for a brief look at a position
COMPILED_GLANCE = 3000  # in about the same time


def analyse(
    game: Game,
    model: Player | None = None,
    *,
    seconds: float | None = None,
    simulations: int | None = None,
    stop: threading.Event | None = None,
    threads: int = 1,
    seed: int | None = 0,
    on_update: Callable[[Analysis], None] = lambda analysis: None,
) -> Analysis:
    """Rank an unfinished game's moves by a search that `model` guides.

    It ends at the first of `seconds`, `simulations` and `stop`. With none of them it takes the
    model's own budget, as in "alphazero:200", or else half a second. A proof ends it sooner.

    Args:
        game: The position, which is left as it was.
        model: A player that has a network, normally `best`.
        seconds: The most time to take.
        simulations: The most simulations. On one thread this gives the same answer on every run.
        stop: An event that another thread sets to end the search.
        threads: How many threads share the search.
        seed: The seed of the playouts, which a network needs whose value is not a game's result.
        on_update: Called with the analysis so far, several times a second.

    Returns:
        The moves with their chances and proofs, the best first.

    Raises:
        TypeError: `game` is not a `Game`, or `model` is no kind of player.
        NocrossError: The game is over, a budget is out of range, or the model has no network for
            this board.
        Interrupted: Ctrl-C came after the first update. Its `result` is the latest analysis.

    Examples:
        >>> from nocross import Game, Rules, analyse
        >>> analysis = analyse(Game.from_moves([0, 3], Rules(n=2)), simulations=10)
        >>> print(analysis.proof)
        wins in 1
    """
    if not isinstance(game, Game):
        raise TypeError(f"analyse needs a nocross.Game, such as load_game gives, not {game!r}")
    limit = Limit(simulations, seconds, stop)
    agent = analyst(game.rules, model, limit, DEFAULT_LIMIT, threads, seed)
    latest: Analysis | None = None

    def keep(analysis: Analysis) -> None:
        nonlocal latest
        latest = analysis
        on_update(analysis)

    try:
        return agent.analyse(game, on_update=keep)
    except KeyboardInterrupt:
        if latest is None:
            raise
        raise Interrupted(latest) from None


def analyst(
    rules: Rules,
    model: Player | None = None,
    limit: Limit = NO_LIMIT,
    usual: Limit | None = None,
    threads: int = 1,
    seed: int | None = 0,
) -> GuidedAgent:
    """Return the search to study games with: the model's, else `best`'s.

    Its limit is the first that there is of `limit`, the model's own, `usual`, and a glance, which
    is counted in simulations so that it gives the same answer each time.

    Raises:
        NocrossError: The model has no network, or one for another board.
    """
    agent = as_agent("best" if model is None else model)
    evaluator = model_of(agent)
    if evaluator is None:
        name = player_name(agent if model is None else model)
        raise NocrossError(f"this needs a network, such as FILE.onnx, and {name} has none")
    if model is not None and isinstance(agent, GuidedAgent):
        usual = agent.limit
    evaluator.require_board(rules)
    if limit == NO_LIMIT:
        limit = usual or Limit(simulations=glance(evaluator))
    return GuidedAgent(evaluator, limit, seed, threads)


def glance(evaluator: Evaluator) -> int:
    """Return how many simulations a brief look with this network has."""
    return COMPILED_GLANCE if evaluator.runs_in_search else GLANCE


def quick_solution(game: Game) -> Solution:
    """Return what the solver can prove in a moment."""
    return solve(game, nodes=QUICK_NODES)
