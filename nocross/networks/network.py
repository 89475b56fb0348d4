"""The policy-value network: a features extractor for the encoding, and two heads."""

from dataclasses import dataclass
from operator import index
from typing import Any, Self

import torch
from torch import Tensor, nn

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import Rules
from nocross.inference.evaluator import MASKED_LOGIT, Logits, Values
from nocross.networks.flat_extractor import FlatExtractor
from nocross.networks.layers import dense, orthogonal
from nocross.networks.limits import MAX_BLOCKS, MAX_WIDTH, MIN_WIDTH
from nocross.networks.planes_extractor import PlanesExtractor
from nocross.support.errors import NocrossError


@dataclass(frozen=True)
class NetworkSpec:
    rules: Rules
    encoding: Encoding
    width: int
    blocks: int  # unused by `flat`

    def __post_init__(self) -> None:
        if not (MIN_WIDTH <= self.width <= MAX_WIDTH and 1 <= self.blocks <= MAX_BLOCKS):
            raise NocrossError(f"no network has width {self.width} and {self.blocks} blocks")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        rules, encoding = Rules(**fields["rules"]), Encoding(**fields["encoding"])
        return cls(rules, encoding, index(fields["width"]), index(fields["blocks"]))


class Columns(nn.Module):
    def __init__(self, start: int, stop: int) -> None:
        super().__init__()
        self.start, self.stop = start, stop

    def forward(self, features: Tensor) -> Tensor:
        return features[:, self.start : self.stop]


class Network(nn.Module):
    """Its three parts have SB3's names, so a MaskablePPO policy's weights load straight into it."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec = spec
        n, points, width = spec.rules.n, spec.rules.points, spec.width
        self.features_extractor: FlatExtractor | PlanesExtractor
        if spec.encoding.name == "flat":
            self.features_extractor = FlatExtractor(n, width)
            half = width // 2
            self.action_net = dense(half, width, half).append(
                orthogonal(nn.Linear(half, points), 0.01)
            )
            self.value_net = dense(half, width, half).append(orthogonal(nn.Linear(half, 1), 1))
        else:
            self.features_extractor = PlanesExtractor(n, width, spec.blocks)
            self.action_net = nn.Sequential(Columns(0, points))
            self.value_net = nn.Sequential(
                Columns(points, points + width), orthogonal(nn.Linear(width, 1), 0.1)
            )

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Masked logits [batch, n*n] and values [batch, 1], for the player to move."""
        features = self.features_extractor(obs)
        logits = self.action_net(features).masked_fill(~action_mask, MASKED_LOGIT)
        return logits, self.value_net(features)


class TorchEvaluator:
    """A network as an agent's evaluator."""

    def __init__(self, network: Network, name: str = "the network") -> None:
        self.network, self.name = network, name
        self.rules, self.encoding = network.spec.rules, network.spec.encoding

    @torch.inference_mode()
    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        device = next(self.network.parameters()).device
        logits, values = self.network(
            torch.as_tensor(observations, device=device), torch.as_tensor(masks, device=device)
        )
        return logits.cpu().numpy(), values.cpu().numpy()[:, 0]
