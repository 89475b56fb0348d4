"""Playing by clicking."""

from matplotlib.figure import Figure

from nocross.game.notation import point_name
from nocross.play.duel import Duel
from nocross.play.hints import Hint, hint
from nocross.render import board
from nocross.viz.panels import draw_legend
from nocross.viz.window import Window


class PlayWindow(Window):
    """A window in which a person clicks their moves, while the agent thinks on a thread."""

    def __init__(self, figure: Figure, duel: Duel) -> None:
        self.duel = duel
        figure.set_size_inches(6.2, 6.5, forward=True)
        board_axes = figure.add_axes((0.06, 0.135, 0.9, 0.765))
        super().__init__(figure, board_axes, duel.game.rules.n)
        board.label_axes(self.board, duel.game.rules.n)
        draw_legend(figure, duel.players, ["pen", "legal"], loc="upper center")
        self.add_buttons(
            ("Undo (U)", "u left backspace ctrl+z", self._undo),
            ("Hint (H)", "h", self._ask_for_hint),
            ("Save (S)", "s ctrl+s", lambda: self.say(f"Saved {duel.save()}")),
            ("Quit (Q)", "q", self._close),
        )
        self._go_on()

    def choose(self, action: int) -> None:
        """Play the clicked point as the person's move."""
        if not self.duel.awaits_opponent:  # a stray click leaves the "thinking" message alone
            self.duel.play(action)
            self._go_on()

    def redraw(self) -> None:
        """Draw the position and both energies."""
        board.wipe(self.board)
        board.draw_position(self.board, self.duel.game)
        energies = self.duel.game.energies
        seat = self.duel.seat
        own = energies[seat]
        other = energies[1 - seat]
        self.board.set_title(f"Your energy: {own:z.2f}    Opponent's: {other:z.2f}", fontsize=11)

    def _go_on(self, news: str = "") -> None:
        """Show the position, and ask whoever is to move. `news` opens the person's message."""
        duel = self.duel
        game = self.duel.game.copy()
        self._worker.cancel()
        self.redraw()
        if duel.awaits_opponent:
            self.say(f"{duel.opponent_name} is thinking…")
            self._worker.start(lambda: duel.reply_to(game), self._reply)
        elif game.is_over:
            self.say(news + duel.outcome())
        elif game.moves:
            self.say(news + "Click a ringed point.")
        else:
            self.say(news + "Click a start point.")

    def _reply(self, action: int) -> None:
        self.duel.push(action)
        self._go_on(f"The reply was {point_name(action, self.duel.game.rules.n)}. ")

    def _undo(self) -> None:
        self.duel.undo()
        self._go_on("Taken back. ")

    def _ask_for_hint(self) -> None:
        if self.duel.awaits_opponent:
            return
        self.duel.require_own_turn()
        game = self.duel.game.copy()
        self.say("Looking for a hint…")
        self._worker.start(lambda: hint(game), self._show_hint)

    def _show_hint(self, advice: Hint) -> None:
        self.redraw()
        board.draw_candidates(self.board, self.duel.game.rules.n, advice.candidates)
        self.say(advice.text)
