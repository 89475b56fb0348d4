"""The yardsticks. Their behaviour is frozen, so that results stay comparable."""

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game, compiled
from nocross.game.sampling import new_random_state
from nocross.search.lookahead import choose_by_lookahead


class LookaheadAgent:
    """`lookahead:D`, and `random` as its depth 0."""

    def __init__(self, plies: int, seed: int | None = None) -> None:
        self.plies = plies
        self._rng = new_random_state(seed)

    def select_move(self, game: Game) -> int:
        require_unfinished(game)
        return choose_by_lookahead(*compiled(game), self.plies, self._rng)
