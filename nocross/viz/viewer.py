"""The validator's window: stepping through games, branching from them, and finding mistakes."""

from collections.abc import Callable, Iterator

from matplotlib.figure import Figure
from matplotlib.widgets import Slider

from nocross.game.game import why_illegal
from nocross.game.notation import point_name
from nocross.game.record import Record
from nocross.game.records import write_records
from nocross.search.solver import Solution
from nocross.study.adviser import Advisers
from nocross.study.analyse import quick_solution
from nocross.study.audit import disagreements
from nocross.study.best_line import Line, best_line, line_after
from nocross.study.check import GameCheck, check_record
from nocross.study.game_series import GameSeries
from nocross.study.review import Mistake, Review, unfolding_review
from nocross.support.errors import NocrossError
from nocross.support.files import unused_path
from nocross.viz import pictures
from nocross.viz.dashboard import Dashboard, move_limits
from nocross.viz.window import Window


class Viewer(Window):
    """It opens on the step `index` of one game. `go_through` lets it turn to others."""

    def __init__(
        self,
        figure: Figure,
        checked: GameCheck,
        index: int = 0,
        advisers: Advisers = Advisers(),  # noqa: B008 (immutable)
        forced_wins: bool = False,
    ) -> None:
        self.dashboard = Dashboard(figure, checked, advisers, has_controls=True, wins=True)
        super().__init__(figure, self.dashboard.board, checked.record.rules.n)
        self.playing = False
        self._advisers = advisers
        self._forced_wins = forced_wins
        self._games: GameSeries | None = None
        self._number = 1  # of this game among them
        self._reviews_each_game = False
        self._reviewer = self.new_worker()
        self._game_finder = self.new_worker()
        self._line_finder = self.new_worker()
        self.timer = figure.canvas.new_timer(pictures.MILLISECONDS_PER_MOVE)
        self.timer.add_callback(self._tick)
        self._add_controls()
        self._begin(checked, index)

    def go_through(self, games: GameSeries, number: int, review: bool, seek: bool) -> None:
        """The game on show is this one of the series.

        With `review` each game is reviewed as it opens. With `seek`, this one then turns to its
        deciding move, as each later one of a player's losses does.
        """
        self._games = games
        self._number = number
        self._reviews_each_game = review
        self.dashboard.caption = games.caption(number)
        if review:
            self._start_review(seek)
        self.redraw()

    def go_to(self, index: int) -> None:
        self._take_control()
        self.index = min(max(index, 0), len(self.steps) - 1)
        self.redraw()

    def choose(self, action: int) -> None:
        self._take_control()
        game = self.steps[self.index].game
        if reason := why_illegal(game, action):
            self.say(reason, warning=True)
            return
        moves = [*game.moves, action]
        if moves != self.steps[-1].game.moves[: len(moves)]:
            recorded = list(self.checked.moves)
            if moves == recorded[: len(moves)]:
                self._follow_record()
            else:
                self._branch(moves, self.index)
        self.go_to(self.index + 1)

    def toggle_playing(self) -> None:
        """At the end it starts again: a branch from where it leaves the record."""
        should_play = not self.playing
        self._take_control()
        if should_play and self.index == len(self.steps) - 1:
            self.index = self._branch_index or 0
        self._set_playing(should_play)
        self.redraw()

    def redraw(self) -> None:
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

    def _add_controls(self) -> None:
        track = self.figure.add_axes((0, 0, 1, 1))
        self.slider = Slider(track, "Move", -1, 1, valstep=1, initcolor="none", color="0.5")
        self.slider.label.set_fontsize(9)
        self.slider.valtext.set_visible(False)
        self.slider.drawon = False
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
            ("Best line (L)", "l", self._play_best_line),
            ("Previous game (P)", "p pageup", lambda: self._turn_to_game(-1)),
            ("Next game (N)", "n pagedown", lambda: self._turn_to_game(+1)),
            ("Save (S)", "s", self._save),
        )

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
        elif self._branch_index is not None:
            where = self._line_text or f"On a branch from move {self._branch_index}."
            self.say(f"{where} R returns to the record.")
        elif not self.checked.ok:
            self.say(str(self.checked), warning=True)
        elif self._is_reviewing:
            self.say("Reviewing the game, from its end backwards…")
        elif self._mistake_here():
            self.say("L plays out the line that shows why. M goes to the next mistake.")
        elif self.checked.forfeit:
            self.say(str(self.checked))
        else:
            self.say("Click a legal point to branch from here, or another point to see why not.")

    def _take_control(self) -> None:
        """The user has acted, so nothing that was asked for earlier may move the board."""
        self._set_playing(False)
        self._after_review = None
        self._line_finder.cancel()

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

    def _toggle_forced_wins(self) -> None:
        self._forced_wins = not self._forced_wins
        self.redraw()

    def _save(self) -> None:
        players = self.checked.record.players if self._branch_index is None else None
        path = unused_path("game", ".json")
        write_records(path, [Record.of(self.steps[-1].game, players)])
        self.say(f"Saved {path}")

    # Games

    def _begin(self, checked: GameCheck, index: int) -> None:
        self.checked = checked
        self.index = index
        self.n = checked.record.rules.n
        self._is_reviewing = False
        self._after_review: Callable[[Review], None] | None = None
        self._follow_record()
        self.redraw()

    def _turn_to_game(self, direction: int) -> None:
        games = self._games
        if games is None:
            raise NocrossError("there is no other game")
        search = games.search_forward if direction > 0 else games.search_backward

        def found_games(start: int) -> Iterator[tuple[int, GameCheck] | None]:
            for number in search(start):
                yield None if number is None else (number, check_record(games[number]))

        def show(found: tuple[int, GameCheck] | None) -> None:
            if found:
                self._open_game(games, *found)

        self.say("Looking for that game…")
        self._game_finder.follow(found_games(self._number + direction), show)

    def _open_game(self, games: GameSeries, number: int, checked: GameCheck) -> None:
        self._take_control()
        self._reviewer.cancel()
        is_loss = games.lost_by is not None
        self.dashboard.show_game(checked)
        self._begin(checked, len(checked.moves) if is_loss else 0)
        self.go_through(games, number, self._reviews_each_game, seek=is_loss)

    # Branches

    def _follow_record(self) -> None:
        self.steps = self.checked.steps
        self._branch_index: int | None = None
        self._line_text = ""
        self._other_line: tuple[Mistake, int] | None = None  # a mistake's move that L shows next

    def _branch(self, moves: list[int], index: int) -> None:
        """Follow these moves, which leave the line on show at the step `index`."""
        if self._branch_index is not None:
            index = min(index, self._branch_index)
        self._follow_record()
        self._branch_index = index
        self.steps = self.dashboard.auditor.trace(moves)

    def _leave_branch(self) -> None:
        if self._branch_index is not None:
            index = min(self.index, self._branch_index)
            self._follow_record()
            self.go_to(index)

    def _play_best_line(self) -> None:
        """At a mistake, the lines of its two moves take turns, and a proven one comes first."""
        self._take_control()
        if self._other_line:
            self._play_mistakes_line(*self._other_line)
        elif mistake := self._mistake_here():
            is_won = mistake.before == 1
            self._play_mistakes_line(mistake, mistake.better if is_won else mistake.played)
        else:
            self._play_line_from_here()

    def _play_line_from_here(self) -> None:
        game = self.steps[self.index].game
        if game.is_over:
            raise NocrossError("the game is over: step back first")
        search = self._advisers.search(game.rules)
        self.say("Looking for the best line…")
        self._line_finder.start(
            lambda: best_line(game, search),
            lambda line: self._play(line, len(game.moves), f"From here {_verdict(line)}."),
        )

    def _play_mistakes_line(self, mistake: Mistake, move: int) -> None:
        review = self.dashboard.review
        assert review  # which named the mistake
        names = {
            mistake.better: f"the better {point_name(mistake.better, self.n)}",
            mistake.played: f"the played {point_name(mistake.played, self.n)}",
        }
        (other,) = names.keys() - {move}

        def play(line: Line) -> None:
            text = f"After {names[move]}, {_verdict(line)}. L shows {names[other]}."
            self._play(line, mistake.number, text)
            self._other_line = mistake, other

        search = self._advisers.search(review.game.rules)
        self.say("Looking for the best line…")
        self._line_finder.start(lambda: line_after(review, mistake, move, search), play)

    def _play(self, line: Line, index: int, text: str) -> None:
        self._branch(line.moves, index)
        self._line_text = text
        self.index = index + 1
        self._set_playing(self.index < len(self.steps) - 1)
        self.redraw()

    # The review

    def _mistake_here(self) -> Mistake | None:
        review = self.dashboard.review
        is_on_record = self._branch_index is None or self.index <= self._branch_index
        return review.mistake_at(self.index) if review and is_on_record else None

    def _start_review(self, seek: bool) -> None:
        """With `seek` the board turns to the deciding move as soon as that is known."""
        self._is_reviewing = True
        if seek:
            self._after_review = self._turn_to_deciding_move
        advisers = self._advisers
        reviews = unfolding_review(self.checked.game, advisers.judge, advisers.threads)
        self._reviewer.follow(reviews, self._take_review)

    def _take_review(self, review: Review) -> None:
        """Of the partial reviews, only the first that knows the deciding move is drawn."""
        is_first_news = self.dashboard.review is None and review.deciding_move is not None
        if review.partial and not is_first_news:
            return
        self.dashboard.review = review
        self._is_reviewing = review.partial
        if self._after_review:
            self._after_review(review)
        else:
            self.redraw()

    def _turn_to_deciding_move(self, review: Review) -> None:
        if review.deciding_move is not None:
            self.index = review.deciding_move
        self.redraw()
        if review.deciding_move is None and review.game.is_over:
            self.say("The loser was lost from the start.")

    def _go_to_next_mistake(self) -> None:
        self._take_control()
        review = self.dashboard.review
        if review and not review.partial:
            self._turn_to_next_mistake(review)
            return
        self._after_review = self._turn_to_next_mistake
        self.say("Reviewing the game, from its end backwards…")
        if not self._is_reviewing:
            self._start_review(seek=False)

    def _turn_to_next_mistake(self, review: Review) -> None:
        """Turn to the position before it, and from the last one round to the first."""
        if review.partial:
            return
        if self._branch_index is not None:
            self.index = min(self.index, self._branch_index)
            self._follow_record()
        numbers = [mistake.number for mistake in review.mistakes]
        later = [number for number in numbers if number > self.index]
        self.go_to((later or numbers or [self.index])[0])
        if not numbers:
            self.say("The review found no mistake.")


def _verdict(line: Line) -> str:
    if line.winner is None:
        return "the search expects this line, which proves nothing"
    return f"player {line.winner} is proven to win"
