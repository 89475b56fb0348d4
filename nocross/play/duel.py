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
    game: Game
    opponent: Agent
    opponent_name: str
    seat: int  # the person's
    path: Path | None = None  # kept up to date after every move
    _saved: list[Path] = field(default_factory=list)  # these may be written again

    @property
    def players(self) -> tuple[str, str]:
        return ("human", self.opponent_name) if self.seat == 0 else (self.opponent_name, "human")

    @property
    def awaits_opponent(self) -> bool:
        return not self.game.is_over and self.game.to_move != self.seat

    def play(self, action: int) -> None:
        """The person's move."""
        self.require_own_turn()
        self.push(action)

    def reply_to(self, game: Game) -> int:
        return checked_move(self.opponent, game, self.opponent_name)

    def push(self, action: int) -> None:
        self.game.push(action)
        if self.path:
            with suppress(NocrossError):  # a full disk must not stop the game; leaving reports it
                self.save(self.path)

    def undo(self) -> None:
        """Take back the person's last action, and what followed it."""
        earlier = self.game.copy()
        while earlier.phase:
            earlier.pop()
            if earlier.to_move == self.seat:
                self.game = earlier
                return
        raise NocrossError("you have no move to take back")

    def require_own_turn(self) -> None:
        if self.game.is_over or self.awaits_opponent:
            raise NocrossError("the game is over" if self.game.is_over else "it is not your turn")

    def save(self, path: Path | None = None) -> Path:
        """To `path`, else where it was saved last, else under a new name."""
        known = [self.path, *self._saved]
        path = path or known[-1] or unused_path("game", ".json")
        require_new_file(path, overwrite=path in known)
        write_records(path, [Record.of(self.game, self.players)])
        self._saved.append(path)
        return path

    def outcome(self) -> str:
        if self.game.winner == self.seat:
            return f"You win: {self.opponent_name} has no move."
        return f"{self.opponent_name} wins: you have no move."
