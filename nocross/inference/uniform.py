"""The stand-in for a network on a board that has none."""

import numpy as np

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import Rules
from nocross.inference.evaluator import Evaluator, Logits, Values


class UniformEvaluator(Evaluator):
    """Every move is as likely as any other. It has no values, so a search uses playouts."""

    name, encoding, value_kind = "random playouts", Encoding("flat"), "shaped"

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        return np.zeros(masks.shape, np.float32), np.zeros(len(masks), np.float32)
