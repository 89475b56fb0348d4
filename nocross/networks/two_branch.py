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
from nocross.networks.parts import SCORE_GAIN, dense, orthogonal
from nocross.networks.relative_extractor import RelativeExtractor


def new_extractor(layout: Layout, design: Design) -> nn.Module:
    """Build the module that gives a score for each action, and then the position's features."""
    if design.kind == LAYERS:
        return LayeredExtractor(_with_features_of(layout, design), layout.n)
    if design.kind == FLAT:
        return FlatExtractor(layout.n, **design.size)
    return RelativeExtractor(layout.actions, **design.size)


def _with_features_of(layout: Layout, design: Design) -> Design:
    """Give the design nameless features if the observation space shows planes of a user's."""
    if design.features is not None or not layout.own_planes:
        return design
    return replace(design, features=Features("f", layout.own_planes))


def features_of(extractor: nn.Module, obs: Tensor, mask: Tensor) -> Tensor:
    """Run an extractor, with the mask if its observations do not show the legal moves."""
    needs_mask = isinstance(extractor, FlatExtractor | RelativeExtractor)
    features: Tensor = extractor(obs, mask) if needs_mask else extractor(obs)
    return features


class Columns(nn.Module):
    """A layer that passes on a range of its input's columns."""

    def __init__(self, start: int, stop: int) -> None:
        super().__init__()
        self.start = start
        self.stop = stop

    def forward(self, features: Tensor) -> Tensor:
        """Return the columns from `start` up to `stop`."""
        return features[:, self.start : self.stop]


class TwoBranchNetwork(Network):
    """A policy and a value for any nocross env, which scores every move with the same weights.

    One branch is an MLP that runs on each legal move. The other reads the position as a whole, and
    gives the first a context. The planes of an env's `features` are read at each legal move, and
    by the CNN branch.

    Args:
        observation_space: The observation space of a single env, which tells the encoding and the
            board's size.
        width: The number of units in a layer, from 8 to 4096.
        blocks: The number of layers or residual blocks after a move's first, from 1 to 32.
        filters: The size of the CNN branch on `planes` and `compact`, up to 256. It is normally 8
            on `planes`, and on `compact` 0, for no CNN.
        dense_head: Whether a `flat` network has an output of its own for each point instead, as
            in the `large` preset.
        design: A model file's description of its network, which overrides the four sizes above.

    Raises:
        NocrossError: If no encoding has this observation space, or a size is out of range or does
            not go with the encoding.
        TypeError: If `observation_space` is not a Gymnasium space.

    Examples:
        >>> import nocross
        >>> import torch
        >>> from nocross.networks import TwoBranchNetwork
        >>> env = nocross.NoCrossLinesEnv(encoding="compact")
        >>> network = TwoBranchNetwork(env.observation_space, width=32)
        >>> obs, info = env.reset(seed=0)
        >>> logits, values = network(torch.as_tensor(obs[None]))
        >>> logits.shape, values.shape
        (torch.Size([1, 196]), torch.Size([1, 1]))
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
        layout = Layout.of(observation_space)
        self.layout = layout
        design = design or new_design(layout.encoding, width, blocks, filters, dense_head)
        self.design = _with_features_of(layout, design)
        # The three parts have SB3's names, so a policy's weights load straight into the network.
        if self.design.kind == DENSE:
            width = self.design.size["width"]
            self.features_extractor: Any = DenseExtractor(layout.n, width)
            self.action_net = _dense_head(width, layout.actions, SCORE_GAIN)
            self.value_net = _dense_head(width, outputs=1, gain=1)
        else:
            self.features_extractor = new_extractor(layout, self.design)
            # The extractor's first columns are the logits already, and the rest are for the value.
            end = self.features_extractor.features_dim
            head = orthogonal(nn.Linear(end - layout.actions, 1), gain=0.1)
            self.action_net = nn.Sequential(Columns(0, layout.actions))
            self.value_net = nn.Sequential(Columns(layout.actions, end), head)

    def gather(self, obs: Observation, mask: Tensor | None) -> Inputs:
        """Take what `on_moves` reads from a batch of observations.

        Args:
            obs: The observations, on the network's device.
            mask: Which actions are allowed, or None for those that the observations show.

        Returns:
            The inputs. On `planes` and `compact` they hold a row for each legal move.
        """
        box, mask = self.layout.inputs(obs, mask)
        if self.design.kind != LAYERS:
            return super().gather(box, mask)
        inputs: Inputs = self.features_extractor.gather(box)
        is_finished = ~inputs.legal.any(1)
        if is_finished.any():  # such a game gets action 0 as an idle move, as in `read`
            box = box.clone()
            box[is_finished, 0, 0, self.design.stack.board.legal] = 1
            return self.gather(box, mask | is_finished[:, None])
        if not mask.equal(inputs.legal):
            inputs.allowed = mask
        inputs.legal = inputs.legal.cpu()
        return inputs

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Run the network as a learner does, with no logits for illegal moves.

        Args:
            inputs: What `gather` has returned.

        Returns:
            A logit for each legal move, position after position, and a value for each position.
        """
        if self.design.kind != LAYERS:
            return super().on_moves(inputs)
        scores, features = self.features_extractor.on_moves(inputs)
        _, value_head = self.value_net
        return scores, value_head(features)[:, 0]

    def forward(self, obs: Observation, action_mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Run the network on a batch of observations.

        Args:
            obs: The observations, or a dict of them and their masks if the env has `dict_obs`.
            action_mask: Which actions are legal, as [batch, actions]. It can be left out with
                `planes`, `compact` and any `dict_obs`, which show it.

        Returns:
            The logits [batch, actions], which are -1e9 where masked, and the values [batch, 1]
            for the player to move.
        """
        obs, mask = self.layout.inputs(obs, action_mask)
        features = features_of(self.features_extractor, obs, mask)
        logits = self.action_net(features).masked_fill(~mask, MASKED_LOGIT)
        return logits, self.value_net(features)

    def features(self, obs: Observation) -> Tensor:
        """Run the network up to its two heads.

        Args:
            obs: A batch of observations, as for `forward`.

        Returns:
            What the heads read, as [batch, features].
        """
        box, mask = self.layout.inputs(obs)
        return features_of(self.features_extractor, box, mask)


def _dense_head(width: int, outputs: int, gain: float) -> nn.Sequential:
    half = width // 2
    hidden = dense(half, width, half)
    return hidden.append(orthogonal(nn.Linear(half, outputs), gain))
