"""`nocross.analyse`: what a network's search makes of one position."""

import threading

from nocross.agents.guided import GuidedAgent
from nocross.agents.players import Player, as_agent, player_name
from nocross.agents.protocol import model_of
from nocross.game.game import Game
from nocross.search.analysis import Analysis
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError

DEFAULT_LIMIT = Limit(seconds=0.5)


def analyse(
    game: Game,
    model: Player = "best",
    *,
    seconds: float | None = None,
    simulations: int | None = None,
    stop: threading.Event | None = None,
    threads: int = 1,
    seed: int | None = 0,
) -> Analysis:
    """Rank an unfinished game's moves by a search that `model` guides.

    It ends at the first of `seconds`, `simulations` and `stop`. With none of them it takes the
    model's own budget, as in "alphazero:200", or else half a second.
    """
    if not isinstance(game, Game):
        raise TypeError(f"analyse needs a nocross.Game, such as load_game gives, not {game!r}")
    limit, agent = Limit(simulations, seconds, stop), as_agent(model)
    if (evaluator := model_of(agent)) is None:
        raise NocrossError(
            f"analyse needs a network, such as FILE.onnx, and {player_name(model)} has none"
        )
    if limit == Limit():
        limit = agent.limit if isinstance(agent, GuidedAgent) else DEFAULT_LIMIT
    return GuidedAgent(evaluator, limit, seed, threads).analyse(game)
