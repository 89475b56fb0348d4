"""A picture of how fair the game is: a heat map by start point, and game lengths."""

from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nocross.arena.fairness import Fairness
from nocross.render.palette import PLAYER_COLOURS
from nocross.viz.lettering import plain

_MARGINS_TO_FULL_COLOUR = 3  # so that sampling noise stays pale


def draw_fairness(figure: Figure, result: Fairness) -> None:
    """Draw player 0's share of the wins by start point, beside the lengths of the games."""
    figure.set_size_inches(10, 4.8)
    figure.set_layout_engine("constrained")
    starts, lengths = figure.subplots(1, 2, width_ratios=[1.15, 1])
    _draw_starts(starts, result)
    _draw_lengths(lengths, result)
    figure.suptitle("").set(**plain(f"{result.title}\nPlayer 0 wins {result.match}"))


def _draw_starts(axes: Axes, result: Fairness) -> None:
    n = result.rules.n
    shares = result.pooled_shares()
    colours = [PLAYER_COLOURS[1], "white", PLAYER_COLOURS[0]]
    scale = LinearSegmentedColormap.from_list("seats", colours).with_extremes(bad="0.75")
    noise = min(_MARGINS_TO_FULL_COLOUR * result.pooled_noise, 0.5)
    largest_bias = float(np.nanmax(abs(shares - 0.5)))
    half_range = max(largest_bias, noise)
    image = axes.imshow(shares, scale, CenteredNorm(0.5, half_range), origin="lower")
    axes.figure.colorbar(image, format=PercentFormatter(1, decimals=0), label="Player 0's share")
    axes.set_xticks(range(n), list(ascii_lowercase[:n]))
    axes.set_yticks(range(n), [str(row + 1) for row in range(n)])
    axes.tick_params(length=0, labelsize=min(10, 180 // n))
    axes.set_xlabel(f"Start point\n({result.pooling_note()})")


def _draw_lengths(axes: Axes, result: Fairness) -> None:
    lengths, counts = np.unique(result.lengths, return_counts=True)
    winners = (lengths - 1) % 2  # whoever drew the last segment
    for player, colour in enumerate(PLAYER_COLOURS):
        won = winners == player
        if won.any():
            axes.bar(lengths[won], counts[won], 0.9, color=colour, label=f"Player {player} wins")
    axes.set(xlabel="Segments in the game", ylabel="Games")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
