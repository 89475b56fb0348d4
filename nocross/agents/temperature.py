"""Varying a model's play, which is otherwise the same game from each start."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class TemperedChoice:
    def __init__(self, temperature: float, seed: int | None) -> None:
        self.temperature, self._rng = temperature, np.random.default_rng(seed)

    def among(self, logits: NDArray[Any]) -> list[int]:
        """A column for each row, drawn from the softmax of the logits over the temperature."""
        if self.temperature:
            logits = logits + self.temperature * self._rng.gumbel(size=logits.shape)
        columns: list[int] = logits.argmax(axis=1).tolist()
        return columns
