"""Stepping the real env through a game, and comparing all it reports with the reference."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nocross.encoding.flat import energy_shares_in, segment_plane_in
from nocross.envs.single import NoCrossLinesEnv
from nocross.game.game import Game
from nocross.game.notation import path_text
from nocross.game.reference import Reference
from nocross.game.rules import Rules

_FLOAT64_TOLERANCE = 1e-9
_FLOAT32_TOLERANCE = 1e-6
_NO_WINNER = -1
_MOST_POINTS = 8  # that a message names


@dataclass(frozen=True)
class Step:
    """A position, and what the env reported on arriving there."""

    game: Game
    reference: Reference  # the same position by the plain rules
    mask: NDArray[np.bool_]  # the actions that the env allows
    energies: tuple[float, float]  # of the two players, in the env
    reward: float  # for the move that led here
    terms: Mapping[str, float]  # the parts of that reward, by name
    segment_plane: NDArray[np.float32]  # [y, x], from the observation
    disagreements: list[str]  # each thing in which the env differs from the reference

    @property
    def number(self) -> int:
        """Return the number of the move that led here: 0 for the start point, -1 for none."""
        return len(self.reference.path) - 1


class _EnvReport(NamedTuple):
    """What the env's `reset` or `step` returned."""

    observation: NDArray[np.float32]
    reward: float
    terminated: bool
    info: dict[str, Any]


class Auditor:
    """A real env, on which games are replayed to see what it reports."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._env = NoCrossLinesEnv(**asdict(rules), encoding="flat", reward="shaped")

    def trace(self, moves: Sequence[int]) -> list[Step]:
        """Replay the moves, and return a step for the empty board and one after each move."""
        game = Game(self.rules)
        reference = Reference(self.rules)
        observation, info = self._env.reset(seed=0)
        report = _EnvReport(observation, reward=0.0, terminated=False, info=info)
        steps = [self._compare(report, game.copy(), reference, before=reference)]
        for action in moves:
            game.push(action)
            before = reference
            reference = before.after(game.path[-1])
            observation, reward, terminated, _, info = self._env.step(action)
            report = _EnvReport(observation, reward, terminated, info)
            steps.append(self._compare(report, game.copy(), reference, before))
        return steps

    def outlook(self, game: Game) -> dict[str, list[int]]:
        """Return the legal moves that the env pays as a win, and those that it calls a blunder."""
        wins = []
        blunders = []
        has_started = game.phase > 0  # picking the start point pays nothing
        segments = game.legal_moves() if has_started else []
        for action in segments:
            self._env.reset(options={"moves": game.moves})
            *_, info = self._env.step(action)
            terms = info["reward_terms"]
            if terms["win"]:
                wins.append(action)
            elif terms["blunder"]:
                blunders.append(action)
        return {"wins at once": wins, "blunder": blunders}

    def _compare(
        self, report: _EnvReport, game: Game, reference: Reference, before: Reference
    ) -> Step:
        """Compare the env with the `reference`, which the last move has made from `before`."""
        mask = report.info["action_mask"].astype(bool)
        energies = self._env.game.energies
        found = [
            *_mask_disagreements(mask, reference),
            *_state_disagreements(report, energies, reference),
            *_reward_disagreements(report, reference.reward_terms(before)),
            *_observation_disagreements(report.observation, reference),
        ]
        return Step(
            game=game,
            reference=reference,
            mask=mask,
            energies=energies,
            reward=report.reward,
            terms=report.info["reward_terms"],
            segment_plane=segment_plane_in(report.observation, self.rules.n),
            disagreements=found,
        )


def disagreements(steps: Sequence[Step]) -> list[str]:
    """Return the disagreements of the first step that has any. Later ones tend to follow."""
    for step in steps:
        if step.disagreements:
            when = f"after move {step.number}" if step.number >= 0 else "on the empty board"
            return [f"{when}, {text}" for text in step.disagreements]
    return []


def _mask_disagreements(mask: NDArray[np.bool_], reference: Reference) -> Iterator[str]:
    n = reference.rules.n
    allowed = set(np.flatnonzero(mask).tolist())
    legal = {y * n + x for x, y in reference.legal}
    if illegal := allowed - legal:
        yield f"the env's mask allows illegal points: {_points_text(illegal, n)}"
    if missing := legal - allowed:
        yield f"the env's mask lacks legal points: {_points_text(missing, n)}"


def _points_text(points: set[int], n: int) -> str:
    text = path_text(sorted(points)[:_MOST_POINTS], n)
    return f"{text} ..." if len(points) > _MOST_POINTS else text


def _state_disagreements(
    report: _EnvReport, energies: tuple[float, float], reference: Reference
) -> Iterator[str]:
    is_over = not reference.legal
    winner = 1 - reference.to_move if is_over else _NO_WINNER
    yield from _unless_equal("the player to move", report.info["to_move"], reference.to_move)
    yield from _unless_equal("terminated", report.terminated, is_over)
    yield from _unless_equal("the winner", report.info.get("winner", _NO_WINNER), winner)
    for player, energy in enumerate(energies):
        yield from _unless_equal(f"player {player}'s energy", energy, reference.energies[player])


def _reward_disagreements(report: _EnvReport, expected: Mapping[str, float]) -> Iterator[str]:
    terms = report.info["reward_terms"]
    for name in dict.fromkeys([*expected, *terms]):  # a term that one side lacks counts as 0
        yield from _unless_equal(name, terms.get(name, 0), expected.get(name, 0))
    yield from _unless_equal("the reward", report.reward, sum(expected.values()))


def _unless_equal(name: str, in_env: float, by_rules: float) -> Iterator[str]:
    """Yield a message if the two numbers differ by more than rounding."""
    if not math.isclose(in_env, by_rules, rel_tol=_FLOAT64_TOLERANCE, abs_tol=_FLOAT64_TOLERANCE):
        yield f"{name} is {in_env:.10g} in the env and {by_rules:.10g} by the rules"


def _observation_disagreements(
    observation: NDArray[np.float32], reference: Reference
) -> Iterator[str]:
    rules = reference.rules
    energy_shares = [energy / rules.Emax for energy in reference.energies]
    if not _is_close(energy_shares_in(observation, rules.n), energy_shares):
        yield "the observation has the wrong energies"
    if not _is_close(segment_plane_in(observation, rules.n), reference.segment_plane()):
        yield "the observation has the wrong segment plane"


def _is_close(observed: NDArray[np.float32], expected: ArrayLike) -> bool:
    """Say whether all values agree as far as float32 allows. NaN agrees with nothing."""
    largest_error = np.abs(observed - np.array(expected)).max()
    return bool(largest_error <= _FLOAT32_TOLERANCE)
