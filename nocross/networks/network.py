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
    """Its `forward(obs, action_mask)` gives masked logits and values. Learners need less."""

    design: Design

    @property
    def device(self) -> torch.device:
        return next(self.parameters(), torch.empty(0)).device

    def tensors(self) -> Tensors:
        return {name: weight.cpu().numpy() for name, weight in self.state_dict().items()}

    def give_features(self, function: GameFunction | None, rules: Rules, name: object) -> None:
        """Hand a network with features their function, which no file or observation space holds.

        Raises a NocrossError, which calls the network `name`, if the function is missing or is not
        the one that it learned with under these `rules`.
        """
        if self.design.features is not None:
            features = self.design.features.given(function, rules, name)
            self.design = replace(self.design, features=features)

    def read(self, rules: Rules, positions: Positions) -> Inputs:
        """A finished game gets one idle move, so that every position has a distribution."""
        encoding = self.design.layout
        legal = encoding.by_action(rules, positions, legal_masks(rules, positions))
        legal[:, 0] |= ~legal.any(1)
        if self.design.kind == LAYERS:
            window = self.design.stack.window
            by_move, by_position = rows_and_windows(encoding, window, rules, positions, legal)
        else:
            by_move = np.empty((np.count_nonzero(legal), 0), np.float32)
            by_position = encoding.observe(rules, positions)[0]
        return Inputs(
            torch.as_tensor(legal),
            torch.as_tensor(by_move, device=self.device),
            torch.as_tensor(by_position, device=self.device),
        )

    def gather(self, obs: Any, mask: Tensor | None) -> Inputs:
        """What `read` gives, from observations on the network's device."""
        if mask is None:
            raise NocrossError("this network needs the action masks")
        legal = mask.cpu().clone()
        legal[:, 0] |= ~legal.any(1)
        return Inputs(legal, obs.new_empty((int(legal.sum()), 0)), obs)

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """A logit for each legal move, and a value for each position."""
        logits, values = self(inputs.by_position, inputs.legal.to(self.device))
        return inputs.moves.rows(logits), values[:, 0]


def quickest_evaluator(network: Network, rules: Rules, value_kind: str = "result") -> Evaluator:
    """Compiled where the network has layers, and then with its weights as they are now."""
    evaluator = TorchEvaluator(network, rules=rules, value_kind=value_kind)
    if network.design.kind == LAYERS:
        evaluator.compile(network.design.stack, network.tensors())
    return evaluator
