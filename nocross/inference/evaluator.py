"""What a search or an agent needs from a network, whichever runtime evaluates it."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.observation import Logits as Logits
from nocross.game.engine import Positions, legal_moves
from nocross.game.geometry import Geometry, all_points, geometry
from nocross.game.rules import Rules
from nocross.inference.compiled_network import run_compiled
from nocross.inference.compiled_weights import NO_WEIGHTS, CompiledWeights
from nocross.support.errors import NocrossError
from nocross.support.jit import kernel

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
            rules = Rules(int(positions["n"][0])) if len(positions) else rules
            logits, values = run_compiled(self.weights, rules, positions)
        else:
            logits, values = self(*self.encoding.observe(rules, positions))
            logits = self.encoding.by_point(rules, positions, logits)
        logits = np.array(logits, np.float32, order="C").reshape(len(positions), rules.points)
        if not _mask_logits(geometry(rules.n), positions, logits):
            raise NocrossError(f"{self.name} gave logits that are not finite")
        return logits, np.array(values, np.float32)

    def require_board(self, rules: Rules) -> None:
        """Compiled weights serve every board, since they score one move at a time."""
        if (n := self.rules.n) != rules.n and not self.weights.width:
            raise NocrossError(f"{self.name} plays on {n}×{n}, not on {rules.n}×{rules.n}")


@kernel
def _mask_logits(geo: Geometry, positions: Positions, logits: Logits) -> bool:
    """False if a legal move's logit is not finite."""
    is_finite = True
    for row in range(len(positions)):
        legal = legal_moves(geo, positions[row])
        for move in legal:
            is_finite &= math.isfinite(logits[row, move])
        for point in all_points(geo) & ~legal:
            logits[row, point] = -np.inf
    return is_finite
