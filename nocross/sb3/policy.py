"""MaskablePPO's view of a network."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor
from typing_extensions import override

from nocross.encoding.observation import Masks
from nocross.inference.design import BLOCKS, WIDTH, Design
from nocross.networks.layout import Layout, Observation
from nocross.networks.moves import Inputs
from nocross.networks.network import Network
from nocross.networks.two_branch import TwoBranchNetwork, features_of, new_extractor
from nocross.old_formats.networks import first_network
from nocross.sb3.distribution import LeanCategorical
from nocross.support.errors import NocrossError

AnyMasks = Masks | Tensor | None

_ADAM_DEFAULTS = {"eps": 1e-5, "fused": True}  # SB3's, in one pass over each weight
_SIZE_KEYWORDS = ("width", "blocks", "filters", "dense_head")


class NetworkPolicy(MaskableActorCriticPolicy):
    """Any network whose `forward(obs, action_mask)` gives masked logits and values."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        network: Network,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if optimizer_kwargs is None:
            optimizer_kwargs = _ADAM_DEFAULTS if optimizer_class is torch.optim.Adam else {}
        # The classes between would build an extractor and heads of their own.
        BasePolicy.__init__(
            self,
            observation_space,
            action_space,
            optimizer_class=optimizer_class,
            optimizer_kwargs=dict(optimizer_kwargs),
        )
        self._adopt(network)
        settings = {"lr": lr_schedule(1), **optimizer_kwargs}
        self.optimizer = optimizer_class(network.parameters(), **settings)

    def _adopt(self, network: Network) -> None:
        self.network = network

    def _arguments_for(self, obs: PyTorchObs, masks: AnyMasks) -> tuple[Any, Tensor | None]:
        """Return the observations and the masks as the network takes them."""
        if masks is not None:
            masks = torch.as_tensor(masks, dtype=torch.bool, device=self.device)
            masks = masks.reshape(-1, masks.shape[-1])
        return preprocess_obs(obs, self.observation_space), masks

    def gather(self, obs: PyTorchObs, masks: AnyMasks) -> Inputs:
        """Take from these observations what the network reads: the rows of their legal moves."""
        return self.network.gather(*self._arguments_for(obs, masks))

    def _outputs(self, obs: PyTorchObs, masks: AnyMasks) -> tuple[LeanCategorical, Tensor]:
        logits, values = self.network(*self._arguments_for(obs, masks))
        if not logits.sum().isfinite():
            raise FloatingPointError("the logits are not finite; try a lower learning_rate")
        return LeanCategorical(logits), values

    @override
    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: AnyMasks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._outputs(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    @override
    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: AnyMasks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._outputs(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    @override
    def get_distribution(self, obs: PyTorchObs, action_masks: AnyMasks = None) -> LeanCategorical:
        return self._outputs(obs, action_masks)[0]

    @override
    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._outputs(obs, None)[1]


class TwoBranchPolicy(NetworkPolicy):
    """`TwoBranchNetwork` as a policy for MaskablePPO and `SelfPlayPPO`, on any nocross env.

    SB3 builds it, and passes on what you give as `policy_kwargs`.

    Args:
        observation_space: The env's, from which the encoding and the board are known.
        action_space: The env's.
        lr_schedule: The model's learning rate.
        spec: A run's network, as its model files describe it. It takes the place of `size`.
        optimizer_class: A torch optimizer.
        optimizer_kwargs: That optimizer's keywords, besides the learning rate.
        **size: `TwoBranchNetwork`'s `width`, `blocks`, `filters` and `dense_head`.

    Raises:
        NocrossError: If a keyword is unknown, or the spaces are not those of a nocross env.
    """

    network: TwoBranchNetwork

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        spec: dict[str, Any] | None = None,  # a run's network, as its model files describe it
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        **size: Any,
    ) -> None:
        if "use_sde" in size:  # which only SB3's algorithms without masks pass
            raise NocrossError("TwoBranchPolicy needs sb3-contrib's MaskablePPO, or SelfPlayPPO")
        for name in size:
            if name not in _SIZE_KEYWORDS:
                raise NocrossError(
                    f"TwoBranchPolicy has no {name}; its size is set by {_SIZE_KEYWORDS}"
                )
        design = Design.from_fields(spec, spec["encoding"]["name"]) if spec else None
        network = TwoBranchNetwork(observation_space, design=design, **size)
        if action_space != spaces.Discrete(network.layout.actions):
            raise NocrossError(
                f"these observations go with {network.layout.actions} actions, not {action_space}"
            )
        arguments: dict[str, Any] = {
            "observation_space": observation_space,
            "action_space": action_space,
            "optimizer_class": optimizer_class,
            "optimizer_kwargs": optimizer_kwargs,
        }
        super().__init__(lr_schedule=lr_schedule, network=network, **arguments)
        self._arguments = {**arguments, "lr_schedule": ConstantSchedule(0), "spec": spec, **size}

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return self._arguments

    def _adopt(self, network: Network) -> None:
        """Make the network's parts this policy's own, so that the weights have SB3's names."""
        vars(self)["network"] = network  # an attribute would make it a submodule too
        self.share_features_extractor = True
        for name in ("pi_features_extractor", "vf_features_extractor"):
            setattr(self, name, network.features_extractor)
        for name, part in network.named_children():
            setattr(self, name, part)

    def _arguments_for(self, obs: PyTorchObs, masks: AnyMasks) -> tuple[Any, Tensor | None]:
        self.network.layout.require_unscaled(obs)
        # Without masking, the buffer has all-true masks for actions that were chosen with none.
        return super()._arguments_for(obs, None if masks is None or masks.all() else masks)

    @override
    def extract_features(self, obs: PyTorchObs, features_extractor: Any = None) -> Tensor:
        return self.network.features(preprocess_obs(obs, self.observation_space))


class TwoBranchExtractor(BaseFeaturesExtractor):
    """The two branches, for a stock policy: a score for each action, then `width` more features.

    A stock head has to learn that score `i` belongs to action `i`, which `TwoBranchPolicy` knows.
    SB3 never shows an extractor the mask, so on `flat` it needs `dict_obs` to see the legal moves.

    Args:
        observation_space: The env's, which SB3 passes.
        width: The units in a layer.
        blocks: The layers that each move passes through after its first.
    """

    def __init__(
        self, observation_space: spaces.Space[Any], width: int = WIDTH, blocks: int = BLOCKS
    ) -> None:
        layout = Layout.of(observation_space)
        super().__init__(observation_space, layout.actions + width)
        # A stock zip stores only these arguments, so they must always mean the same layers.
        fields = first_network(layout.encoding, width, blocks)
        self.branches = new_extractor(layout, Design.from_fields(fields, layout.encoding))
        self.layout = layout

    @override
    def forward(self, observations: Observation) -> Tensor:
        self.layout.require_unscaled(observations)
        return features_of(self.branches, *self.layout.inputs(observations))
