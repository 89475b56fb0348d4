"""Checking a record: its result, its first illegal move, and any fault of the env on the way."""

from dataclasses import asdict, dataclass, field
from typing import Any

from nocross.game.game import Game
from nocross.game.record import IllegalMove, Record
from nocross.render.text import player_text, status_text
from nocross.study.audit import Auditor, Step, disagreements
from nocross.support.formats import WRITTEN_BY


@dataclass(frozen=True)
class GameCheck:
    """What the replay of one record showed."""

    record: Record  # the record that was checked
    moves: tuple[int, ...]  # its actions, as far as they are legal
    illegal_move: IllegalMove | None  # its first illegal move, if it has one
    disagreements: list[str]  # of the env with the rules, and of the stated result with the moves
    steps: list[Step] = field(repr=False, compare=False)  # for drawing; bulk checks drop them

    @property
    def game(self) -> Game:
        """Return the game as far as the record is legal."""
        return Game.from_moves(self.moves, self.record.rules)

    @property
    def ok(self) -> bool:
        """Say whether every move is legal and nothing disagrees."""
        return not self.illegal_move and not self.disagreements

    @property
    def forfeit(self) -> str | None:
        """Return why the player to move lost a game that was not played out, or else None."""
        if self.illegal_move or self.game.is_over:
            return None
        return self.record.forfeit

    def summary(self) -> dict[str, Any]:
        """Return what `nocross check FILE --json` prints for this game."""
        game = self.game
        return {
            **WRITTEN_BY,
            "ok": self.ok,
            "rules": asdict(game.rules),
            "path": game.path,
            "winner": game.winner,
            "forfeit": self.forfeit,
            "illegal_move": asdict(self.illegal_move) if self.illegal_move else None,
            "disagreements": self.disagreements,
        }

    def __str__(self) -> str:
        faults = [f"Disagreement: {text}" for text in self.disagreements]
        if self.illegal_move:
            faults.append(f"Illegal {self.illegal_move}")
        if faults:
            return "\n".join(faults)
        segments = max(len(self.moves) - 1, 0)
        length = "1 segment" if segments == 1 else f"{segments} segments"
        return f"{self._verdict()} after {length} ({self.record.rules})"

    def _verdict(self) -> str:
        """Say how a legal game stands, as in `Legal: Player 0 wins`."""
        game = self.game
        players = self.record.players
        if self.forfeit:
            return f"Legal: {player_text(game.to_move, players)} forfeited ({self.forfeit!r})"
        state = "Legal" if game.is_over else "Legal, unfinished"
        return f"{state}: {status_text(game, players)}"


def check_record(record: Record) -> GameCheck:
    """Replay a record on the env up to its first illegal move, and test its stated result."""
    game, illegal_move = record.replay()
    steps = Auditor(record.rules).trace(game.moves)
    found = disagreements(steps)
    states_wrong_winner = record.winner is not None and record.winner != game.winner
    if states_wrong_winner and not illegal_move:
        truth = "the game is not over" if game.winner is None else f"player {game.winner} did"
        found.append(f"the record says that player {record.winner} won, but {truth}")
    return GameCheck(record, tuple(game.moves), illegal_move, found, steps)
