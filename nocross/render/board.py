"""A position on matplotlib axes."""

from itertools import pairwise
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from nocross.game.game import Game

# From the Okabe-Ito palette, which colour-blind readers can tell apart.
PLAYER_COLOURS = ("#0072B2", "#E69F00")


def draw_board(axes: Axes, game: Game) -> None:
    n, path = game.rules.n, game.path
    colour = PLAYER_COLOURS[game.to_move]
    axes.set(xlim=(-0.6, n - 0.4), ylim=(-0.6, n - 0.4), aspect="equal")
    axes.set_xticks(range(n), list(ascii_lowercase[:n]))
    axes.set_yticks(range(n), [str(row + 1) for row in range(n)])
    axes.tick_params(length=0)
    ys, xs = np.divmod(np.arange(n * n), n)
    legal = game.legal_mask()
    axes.scatter(xs, ys, s=5, color="0.7")
    axes.scatter(xs[legal], ys[legal], s=40, facecolors="none", edgecolors=colour)
    if path:
        axes.add_collection(LineCollection(list(pairwise(path)), colors=PLAYER_COLOURS, lw=2.5))
        axes.add_patch(Circle(path[-1], game.energies[game.to_move], color=colour, alpha=0.1))
        axes.scatter(*path[-1], s=70, color="black", zorder=3)
