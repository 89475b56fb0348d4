"""What every network in a run or a model file can do."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nocross.encoding.features import rows_and_windows
from nocross.encoding.own_functions import GameFunction
from nocross.game.engine import Positions
from nocross.game.game import legal_masks
from nocross.game.rules import Rules
from nocross.inference.design import LAYERS, Design
from nocross.inference.evaluator import Evaluator
from nocross.inference.program import Tensors
from nocross.inference.torch_evaluator import TorchEvaluator
from nocross.networks.moves import Inputs
from nocross.support.errors import NocrossError


class Network(nn.Module):
    """A module whose `forward(obs, action_mask)` gives masked logits and values.

    Learners do not call that. They get `Inputs` from `read` or `gather`, and run `on_moves` on
    them, which for a network with layers computes nothing for illegal moves.
    """

    design: Design

    @property
    def device(self) -> torch.device:
        """The device that holds its weights, or the CPU if it has none."""
        return next(self.parameters(), torch.empty(0)).device

    def tensors(self) -> Tensors:
        """Return its weights as arrays, under their stored names."""
        return {name: weight.cpu().numpy() for name, weight in self.state_dict().items()}

    def give_features(self, function: GameFunction | None, rules: Rules, name: object) -> None:
        """Hand a network with features their function, which no file or observation space holds.

        Args:
            function: The `features` function. A network without features ignores it.
            rules: The rules under which the function is tried.
            name: What an error message calls the network.

        Raises:
            NocrossError: If the function is missing, or is not the one that it learned with.
        """
        if self.design.features is not None:
            features = self.design.features.given(function, rules, name)
            self.design = replace(self.design, features=features)

    def read(self, rules: Rules, positions: Positions) -> Inputs:
        """Return the network's inputs for positions of the engine."""
        encoding = self.design.layout
        legal = encoding.by_action(rules, positions, legal_masks(rules, positions))
        _give_idle_moves(legal)
        if self.design.kind == LAYERS:
            window = self.design.stack.window
            by_move, by_position = rows_and_windows(encoding, window, rules, positions, legal)
        else:
            by_move = np.empty((np.count_nonzero(legal), 0), np.float32)
            by_position, _ = encoding.observe(rules, positions)
        return Inputs(
            torch.as_tensor(legal),
            torch.as_tensor(by_move, device=self.device),
            torch.as_tensor(by_position, device=self.device),
        )

    def gather(self, obs: Any, mask: Tensor | None) -> Inputs:
        """Return the network's inputs for observations, which lie on its device."""
        if mask is None:
            raise NocrossError("this network needs the action masks")
        legal = mask.cpu().clone()
        _give_idle_moves(legal)
        empty_rows = obs.new_empty((int(legal.sum()), 0))
        return Inputs(legal, by_move=empty_rows, by_position=obs)

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Return a logit for each legal move, and a value for each position."""
        logits, values = self(inputs.by_position, inputs.legal.to(self.device))
        return inputs.moves.rows(logits), values[:, 0]


def _give_idle_moves(legal: Any) -> None:
    """Allow action 0 in each finished game, so that every position has a distribution."""
    is_finished = ~legal.any(1)
    legal[:, 0] |= is_finished


def quickest_evaluator(network: Network, rules: Rules, value_kind: str = "result") -> Evaluator:
    """Return an evaluator of the network, which is compiled if the network has layers.

    A compiled one keeps the weights as they are now, and any other follows them as they change.
    """
    evaluator = TorchEvaluator(network, rules=rules, value_kind=value_kind)
    if network.design.kind == LAYERS:
        evaluator.compile(network.design.stack, network.tensors())
    return evaluator
