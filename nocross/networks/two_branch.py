"""The policy-value network: a features extractor for the encoding, and two heads."""

from typing import Any

from gymnasium import spaces
from torch import Tensor, nn

from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.compact_extractor import CompactExtractor
from nocross.networks.dense_extractor import DenseExtractor
from nocross.networks.flat_extractor import FlatExtractor
from nocross.networks.layers import dense, orthogonal
from nocross.networks.layout import Layout, Observation
from nocross.networks.limits import require_possible_size
from nocross.networks.planes_extractor import PlanesExtractor
from nocross.networks.relative_extractor import RelativeExtractor
from nocross.support.errors import NocrossError

WIDTH = 64
BLOCKS = 1

_EXTRACTORS = {"flat": FlatExtractor, "planes": PlanesExtractor, "compact": CompactExtractor}


def new_extractor(layout: Layout, width: int, blocks: int) -> nn.Module:
    """It gives a score for each action, followed by `width` features of the whole position."""
    require_possible_size(width, blocks)
    if layout.encoding == "relative":
        return RelativeExtractor(layout.actions, width, blocks)
    extractor: nn.Module = _EXTRACTORS[layout.encoding](layout.n, width, blocks)
    return extractor


def features_of(extractor: nn.Module, obs: Tensor, mask: Tensor) -> Tensor:
    needs_mask = isinstance(extractor, FlatExtractor | RelativeExtractor)
    features: Tensor = extractor(obs, mask) if needs_mask else extractor(obs)
    return features


class Columns(nn.Module):
    def __init__(self, start: int, stop: int) -> None:
        super().__init__()
        self.start, self.stop = start, stop

    def forward(self, features: Tensor) -> Tensor:
        return features[:, self.start : self.stop]


class TwoBranchNetwork(nn.Module):
    """A policy and a value for any nocross env, which scores every move with the same weights.

    `width` and `blocks` set its size. With `dense_head`, a `flat` network has an output of its own
    for each point instead, as in the `large` preset.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        *,
        width: int = WIDTH,
        blocks: int = BLOCKS,
        dense_head: bool = False,
    ) -> None:
        super().__init__()
        self.layout = Layout.of(observation_space)
        self.width, self.blocks, self.dense_head = width, blocks, dense_head
        actions = self.layout.actions
        # The three parts have SB3's names, so a policy's weights load straight into the network.
        if not dense_head:
            self.features_extractor = new_extractor(self.layout, width, blocks)
            self.action_net = nn.Sequential(Columns(0, actions))
            self.value_net = nn.Sequential(
                Columns(actions, actions + width), orthogonal(nn.Linear(width, 1), 0.1)
            )
        elif self.layout.encoding == "flat":
            require_possible_size(width, blocks)
            self.features_extractor = DenseExtractor(self.layout.n, width)
            self.action_net = _dense_head(width, actions, 0.01)
            self.value_net = _dense_head(width, 1, 1)
        else:
            raise NocrossError(f"dense_head is for the flat encoding, not {self.layout.encoding}")

    def forward(self, obs: Observation, action_mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Masked logits [batch, actions] and values [batch, 1], for the player to move.

        The mask can be left out with `planes`, `compact` and any `dict_obs`, which show it.
        """
        obs, mask = self.layout.inputs(obs, action_mask)
        features = features_of(self.features_extractor, obs, mask)
        return self.action_net(features).masked_fill(~mask, MASKED_LOGIT), self.value_net(features)

    def features(self, obs: Observation) -> Tensor:
        """What the heads read."""
        return features_of(self.features_extractor, *self.layout.inputs(obs))


def _dense_head(width: int, outputs: int, gain: float) -> nn.Sequential:
    half = width // 2
    return dense(half, width, half).append(orthogonal(nn.Linear(half, outputs), gain))
