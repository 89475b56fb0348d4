"""Marking an agent's moves against the exact solver, for `grade` and for a run's log."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, NamedTuple

from nocross.agents.perfect import PerfectAgent
from nocross.agents.protocol import Agent, select_moves
from nocross.arena.critical import CriticalPosition
from nocross.arena.games import Batches, Start, from_both_seats, played_games, wilson_interval
from nocross.arena.openings import Opening, Openings
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.search.solve import solve

_POSITIONS_PER_BATCH = 64


class Answer(NamedTuple):
    """The move that an agent picked in a solved position."""

    position: CriticalPosition
    move: int

    @property
    def is_correct(self) -> bool:
        """Say whether the move keeps the win."""
        return self.move in self.position.winning_moves


@dataclass(frozen=True)
class Score:
    """How often a player picked a winning move in some positions."""

    positions: int  # how many it was asked about
    correct: int  # in how many it picked a winning move
    chance: float  # the share that uniformly random moves would get

    @property
    def share(self) -> float:
        """Return the share of the positions in which it picked a winning move."""
        return self.correct / self.positions

    @property
    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of `share`."""
        return wilson_interval(self.share, self.positions)

    def summary(self) -> dict[str, Any]:
        """Return the counts, the share and its interval as plain values for JSON."""
        return {**asdict(self), "share": self.share, "interval": list(self.interval)}


@dataclass(frozen=True)
class Marks:
    """The scores of a set of answers."""

    overall: Score  # on all the positions
    by_depth: dict[int, Score]  # by the fewest plies in which the win can be forced

    def summary(self) -> dict[str, Any]:
        """Return the scores as plain values for JSON."""
        by_depth = [{"depth": depth, **score.summary()} for depth, score in self.by_depth.items()]
        return {**self.overall.summary(), "by_depth": by_depth}


def grade_agent(agent: Agent, positions: Sequence[CriticalPosition]) -> Marks:
    """Ask the agent for a move in each position, and mark them. The positions can be used again."""
    answers: list[Answer] = []
    for start in range(0, len(positions), _POSITIONS_PER_BATCH):
        batch = positions[start : start + _POSITIONS_PER_BATCH]
        moves = select_moves(agent, [position.game for position in batch])
        answers += [Answer(position, move) for position, move in zip(batch, moves, strict=True)]
    return mark_answers(answers)


def mark_answers(answers: list[Answer]) -> Marks:
    """Score the answers over all, and for each depth from the shallowest on."""
    by_depth: dict[int, list[Answer]] = {}
    for answer in answers:
        by_depth.setdefault(answer.position.depth, []).append(answer)
    scores = {depth: _score(by_depth[depth]) for depth in sorted(by_depth)}
    return Marks(overall=_score(answers), by_depth=scores)


def _score(answers: list[Answer]) -> Score:
    return Score(
        positions=len(answers),
        correct=sum(answer.is_correct for answer in answers),
        chance=fmean(_winning_share(answer.position) for answer in answers),
    )


def _winning_share(position: CriticalPosition) -> float:
    return len(position.winning_moves) / len(position.game.legal_moves())


def won_games(
    agent: Agent, games: int, rules: Rules, seed: int = 0, name: str | None = None
) -> Batches:
    """Play `perfect` from random start points, the agent in the seat that can force the win."""
    opening_seed, perfect_seed = derived_seeds(2, seed)
    winning_points = solve(Game(rules), seconds=math.inf).winning_moves

    def from_winning_seat(opening: Opening) -> Start:
        (start_point,) = opening
        return Start(opening, seat=0 if start_point in winning_points else 1)

    # Each opening is still played twice, since a match's interval counts pairs of games.
    pairs = from_both_seats(Openings(rules, plies=0).drawn(opening_seed), games)
    starts = (from_winning_seat(start.opening) for start in pairs)
    return played_games((agent, PerfectAgent(perfect_seed)), starts, rules, (name, None))
