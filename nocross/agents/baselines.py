"""The yardsticks. Their behaviour is frozen, so that results stay comparable."""

import math

import numpy as np

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game, compiled
from nocross.game.sampling import new_random_state
from nocross.search import uct
from nocross.search.lookahead import choose_by_lookahead
from nocross.search.tree import children_of_root


class LookaheadAgent:
    """`lookahead:D`, and `random` as its depth 0."""

    def __init__(self, plies: int, seed: int | None = None) -> None:
        self.plies = plies
        self._rng = new_random_state(seed)

    def select_move(self, game: Game) -> int:
        require_unfinished(game)
        return choose_by_lookahead(*compiled(game), self.plies, self._rng)


class UctAgent:
    """`uct:N` and `uct:0.5s`. Each move is searched on a new tree."""

    def __init__(
        self,
        simulations: int = uct.MAX_SIMULATIONS,
        seconds: float = math.inf,
        seed: int | None = None,
    ) -> None:
        self.simulations, self.seconds = simulations, seconds
        self._rng = new_random_state(seed)

    def select_move(self, game: Game) -> int:
        require_unfinished(game)
        if game.phase == 0:
            return choose_by_lookahead(*compiled(game), 0, self._rng)
        children = children_of_root(uct.search(game, self._rng, self.simulations, self.seconds))
        wins = children["winner"] == game.to_move
        open_ = children["winner"] != 1 - game.to_move
        return int(children["move"][np.lexsort((children["visits"], open_, wins))[-1]])
