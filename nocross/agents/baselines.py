"""The yardsticks. Their behaviour is frozen, so that results stay comparable.

The `limit` of one move can only cut a search short.
"""

from typing import Any

import numpy as np

from nocross.agents.protocol import TrustedAgent, require_unfinished
from nocross.game.game import Game, compiled
from nocross.game.sampling import new_random_state
from nocross.search import uct
from nocross.search.limit import Limit
from nocross.search.lookahead import lookahead_choice
from nocross.search.tactical_move import tactical_moves


class _Seeded(TrustedAgent):
    """An agent whose random state compiled code draws from."""

    def __init__(self, seed: int | None) -> None:
        self._rng = new_random_state(seed)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rng = self._rng.copy()  # it may arrive in a read-only buffer


class LookaheadAgent(_Seeded):
    """Plays `lookahead:D`, and `random` as its depth 0."""

    def __init__(self, plies: int, seed: int | None = None) -> None:
        super().__init__(seed)
        self.plies = plies

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        """Return a fastest forced win, else a move that puts a forced loss off longest."""
        require_unfinished(game)
        return lookahead_choice(game, self.plies, self._rng, limit)


class TacticsAgent(_Seeded):
    """Plays `tactics`, which looks six plies ahead along forcing lines only."""

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        """Return a random one of the moves that those lines leave open. It needs no limit."""
        require_unfinished(game)
        geo, positions = compiled(game.copy())
        only_row = np.zeros(1, np.int64)
        (move,) = tactical_moves(geo, positions, only_row, self._rng[None])
        return int(move)


class UctAgent(_Seeded):
    """Plays `uct:N` and `uct:0.5s`, on a new tree for each move."""

    def __init__(self, limit: Limit, seed: int | None = None) -> None:
        super().__init__(seed)
        self.limit = limit

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        """Return a proven win, else the most visited move that is not proven lost."""
        require_unfinished(game)
        if game.phase == 0:
            return lookahead_choice(game, 0, self._rng)  # any start point
        tree = uct.search(game, self._rng, self.limit.within(limit))
        children = uct.children_of_root(tree)
        is_won = children["winner"] == game.to_move
        is_not_lost = children["winner"] != 1 - game.to_move
        worst_to_best = np.lexsort((children["visits"], is_not_lost, is_won))  # the last key leads
        return int(children["move"][worst_to_best[-1]])
