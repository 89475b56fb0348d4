"""Any torch module as an evaluator. Nothing imports this unless the user has brought torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from nocross.encoding.features import Features, with_features
from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.own_functions import GameFunction
from nocross.game.rules import Rules
from nocross.inference.design import Design
from nocross.inference.evaluator import MASKED_LOGIT, Evaluator, Logits, Values
from nocross.support.errors import NocrossError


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

    Our networks know their `encoding`. `features` is the function whose planes follow the
    encoding's, if there is one. `rules` default to the usual ones. `value_kind` is "result" where
    the values estimate the game's result, and otherwise "shaped".
    """

    def __init__(
        self,
        network: nn.Module,
        name: str = "the network",
        *,
        rules: Rules | None = None,
        encoding: Encoding | str | None = None,
        features: GameFunction | None = None,
        value_kind: str = "result",
    ) -> None:
        design = getattr(network, "design", None)
        if encoding is None and isinstance(design, Design):
            encoding = design.layout
        if encoding is None:
            raise NocrossError(f"{name} does not know its encoding, so give encoding=")
        self.network = network
        self.name = name
        self.value_kind = value_kind
        self.rules = rules or Rules()
        self.encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)
        if features is not None:
            self.encoding = with_features(self.encoding, Features.of(features, self.rules))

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
