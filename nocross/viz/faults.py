"""A picture of what each player gets wrong over many games."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from nocross.render.text import name_text
from nocross.study import faults
from nocross.study.review_summary import (
    DEPTH_BANDS,
    PlayerSummary,
    ReviewSummary,
    kind_text,
)
from nocross.viz.lettering import plain, plain_legend

MOST_PLAYERS = 8
_COLOURS = ("#6A51A3", "#009E73", "#56B4E9", "#CC79A7", "#D55E00", "#F0E442", "0.6", "0.15")
_GAMES = 100  # the counts are for so many, since players need not have played equally often


def draw_faults(figure: Figure, summary: ReviewSummary) -> None:
    """Bars for the players with the most games: their faults by kind, by depth and by stage."""
    names = sorted(summary.players, key=lambda name: -summary.players[name].games)[:MOST_PLAYERS]
    players = [summary.players[name] for name in names]
    figure.set_size_inches(11, 5.6)
    figure.set_layout_engine("constrained")
    panels = figure.subplot_mosaic(
        [["kinds", "thrown depth", "thrown stage"], ["kinds", "lost depth", "lost stage"]],
        width_ratios=[5, 4, 3],
    )
    kinds = [kind_text(kind).replace(" ", "\n") for kind in faults.KINDS]
    counts = [[player.faults[kind].count for kind in faults.KINDS] for player in players]
    _draw_bars(panels["kinds"], "All faults", kinds, players, counts)
    panels["kinds"].set_ylabel(f"In {_GAMES} games")
    stages = [f"{stage}\n{moves}" for stage, moves in summary.stage_moves().items()]
    for row, kind, whose in (
        ("thrown", faults.THROWN_WIN, "the win"),
        ("lost", faults.DECIDING_MOVE, "the opponent's win"),
    ):
        title = kind_text(kind).capitalize()
        counts = [list(player.faults[kind].by_depth_band().values()) for player in players]
        _draw_bars(panels[f"{row} depth"], f"{title} by depth", list(DEPTH_BANDS), players, counts)
        panels[f"{row} depth"].set_xlabel(f"Plies that {whose} needs")
        counts = [list(player.faults[kind].by_stage.values()) for player in players]
        _draw_bars(panels[f"{row} stage"], f"{title} by stage", stages, players, counts)
        panels[f"{row} stage"].set_xlabel("Move numbers")
    handles = [Patch(color=colour) for colour in _COLOURS[: len(names)]]
    labels = [
        f"{name_text(name)}: lost {len(player.lost):,} of {player.games:,}"
        for name, player in zip(names, players, strict=True)
    ]
    plain_legend(figure, handles, labels, loc="outside lower center", ncols=min(len(names), 3))
    shown = f", the {len(names)} busiest players" if len(names) < len(summary.players) else ""
    figure.suptitle("").update(plain(summary.title + shown))


def _draw_bars(
    axes: Axes, title: str, labels: list[str], players: list[PlayerSummary], counts: list[list[int]]
) -> None:
    width = 0.8 / len(players)
    for index, (player, row) in enumerate(zip(players, counts, strict=True)):
        places = np.arange(len(labels)) - 0.4 + (index + 0.5) * width
        axes.bar(places, np.array(row) * _GAMES / player.games, width, color=_COLOURS[index])
    axes.set_xticks(range(len(labels)), labels, fontsize=9)
    axes.set_title(title, fontsize=11)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color="0.9")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
