"""The validator's picture of one step: the board, and what the env, a model and a review say."""

import math
from collections.abc import Sequence
from itertools import takewhile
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
_ROW_PITCH = 0.09  # as a share of the facts' height


class Dashboard:
    """With `has_controls` it leaves room for a window's. `wins` adds forced wins to the legend."""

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
        self._search: Adviser | None = None  # the judge's, made when it is first needed
        self._arranged_for: object = None

    @property
    def layout(self) -> layout.Layout:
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
            self._draw_advice(step.game, marked, self.review if index < shared else None)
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
        board.draw_marks(self.board, game.rules.n, "forces a win", solution.winning_moves)
        wins = len(solution.winning_moves)
        open_ = len(solution.undecided_moves)
        texts = {
            "win": f"player {game.to_move} forces a win (proven moves: {wins}, unknown: {open_})",
            "loss": f"player {game.to_move} loses whatever they play",
            "unknown": f"unknown after {analyse.QUICK_NODES:,} nodes (undecided moves: {open_})",
        }
        self._note(_SOLVER_ROW, f"Solver: {texts[solution.verdict]}")

    def _add_axes(self) -> Axes:
        return self.figure.add_axes((0, 0, 1, 1))

    def _large_charts(self) -> list[str]:
        """The energy's chart gives way to those of a model and of a review, and becomes small."""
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
        note = self.facts.text(0, 0.36 - _ROW_PITCH * row, "", color=colour, va="top")
        write_to_fit(note, text, size=9, width=self.facts.bbox.width)

    def _write_facts(self, step: Step) -> None:
        self.facts.text(0, 1, move_text(step), fontsize=12, va="top")
        if self.caption:
            self.facts.text(1, 1, self.caption, fontsize=12, va="top", ha="right")
        write_rows(self.facts, reward_rows(step), 0, 0.42, 0.88, _ROW_PITCH)
        write_rows(self.facts, state_rows(step), 0.52, 1, 0.88, _ROW_PITCH)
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

    def _draw_advice(self, game: Game, marked: dict[str, list[int]], review: Review | None) -> None:
        """The board shows a model's probabilities, or else the chances that the judge gives."""
        number = len(game.moves)
        n = game.rules.n
        mistake = review.mistake_at(number) if review else None
        is_deciding = review is not None and number == review.deciding_move
        if mistake:
            board.draw_mistake(self.board, game, mistake.played)
            self._note(_REVIEW_ROW, _mistake_text(mistake, is_deciding, n), warning=True)
        elif is_deciding:
            played = self.checked.moves[number]
            board.draw_mistake(self.board, game, played)
            text = f"The game is proven lost after {point_name(played, n)}"
            self._note(_REVIEW_ROW, f"{text}, but no better move was found.", warning=True)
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
            self._search = self._search or Adviser(self._advisers.search(game.rules), "the judge")
            board.draw_candidates(self.board, n, self._search.advice(game).candidates)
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
        readings = [
            f"{name} {chances[index]:.0%}"
            if index < len(chances) and not math.isnan(chances[index])
            else name
            for name, chances in curves.items()
        ]
        return f"Player 0's chance: {', '.join(readings)}"


def move_limits(steps: Sequence[Step]) -> tuple[float, float]:
    """The ends of an axis that counts a game's moves."""
    return -1.3, max(steps[-1].number, 1) + 0.3


def _common_length(moves: Sequence[int], others: Sequence[int]) -> int:
    """How many moves two lines share before they part."""
    agreements = (move == other for move, other in zip(moves, others, strict=False))
    return sum(takewhile(bool, agreements))


def _set_title(axes: Axes, title: str, size: float) -> None:
    """It may reach a little past its panel, into the gap to the next."""
    overhang = 0.15 * axes.figure.dpi
    write_to_fit(axes.title, title, size, width=axes.bbox.width + overhang)


def _draw_map(axes: Axes, title: str, cells: Any, colours: Any) -> None:
    axes.imshow(cells, colours, vmin=0, vmax=1, origin="lower", interpolation="none")
    overhang = 0.3 * axes.figure.dpi
    write_to_fit(axes.title, title, size=9, width=axes.bbox.width + overhang)


def _outcome_texts(mistake: Mistake) -> tuple[str, str]:
    """What the better move leads to, and what the one that was played does."""
    better = "win" if mistake.before == 1 else f"{mistake.before:.0%}"
    played = "loss" if mistake.after == 0 else f"{mistake.after:.0%}"
    return better, played


def _mistake_text(mistake: Mistake, is_deciding: bool, n: int) -> str:
    kind = "proven" if mistake.proven else "estimated"
    if is_deciding:
        subject = f"The deciding mistake ({kind})"
    else:
        subject = "A proven mistake" if mistake.proven else "An estimated mistake"
    with_better, with_played = _outcome_texts(mistake)
    played = f"{point_name(mistake.played, n)} ({with_played})"
    better = f"{point_name(mistake.better, n)} ({with_better})"
    return f"{subject} is next: {played}, where {better} is better."


def _belief_text(model: Adviser, advice: Advice, mistake: Mistake | None, n: int) -> str:
    name = name_text(model.name)
    if mistake:
        played, better = (
            f"{point_name(move, n)} {_share_text(advice.shares[move])}"
            for move in (mistake.played, mistake.better)
        )
        whose = "'s visits" if model.searches else "'s probabilities"
        return f"{name}{whose}: the played {played}, and the better {better}."
    labels = [f"{point_name(move, n)} {label}" for move, label in advice.candidates.items()]
    if model.searches:
        return f"Search: chances {', '.join(labels)} ({name}'s visits are purple)"
    return f"Policy: {', '.join(labels)} ({name}'s probabilities are purple)"


def _share_text(share: float) -> str:
    return "under 0.1%" if share < 0.001 else f"{share:.1%}"
