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
_GROUP_WIDTH = 0.8  # of all players' bars over one label, where labels stand 1 apart
_GAMES = 100  # the counts are for so many, since players need not have played equally often


def draw_faults(figure: Figure, summary: ReviewSummary) -> None:
    """Draw the faults of the players with the most games: by kind, by depth and by stage."""
    busiest_first = sorted(summary.players, key=lambda name: -summary.players[name].games)
    names = busiest_first[:MOST_PLAYERS]
    players = [summary.players[name] for name in names]
    figure.set_size_inches(11, 5.6)
    figure.set_layout_engine("constrained")
    panels = figure.subplot_mosaic(
        [["kinds", "thrown depth", "thrown stage"], ["kinds", "lost depth", "lost stage"]],
        width_ratios=[5, 4, 3],
    )
    _draw_by_kind(panels["kinds"], players)
    stages = [f"{stage}\n{moves}" for stage, moves in summary.stage_moves().items()]
    _draw_by_depth(panels["thrown depth"], players, faults.THROWN_WIN, "the win")
    _draw_by_stage(panels["thrown stage"], players, faults.THROWN_WIN, stages)
    _draw_by_depth(panels["lost depth"], players, faults.DECIDING_MOVE, "the opponent's win")
    _draw_by_stage(panels["lost stage"], players, faults.DECIDING_MOVE, stages)

    handles = [Patch(color=colour) for colour in _COLOURS[: len(names)]]
    labels = [
        f"{name_text(name)}: lost {len(player.lost):,} of {player.games:,}"
        for name, player in zip(names, players, strict=True)
    ]
    plain_legend(figure, handles, labels, loc="outside lower center", ncols=min(len(names), 3))
    title = summary.title
    if len(names) < len(summary.players):
        title += f", the {len(names)} busiest players"
    figure.suptitle("").update(plain(title))


def _draw_by_kind(axes: Axes, players: list[PlayerSummary]) -> None:
    labels = [kind_text(kind).replace(" ", "\n") for kind in faults.KINDS]
    counts = [[player.faults[kind].count for kind in faults.KINDS] for player in players]
    _draw_bars(axes, "All faults", labels, players, counts)
    axes.set_ylabel(f"In {_GAMES} games")


def _draw_by_depth(axes: Axes, players: list[PlayerSummary], kind: str, whose_win: str) -> None:
    counts = [list(player.faults[kind].by_depth_band().values()) for player in players]
    title = f"{kind_text(kind).capitalize()} by depth"
    _draw_bars(axes, title, list(DEPTH_BANDS), players, counts)
    axes.set_xlabel(f"Plies that {whose_win} needs")


def _draw_by_stage(axes: Axes, players: list[PlayerSummary], kind: str, stages: list[str]) -> None:
    counts = [list(player.faults[kind].by_stage.values()) for player in players]
    title = f"{kind_text(kind).capitalize()} by stage"
    _draw_bars(axes, title, stages, players, counts)
    axes.set_xlabel("Move numbers")


def _draw_bars(
    axes: Axes, title: str, labels: list[str], players: list[PlayerSummary], counts: list[list[int]]
) -> None:
    """Draw a group of bars over each label. `counts` has a row for each player."""
    width = _GROUP_WIDTH / len(players)
    group_lefts = np.arange(len(labels)) - _GROUP_WIDTH / 2
    for index, (player, row) in enumerate(zip(players, counts, strict=True)):
        middles = group_lefts + (index + 0.5) * width
        heights = np.array(row) * _GAMES / player.games
        axes.bar(middles, heights, width, color=_COLOURS[index])
    axes.set_xticks(range(len(labels)), labels, fontsize=9)
    axes.set_title(title, fontsize=11)
    _, top = axes.get_ylim()
    axes.set_ylim(0, max(top, 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color="0.9")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
