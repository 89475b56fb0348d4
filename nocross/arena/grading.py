"""Counting an agent's mistakes against the exact solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from nocross.agents.perfect import PerfectAgent
from nocross.agents.protocol import Agent, select_moves
from nocross.arena.critical import CriticalPosition
from nocross.arena.match import (
    MatchResult,
    finish_games,
    finished_pairs,
    random_opening,
    wilson_interval,
)
from nocross.game.rules import Rules
from nocross.search.proof.prover import Prover
from nocross.search.solver import solve
from nocross.support.progress import Interrupted

_AT_ONCE = 64

Answer = tuple[CriticalPosition, int]  # and the move that was picked there


@dataclass(frozen=True)
class Score:
    positions: int
    correct: int
    chance: float  # the share that uniformly random moves would get

    @property
    def share(self) -> float:
        return self.correct / self.positions

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.share, self.positions)

    def summary(self) -> dict[str, Any]:
        return vars(self) | {"share": self.share, "interval": list(self.interval)}


@dataclass(frozen=True)
class Grade:
    overall: Score
    by_depth: dict[int, Score]

    def summary(self) -> dict[str, Any]:
        by_depth = [{"depth": depth, **score.summary()} for depth, score in self.by_depth.items()]
        return self.overall.summary() | {"by_depth": by_depth}


def grade_agent(agent: Agent, positions: Sequence[CriticalPosition]) -> Grade:
    """How often the agent picks a winning move. The positions can be used again."""
    picks: list[int] = []
    for start in range(0, len(positions), _AT_ONCE):
        picks += select_moves(agent, [item.game for item in positions[start : start + _AT_ONCE]])
    return mark_answers(list(zip(positions, picks, strict=True)))


def mark_answers(answers: list[Answer]) -> Grade:
    depths = sorted({position.depth for position, _ in answers})
    return Grade(
        _score(answers),
        {depth: _score([pair for pair in answers if pair[0].depth == depth]) for depth in depths},
    )


def _score(answers: list[Answer]) -> Score:
    return Score(
        len(answers),
        sum(pick in position.winning_moves for position, pick in answers),
        fmean(len(item.winning_moves) / len(item.game.legal_moves()) for item, _ in answers),
    )


def play_won_games(
    agent: Agent, games: int, rules: Rules, seed: int = 0, name: str | None = None
) -> MatchResult:
    """Games against `perfect` from random starts, the agent in the seat that can force the win."""
    rng, prover = np.random.default_rng(seed), Prover(rules)
    openings = [random_opening(rules, 0, rng) for _ in range(0, games, 2)]
    starts = {opening.moves[0]: opening for opening in openings}
    seat_at = {
        start: 0 if solve(opening, prover=prover).verdict == "win" else 1
        for start, opening in starts.items()
    }
    boards = [openings[index // 2].copy() for index in range(games)]
    seats = [seat_at[board.moves[0]] for board in boards]
    try:
        finish_games((agent, PerfectAgent(int(rng.integers(2**32)))), boards, seats, (name, None))
    except KeyboardInterrupt:
        if finished := finished_pairs(boards, seats):
            raise Interrupted(MatchResult(tuple(finished))) from None
        raise
    return MatchResult(tuple(finished_pairs(boards, seats)))
