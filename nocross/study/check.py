"""Checking a record: its result, its first illegal move, and any fault of the env on the way."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from nocross.agents.spec import make_agent
from nocross.arena.match import finish_games
from nocross.game.game import Game
from nocross.game.record import IllegalMove, Record
from nocross.game.rules import Rules
from nocross.render.text import status_text
from nocross.study.audit import Auditor, Step, disagreements


@dataclass(frozen=True)
class CheckedGame:
    record: Record
    steps: list[Step]  # as far as the record is legal
    illegal_move: IllegalMove | None

    @property
    def game(self) -> Game:
        return self.steps[-1].game

    @property
    def disagreements(self) -> list[str]:
        """Of the env with the rules, and of the record's stated result with its moves."""
        found, stated, winner = disagreements(self.steps), self.record.winner, self.game.winner
        if not self.illegal_move and stated not in (None, winner):
            truth = "the game is not over" if winner is None else f"player {winner} did"
            found.append(f"the record says that player {stated} won, but {truth}")
        return found

    @property
    def ok(self) -> bool:
        return not self.illegal_move and not self.disagreements

    @property
    def segments(self) -> int:
        return max(self.steps[-1].number, 0)

    def summary(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "rules": asdict(self.record.rules),
            "path": self.game.path,
            "winner": self.game.winner,
            "illegal_move": asdict(self.illegal_move) if self.illegal_move else None,
            "disagreements": self.disagreements,
        }

    def __str__(self) -> str:
        faults = [f"Disagreement: {text}" for text in self.disagreements]
        if self.illegal_move:
            faults.append(f"Illegal {self.illegal_move}")
        status = status_text(self.game, self.record.players)
        length = f"{self.segments} segment{'' if self.segments == 1 else 's'}"
        state = "Legal" if self.game.is_over else "Legal, unfinished"
        return "\n".join(faults) or f"{state}: {status} after {length} ({self.record.rules})"


def check_record(record: Record) -> CheckedGame:
    game, illegal_move = record.replay()
    return CheckedGame(record, Auditor(record.rules).trace(game.moves), illegal_move)


def random_checks(rules: Rules, seed: int) -> Iterator[CheckedGame]:
    """Uniformly random games, without end."""
    agent = make_agent("random", seed)
    while True:
        game = Game(rules)
        finish_games((agent, agent), [game], [0])
        yield check_record(Record.of(game))
