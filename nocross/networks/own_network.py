"""A user's torch module in the place of one of our networks."""

from torch import Tensor, nn

from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.network import Network, NetworkSpec


class OwnNetwork(Network):
    """Only the spec's rules and encoding describe it, and it has none of our networks' parts."""

    def __init__(self, spec: NetworkSpec, module: nn.Module) -> None:
        nn.Module.__init__(self)
        self.spec, self.module = spec, module

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.module(obs, action_mask)
        return logits.masked_fill(~action_mask, MASKED_LOGIT), values.reshape(-1, 1)
