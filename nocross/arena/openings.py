"""Random openings, which differ enough for players without randomness to play distinct games."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

import numpy as np

from nocross.agents.baselines import LookaheadAgent, UctAgent
from nocross.agents.guided import GuidedAgent
from nocross.agents.perfect import PerfectAgent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.symmetries import symmetries
from nocross.support.errors import NocrossError

Opening = tuple[int, ...]

_TRIES = 1000
_REDRAWS = 30  # after which the board is taken to have no new opening
_SPARE = 4  # openings for each that is used, so that the last are drawn much like the first


@dataclass(frozen=True)
class Openings:
    """A start point and so many random segments. `distinct` ones are no mirror images either."""

    rules: Rules
    plies: int
    distinct: bool = False

    @classmethod
    def between(cls, agents: Iterable[Agent], count: int, rules: Rules, plies: int) -> "Openings":
        """At least `plies` long, and longer if these agents would repeat `count` such games."""
        if any(map(_varies_its_play, agents)):
            return cls(rules, plies)
        # Longer ones than that would decide too many of a small board's games.
        while plies < rules.n - 2 and _estimated_count(rules, plies) < _SPARE * count:
            plies += 1
        return cls(rules, plies, distinct=True)

    def drawn(self, seed: int | None, starts: Iterable[int] = ()) -> Iterator[Opening]:
        """Without end. They go round `starts`, if there are any."""
        rng, table = np.random.default_rng(seed), symmetries(self.rules.n)
        seen: set[Opening] = set()
        for start in cycle([(point,) for point in starts] or [()]):
            for _ in range(_REDRAWS):
                opening = self._random(start, rng)
                if not self.distinct:
                    break
                if (kind := min(map(tuple, table[:, opening].tolist()))) not in seen:
                    seen.add(kind)
                    break
            else:
                seen.clear()
            yield opening

    def _random(self, start: Opening, rng: np.random.Generator) -> Opening:
        if self.plies == 0:
            return start or (int(rng.integers(self.rules.points)),)
        for _ in range(_TRIES):
            game = Game.from_moves(start, self.rules)
            while moves := game.legal_moves():
                if len(game.moves) > self.plies:
                    return tuple(game.moves)
                game.push(moves[rng.integers(len(moves))])
        raise NocrossError(
            f"random games on {self.rules.n}×{self.rules.n} hardly ever last {self.plies} "
            "segments: use fewer opening plies"
        )


def _varies_its_play(agent: Agent) -> bool:
    """Only of our own agents is that known."""
    if isinstance(agent, PolicyAgent | GuidedAgent):
        return agent.choice.temperature > 0
    return isinstance(agent, LookaheadAgent | UctAgent | PerfectAgent)


@cache
def _estimated_count(rules: Rules, plies: int) -> float:
    """How many openings of that length there are, mirror images apart."""
    if plies == 0:
        return rules.points / 8
    shorter = islice(Openings(rules, plies - 1).drawn(0), 64)
    choices = [len(Game.from_moves(opening, rules).legal_moves()) for opening in shorter]
    return _estimated_count(rules, plies - 1) * float(np.mean(choices))
