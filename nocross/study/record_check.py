"""Checking a record: its result, its first illegal move, and any fault of the env on the way."""

from dataclasses import asdict, dataclass, field
from typing import Any

from nocross.game.game import Game
from nocross.game.record import IllegalMove, Record
from nocross.render.text import player_text, status_text
from nocross.study.audit import Auditor, Step, disagreements


@dataclass(frozen=True)
class GameCheck:
    record: Record
    moves: tuple[int, ...]  # as far as the record is legal
    illegal_move: IllegalMove | None
    # Of the env with the rules, and of the record's stated result with its moves.
    disagreements: list[str]
    steps: list[Step] = field(repr=False, compare=False)  # for drawing; bulk checks drop them

    @property
    def game(self) -> Game:
        return Game.from_moves(self.moves, self.record.rules)

    @property
    def ok(self) -> bool:
        return not self.illegal_move and not self.disagreements

    @property
    def forfeit(self) -> str | None:
        """Why the player to move lost a game that was not played out."""
        return None if self.illegal_move or self.game.is_over else self.record.forfeit

    def summary(self) -> dict[str, Any]:
        game = self.game
        return {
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
        game, segments = self.game, max(len(self.moves) - 1, 0)
        status = status_text(game, self.record.players)
        length = f"{segments} segment{'' if segments == 1 else 's'}"
        state = "Legal" if game.is_over else "Legal, unfinished"
        if self.forfeit:
            loser = player_text(game.to_move, self.record.players)
            state, status = "Legal", f"{loser} forfeited ({self.forfeit!r})"
        return "\n".join(faults) or f"{state}: {status} after {length} ({game.rules})"


def check_record(record: Record) -> GameCheck:
    game, illegal_move = record.replay()
    steps = Auditor(record.rules).trace(game.moves)
    found, stated, winner = disagreements(steps), record.winner, game.winner
    if not illegal_move and stated not in (None, winner):
        truth = "the game is not over" if winner is None else f"player {winner} did"
        found.append(f"the record says that player {stated} won, but {truth}")
    return GameCheck(record, tuple(game.moves), illegal_move, found, steps)
