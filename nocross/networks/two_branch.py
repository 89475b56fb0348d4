"""The policy-value network: a features extractor for the encoding, and two heads."""

from dataclasses import replace
from typing import Any

from gymnasium import spaces
from torch import Tensor, nn

from nocross.encoding.features import Features
from nocross.inference.design import BLOCKS, DENSE, FLAT, LAYERS, WIDTH, Design, new_design
from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.dense_extractor import DenseExtractor
from nocross.networks.flat_extractor import FlatExtractor
from nocross.networks.layered_extractor import LayeredExtractor
from nocross.networks.layout import Layout, Observation
from nocross.networks.moves import Inputs
from nocross.networks.network import Network
from nocross.networks.parts import dense, orthogonal
from nocross.networks.relative_extractor import RelativeExtractor


def new_extractor(layout: Layout, design: Design) -> nn.Module:
    """It gives a score for each action, followed by features of the whole position."""
    if design.kind == LAYERS:
        return LayeredExtractor(_with_features_of(layout, design), layout.n)
    if design.kind == FLAT:
        return FlatExtractor(layout.n, **design.size)
    return RelativeExtractor(layout.actions, **design.size)


def _with_features_of(layout: Layout, design: Design) -> Design:
    """An observation space shows how many planes a user's function adds, and nothing more of it."""
    if design.features is not None or not layout.own_planes:
        return design
    return replace(design, features=Features("f", layout.own_planes))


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


class TwoBranchNetwork(Network):
    """A policy and a value for any nocross env, which scores every move with the same weights.

    `width` and `blocks` set its size. `filters` sets that of its CNN branch on `planes` (normally
    8) and `compact` (normally 0, for none). With `dense_head`, a `flat` network has an output of
    its own for each point instead, as in the `large` preset. A model file's `design` overrides all.

    The planes of an env's `features` are read at each legal move, and by the CNN branch.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        *,
        width: int = WIDTH,
        blocks: int = BLOCKS,
        filters: int | None = None,
        dense_head: bool = False,
        design: Design | None = None,
    ) -> None:
        super().__init__()
        self.observation_space = observation_space
        self.layout = layout = Layout.of(observation_space)
        design = design or new_design(layout.encoding, width, blocks, filters, dense_head)
        self.design = _with_features_of(layout, design)
        # The three parts have SB3's names, so a policy's weights load straight into the network.
        if self.design.kind == DENSE:
            width = self.design.size["width"]
            self.features_extractor: Any = DenseExtractor(layout.n, width)
            self.action_net = _dense_head(width, layout.actions, 0.01)
            self.value_net = _dense_head(width, 1, 1)
        else:
            self.features_extractor = new_extractor(layout, self.design)
            end = self.features_extractor.features_dim
            head = orthogonal(nn.Linear(end - layout.actions, 1), 0.1)
            self.action_net = nn.Sequential(Columns(0, layout.actions))
            self.value_net = nn.Sequential(Columns(layout.actions, end), head)

    def gather(self, obs: Observation, mask: Tensor | None) -> Inputs:
        box, mask = self.layout.inputs(obs, mask)
        if self.design.kind != LAYERS:
            return super().gather(box, mask)
        inputs: Inputs = self.features_extractor.gather(box)
        is_finished = ~inputs.legal.any(1)
        if is_finished.any():  # it gets one idle move, as in `read`
            box = box.clone()
            box[is_finished, 0, 0, self.design.stack.board.legal] = 1
            return self.gather(box, mask | is_finished[:, None])
        if not mask.equal(inputs.legal):
            inputs.allowed = mask
        inputs.legal = inputs.legal.cpu()
        return inputs

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        if self.design.kind != LAYERS:
            return super().on_moves(inputs)
        scores, features = self.features_extractor.on_moves(inputs)
        return scores, self.value_net[1](features)[:, 0]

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
