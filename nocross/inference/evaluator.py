"""What a search or an agent needs from a network, whichever runtime evaluates it."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.observation import Logits as Logits
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

MASKED_LOGIT = -1e9

Values = NDArray[np.float32]  # [batch], for the player to move


class Evaluator(Protocol):
    name: str
    rules: Rules
    encoding: Encoding

    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]: ...


def require_finite(evaluator: Evaluator, numbers: NDArray[np.float32], what: str) -> None:
    if not np.isfinite(numbers).all():
        raise NocrossError(f"{evaluator.name} gave {what} that are not finite")
