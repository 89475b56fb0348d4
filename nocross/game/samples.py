"""Positions to try a network on."""

import numpy as np

from nocross.game.game import Game
from nocross.game.rules import Rules


def sample_games(rules: Rules, count: int) -> list[Game]:
    """Return the unfinished positions of random games, in order. They are always the same ones."""
    rng = np.random.default_rng(0)
    games = [Game(rules)]
    while len(games) < count:
        game = games[-1].copy()
        game.push(rng.choice(game.legal_moves()))
        games.append(Game(rules) if game.is_over else game)
    return games
