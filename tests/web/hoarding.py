"""Games like strong players', whose short steps save energy for long reaches."""

import math

import numpy as np

from nocross import Game, Rules


def hoarding_positions(rules=Rules(), seed=0, games=2):  # noqa: B008
    """Every position but the last of some games that mostly keep the most moves at least cost."""
    rng = np.random.default_rng(seed)

    def merit(game, move):
        length = math.dist(divmod(move, rules.n), divmod(game.moves[-1], rules.n))
        room = len(Game.from_moves([*game.moves, move], rules).legal_moves())
        return math.log1p(room) - length + rng.random()

    for _ in range(games):
        game = Game.from_moves([rng.integers(rules.points)], rules)
        while moves := game.legal_moves():
            yield game.copy()
            game.push(max(moves, key=lambda move: merit(game, move)))
