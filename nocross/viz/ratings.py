"""A picture of a rating ladder."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nocross.arena.rate import RoundRobin
from nocross.render.palette import PLAYER_COLOURS
from nocross.viz.lettering import plain

_LONGEST_NAME = 40


def draw_ratings(figure: Figure, ladder: RoundRobin) -> None:
    """Draw the ratings with their intervals, beside the cross table."""
    count = len(ladder.ratings)
    names = [_shortened(spec) for spec in ladder.ratings]
    # In inches.
    names_width = 0.08 * max(map(len, names))
    table_width = 0.6 + 0.55 * count
    figure.set_size_inches(5.5 + names_width + table_width, 1.5 + 0.45 * count)
    figure.set_layout_engine("constrained")
    ratings, table = figure.subplots(1, 2, sharey=True, width_ratios=[5, table_width])
    _draw_ratings(ratings, ladder)
    _draw_cross_table(table, ladder)
    labels = [plain(f"{rank}. {name}") for rank, name in enumerate(names, 1)]
    ratings.set_yticks(range(count), [label["text"] for label in labels])
    for text, label in zip(ratings.get_yticklabels(), labels, strict=True):
        text.set(**label)
    figure.suptitle(ladder.title)


def _shortened(spec: str) -> str:
    """Keep the end of a long name, which is what tells files apart."""
    if len(spec) <= _LONGEST_NAME:
        return spec
    kept = _LONGEST_NAME - 1
    return "…" + spec[-kept:]


def _end_marker(end: float) -> str:
    """Return a bar for the end of an interval, or an arrow if it is infinite."""
    if math.isfinite(end):
        return "|"
    return ">" if end > 0 else "<"


def _draw_ratings(axes: Axes, ladder: RoundRobin) -> None:
    ratings = ladder.ratings.values()
    colour = PLAYER_COLOURS[0]
    elos = [elo for rating in ratings for elo in (rating.low, rating.elo, rating.high)]
    values = [elo for elo in elos if math.isfinite(elo)]
    margin = 0.1 * (max(values) - min(values)) + 10
    left = min(values) - margin
    right = max(values) + margin
    for row, rating in enumerate(ratings):
        for end in (rating.low, rating.high):
            shown = min(max(end, left), right)
            marker = _end_marker(end)
            axes.plot([rating.elo, shown], [row, row], color=colour, marker=marker, markevery=[1])
        axes.plot(rating.elo, row, "o", color=colour)
        label = f"{rating.elo:z.0f}"
        axes.annotate(label, (rating.elo, row), (0, 6), textcoords="offset points", ha="center")
    axes.set_xlabel("Elo, with 95% interval")
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_cross_table(axes: Axes, ladder: RoundRobin) -> None:
    specs = list(ladder.ratings)
    rates = np.array(
        [[ladder.win_rate(player, opponent) for opponent in specs] for player in specs]
    )
    # The scale runs past 0 and 1, so that its colours stay pale enough for black text.
    axes.imshow(rates, cmap="RdBu", vmin=-0.5, vmax=1.5, aspect="auto")
    for row, column in np.argwhere(np.isfinite(rates)):
        axes.text(column, row, f"{100 * rates[row, column]:.1f}", ha="center", va="center")
    axes.set_xticks(range(len(specs)), [str(rank + 1) for rank in range(len(specs))])
    axes.set_xlabel("% won against")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
