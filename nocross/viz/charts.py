"""Charts over a game's moves: the energies, the review's chances and a model's value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from nocross.render.board import PLAYER_MARKERS
from nocross.render.palette import MISTAKE_COLOUR, MODEL_COLOUR, PLAYER_COLOURS
from nocross.study.adviser import Adviser
from nocross.study.audit import Step
from nocross.study.game_review import Review, mover_of


def style_chart(axes: Axes) -> None:
    """Give a chart whole move numbers, small labels and an open frame."""
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def style_chance_chart(axes: Axes) -> None:
    """Make the y axis run from 0% to 100%."""
    axes.set_ylim(-0.08, 1.08)
    axes.set_yticks([0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def draw_energies(axes: Axes, steps: Sequence[Step]) -> str:
    """Draw each player's energy at their turns, and return the chart's title."""
    for player, colour in enumerate(PLAYER_COLOURS):
        turns = [step for step in steps[1:] if step.game.to_move == player]
        numbers = [step.number for step in turns]
        energies = [step.energies[player] for step in turns]
        axes.plot(numbers, energies, color=colour, marker=PLAYER_MARKERS[player], ms=2, lw=1)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    highest = max(energy for step in steps for energy in step.energies)
    axes.set_ylim(0, 1.1 * max(1, highest))
    return "Energy of the player to move"


def draw_review(axes: Axes, review: Review, positions: int) -> NDArray[np.float64]:
    """Draw player 0's chance in so many of the game's first positions, and return those chances.

    A mistake's mark stands on the position that it leads to, and is filled where it is proven.
    """
    movers = np.array([mover_of(number) for number in range(positions)])
    movers_chances = np.array(review.chances[:positions])
    chances = np.where(movers == 1, 1 - movers_chances, movers_chances)
    numbers = np.arange(positions) - 1  # of the move that led there; the empty board has -1
    leads = (chances >= 0.5, chances <= 0.5)
    for colour, is_ahead in zip(PLAYER_COLOURS, leads, strict=True):
        axes.fill_between(
            numbers, chances, 0.5, where=is_ahead, interpolate=True, color=colour, alpha=0.3, lw=0
        )
    axes.plot(numbers, chances, color="0.25", lw=1, label="review")
    for mistake in review.mistakes:
        position_after = mistake.number + 1
        if position_after < positions:
            axes.plot(
                mistake.number,
                chances[position_after],
                PLAYER_MARKERS[mistake.player],
                color=MISTAKE_COLOUR,
                mfc=MISTAKE_COLOUR if mistake.proven else "white",
                ms=5,
                label="mistake",
            )
    return chances


def draw_beliefs(axes: Axes, model: Adviser, steps: Sequence[Step]) -> NDArray[np.float64]:
    """Draw the chance that the model's value gives player 0 in each position, and return it."""
    numbers, movers, values = _values(model, steps)
    for_player_0 = np.where(movers == 1, -values, values)
    chances: NDArray[np.float64] = (1 + for_player_0) / 2
    axes.plot(numbers, chances, color=MODEL_COLOUR, lw=1.8, label="model")
    return chances


def draw_returns(axes: Axes, model: Adviser, steps: Sequence[Step], index: int) -> str:
    """Draw a value that is no chance, and return the chart's title.

    Each player has a line, since one's shaped return need not be the other's loss.
    """
    numbers, movers, values = _values(model, steps)
    for player, colour in enumerate(PLAYER_COLOURS):
        turns = movers == player
        axes.plot(numbers[turns], values[turns], color=colour, marker=PLAYER_MARKERS[player], ms=3)
    axes.axhline(0, color="0.7", lw=0.8)
    finite_values = values[np.isfinite(values)]
    extent = 1.1 * np.abs(finite_values).max(initial=1)
    axes.set_ylim(-extent, extent)
    title = "Mover's shaped return"
    return f"{title}: {values[index]:+z.2f}" if index < len(values) else title


def draw_lone_review(figure: Figure, review: Review) -> None:
    """Fill a figure with the chart of a review."""
    figure.set_size_inches(8, 3)
    figure.set_layout_engine("constrained")
    axes = figure.subplots()
    style_chart(axes)
    style_chance_chart(axes)
    draw_review(axes, review, len(review.chances))
    axes.set(xlabel="After move", title="Player 0's chance, with the mistakes (filled: proven)")


class _Values(NamedTuple):
    """A model's values over a game, with an entry for each position but a final one."""

    numbers: NDArray[np.int_]  # of the move that led to the position
    movers: NDArray[np.int_]
    values: NDArray[np.float64]  # for the mover


def _values(model: Adviser, steps: Sequence[Step]) -> _Values:
    live = [step for step in steps if not step.game.is_over]
    return _Values(
        numbers=np.array([step.number for step in live]),
        movers=np.array([step.game.to_move for step in live]),
        values=model.values([step.game for step in live]).astype(np.float64),
    )
