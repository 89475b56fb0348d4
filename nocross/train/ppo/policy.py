"""MaskablePPO's view of a network. Saved models name `TwoBranchPolicy`, so it cannot move."""

from collections.abc import Callable
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor, nn

from nocross.encoding.observation import Masks
from nocross.networks.network import Network, NetworkSpec
from nocross.networks.two_branch import TwoBranchNetwork
from nocross.support.errors import NocrossError
from nocross.train.ppo.distribution import LeanCategorical
from nocross.train.ppo.sb3_internals import SavablePolicy

AnyMasks = Masks | Tensor | None

_ADAM_DEFAULTS = {"eps": 1e-5}  # SB3's
_SIZE_KEYWORDS = ("width", "blocks", "dense_head")


class NetworkPolicy(SavablePolicy):
    """Any module whose `forward(obs, action_mask)` gives masked logits and values.

    SB3 asks for the value after a rollout's last step without a mask. `current_masks` supplies it.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        network: nn.Module,
        current_masks: Callable[[], AnyMasks] | None = None,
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
        self._current_masks = current_masks
        self._adopt(network)
        settings = {"lr": lr_schedule(1), **optimizer_kwargs}
        self.optimizer = optimizer_class(network.parameters(), **settings)

    def _adopt(self, network: nn.Module) -> None:
        self.network = network

    def _outputs(self, obs: PyTorchObs, masks: AnyMasks) -> tuple[LeanCategorical, Tensor]:
        if masks is not None:
            masks = torch.as_tensor(masks, dtype=torch.bool, device=self.device)
            masks = masks.reshape(-1, masks.shape[-1])
        logits, values = self.network(preprocess_obs(obs, self.observation_space), masks)
        if not logits.sum().isfinite():
            raise FloatingPointError("the logits are not finite; try a lower learning_rate")
        return LeanCategorical(logits), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: AnyMasks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._outputs(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: AnyMasks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._outputs(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: PyTorchObs, action_masks: AnyMasks = None) -> LeanCategorical:
        return self._outputs(obs, action_masks)[0]

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._outputs(obs, self._current_masks() if self._current_masks else None)[1]


class TwoBranchPolicy(NetworkPolicy):
    """`TwoBranchNetwork` as a policy for MaskablePPO and `SelfPlayPPO`, on any nocross env.

    Its `policy_kwargs` are that network's keywords, `optimizer_class` and `optimizer_kwargs`. A
    run's models have a `spec` instead, which also names their rules.
    """

    network: TwoBranchNetwork

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        spec: dict[str, Any] | None = None,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        **size: Any,
    ) -> None:
        if "use_sde" in size:  # which only SB3's algorithms without masks pass
            raise NocrossError("TwoBranchPolicy needs sb3-contrib's MaskablePPO, or SelfPlayPPO")
        for name in size.keys() - set(_SIZE_KEYWORDS):
            raise NocrossError(
                f"TwoBranchPolicy has no {name}; its size is set by {_SIZE_KEYWORDS}"
            )
        if spec is None:
            network = TwoBranchNetwork(observation_space, **size)
        else:
            network = Network(NetworkSpec.from_dict(spec))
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
        self.arguments = {**arguments, "lr_schedule": ConstantSchedule(0), "spec": spec, **size}

    def _adopt(self, network: nn.Module) -> None:
        """Not as a submodule: its parts become this policy's own, under SB3's names for them."""
        vars(self).update(network=network, share_features_extractor=True)
        for name in ("pi_features_extractor", "vf_features_extractor"):
            setattr(self, name, network.features_extractor)
        for name, part in network.named_children():
            setattr(self, name, part)

    def _outputs(self, obs: PyTorchObs, masks: AnyMasks) -> tuple[LeanCategorical, Tensor]:
        self.network.layout.require_unscaled(obs)
        return super()._outputs(obs, masks)

    def extract_features(self, obs: PyTorchObs, features_extractor: Any = None) -> Tensor:
        return self.network.features(preprocess_obs(obs, self.observation_space))
