"""A person's game against an agent, whether it is clicked or typed."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nocross.agents.protocol import Agent, checked_move
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records import write_records
from nocross.support.errors import NocrossError
from nocross.support.files import require_new_file, unused_path


@dataclass
class Duel:
    """A game in progress between a person and an agent, with the files that it is saved in."""

    game: Game
    opponent: Agent
    opponent_name: str
    seat: int  # the person's
    path: Path | None = None  # kept up to date after every move
    _saved: list[Path] = field(default_factory=list)  # these may be written again

    @property
    def players(self) -> tuple[str, str]:
        """The names of players 0 and 1."""
        if self.seat == 0:
            return "human", self.opponent_name
        return self.opponent_name, "human"

    @property
    def awaits_opponent(self) -> bool:
        """Whether the game goes on, and the agent is to move."""
        return not self.game.is_over and self.game.to_move != self.seat

    def play(self, action: int) -> None:
        """Play the person's move, or refuse it if it is illegal or out of turn."""
        self.require_own_turn()
        self.push(action)

    def reply_to(self, game: Game) -> int:
        """Return the agent's move. A window asks on another thread, with a copy of the game."""
        return checked_move(self.opponent, game, self.opponent_name)

    def push(self, action: int) -> None:
        """Play either side's move, and bring the file at `path` up to date."""
        self.game.push(action)
        if self.path:
            with suppress(NocrossError):  # a full disk must not stop the game; leaving reports it
                self.save(self.path)

    def undo(self) -> None:
        """Take back the person's last action, and what followed it."""
        earlier = self.game.copy()
        while earlier.moves:
            earlier.pop()
            if earlier.to_move == self.seat:
                self.game = earlier
                return
        raise NocrossError("you have no move to take back")

    def require_own_turn(self) -> None:
        """Raise a NocrossError unless the person is to move."""
        if self.game.is_over:
            raise NocrossError("the game is over")
        if self.awaits_opponent:
            raise NocrossError("it is not your turn")

    def save(self, path: Path | None = None) -> Path:
        """Save the game to `path`, else where it was saved last, else under a new name."""
        latest = self._saved[-1] if self._saved else self.path
        path = path or latest or unused_path("game", ".json")
        is_own_file = path == self.path or path in self._saved
        require_new_file(path, overwrite=is_own_file)
        write_records(path, [Record.of(self.game, self.players)])
        self._saved.append(path)
        return path

    def outcome(self) -> str:
        """Tell the person who has won a finished game."""
        if self.game.winner == self.seat:
            return f"You win: {self.opponent_name} has no move."
        return f"{self.opponent_name} wins: you have no move."
