"""Random openings, which differ enough for players without randomness to play distinct games."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from nocross.agents.baselines import LookaheadAgent, TacticsAgent, UctAgent
from nocross.agents.guided import GuidedAgent
from nocross.agents.perfect import PerfectAgent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.symmetries import symmetries
from nocross.support.errors import NocrossError

Opening = tuple[int, ...]  # the first actions of a game, from its start point on

_MOST_TRIES = 1000  # to draw an opening that does not end the game
_MOST_REDRAWS = 30  # after which the board is taken to have no new opening
_SPARE = 4  # openings for each that is used, so that the last are drawn much like the first
_SYMMETRIES = 8  # of a square
_SAMPLES = 64  # openings, from which the number of moves that follow one is estimated


@dataclass(frozen=True)
class Openings:
    """A way of drawing openings: a random start point, and then so many random segments."""

    rules: Rules
    plies: int  # the segments after the start point
    distinct: bool = False  # whether no opening may repeat or mirror an earlier one

    @classmethod
    def between(cls, agents: Iterable[Agent], count: int, rules: Rules, plies: int) -> "Openings":
        """Choose how to draw `count` openings for these agents.

        They have at least `plies` segments. If no agent varies its play, they are distinct, and as
        much longer as that needs.
        """
        if any(_varies_its_play(agent) for agent in agents):
            return cls(rules, plies)
        most_plies = rules.n - 2  # longer openings would decide too many of a small board's games
        while plies < most_plies and _estimated_count(rules, plies) < _SPARE * count:
            plies += 1
        return cls(rules, plies, distinct=True)

    def drawn(self, seed: int | None, starts: Iterable[int] = ()) -> Iterator[Opening]:
        """Yield openings without end. They go round the points in `starts`, if there are any."""
        rng = np.random.default_rng(seed)
        prefixes: list[Opening] = [(point,) for point in starts]
        seen: set[Opening] = set()
        mirrors = symmetries(self.rules.n)
        for prefix in cycle(prefixes or [()]):
            if self.distinct:
                yield self._draw_unseen(prefix, rng, seen, mirrors)
            else:
                yield self._draw(prefix, rng)

    def _draw_unseen(
        self,
        prefix: Opening,
        rng: np.random.Generator,
        seen: set[Opening],
        mirrors: NDArray[np.int64],
    ) -> Opening:
        """Draw an opening that is not in `seen`, and add it. Start afresh once none is left."""
        for _ in range(_MOST_REDRAWS):
            opening = self._draw(prefix, rng)
            mirror_images = mirrors[:, opening].tolist()
            first_image = tuple(min(mirror_images))  # which stands for all of them
            if first_image not in seen:
                seen.add(first_image)
                return opening
        seen.clear()
        return opening

    def _draw(self, prefix: Opening, rng: np.random.Generator) -> Opening:
        """Draw an opening that begins with `prefix`, and after which there is still a move."""
        if self.plies == 0:
            return prefix or (int(rng.integers(self.rules.points)),)
        for _ in range(_MOST_TRIES):
            game = Game.from_moves(prefix, self.rules)
            while moves := game.legal_moves():
                if len(game.moves) > self.plies:
                    return tuple(game.moves)
                game.push(moves[rng.integers(len(moves))])
        raise NocrossError(
            f"random games on {self.rules.n}×{self.rules.n} hardly ever last {self.plies} "
            "segments: use fewer opening plies"
        )


def _varies_its_play(agent: Agent) -> bool:
    """Say whether the agent is known to draw at random, which only our own can be."""
    if isinstance(agent, PolicyAgent | GuidedAgent):
        return agent.choice.temperature > 0
    return isinstance(agent, LookaheadAgent | TacticsAgent | UctAgent | PerfectAgent)


@cache
def _estimated_count(rules: Rules, plies: int) -> float:
    """Estimate how many openings of that length there are, mirror images apart."""
    if plies == 0:
        return rules.points / _SYMMETRIES
    shorter = islice(Openings(rules, plies - 1).drawn(seed=0), _SAMPLES)
    choices = [len(Game.from_moves(opening, rules).legal_moves()) for opening in shorter]
    return _estimated_count(rules, plies - 1) * float(np.mean(choices))
