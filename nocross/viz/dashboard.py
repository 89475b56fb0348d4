"""The validator's picture of one step: the board, and what the env, a model and a review say."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.render import board
from nocross.render.text import name_text, status_text
from nocross.search.solve import Solution
from nocross.study import analyse
from nocross.study.adviser import Advice, Adviser, Advisers
from nocross.study.audit import Auditor, Step
from nocross.study.game_review import Mistake, Review
from nocross.study.record_check import GameCheck
from nocross.viz import charts, layout
from nocross.viz.lettering import write_to_fit
from nocross.viz.panels import (
    MARK_KINDS,
    draw_legend,
    move_text,
    reward_rows,
    state_rows,
    write_rows,
)
from nocross.viz.window import WARNING_COLOUR

_REACHABLE_COLOURS = ListedColormap(["white", "#BFE3D7"])
# The lines of notes under the table of facts.
_ENV_ROW, _SOLVER_ROW, _REVIEW_ROW, _MODEL_ROW = range(4)
# As shares of the height of the facts' box.
_TABLE_TOP = 0.88
_NOTES_TOP = 0.36
_ROW_PITCH = 0.09


class Dashboard:
    """The validator's panels on a figure, which can be drawn again for any step of a game.

    Args:
        figure: An empty figure.
        checked: The game, with its steps.
        advisers: The model whose view is drawn, if any, and the judge of the review.
        has_controls: Whether to leave space for a window's slider, message and buttons.
        wins: Whether the legend explains the mark of a forced win.
    """

    def __init__(
        self,
        figure: Figure,
        checked: GameCheck,
        advisers: Advisers,
        has_controls: bool,
        wins: bool,
    ) -> None:
        self.figure = figure
        self._advisers = advisers
        self._has_controls = has_controls
        self._mark_kinds = [*MARK_KINDS, "forces a win"] if wins else MARK_KINDS
        figure.set_size_inches(layout.WIDTH, layout.HEIGHT, forward=True)
        self.board = self._add_axes()
        self.facts = self._add_axes()
        self.facts.set_axis_off()
        self.maps = {name: self._add_axes() for name in ("reachable", "segment plane")}
        self.charts = {name: self._add_axes() for name in ("energy", "chance", "return")}
        for axes in self.charts.values():
            charts.style_chart(axes)
        charts.style_chance_chart(self.charts["chance"])
        self.show_game(checked)

    def show_game(self, checked: GameCheck, caption: str = "") -> None:
        """Take another game, which has no review yet."""
        self.checked = checked
        self.caption = caption
        self.auditor = Auditor(checked.record.rules)
        self.review: Review | None = None
        self._judge: Adviser | None = None  # made when it is first needed
        self._arranged_for: object = None  # the layout and the large charts, once placed

    @property
    def layout(self) -> layout.Layout:
        """The panels' boxes at the figure's present size."""
        return layout.Layout.of(self.figure, self._has_controls)

    def draw(self, steps: Sequence[Step], index: int) -> None:
        """Draw one of the steps, which are the record's or a branch's."""
        step = steps[index]
        self._arrange()
        for axes in (self.board, self.facts, *self.maps.values(), *self.charts.values()):
            board.wipe(axes)
        # The review speaks only of those first positions that a branch shares with the record.
        shared = 1 + _common_length(steps[-1].game.moves, self.checked.moves)
        marked = self.auditor.outlook(step.game)
        board.draw_position(self.board, step.game, marked)
        _set_title(self.board, status_text(step.game, self.checked.record.players), size=12)
        self._write_facts(step)
        self._draw_maps(step)
        if not step.game.is_over:
            review = self.review if index < shared else None
            self._mark_mistake(step.game, review)
            self._draw_advice(step.game, marked, review)
        self._draw_charts(steps, index, shared)

    def draw_still(self, index: int, forced_wins: bool) -> Figure:
        """Draw a step of the record as a picture, which has no message line for an illegal move."""
        steps = self.checked.steps
        illegal = self.checked.illegal_move
        self.draw(steps, index)
        game = steps[index].game
        if illegal and index == len(steps) - 1:
            self._note(_SOLVER_ROW, f"Next in the record: {illegal.reason}", warning=True)
        elif forced_wins and not game.is_over:
            self.draw_solution(game, analyse.quick_solution(game))
        return self.figure

    def draw_solution(self, game: Game, solution: Solution) -> None:
        """Mark the moves that the solver has proven to win, and note its verdict."""
        board.draw_marks(self.board, game.rules.n, "forces a win", solution.winning_moves)
        self._note(_SOLVER_ROW, f"Solver: {_solution_text(solution, game.to_move)}")

    def _add_axes(self) -> Axes:
        return self.figure.add_axes((0, 0, 1, 1))

    def _large_charts(self) -> list[str]:
        """Name the large charts. A model's or a review's make the energy's a small one."""
        model = self._advisers.model
        names = []
        if self.review or (model and model.values_are_results):
            names.append("chance")
        if model and not model.values_are_results:
            names.append("return")
        return names or ["energy"]

    def _arrange(self) -> None:
        """Place and label the panels, if the game, the figure's size or the charts have changed."""
        places = self.layout
        large = self._large_charts()
        if self._arranged_for == (places, large):
            return
        self._arranged_for = places, large
        is_energy_small = "energy" not in large
        small = [*self.maps.values(), self.charts["energy"]]
        places.place(self.board, places.board)
        places.place(self.facts, places.facts)
        for axes, box in zip(small, places.maps(is_energy_small), strict=False):
            places.place(axes, box)
        for name, box in zip(large, places.charts(len(large)), strict=True):
            places.place(self.charts[name], box)
        for name in ("chance", "return"):
            self.charts[name].set_visible(name in large)
        record = self.checked.record
        board.label_axes(self.board, record.rules.n)
        for axes in self.maps.values():
            board.frame_board(axes, record.rules.n)
        draw_legend(self.figure, record.players, self._mark_kinds, loc="upper left")

    def _note(self, row: int, text: str, warning: bool = False) -> None:
        """Write a line under the table of facts."""
        colour = WARNING_COLOUR if warning else "0.3"
        note = self.facts.text(0, _NOTES_TOP - _ROW_PITCH * row, "", color=colour, va="top")
        write_to_fit(note, text, size=9, width=self.facts.bbox.width)

    def _write_facts(self, step: Step) -> None:
        self.facts.text(0, 1, move_text(step), fontsize=12, va="top")
        if self.caption:
            self.facts.text(1, 1, self.caption, fontsize=12, va="top", ha="right")
        write_rows(
            self.facts, reward_rows(step), left=0, right=0.42, top=_TABLE_TOP, pitch=_ROW_PITCH
        )
        write_rows(
            self.facts, state_rows(step), left=0.52, right=1, top=_TABLE_TOP, pitch=_ROW_PITCH
        )
        if step.disagreements:
            self._note(_ENV_ROW, f"DISAGREEMENT: {step.disagreements[0]}", warning=True)
        else:
            self._note(_ENV_ROW, f"The env agrees with the rules ({step.game.rules})")

    def _draw_maps(self, step: Step) -> None:
        n = step.game.rules.n
        reachable = step.reference.reachable()
        area = [[(x, y) in reachable for x in range(n)] for y in range(n)]
        axes = self.maps["reachable"]
        _draw_map(axes, f"Reachable points: {len(reachable)}", area, _REACHABLE_COLOURS)
        if step.game.path:
            board.draw_line(axes, step.game, width=1)
            axes.plot(*step.game.path[-1], "o", color="black", ms=3)
        _draw_map(self.maps["segment plane"], "Segment plane (0 to 1)", step.segment_plane, "Greys")

    def _mark_mistake(self, game: Game, review: Review | None) -> None:
        """Show the record's next move, if the review finds it a mistake or the deciding move."""
        if review is None:
            return
        number = len(game.moves)
        n = game.rules.n
        mistake = review.mistake_at(number)
        is_deciding = number == review.deciding_move
        if mistake:
            board.draw_mistake(self.board, game, mistake.played)
            self._note(_REVIEW_ROW, _mistake_text(mistake, is_deciding, n), warning=True)
        elif is_deciding:
            played = self.checked.moves[number]
            board.draw_mistake(self.board, game, played)
            text = f"The game is proven lost after {point_name(played, n)}"
            self._note(_REVIEW_ROW, f"{text}, but no better move was found.", warning=True)

    def _draw_advice(self, game: Game, marked: dict[str, list[int]], review: Review | None) -> None:
        """Show a model's probabilities on the board, or else the chances that the judge gives."""
        n = game.rules.n
        mistake = review.mistake_at(len(game.moves)) if review else None
        if model := self._advisers.model:
            advice = model.advice(game)
            board.draw_shares(self.board, n, advice.shares, marked)
            if mistake:
                board.draw_better_move(self.board, game, mistake.better)
            self._note(_MODEL_ROW, _belief_text(model, advice, mistake, n))
        elif mistake:  # the review saw further than the search of this one position would
            with_better, with_played = _outcome_texts(mistake)
            labels = {mistake.better: with_better, mistake.played: with_played}
            board.draw_candidates(self.board, n, labels)
        elif review:
            if self._judge is None:
                self._judge = Adviser(self._advisers.search(game.rules), "the judge")
            board.draw_candidates(self.board, n, self._judge.advice(game).candidates)
            self._note(_MODEL_ROW, "Discs: the mover's chance with that move. The darkest is best.")

    def _draw_charts(self, steps: Sequence[Step], index: int, shared: int) -> None:
        titles = {"energy": charts.draw_energies(self.charts["energy"], steps)}
        large = self._large_charts()
        if "chance" in large:
            titles["chance"] = self._draw_chances(steps, index, shared)
        if "return" in large and (model := self._advisers.model):
            titles["return"] = charts.draw_returns(self.charts["return"], model, steps, index)
        for name, title in titles.items():
            axes = self.charts[name]
            axes.axvline(steps[index].number, color="0.3", lw=0.8)
            axes.set_xlim(*move_limits(steps))
            _set_title(axes, title, size=9)

    def _draw_chances(self, steps: Sequence[Step], index: int, shared: int) -> str:
        """Draw the review's chances and the model's in one chart, and return its title."""
        axes = self.charts["chance"]
        model = self._advisers.model
        curves = {}
        if self.review:
            curves["review (grey)"] = charts.draw_review(axes, self.review, shared)
        if model and model.values_are_results:
            curves["model (purple)"] = charts.draw_beliefs(axes, model, steps)
        readings = []
        for name, chances in curves.items():
            is_known = index < len(chances) and not math.isnan(chances[index])
            readings.append(f"{name} {chances[index]:.0%}" if is_known else name)
        return f"Player 0's chance: {', '.join(readings)}"


def move_limits(steps: Sequence[Step]) -> tuple[float, float]:
    """Return the ends of an axis that counts a game's moves."""
    return -1.3, max(steps[-1].number, 1) + 0.3


def _common_length(moves: Sequence[int], others: Sequence[int]) -> int:
    """Count the moves that two lines share before they part."""
    for index, (move, other) in enumerate(zip(moves, others, strict=False)):
        if move != other:
            return index
    return min(len(moves), len(others))


def _set_title(axes: Axes, title: str, size: float) -> None:
    """Set a title, which may reach a little past its panel, into the gap to the next."""
    overhang = 0.15 * axes.figure.dpi
    write_to_fit(axes.title, title, size, width=axes.bbox.width + overhang)


def _draw_map(axes: Axes, title: str, cells: Any, colours: Any) -> None:
    axes.imshow(cells, colours, vmin=0, vmax=1, origin="lower", interpolation="none")
    overhang = 0.3 * axes.figure.dpi
    write_to_fit(axes.title, title, size=9, width=axes.bbox.width + overhang)


def _solution_text(solution: Solution, mover: int) -> str:
    proven = len(solution.winning_moves)
    undecided = len(solution.undecided_moves)
    if solution.verdict == "win":
        return f"player {mover} forces a win (proven moves: {proven}, unknown: {undecided})"
    if solution.verdict == "loss":
        return f"player {mover} loses whatever they play"
    return f"unknown after {analyse.QUICK_NODES:,} nodes (undecided moves: {undecided})"


def _outcome_texts(mistake: Mistake) -> tuple[str, str]:
    """Say what the better move leads to, and what the one that was played does."""
    better = "win" if mistake.before == 1 else f"{mistake.before:.0%}"
    played = "loss" if mistake.after == 0 else f"{mistake.after:.0%}"
    return better, played


def _mistake_text(mistake: Mistake, is_deciding: bool, n: int) -> str:
    kind = "proven" if mistake.proven else "estimated"
    if is_deciding:
        subject = f"The deciding mistake ({kind})"
    elif mistake.proven:
        subject = "A proven mistake"
    else:
        subject = "An estimated mistake"
    with_better, with_played = _outcome_texts(mistake)
    played = f"{point_name(mistake.played, n)} ({with_played})"
    better = f"{point_name(mistake.better, n)} ({with_better})"
    return f"{subject} is next: {played}, where {better} is better."


def _belief_text(model: Adviser, advice: Advice, mistake: Mistake | None, n: int) -> str:
    name = name_text(model.name)
    if mistake:
        played = _share_text(advice, mistake.played, n)
        better = _share_text(advice, mistake.better, n)
        shares = "visits" if model.searches else "probabilities"
        return f"{name}'s {shares}: the played {played}, and the better {better}."
    labels = [f"{point_name(move, n)} {label}" for move, label in advice.candidates.items()]
    if model.searches:
        return f"Search: chances {', '.join(labels)} ({name}'s visits are purple)"
    return f"Policy: {', '.join(labels)} ({name}'s probabilities are purple)"


def _share_text(advice: Advice, move: int, n: int) -> str:
    share = advice.shares[move]
    percentage = "under 0.1%" if share < 0.001 else f"{share:.1%}"
    return f"{point_name(move, n)} {percentage}"
