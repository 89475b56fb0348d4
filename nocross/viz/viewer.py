"""The validator's window: stepping through a game, and branching from it."""

from matplotlib.figure import Figure
from matplotlib.widgets import Slider

from nocross.game.game import why_illegal
from nocross.game.record import Record
from nocross.game.records import write_records
from nocross.search.solver import Solution
from nocross.study.adviser import Adviser
from nocross.study.analyse import quick_solution
from nocross.study.audit import disagreements
from nocross.study.check import GameCheck
from nocross.study.review import Review
from nocross.study.review import review as review_game
from nocross.support.files import unused_path
from nocross.viz import pictures
from nocross.viz.panels import Dashboard
from nocross.viz.window import Window, Worker


class Viewer(Window):
    def __init__(
        self,
        figure: Figure,
        checked: GameCheck,
        index: int = 0,
        model: Adviser | None = None,
        forced_wins: bool = False,
        review: Review | None = None,
    ) -> None:
        self._checked, self._model = checked, model
        self.steps, self.index = checked.steps, index
        self.playing, self._forced_wins = False, forced_wins
        self._branch_index: int | None = None
        self.dashboard = Dashboard(figure, checked, model, footer=1.1, wins=True)
        self.dashboard.review = review
        super().__init__(figure, self.dashboard.board, checked.record.rules.n)
        self._reviewer = Worker(self)
        self.timer = figure.canvas.new_timer(pictures.MILLISECONDS_A_MOVE)
        self.timer.add_callback(self._tick)
        track = figure.add_axes((0.07, 0.115, 0.84, 0.03))
        self.slider = Slider(track, "Move ", -1, 1, valstep=1, initcolor="none", color="0.5")
        self.slider.on_changed(lambda number: self.go_to(int(number) + 1))
        self.add_buttons(
            ("Start (Home)", "home up", lambda: self.go_to(0)),
            ("Back (←)", "left", lambda: self.go_to(self.index - 1)),
            ("Play (Space)", "space", self.toggle_playing),
            ("Next (→)", "right", lambda: self.go_to(self.index + 1)),
            ("End (End)", "end down", lambda: self.go_to(len(self.steps) - 1)),
            ("Return (R)", "r", self._leave_branch),
            ("Forced wins (W)", "w", self._toggle_forced_wins),
            ("Mistake (M)", "m", self._go_to_next_mistake),
            ("Save line (S)", "s", self._save),
        )
        self.redraw()

    def go_to(self, index: int) -> None:
        self._set_playing(False)
        self.index = min(max(index, 0), len(self.steps) - 1)
        self.redraw()

    def choose(self, action: int) -> None:
        self._set_playing(False)
        game = self.steps[self.index].game
        if reason := why_illegal(game, action):
            self.say(reason, warning=True)
            return
        moves = [*game.moves, action]
        if moves != self.steps[-1].game.moves[: len(moves)]:
            recorded = list(self._checked.moves)
            if moves == recorded[: len(moves)]:
                self.steps, self._branch_index = self._checked.steps, None
            else:
                if game.moves == recorded[: self.index]:
                    self._branch_index = self.index
                self.steps = self.dashboard.auditor.trace(moves)
        self.go_to(self.index + 1)

    def toggle_playing(self) -> None:
        if not self.playing and self.index == len(self.steps) - 1:
            self.index = 0
        self._set_playing(not self.playing)
        self.redraw()

    def redraw(self) -> None:
        game, last = self.steps[self.index].game, self.steps[-1].number
        self.dashboard.draw(self.steps, self.index)
        self.slider.valmax = max(last, 0)
        self.slider.ax.set_xlim(-1, self.slider.valmax)
        self.slider.eventson = self.slider.drawon = False
        self.slider.set_val(self.index - 1)
        self.slider.eventson = True
        self.slider.valtext.set_text(f"{self.index - 1} of {last}" if self.index else "")
        self._worker.cancel()
        self._say_where()
        if self._forced_wins and not game.is_over:
            self.say("The solver is thinking…")

            def show(solution: Solution) -> None:
                self.dashboard.draw_solution(game, solution)
                self._say_where()

            self._worker.start(lambda: quick_solution(game), show)

    def _say_where(self) -> None:
        if faults := disagreements(self.steps):
            self.say(f"Disagreement: {faults[0]}", warning=True)
        elif self._branch_index is not None:
            self.say(f"On a branch from move {self._branch_index}. R returns to the record.")
        elif not self._checked.ok:
            self.say(str(self._checked), warning=True)
        else:
            self.say("Click a legal point to branch from here, or another point to see why not.")

    def _set_playing(self, playing: bool) -> None:
        self.playing = playing
        self.buttons["Play (Space)"].label.set_text("Pause (Space)" if playing else "Play (Space)")
        if playing:
            self.timer.start()
        else:
            self.timer.stop()

    def _tick(self) -> None:
        self.index = min(self.index + 1, len(self.steps) - 1)
        if self.index == len(self.steps) - 1:
            self._set_playing(False)
        self.redraw()

    def _leave_branch(self) -> None:
        if self._branch_index is not None:
            index = min(self.index, self._branch_index)
            self.steps, self._branch_index = self._checked.steps, None
            self.go_to(index)

    def _go_to_next_mistake(self, review: Review | None = None) -> None:
        """To the position before it, and from the last one round to the first."""
        review = self.dashboard.review = review or self.dashboard.review
        if review is None:
            self.say("Reviewing the game…")
            game, guide = self._checked.game, self._model.agent if self._model else None
            self._reviewer.start(lambda: review_game(game, guide), self._go_to_next_mistake)
            return
        numbers = [mistake.number for mistake in review.mistakes]
        self._leave_branch()
        later = [number for number in numbers if number > self.index]
        self.go_to((later or numbers or [self.index])[0])
        if not numbers:
            self.say("The review found no mistake.")

    def _toggle_forced_wins(self) -> None:
        self._forced_wins = not self._forced_wins
        self.redraw()

    def _save(self) -> None:
        players = self._checked.record.players if self._branch_index is None else None
        path = unused_path("game", ".json")
        write_records(path, [Record.of(self.steps[-1].game, players)])
        self.say(f"Saved {path}")
