"""A person's game against an agent, whether it is clicked or typed."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nocross.agents.protocol import Agent, checked_move
from nocross.agents.spec import make_agent
from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.game.record import Record
from nocross.game.records import write_records
from nocross.game.rules import Rules
from nocross.study.analyse import analyse
from nocross.study.forced_wins import quick_solution
from nocross.support.errors import NocrossError
from nocross.support.files import require_new_file, unused_path

_ADVISER = "lookahead:4"  # plays under any rules
_HINT_SIMULATIONS = 1500  # not a time limit, so that asking again gives the same hint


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


class Hint(NamedTuple):
    action: int
    text: str  # says how far to trust it
    wins: bool  # by proof


def hint(game: Game) -> Hint:
    """By the shipped network's search under the rules that it knows, and else by the solver."""
    if game.rules != Rules():
        return _solver_hint(game)
    analysis = analyse(game, simulations=_HINT_SIMULATIONS)
    if (proof := analysis.proof) is None:
        reason = f"is not proven to win or to lose, and its chance is about {analysis.chance:.0%}"
    elif proof.wins:
        reason = f"forces a win: it {proof}"
    else:
        reason = f"holds out, but {proof} to best play"
    text = f"Hint: {point_name(analysis.best, game.rules.n)} {reason}."
    return Hint(analysis.best, text, proof is not None and proof.wins)


def _solver_hint(game: Game) -> Hint:
    solution = quick_solution(game)
    action = make_agent(_ADVISER, seed=0).select_move(game)
    candidates = solution.winning_moves or solution.undecided_moves
    if candidates and action not in candidates:
        action = solution.line[0] if solution.line else candidates[0]
    reasons = {
        "win": "forces a win",
        "loss": "holds out, but every move loses to best play",
        "unknown": "is not known to win or to lose",
    }
    text = f"Hint: {point_name(action, game.rules.n)} {reasons[solution.verdict]}."
    return Hint(action, text, solution.verdict == "win")
