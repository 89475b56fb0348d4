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
    """Switch off dropout and the like in the block, and then give each part its own mode back."""
    training = [part for part in network.modules() if part.training]
    if training:
        network.eval()
    try:
        yield
    finally:
        for part in training:
            part.training = True


class TorchEvaluator(Evaluator):
    """A torch module that can stand wherever a player or a model is asked for.

    Args:
        network: Any module whose `forward(obs, action_mask)` gives logits [batch, actions] and
            values [batch] or [batch, 1]. It is not copied, so it plays with its latest weights.
        name: What messages and results call it.
        rules: The rules that it learned under. The default is the usual ones.
        encoding: The encoding that it reads. nocross's own networks know theirs.
        features: The function whose planes follow the encoding's, if there is one.
        value_kind: "result" if its values estimate the game's result, and otherwise "shaped".

    Raises:
        NocrossError: If the encoding is unknown, or is neither given nor known to the network.

    Examples:
        >>> import nocross
        >>> from nocross.networks import TorchEvaluator, TwoBranchNetwork
        >>> env = nocross.NoCrossLinesEnv(encoding="compact")
        >>> evaluator = TorchEvaluator(TwoBranchNetwork(env.observation_space))
        >>> len(nocross.match(evaluator, "random", 2).games)
        2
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
        """Run the module on a batch, on the device that holds its weights.

        Args:
            observations: A batch of observations in its encoding.
            masks: Which actions are legal in each.

        Returns:
            The logits [batch, actions], which are -1e9 where masked, and the values [batch].

        Raises:
            NocrossError: If the module's outputs have other shapes.
        """
        device = next((weight.device for weight in self.network.parameters()), None)
        mask = torch.as_tensor(masks, device=device)
        with evaluating(self.network):
            outputs = self.network(torch.as_tensor(observations, device=device), mask)
        self._require_shapes(outputs, list(mask.shape))
        logits, values = (output.detach().float() for output in outputs)
        logits = logits.masked_fill(~mask, MASKED_LOGIT)
        return logits.cpu().numpy(), values.cpu().numpy().ravel()

    def _require_shapes(self, outputs: object, logits_shape: list[int]) -> None:
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        shapes = [list(getattr(part, "shape", ())) for part in parts]
        batch = logits_shape[0]
        if shapes not in ([logits_shape, [batch, 1]], [logits_shape, [batch]]):
            raise NocrossError(
                f"{self.name} must give logits {logits_shape} and values {[batch, 1]}, "
                f"and gave outputs of the shapes {shapes}"
            )
