"""A window that steps through one game, and branches from it."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.widgets import Slider

from nocross.game.game import why_illegal
from nocross.game.record import Record
from nocross.game.records import write_records
from nocross.search.solve import Solution
from nocross.study.adviser import Advisers
from nocross.study.analyse import quick_solution
from nocross.study.audit import disagreements
from nocross.study.record_check import GameCheck
from nocross.support.files import unused_path
from nocross.viz import pictures
from nocross.viz.dashboard import Dashboard, move_limits
from nocross.viz.window import Window


class Stepper(Window):
    """A window that shows one step of a game at a time.

    Attributes:
        steps: The steps of the line on show, which is the record or a branch. The first is the
            empty board.
        index: The index of the step on show.
        playing: Whether the timer is stepping through them.
    """

    def __init__(
        self, figure: Figure, checked: GameCheck, index: int, advisers: Advisers, forced_wins: bool
    ) -> None:
        self.dashboard = Dashboard(figure, checked, advisers, has_controls=True, wins=True)
        super().__init__(figure, self.dashboard.board, checked.record.rules.n)
        self.steps = checked.steps
        self.index = index
        self.playing = False
        self._branch_index: int | None = None  # of the last step that a branch shares
        self._forced_wins = forced_wins
        self.timer = figure.canvas.new_timer(pictures.MILLISECONDS_PER_MOVE)
        self.timer.add_callback(self._tick)
        self.slider = self._add_slider()
        self.add_buttons(
            ("Start (Home)", "home up", lambda: self.go_to(0)),
            ("Back (←)", "left", lambda: self.go_to(self.index - 1)),
            ("Play (Space)", "space", self.toggle_playing),
            ("Next (→)", "right", lambda: self.go_to(self.index + 1)),
            ("End (End)", "end down", lambda: self.go_to(self.last_index)),
            ("Return (R)", "r", self._leave_branch),
            ("Save (S)", "s", self._save),
            ("Forced wins (W)", "w", self._toggle_forced_wins),
        )

    @property
    def checked(self) -> GameCheck:
        """The recorded game, with its check against the plain rules."""
        return self.dashboard.checked

    @property
    def last_index(self) -> int:
        """The index of the last step of the line on show."""
        return len(self.steps) - 1

    def go_to(self, index: int) -> None:
        """Stop playing, and show this step or the nearest that exists."""
        self._take_control()
        self.index = min(max(index, 0), self.last_index)
        self.redraw()

    def choose(self, action: int) -> None:
        """Play the clicked point, on a branch if the record does not, or say why it is illegal."""
        self._take_control()
        game = self.steps[self.index].game
        if reason := why_illegal(game, action):
            self.say(reason, warning=True)
            return
        moves = [*game.moves, action]
        if not _starts_with(self.steps[-1].game.moves, moves):
            if _starts_with(self.checked.moves, moves):
                self._follow_record()
            else:
                self._branch(moves, self.index)
        self.go_to(self.index + 1)

    def toggle_playing(self) -> None:
        """Play or pause. At the end it starts again, and a branch from where it begins."""
        should_play = not self.playing
        self._take_control()
        if should_play and self.index == self.last_index:
            self.index = self._branch_index or 0
        self._set_playing(should_play)
        self.redraw()

    def redraw(self) -> None:
        """Draw the step on show, and start the solver on it if forced wins are wanted."""
        game = self.steps[self.index].game
        self.dashboard.draw(self.steps, self.index)
        self._draw_slider()
        self._worker.cancel()
        self._say_where()
        if self._forced_wins and not game.is_over:
            self.say("The solver is thinking…")

            def show(solution: Solution) -> None:
                self.dashboard.draw_solution(game, solution)
                self._say_where()

            self._worker.start(lambda: quick_solution(game), show)

    def _add_slider(self) -> Slider:
        """Add a slider over the moves' numbers, which are one less than their steps' indices."""
        track = self.figure.add_axes((0, 0, 1, 1))  # `_draw_slider` places it
        slider = Slider(track, "Move", -1, 1, valstep=1, initcolor="none", color="0.5")
        slider.label.set_fontsize(9)
        slider.valtext.set_visible(False)
        slider.drawon = False
        slider.on_changed(lambda number: self.go_to(int(number) + 1))
        return slider

    def _draw_slider(self) -> None:
        places = self.dashboard.layout
        places.place(self.slider.ax, places.slider)
        self.slider.valmax = max(self.steps[-1].number, 0)
        self.slider.ax.set_xlim(*move_limits(self.steps))
        self.slider.eventson = False
        self.slider.set_val(self.index - 1)
        self.slider.eventson = True

    def _say_where(self) -> None:
        if faults := disagreements(self.steps):
            self.say(f"Disagreement: {faults[0]}", warning=True)
        elif self._branch_index is None and not self.checked.ok:
            self.say(str(self.checked), warning=True)
        else:
            self.say(self._guidance())

    def _guidance(self) -> str:
        """Return what the message line says while nothing is wrong."""
        if self._branch_index is not None:
            return f"On a branch from move {self._branch_index}. R returns to the record."
        if self.checked.forfeit:
            return str(self.checked)
        return "Click a legal point to branch from here, or another point to see why not."

    def _take_control(self) -> None:
        """Stop whatever was asked for earlier from moving the board, since the user has acted."""
        self._set_playing(False)

    def _set_playing(self, playing: bool) -> None:
        self.playing = playing
        self.buttons["Play (Space)"].label.set_text("Pause (Space)" if playing else "Play (Space)")
        if playing:
            self.timer.start()
        else:
            self.timer.stop()

    def _tick(self) -> None:
        self.index = min(self.index + 1, self.last_index)
        if self.index == self.last_index:
            self._set_playing(False)
        self.redraw()

    def _follow_record(self) -> None:
        self.steps = self.checked.steps
        self._branch_index = None

    def _branch(self, moves: list[int], index: int) -> None:
        """Follow these moves, which leave the line on show at the step `index`."""
        self.steps = self.dashboard.auditor.trace(moves)
        if self._branch_index is None or index < self._branch_index:
            self._branch_index = index

    def _leave_branch(self) -> None:
        if self._branch_index is not None:
            index = min(self.index, self._branch_index)
            self._follow_record()
            self.go_to(index)

    def _toggle_forced_wins(self) -> None:
        self._forced_wins = not self._forced_wins
        self.redraw()

    def _save(self) -> None:
        players = self.checked.record.players if self._branch_index is None else None
        path = unused_path("game", ".json")
        write_records(path, [Record.of(self.steps[-1].game, players)])
        self.say(f"Saved {path}")


def _starts_with(line: Sequence[int], moves: list[int]) -> bool:
    return list(line[: len(moves)]) == moves
