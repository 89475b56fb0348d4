"""MaskablePPO's view of our network. Saved models name this class, so it cannot move."""

from functools import cached_property
from typing import Any, Self

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import (
    MaskableCategoricalDistribution,
    MaskableDistribution,
)
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.network import Network, NetworkSpec
from nocross.train.learner import DivergedError


class _LeanCategorical(MaskableCategoricalDistribution):
    """The same distribution from one log-softmax. The stock one took a fifth of all training."""

    def proba_distribution(self, action_logits: Tensor) -> Self:
        self._logits = action_logits
        self._masks: Tensor | None = None
        vars(self).pop("_log_probs", None)
        return self

    def apply_masking(self, masks: Any) -> None:
        self.proba_distribution(self._logits)
        if masks is not None:
            self._masks = torch.as_tensor(masks, dtype=torch.bool, device=self._logits.device)

    @cached_property
    def _log_probs(self) -> Tensor:
        logits = self._logits
        if self._masks is not None:
            logits = logits.where(self._masks.reshape(logits.shape), MASKED_LOGIT)
        return logits.log_softmax(1)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_probs.gather(1, actions.reshape(-1, 1))[:, 0]

    def entropy(self) -> Tensor:
        return -(self._log_probs.softmax(1) * self._log_probs).sum(1)

    def sample(self) -> Tensor:
        return sample_logits(self._log_probs)

    def mode(self) -> Tensor:
        return self._log_probs.argmax(1)


def sample_logits(logits: Tensor) -> Tensor:
    """One action a row, from one random number a row."""
    cumulative = logits.softmax(1).cumsum(1)
    # A draw in (0, total] never lands on an action of probability zero.
    draws = (1 - torch.rand_like(cumulative[:, -1:])) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, draws)[:, 0]


class TwoBranchPolicy(MaskableActorCriticPolicy):
    network: Network

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        spec: dict[str, Any],
        **kwargs: Any,
    ) -> None:
        # Not a submodule: its parts become this policy's own, under the names that SB3 gives them.
        vars(self)["network"] = Network(NetworkSpec.from_dict(spec))
        super().__init__(observation_space, action_space, lr_schedule, net_arch=[], **kwargs)

    def make_features_extractor(self) -> Any:
        return self.network.features_extractor

    def _build(self, lr_schedule: Schedule) -> None:
        self._build_mlp_extractor()
        self.action_dist = _LeanCategorical(self.network.spec.rules.points)
        self.action_net: Any = self.network.action_net
        self.value_net: Any = self.network.value_net
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_action_dist_from_latent(self, latent_pi: Tensor) -> MaskableDistribution:
        logits = self.action_net(latent_pi)
        if not logits.sum().isfinite():
            raise DivergedError
        return self.action_dist.proba_distribution(action_logits=logits)
