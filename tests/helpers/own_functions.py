"""Rewards and features as users write them."""

import numpy as np


def last_move(game):
    """A reward that tells every move apart."""
    return game.moves[-1] / 100 + len(game.moves)


def trail(game):
    """Two planes that no symmetry keeps, and that are not zero where no move is legal."""
    n = game.rules.n
    planes = np.zeros((n, n, 2), np.float32)
    planes[..., 0] = np.arange(n * n).reshape(n, n) / n**2 - 0.5
    for index, (x, y) in enumerate(game.path, 1):
        planes[y, x, 1] = index / 10
    return planes


def wrecking(function):
    """It takes back every move of the game that it is given."""

    def wreck(game):
        result = function(game)
        while game.moves:
            game.pop()
        return result

    return wreck
