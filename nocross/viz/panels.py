"""The validator's picture of one step: the board, and what the env and a model make of it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, ScalarFormatter

from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.render import board
from nocross.render.palette import MISTAKE_COLOUR, PLAYER_COLOURS
from nocross.render.text import player_text, status_text
from nocross.search.solver import Solution
from nocross.study import analyse
from nocross.study.adviser import Advice, Adviser
from nocross.study.audit import Auditor, Step
from nocross.study.check import GameCheck
from nocross.study.review import Mistake, Review
from nocross.viz.lettering import plain, plain_legend
from nocross.viz.window import WARNING_COLOUR

Players = tuple[str, str] | None

MARK_KINDS = ["pen", "legal", "wins at once", "blunder"]
_LEFT, _WIDTH = 0.565, 0.415  # of the column beside the board
_REACHABLE_COLOURS = ListedColormap(["white", "#BFE3D7"])


def move_text(step: Step) -> str:
    """`Move 2: h9–j8, length 2.24`."""
    moves, n = step.game.moves, step.game.rules.n
    names = "–".join(point_name(action, n) for action in moves[-2:])
    if step.number < 1:
        return f"Move 0: start at {names}" if moves else "The empty board"
    return f"Move {step.number}: {names}, length {math.dist(*step.game.path[-2:]):.2f}"


def fact_rows(step: Step) -> list[tuple[str, str]]:
    """The env's numbers, as labels and values."""
    mover = step.game.to_move
    reach = len(list(step.reference.within_reach())) if step.game.phase else step.mask.size
    return [
        *((name, f"{value:+z.2f}") for name, value in step.terms.items()),
        (f"Reward to player {max(step.number - 1, 0) % 2}", f"{step.reward:+z.2f}"),
        *(
            (f"Player {player}'s energy", f"{energy:z.2f}")
            for player, energy in enumerate(step.energies)
        ),
        (f"Moves for player {mover}", str(step.mask.sum())),
        ("Points within reach", str(reach)),
    ]


def write_rows(
    axes: Axes, rows: list[tuple[str, str]], left: float, right: float, top: float, pitch: float
) -> None:
    """A two-column table. The measures are shares of the axes."""
    for row, (label, value) in enumerate(rows, 1):
        axes.text(left, top - row * pitch, label, transform=axes.transAxes)
        axes.text(right, top - row * pitch, value, transform=axes.transAxes, ha="right")


def draw_legend(figure: Figure, players: Players, kinds: Sequence[str], **placement: Any) -> None:
    handles = [board.legend_player(0), board.legend_player(1), *map(board.legend_mark, kinds)]
    labels = [player_text(0, players), player_text(1, players), *kinds]
    spacing = {"columnspacing": 1.2, "handletextpad": 0.4}
    plain_legend(figure, handles, labels, ncols=len(labels), fontsize=9, **spacing, **placement)


class Dashboard:
    """`footer` is the inches left free at the bottom; `wins` adds forced wins to the legend."""

    def __init__(
        self, figure: Figure, checked: GameCheck, model: Adviser | None, footer: float, wins: bool
    ) -> None:
        self.figure, self.checked, self._model = figure, checked, model
        self.auditor, self._players = Auditor(checked.record.rules), checked.record.players
        self.review: Review | None = None  # of the record; it takes the place of the last chart
        self._adviser = model  # for the candidates on the board
        height, n = 6.6 + footer, checked.record.rules.n
        figure.set_size_inches(11.5, height, forward=True)

        def add(left: float, bottom: float, width: float, tall: float) -> Axes:
            return figure.add_axes((left, (bottom + footer) / height, width, tall / height))

        self.board = add(0.03, 0.35, 0.485, 5.55)
        board.label_axes(self.board, n)
        self.facts = add(_LEFT, 4.35, _WIDTH, 1.8)
        self.facts.set_axis_off()
        maps = ["reachable", "segment plane", *(["policy"] if model else [])]
        pitch = _WIDTH / len(maps)
        self.maps = {
            name: add(_LEFT + index * pitch, 2.15, pitch - 0.008, 1.5 if model else 1.7)
            for index, name in enumerate(maps)
        }
        for axes in self.maps.values():
            board.frame_board(axes, n)
        charts = ["energy", *(["value"] if model else [])]
        pitch = (_WIDTH + 0.04) / len(charts)
        self.charts = {
            name: add(_LEFT + index * pitch, 0.35, pitch - 0.04, 1.35)
            for index, name in enumerate(charts)
        }
        for axes in self.charts.values():
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            axes.tick_params(labelsize=8)
            axes.spines[["top", "right"]].set_visible(False)
        kinds = [*MARK_KINDS, "forces a win"] if wins else MARK_KINDS
        draw_legend(figure, self._players, kinds, loc="upper left", bbox_to_anchor=(0.02, 1))

    def draw(self, steps: Sequence[Step], index: int) -> None:
        """The steps are the record's, or a branch's."""
        step, review = steps[index], self.review if steps is self.checked.steps else None
        if review and not self._adviser:
            self._adviser = Adviser(analyse.analyst(step.game.rules), "the search")
        for axes in (self.board, self.facts, *self.maps.values(), *self.charts.values()):
            board.wipe(axes)
        board.draw_position(self.board, step.game, self.auditor.outlook(step.game))
        self.board.title.update(plain(status_text(step.game, self._players)))
        self._write_facts(step)
        self._draw_maps(step)
        advice = self._adviser.advice(step.game) if self._adviser and step.reference.legal else None
        if self._model:
            self._draw_policy(self._model, step.game, advice)
        mistakes = {mistake.number: mistake for mistake in review.mistakes} if review else {}
        self._draw_advice(step.game, advice, mistakes.get(index))
        self._draw_charts(steps, index, review)
        for axes in self.charts.values():
            axes.axvline(step.number, color="0.3", lw=0.8)
            axes.set_xlim(-1.3, max(steps[-1].number, 1) + 0.3)

    def draw_solution(self, game: Game, solution: Solution) -> None:
        board.draw_marks(self.board, game.rules.n, "forces a win", solution.winning_moves)
        wins, open_ = len(solution.winning_moves), len(solution.undecided_moves)
        texts = {
            "win": f"player {game.to_move} forces a win (proven moves: {wins}, unknown: {open_})",
            "loss": f"player {game.to_move} loses whatever they play",
            "unknown": f"unknown after {analyse.QUICK_NODES:,} nodes (undecided moves: {open_})",
        }
        self.note(f"Solver: {texts[solution.verdict]}", row=1)

    def note(self, text: str, warning: bool = False, row: int = 0) -> None:
        """A line under the table of facts."""
        colour = WARNING_COLOUR if warning else "0.3"
        self.facts.text(0, 0.19 - 0.1 * row, text, color=colour, fontsize=9, va="top", wrap=True)

    def _draw_advice(self, game: Game, advice: Advice | None, mistake: Mistake | None) -> None:
        n, labels = game.rules.n, advice.candidates if advice else {}
        if mistake:  # the review saw further than the search of this one position
            board.draw_mistake(self.board, game, mistake.played)
            better = "win" if mistake.before == 1 else f"{mistake.before:.0%}"
            played = "loss" if mistake.after == 0 else f"{mistake.after:.0%}"
            labels = {mistake.better: better, mistake.played: played}
            names = [point_name(move, n) for move in labels]
            kind = "A proven" if mistake.proven else "An estimated"
            self.note(f"{kind} mistake is next: {names[1]}, where {names[0]} is better.", True, 2)
        elif labels and self._adviser:
            meaning = "the mover's chance" if self._adviser.searches else "the policy's share"
            self.note(f"Discs: {meaning} for that move. The darkest is the best.", row=2)
        board.draw_candidates(self.board, n, labels)

    def _draw_charts(self, steps: Sequence[Step], index: int, review: Review | None) -> None:
        *_, last = self.charts.values()
        last.yaxis.set_major_formatter(ScalarFormatter())
        if self._model or not review:
            self._draw_energies(steps)
        if review:
            _draw_chances(last, review)
        elif self._model:
            self._draw_values(self._model, steps, index)

    def _write_facts(self, step: Step) -> None:
        rows = fact_rows(step)
        self.facts.text(0, 1, move_text(step), fontsize=12, va="top")
        write_rows(self.facts, rows[:-5], 0, 0.44, 0.84, 0.11)
        write_rows(self.facts, rows[-5:], 0.54, 0.98, 0.84, 0.11)
        if step.disagreements:
            self.note(f"DISAGREEMENT: {step.disagreements[0]}", warning=True)
        else:
            self.note(f"The env agrees with the rules ({step.game.rules})")

    def _draw_maps(self, step: Step) -> None:
        n, reachable = step.game.rules.n, step.reference.reachable()
        area = [[(x, y) in reachable for x in range(n)] for y in range(n)]
        title = f"Reachable points: {len(reachable)}"
        self._draw_map("reachable", title, area, _REACHABLE_COLOURS, 1, step.game)
        self._draw_map("segment plane", "Segment plane (0 to 1)", step.segment_plane, "Greys", 1)

    def _draw_map(
        self, name: str, title: str, cells: Any, colours: Any, top: float, line: Game | None = None
    ) -> None:
        axes = self.maps[name]
        axes.imshow(cells, colours, vmin=0, vmax=top, origin="lower", interpolation="none")
        axes.set_title(title, fontsize=9)
        if line and line.path:
            board.draw_line(axes, line, width=1)
            axes.plot(*line.path[-1], "o", color="black", ms=3)

    def _draw_energies(self, steps: Sequence[Step]) -> None:
        axes = self.charts["energy"]
        axes.set_title("Energy of the player to move", fontsize=9)
        for player, colour in enumerate(PLAYER_COLOURS):
            turns = [step for step in steps[1:] if step.game.to_move == player]
            numbers, energies = [s.number for s in turns], [s.energies[player] for s in turns]
            axes.plot(numbers, energies, color=colour, marker=board.PLAYER_MARKERS[player], ms=3)
        axes.set_ylim(0, 1.1 * max(1, *(max(step.energies) for step in steps)))

    def _draw_policy(self, model: Adviser, game: Game, advice: Advice | None) -> None:
        n, source = game.rules.n, "Search" if model.searches else "Policy"
        shares, title = np.zeros(n * n, np.float32), f"{source}: no move"
        if advice:
            shares = advice.shares
            title = f"{source}: {point_name(advice.best, n)} {shares[advice.best]:.0%}"
        self._draw_map("policy", title, shares.reshape(n, n), "Purples", shares.max() or 1, game)

    def _draw_values(self, model: Adviser, steps: Sequence[Step], index: int) -> None:
        axes, live = self.charts["value"], [step for step in steps if not step.game.is_over]
        values = model.values([step.game for step in live])
        numbers, movers = np.array([(step.number, step.game.to_move) for step in live]).T
        if model.values_are_results:
            title, values = "Value for player 0", np.where(movers, -values, values)
            axes.plot(numbers, values, color="#6A51A3", marker=".")
        else:  # one player's shaped return need not be the other's loss
            title = "Mover's shaped return"
            for player, colour in enumerate(PLAYER_COLOURS):
                turns, marker = movers == player, board.PLAYER_MARKERS[player]
                axes.plot(numbers[turns], values[turns], color=colour, marker=marker, ms=3)
        axes.axhline(0, color="0.7", lw=0.8)
        axes.set_title(
            f"{title}: {values[index]:+z.2f}" if index < len(live) else title, fontsize=9
        )
        extent = 1.1 * np.abs(values[np.isfinite(values)]).max(initial=1)
        axes.set_ylim(-extent, extent)


def _draw_chances(axes: Axes, review: Review) -> None:
    """Player 0's chance after each move. A mistake's mark is filled where it is proven."""
    numbers = np.arange(len(review.chances)) - 1
    second_moves_next = (numbers > 0) & (numbers % 2 == 1)
    chances = np.where(second_moves_next, 1 - np.array(review.chances), review.chances)
    for colour, side in zip(PLAYER_COLOURS, (chances >= 0.5, chances <= 0.5), strict=True):
        axes.fill_between(
            numbers, chances, 0.5, where=side, interpolate=True, color=colour, alpha=0.3, lw=0
        )
    axes.plot(numbers, chances, color="0.25", lw=1)
    for mistake in review.mistakes:
        at, fill = mistake.number, MISTAKE_COLOUR if mistake.proven else "white"
        marker = board.PLAYER_MARKERS[mistake.player]
        axes.plot(at, chances[at + 1], marker, color=MISTAKE_COLOUR, mfc=fill, label="mistake")
    axes.set_title("Player 0's chance; mistakes (filled: proven)", fontsize=9)
    axes.set_ylim(-0.08, 1.08)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
