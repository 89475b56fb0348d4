"""The replay window: recent generations, served in batches under random symmetries."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import Positions
from nocross.game.lines import replayed
from nocross.game.rules import Rules
from nocross.game.symmetries import symmetries
from nocross.search.self_play.experience import Experience


class Batch(NamedTuple):
    positions: Positions
    policies: NDArray[np.float16]
    values: NDArray[np.float32]


class ReplayWindow:
    def __init__(self, rules: Rules, generations: int) -> None:
        self._rules = rules
        self.generations: deque[Experience] = deque(maxlen=generations)

    def batches(self, count: int, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Positions are kept as paths, to be encoded anew: an encoding need not be symmetric."""
        rules = self._rules
        stored = Experience.joined(self.generations)
        maps = symmetries(rules.n).astype(np.int16)
        order = np.resize(rng.permutation(len(stored)), (count, size))
        for rows in order:
            part = stored.taken(rows).turned(maps[rng.integers(len(maps), size=size)])
            positions = replayed(rules, part.paths, part.lengths)
            yield Batch(positions, part.policies, part.values)
