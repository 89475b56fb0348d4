"""What a search or an agent needs from a network, whichever runtime evaluates it."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.observation import Logits as Logits
from nocross.game.engine import Positions
from nocross.game.game import legal_masks
from nocross.game.rules import Rules
from nocross.inference.compiled_network import run_compiled
from nocross.inference.compiled_weights import NO_WEIGHTS, CompiledWeights
from nocross.support.errors import NocrossError

MASKED_LOGIT = -1e9

Values = NDArray[np.float32]  # [batch], for the player to move


class Evaluator(ABC):
    """Positions in; a logit for each legal move and a value out. A subclass runs the network."""

    name: str
    rules: Rules
    encoding: Encoding
    value_kind: str = "result"  # or "shaped", where the value is not the game's expected result
    weights: CompiledWeights = NO_WEIGHTS  # where it has them, the search runs the network itself

    @abstractmethod
    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        """The network alone, on its own encoding."""

    def evaluate(self, positions: Positions) -> tuple[Logits, Values]:
        """Logits by point, whose softmax is the prior: -inf where there is no legal move."""
        rules = self.rules
        if self.weights.width:
            logits, values = run_compiled(self.weights, rules, positions)
        else:
            logits, values = self(*self.encoding.observe(rules, positions))
            logits = self.encoding.by_point(rules, positions, logits)
        legal = legal_masks(rules, positions)
        require_finite(self, logits[legal], "logits")
        logits = np.where(legal, logits, -np.inf).astype(np.float32, copy=False)
        return logits, np.array(values, np.float32)

    def require_board(self, rules: Rules) -> None:
        if (n := self.rules.n) != rules.n:
            raise NocrossError(f"{self.name} plays on {n}×{n}, not on {rules.n}×{rules.n}")


def require_finite(evaluator: Evaluator, numbers: NDArray[np.float32], what: str) -> None:
    if not np.isfinite(numbers).all():
        raise NocrossError(f"{evaluator.name} gave {what} that are not finite")
