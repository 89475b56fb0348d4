"""The distribution over a position's moves."""

from typing import Any, Self

import torch
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
)
from torch import Tensor
from typing_extensions import override

from nocross.inference.evaluator import MASKED_LOGIT


class LeanCategorical(MaskableCategoricalDistribution):
    """The same distribution from one log-softmax. The stock one took a fifth of all training."""

    def __init__(self, logits: Tensor) -> None:
        self.action_dim = logits.shape[1]
        self.proba_distribution(logits)

    @override
    def proba_distribution(self, action_logits: Tensor) -> Self:
        self._logits = action_logits
        self.apply_masking(None)
        return self

    @override
    def apply_masking(self, masks: Any) -> None:
        logits = self._logits
        if masks is not None:
            legal = torch.as_tensor(masks, dtype=torch.bool, device=logits.device)
            logits = logits.where(legal.reshape(logits.shape), MASKED_LOGIT)
        self._log_probs = logits.log_softmax(1)

    @property
    @override
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
        return MaskableCategorical(logits=self._log_probs, validate_args=False)

    @override
    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_probs.gather(1, actions.reshape(-1, 1))[:, 0]

    @override
    def entropy(self) -> Tensor:
        return -(self._log_probs.softmax(1) * self._log_probs).sum(1)

    @override
    def sample(self) -> Tensor:
        cumulative = self._log_probs.softmax(1).cumsum(1)
        # A draw in (0, total] never lands on an action of probability zero.
        draws = (1 - torch.rand_like(cumulative[:, -1:])) * cumulative[:, -1:]
        return torch.searchsorted(cumulative, draws)[:, 0]

    @override
    def mode(self) -> Tensor:
        return self._log_probs.argmax(1)
