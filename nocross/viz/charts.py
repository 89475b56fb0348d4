"""Charts over a game's moves: the energies, the review's chances and a model's value."""

from collections.abc import Sequence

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
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def style_chance_chart(axes: Axes) -> None:
    axes.set_ylim(-0.08, 1.08)
    axes.set_yticks([0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def draw_energies(axes: Axes, steps: Sequence[Step]) -> str:
    """Draw them, and return the chart's title."""
    for player, colour in enumerate(PLAYER_COLOURS):
        turns = [step for step in steps[1:] if step.game.to_move == player]
        numbers = [step.number for step in turns]
        energies = [step.energies[player] for step in turns]
        axes.plot(numbers, energies, color=colour, marker=PLAYER_MARKERS[player], ms=2, lw=1)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_ylim(0, 1.1 * max(1, *(max(step.energies) for step in steps)))
    return "Energy of the player to move"


def draw_review(axes: Axes, review: Review, positions: int) -> NDArray[np.float64]:
    """Draw player 0's chance in so many of the game's first positions, and return those chances.

    A mistake's mark stands on the position that it leads to, and is filled where it is proven.
    """
    movers = np.array([mover_of(number) for number in range(positions)])
    own = np.array(review.chances[:positions])
    chances = np.where(movers == 1, 1 - own, own)
    numbers = np.arange(positions) - 1
    for colour, side in zip(PLAYER_COLOURS, (chances >= 0.5, chances <= 0.5), strict=True):
        axes.fill_between(
            numbers, chances, 0.5, where=side, interpolate=True, color=colour, alpha=0.3, lw=0
        )
    axes.plot(numbers, chances, color="0.25", lw=1, label="review")
    for mistake in review.mistakes:
        if mistake.number + 1 < positions:
            axes.plot(
                mistake.number,
                chances[mistake.number + 1],
                PLAYER_MARKERS[mistake.player],
                color=MISTAKE_COLOUR,
                mfc=MISTAKE_COLOUR if mistake.proven else "white",
                ms=5,
                label="mistake",
            )
    return chances


def draw_beliefs(axes: Axes, model: Adviser, steps: Sequence[Step]) -> NDArray[np.float64]:
    """Draw the chance that the model's value gives player 0 until the end, and return it."""
    numbers, movers, values = _values(model, steps)
    chances: NDArray[np.float64] = (1 + np.where(movers == 1, -values, values)) / 2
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
    extent = 1.1 * np.abs(values[np.isfinite(values)]).max(initial=1)
    axes.set_ylim(-extent, extent)
    title = "Mover's shaped return"
    return f"{title}: {values[index]:+z.2f}" if index < len(values) else title


def draw_lone_review(figure: Figure, review: Review) -> None:
    figure.set_size_inches(8, 3)
    figure.set_layout_engine("constrained")
    axes = figure.subplots()
    style_chart(axes)
    style_chance_chart(axes)
    draw_review(axes, review, len(review.chances))
    axes.set(xlabel="After move", title="Player 0's chance, with the mistakes (filled: proven)")


def _values(
    model: Adviser, steps: Sequence[Step]
) -> tuple[NDArray[np.int_], NDArray[np.int_], NDArray[np.float64]]:
    """The move's number, the mover and the model's value, for each position but a final one."""
    live = [step for step in steps if not step.game.is_over]
    numbers = np.array([step.number for step in live])
    movers = np.array([step.game.to_move for step in live])
    return numbers, movers, model.values([step.game for step in live]).astype(np.float64)
