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
from nocross.search.limit import Limit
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
    model's own budget, as in "alphazero:200", or else half a second. `on_update` gets the
    analysis so far several times a second, and Ctrl-C raises `Interrupted` with the latest.
    """
    require_game(game, "analyse")
    limit = Limit(simulations, seconds, stop)
    agent = analyst(game.rules, model, limit, DEFAULT_LIMIT, threads, seed)
    latest: list[Analysis] = []

    def keep(analysis: Analysis) -> None:
        latest[:] = [analysis]
        on_update(analysis)

    try:
        return agent.analyse(game, on_update=keep)
    except KeyboardInterrupt:
        if not latest:
            raise
        raise Interrupted(latest[0]) from None


def analyst(
    rules: Rules,
    model: Player | None = None,
    limit: Limit = Limit(),  # noqa: B008 (immutable)
    usual: Limit | None = None,
    threads: int = 1,
    seed: int | None = 0,
) -> GuidedAgent:
    """The search to study games with: the model's, else `best`'s.

    Its limit is the first that there is of `limit`, the model's own, `usual`, and a glance, which
    is counted in simulations so that it gives the same answer each time.
    """
    agent = as_agent("best" if model is None else model)
    if (evaluator := model_of(agent)) is None:
        name = player_name(agent if model is None else model)
        raise NocrossError(f"this needs a network, such as FILE.onnx, and {name} has none")
    if model is not None and isinstance(agent, GuidedAgent):
        usual = agent.limit
    evaluator.require_board(rules)
    if limit == Limit():
        limit = usual or Limit(simulations=glance(evaluator))
    return GuidedAgent(evaluator, limit, seed, threads)


def glance(evaluator: Evaluator) -> int:
    """How many simulations a brief look with this network has."""
    return COMPILED_GLANCE if evaluator.runs_in_search else GLANCE


def quick_solution(game: Game) -> Solution:
    """What the solver can prove in a moment."""
    return solve(game, nodes=QUICK_NODES)


def require_game(game: object, call: str) -> None:
    if not isinstance(game, Game):
        raise TypeError(f"{call} needs a nocross.Game, such as load_game gives, not {game!r}")
