"""Counting an agent's mistakes against the exact solver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from nocross.agents.perfect import PerfectAgent
from nocross.agents.protocol import Agent, select_moves
from nocross.arena.critical import CriticalPosition
from nocross.arena.games import Batches, from_both_seats, played_games, wilson_interval
from nocross.arena.openings import Openings
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.search.solve import solve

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


def won_games(
    agent: Agent, games: int, rules: Rules, seed: int = 0, name: str | None = None
) -> Batches:
    """Games against `perfect` from random starts, the agent in the seat that can force the win."""
    opening_seed, perfect_seed = derived_seeds(2, seed)
    winning = solve(Game(rules), seconds=math.inf).winning_moves
    drawn = from_both_seats(Openings(rules, 0).drawn(opening_seed), games)
    starts = ((opening, int(opening[0] not in winning)) for opening, _ in drawn)
    return played_games((agent, PerfectAgent(perfect_seed)), starts, rules, (name, None))
