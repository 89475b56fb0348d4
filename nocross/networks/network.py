"""What every network in a run or a model file can do, and any module as an evaluator."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.rows import move_rows
from nocross.game.engine import Positions
from nocross.game.game import legal_masks
from nocross.game.rules import Rules
from nocross.inference.design import LAYERS, Design
from nocross.inference.evaluator import MASKED_LOGIT, Evaluator, Logits, Values
from nocross.inference.program import Tensors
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

    def read(self, rules: Rules, positions: Positions) -> Inputs:
        """A finished game gets one idle move, so that every position has a distribution."""
        encoding = Encoding(self.design.encoding)
        legal = encoding.by_action(rules, positions, legal_masks(rules, positions))
        legal[:, 0] |= ~legal.any(1)
        counts = np.count_nonzero(legal, 1)
        if self.design.kind == LAYERS:
            parts = move_rows(encoding.name, self.design.stack.window, rules, positions, counts)
        else:
            parts = np.empty((counts.sum(), 0), np.float32), encoding.observe(rules, positions)[0]
        return Inputs(torch.as_tensor(legal), *(torch.as_tensor(x).to(self.device) for x in parts))

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """A logit for each legal move, and a value for each position."""
        logits, values = self(inputs.by_position, inputs.legal.to(self.device))
        return inputs.moves.rows(logits), values[:, 0]


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Without dropout and the like. Each part gets its own mode back."""
    training = [part for part in network.modules() if part.training]
    if training:
        network.eval()
    try:
        yield
    finally:
        for part in training:
            part.training = True


class TorchEvaluator(Evaluator):
    """Any module whose `forward(obs, action_mask)` gives logits and values, as a player or model.

    Our networks know their `encoding`. `rules` default to the usual ones. `value_kind` is "result"
    where the values estimate the game's result, and otherwise "shaped".
    """

    def __init__(
        self,
        network: nn.Module,
        name: str = "the network",
        *,
        rules: Rules | None = None,
        encoding: Encoding | str | None = None,
        value_kind: str = "result",
    ) -> None:
        if isinstance(network, Network):
            encoding = encoding or network.design.encoding
        if encoding is None:
            raise NocrossError(f"{name} does not know its encoding, so give encoding=")
        self.network, self.name, self.value_kind = network, name, value_kind
        self.rules = rules or Rules()
        self.encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)

    @torch.no_grad()
    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        device = next((weight.device for weight in self.network.parameters()), None)
        mask = torch.as_tensor(masks, device=device)
        with evaluating(self.network):
            outputs = self.network(torch.as_tensor(observations, device=device), mask)
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        shapes = [list(getattr(part, "shape", ())) for part in parts]
        if shapes not in ([[*mask.shape], [len(mask), 1]], [[*mask.shape], [len(mask)]]):
            raise NocrossError(
                f"{self.name} must give logits {[*mask.shape]} and values {[len(mask), 1]}, "
                f"and gave outputs of the shapes {shapes}"
            )
        logits, values = (part.detach().float() for part in parts)
        return logits.masked_fill(~mask, MASKED_LOGIT).cpu().numpy(), values.cpu().numpy().ravel()


def quickest_evaluator(network: Network, rules: Rules, value_kind: str = "result") -> Evaluator:
    """Compiled where the network has layers, and then with its weights as they are now."""
    evaluator = TorchEvaluator(network, rules=rules, value_kind=value_kind)
    if network.design.kind == LAYERS:
        evaluator.compile(network.design.stack, network.tensors())
    return evaluator
