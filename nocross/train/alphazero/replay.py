"""The replay window: recent generations, served in batches under random symmetries."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import Rules
from nocross.game.symmetry import symmetries
from nocross.train.alphazero.experience import Experience, replayed


class Batch(NamedTuple):
    observations: Observations
    masks: Masks
    policies: NDArray[np.float32]
    values: NDArray[np.float32]


class ReplayWindow:
    def __init__(self, rules: Rules, encoding: Encoding, generations: int) -> None:
        self._rules, self._encoding = rules, encoding
        self.generations: deque[Experience] = deque(maxlen=generations)

    def batches(self, count: int, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Positions are kept as paths and encoded anew: an encoding need not be symmetric."""
        rules, stored = self._rules, Experience.joined(self.generations)
        maps = symmetries(rules.n)
        order = np.resize(rng.permutation(len(stored)), (count, size))
        for rows in order:
            images = maps[rng.integers(len(maps), size=size)]
            paths = np.take_along_axis(images, stored.paths[rows], axis=1).astype(np.int16)
            policies = np.empty((size, rules.points), np.float32)
            np.put_along_axis(policies, images, stored.policies[rows], axis=1)
            positions = replayed(rules, paths, stored.lengths[rows])[0]
            observations, masks = self._encoding.observe(rules, positions)
            yield Batch(observations, masks, policies, stored.values[rows])
