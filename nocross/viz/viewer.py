"""The validator's window: from game to game, from mistake to mistake, and along their proofs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from nocross.game.notation import point_name
from nocross.study.adviser import Advisers
from nocross.study.audit import Step
from nocross.study.best_line import Line, best_line, line_after
from nocross.study.game_review import Mistake, Review, unfolding_review
from nocross.study.game_series import GameSeries
from nocross.study.record_check import GameCheck, check_record
from nocross.support.errors import NocrossError
from nocross.viz.stepper import Stepper

_REVIEWING = "Reviewing the game, from its end backwards…"


@dataclass(frozen=True)
class _ShownLine:
    """A branch that L has played."""

    steps: list[Step]
    text: str
    other: tuple[Mistake, int] | None  # the mistake's other move, whose line L plays next


class Viewer(Stepper):
    """A stepper that also reviews its game, plays out best lines, and turns to other games.

    It opens on the step `index` of one game. `go_through` tells it of the others.
    """

    def __init__(
        self,
        figure: Figure,
        checked: GameCheck,
        index: int = 0,
        advisers: Advisers = Advisers(),  # noqa: B008 (immutable)
        forced_wins: bool = False,
    ) -> None:
        super().__init__(figure, checked, index, advisers, forced_wins)
        self._advisers = advisers
        self._games: GameSeries | None = None
        self._number = 1  # of this game among them
        self._reviews_each_game = False
        self._is_reviewing = False
        self._after_review: Callable[[Review], None] | None = None  # what waits for it
        self._line: _ShownLine | None = None
        self._reviewer = self.new_worker()
        self._game_finder = self.new_worker()
        self._line_finder = self.new_worker()
        self.add_buttons(
            ("Mistake (M)", "m", self._go_to_next_mistake),
            ("Best line (L)", "l", self._play_best_line),
            ("Previous game (P)", "p pageup", lambda: self._turn_to_game(-1)),
            ("Next game (N)", "n pagedown", lambda: self._turn_to_game(+1)),
        )
        self.redraw()

    def go_through(self, games: GameSeries, number: int, review: bool, seek: bool) -> None:
        """Take the game on show to be this one of the series.

        With `review` each game is reviewed as it opens. With `seek` this one then turns to its
        deciding move, as each later one of a player's losses does.
        """
        self._games = games
        self._number = number
        self._reviews_each_game = review
        self.dashboard.caption = games.caption(number)
        if seek:
            self._after_review = self._turn_to_deciding_move
        if review:
            self._start_review()
        self.redraw()

    def _guidance(self) -> str:
        if line := self._line_on_show():
            return f"{line.text} R returns to the record."
        if self._mistake_here():
            rest = " The earlier moves are still being reviewed…" if self._is_reviewing else ""
            return f"L plays out the line that shows why, and M goes to the next mistake.{rest}"
        if self._is_reviewing and self._branch_index is None:
            return _REVIEWING
        return super()._guidance()

    def _take_control(self) -> None:
        super()._take_control()
        self._after_review = None
        self._line_finder.cancel()

    def _turn_to_game(self, direction: int) -> None:
        games = self._games
        if games is None:
            raise NocrossError("there is no other game")
        search = games.search_forward if direction > 0 else games.search_backward

        def checked_games(start: int) -> Iterator[tuple[int, GameCheck] | None]:
            for number in search(start):
                yield None if number is None else (number, check_record(games[number]))

        def show(found: tuple[int, GameCheck] | None) -> None:
            if found:
                self._open_game(games, *found)

        self.say("Looking for that game…")
        self._game_finder.follow(checked_games(self._number + direction), show)

    def _open_game(self, games: GameSeries, number: int, checked: GameCheck) -> None:
        self._take_control()
        self._reviewer.cancel()
        self._is_reviewing = False
        self.dashboard.show_game(checked)
        self.n = checked.record.rules.n
        self._follow_record()
        is_loss = games.lost_by is not None
        self.index = len(checked.moves) if is_loss else 0
        self.go_through(games, number, self._reviews_each_game, seek=is_loss)

    def _start_review(self) -> None:
        self._is_reviewing = True
        advisers = self._advisers
        reviews = unfolding_review(self.checked.game, advisers.judge, advisers.threads)
        self._reviewer.follow(reviews, self._take_review)

    def _take_review(self, review: Review) -> None:
        """Draw the whole review, or the first partial one that knows the deciding move."""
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
            self.say("No move decided this game: it was lost from the start.")

    def _go_to_next_mistake(self) -> None:
        self._take_control()
        review = self.dashboard.review
        if review and not review.partial:
            self._turn_to_next_mistake(review)
            return
        self._after_review = self._turn_to_next_mistake
        self.say(_REVIEWING)
        if not self._is_reviewing:
            self._start_review()

    def _turn_to_next_mistake(self, review: Review) -> None:
        """Turn to the position before the next mistake, or from the last round to the first."""
        if review.partial:
            return
        self._leave_branch()
        numbers = [mistake.number for mistake in review.mistakes]
        if not numbers:
            self.go_to(self.index)
            self.say("The review found no mistake.")
            return
        later = [number for number in numbers if number > self.index]
        self.go_to(later[0] if later else numbers[0])

    def _mistake_here(self) -> Mistake | None:
        review = self.dashboard.review
        is_on_record = self._branch_index is None or self.index <= self._branch_index
        return review.mistake_at(self.index) if review and is_on_record else None

    def _line_on_show(self) -> _ShownLine | None:
        return self._line if self._line and self._line.steps is self.steps else None

    def _play_best_line(self) -> None:
        """Play out a line. At a mistake, those of its two moves take turns, a proven one first."""
        self._take_control()
        review = self.dashboard.review
        line = self._line_on_show()
        if review and line and line.other:
            self._play_mistakes_line(review, *line.other)
        elif review and (mistake := self._mistake_here()):
            had_proven_win = mistake.before == 1
            move = mistake.better if had_proven_win else mistake.played
            self._play_mistakes_line(review, mistake, move)
        else:
            self._play_line_from_here()

    def _play_line_from_here(self) -> None:
        game = self.steps[self.index].game
        if game.is_over:
            raise NocrossError("the game is over: step back first")

        def play(line: Line) -> None:
            self._play(line, len(game.moves), f"From here {_verdict(line)}.", other=None)

        search = self._advisers.search(game.rules)
        self.say("Looking for the best line…")
        self._line_finder.start(lambda: best_line(game, search), play)

    def _play_mistakes_line(self, review: Review, mistake: Mistake, move: int) -> None:
        names = {
            mistake.better: f"the better {point_name(mistake.better, self.n)}",
            mistake.played: f"the played {point_name(mistake.played, self.n)}",
        }
        other = mistake.played if move == mistake.better else mistake.better

        def play(line: Line) -> None:
            text = f"After {names[move]}, {_verdict(line)}. L shows {names[other]}."
            self._play(line, mistake.number, text, (mistake, other))

        search = self._advisers.search(review.game.rules)
        self.say("Looking for the best line…")
        self._line_finder.start(lambda: line_after(review, mistake, move, search), play)

    def _play(self, line: Line, index: int, text: str, other: tuple[Mistake, int] | None) -> None:
        """Play the line from the step `index`, where it leaves the one on show."""
        self._branch(line.moves, index)
        self._line = _ShownLine(self.steps, text, other)
        self.index = index + 1
        self._set_playing(self.index < self.last_index)
        self.redraw()


def _verdict(line: Line) -> str:
    if line.winner is None:
        return "the search expects this line, which proves nothing"
    return f"player {line.winner} is proven to win"
