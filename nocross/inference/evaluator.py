"""What a search or an agent needs from a network, whichever runtime evaluates it."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.features import features_in, rows_and_windows, with_features
from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.observation import Logits as Logits
from nocross.encoding.own_functions import GameFunction
from nocross.encoding.rows import Window
from nocross.game.engine import Positions
from nocross.game.game import legal_masks
from nocross.game.rules import Rules
from nocross.inference.compiled_network import run_program
from nocross.inference.layers import Stack
from nocross.inference.program import NO_PROGRAM, Program, Tensors, lowered
from nocross.support.errors import NocrossError

MASKED_LOGIT = -1e9

Values = NDArray[np.float32]  # [batch], for the player to move


class Evaluator:
    """Positions in; a logit for each legal move and a value out.

    A network with a `program` runs in compiled code, and on any board, since it scores one move at
    a time. For any other, a subclass gives `__call__`.
    """

    name: str
    rules: Rules
    encoding: Encoding
    value_kind: str = "result"  # or "shaped", where the value is not the game's expected result
    program: Program = NO_PROGRAM
    window = Window()

    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        """The network alone, on its own encoding."""
        raise NotImplementedError

    def compile(self, stack: Stack, tensors: Tensors) -> None:
        for name in stack.weight_shapes:
            if not np.isfinite(tensors[name]).all():
                raise NocrossError(f"{self.name} has weights that are not finite, in {name}")
        self.program, self.window = lowered(stack, tensors), stack.window

    @property
    def is_compiled(self) -> bool:
        return len(self.program.steps) > 0

    @property
    def runs_in_search(self) -> bool:
        """Whether it reads only what the search's own look at a leaf gives. Others get batches."""
        return self.is_compiled and self.encoding == Encoding("compact") and not self.window.side

    def with_features(self, function: GameFunction | None) -> Self:
        """Itself if it needs no `features` function, and otherwise a copy that uses this one.

        Raises a NocrossError if the function is missing, or is not the one that it learned with.
        """
        features = features_in(self.encoding)
        if features is None:
            return self
        features = features.given(function, self.rules, self.name)
        given = copy(self)
        given.encoding = with_features(self.encoding, features)
        return given

    def evaluate(self, positions: Positions) -> tuple[Logits, Values]:
        """Logits by point, whose softmax is the prior: -inf where there is no legal move."""
        rules = self.rules
        if self.is_compiled and len(positions):
            rules = replace(rules, n=int(positions["n"][0]))
        legal = legal_masks(rules, positions)
        if self.is_compiled:
            inputs = rows_and_windows(self.encoding, self.window, rules, positions, legal)
            scores, values = run_program(self.program, np.count_nonzero(legal, 1), *inputs)
        else:
            logits, values = self(*self.encoding.observe(rules, positions))
            scores = self.encoding.by_point(rules, positions, logits)[legal]
        if not np.isfinite(scores).all():
            raise NocrossError(f"{self.name} gave logits that are not finite")
        logits = np.full(legal.shape, -np.inf, np.float32)
        logits[legal] = scores
        return logits, np.array(values, np.float32)

    def require_board(self, rules: Rules) -> None:
        """Refuse to play on another board, or without the features that it learned with."""
        if features := features_in(self.encoding):
            features.require_function(self.name)
        if (n := self.rules.n) != rules.n and not self.is_compiled:
            raise NocrossError(f"{self.name} plays on {n}×{n}, not on {rules.n}×{rules.n}")
