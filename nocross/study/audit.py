"""Stepping the real env through a game, and comparing all it reports with the reference."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.flat import energy_shares_in, segment_plane_in
from nocross.envs.single import NoCrossLinesEnv
from nocross.game.game import Game
from nocross.game.notation import path_text
from nocross.game.reference import Reference
from nocross.game.rules import Rules

_EXACT = 1e-9
_FLOAT32 = 1e-6


@dataclass(frozen=True)
class Step:
    """A position, and what the env reported on arriving there."""

    game: Game
    reference: Reference
    mask: NDArray[np.bool_]
    energies: tuple[float, float]
    reward: float
    terms: Mapping[str, float]
    segment_plane: NDArray[np.float32]  # [y, x]
    disagreements: list[str]

    @property
    def number(self) -> int:
        """Of the move that led here. The start point is move 0, and the empty board -1."""
        return len(self.reference.path) - 1


class Auditor:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._env = NoCrossLinesEnv(**asdict(rules), encoding="flat", reward="shaped")

    def trace(self, moves: Sequence[int]) -> list[Step]:
        """A step for the empty board, and one after each move."""
        game = Game(self.rules)
        reference = Reference(self.rules)
        observation, info = self._env.reset(seed=0)
        steps = [self._compare(game.copy(), reference, reference, observation, 0.0, False, info)]
        for action in moves:
            game.push(action)
            before, reference = reference, reference.after(game.path[-1])
            observation, reward, ended, _, info = self._env.step(action)
            steps.append(
                self._compare(game.copy(), before, reference, observation, reward, ended, info)
            )
        return steps

    def outlook(self, game: Game) -> dict[str, list[int]]:
        """The legal moves that the env pays as a win, and those that it calls a blunder."""
        moves: dict[str, list[int]] = {"wins at once": [], "blunder": []}
        for action in game.legal_moves() if game.phase else []:
            self._env.reset(options={"moves": game.moves})
            terms = self._env.step(action)[4]["reward_terms"]
            if terms["win"] or terms["blunder"]:
                moves["wins at once" if terms["win"] else "blunder"].append(action)
        return moves

    def _compare(
        self,
        game: Game,
        before: Reference,
        reference: Reference,
        observation: NDArray[np.float32],
        reward: float,
        ended: bool,
        info: dict[str, Any],
    ) -> Step:
        n = self.rules.n
        mask = info["action_mask"].astype(bool)
        terms = info["reward_terms"]
        energies = self._env.game.energies
        expected = reference.reward_terms(before)
        plane = segment_plane_in(observation, n)
        winner = None if reference.legal else 1 - reference.to_move
        numbers = [
            ("the player to move", info["to_move"], reference.to_move),
            ("terminated", ended, winner is not None),
            ("the winner", info.get("winner", -1), -1 if winner is None else winner),
            *((f"player {p}'s energy", energies[p], reference.energies[p]) for p in (0, 1)),
            *((name, terms.get(name, 0), expected.get(name, 0)) for name in {**expected, **terms}),
            ("the reward", reward, sum(expected.values())),
        ]
        found = list(_mask_disagreements(mask, reference))
        found += [
            f"{name} is {value:.10g} in the env and {wanted:.10g} by the rules"
            for name, value, wanted in numbers
            if not math.isclose(value, wanted, rel_tol=_EXACT, abs_tol=_EXACT)
        ]
        shares = [energy / self.rules.Emax for energy in reference.energies]
        for name, part, wanted in (
            ("energies", energy_shares_in(observation, n), shares),
            ("segment plane", plane, reference.segment_plane()),
        ):
            if not np.abs(part - np.array(wanted)).max() <= _FLOAT32:
                found.append(f"the observation has the wrong {name}")
        return Step(game, reference, mask, energies, reward, terms, plane, found)


def disagreements(steps: Sequence[Step]) -> list[str]:
    """Those of the first step that has any: later ones tend to follow from them."""
    for step in steps:
        if step.disagreements:
            when = f"after move {step.number}" if step.number >= 0 else "on the empty board"
            return [f"{when}, {text}" for text in step.disagreements]
    return []


def _mask_disagreements(mask: NDArray[np.bool_], reference: Reference) -> Iterator[str]:
    n = reference.rules.n
    allowed = set(np.flatnonzero(mask).tolist())
    legal = {y * n + x for x, y in reference.legal}
    for points, fault in ((allowed - legal, "allows illegal"), (legal - allowed, "lacks legal")):
        if points:
            names = path_text(sorted(points)[:8], n) + (" ..." if len(points) > 8 else "")
            yield f"the env's mask {fault} points: {names}"
