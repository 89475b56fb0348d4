"""The yardsticks. Their behaviour is frozen, so that results stay comparable.

The `limit` of one move can only cut a search short.
"""

from typing import Any

import numpy as np

from nocross.agents.protocol import TrustedAgent, require_unfinished
from nocross.game.game import Game, compiled
from nocross.game.sampling import new_random_state
from nocross.search import uct
from nocross.search.deep_lookahead import lookahead_choice
from nocross.search.limit import Limit
from nocross.search.tactical_move import tactical_moves


class _Seeded(TrustedAgent):
    def __init__(self, seed: int | None) -> None:
        self._rng = new_random_state(seed)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _rng=state["_rng"].copy())  # it may arrive in a read-only buffer


class LookaheadAgent(_Seeded):
    """`lookahead:D`, and `random` as its depth 0."""

    def __init__(self, plies: int, seed: int | None = None) -> None:
        super().__init__(seed)
        self.plies = plies

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        require_unfinished(game)
        return lookahead_choice(game, self.plies, self._rng, limit)


class TacticsAgent(_Seeded):
    """`tactics`: at random among the moves that short, forcing lines leave open."""

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        require_unfinished(game)
        moves = tactical_moves(*compiled(game.copy()), np.zeros(1, np.int64), self._rng[None])
        return int(moves[0])


class UctAgent(_Seeded):
    """`uct:N` and `uct:0.5s`: on a new tree, a proven win, else the most visited move not lost."""

    def __init__(self, limit: Limit, seed: int | None = None) -> None:
        super().__init__(seed)
        self.limit = limit

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        require_unfinished(game)
        if game.phase == 0:
            return lookahead_choice(game, 0, self._rng)
        children = uct.children_of_root(uct.search(game, self._rng, self.limit.within(limit)))
        wins = children["winner"] == game.to_move
        open_ = children["winner"] != 1 - game.to_move
        return int(children["move"][np.lexsort((children["visits"], open_, wins))[-1]])
