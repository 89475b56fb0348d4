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
    """A network that gives a logit for each legal move of a position, and a value.

    One with a `program` runs in compiled code, and on any board, since it scores one move at a
    time. Any other runs through `__call__`, which a subclass provides.
    """

    name: str  # what messages call it
    rules: Rules  # those that it learned under
    encoding: Encoding
    value_kind: str = "result"  # or "shaped", where the value is not the game's expected result
    program: Program = NO_PROGRAM
    window = Window()  # what the program reads round the pen

    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        """Return the logits and values for observations and masks in its own encoding."""
        raise NotImplementedError

    def compile(self, stack: Stack, tensors: Tensors) -> None:
        """Run these layers and weights in compiled code from now on."""
        for name in stack.weight_shapes:
            if not np.isfinite(tensors[name]).all():
                raise NocrossError(f"{self.name} has weights that are not finite, in {name}")
        self.program = lowered(stack, tensors)
        self.window = stack.window

    @property
    def is_compiled(self) -> bool:
        """Whether it has a program, and so needs neither torch nor onnxruntime."""
        return len(self.program.steps) > 0

    @property
    def runs_in_search(self) -> bool:
        """Whether the search's kernel can run it at once, on what expanding a leaf has written.

        For any other network, leaves wait and go in batches.
        """
        return self.is_compiled and self.encoding == Encoding("compact") and not self.window.side

    def with_features(self, function: GameFunction | None) -> Self:
        """Return a copy that uses this `features` function, or itself if it needs none.

        Raises:
            NocrossError: If the function is missing, or is not the one that it learned with.
        """
        features = features_in(self.encoding)
        if features is None:
            return self
        features = features.given(function, self.rules, self.name)
        given = copy(self)
        given.encoding = with_features(self.encoding, features)
        return given

    def evaluate(self, positions: Positions) -> tuple[Logits, Values]:
        """Return each position's logits by point, and its value.

        A point that is no legal move gets -inf, so the softmax of the logits is the prior.
        """
        rules = self.rules
        if self.is_compiled and len(positions):
            rules = replace(rules, n=int(positions["n"][0]))
        legal = legal_masks(rules, positions)
        if self.is_compiled:
            rows, windows = rows_and_windows(self.encoding, self.window, rules, positions, legal)
            move_counts = np.count_nonzero(legal, axis=1)
            scores, values = run_program(self.program, move_counts, rows, windows)
        else:
            observations, masks = self.encoding.observe(rules, positions)
            by_action, values = self(observations, masks)
            scores = self.encoding.by_point(rules, positions, by_action)[legal]
        if not np.isfinite(scores).all():
            raise NocrossError(f"{self.name} gave logits that are not finite")
        logits = np.full(legal.shape, -np.inf, np.float32)
        logits[legal] = scores
        return logits, np.array(values, np.float32)

    def require_board(self, rules: Rules) -> None:
        """Refuse to play on another board, or without the features that it learned with."""
        if features := features_in(self.encoding):
            features.require_function(self.name)
        n = self.rules.n
        if n != rules.n and not self.is_compiled:
            raise NocrossError(f"{self.name} plays on {n}×{n}, not on {rules.n}×{rules.n}")
