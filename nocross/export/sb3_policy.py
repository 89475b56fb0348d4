"""An SB3 policy as a module with the ONNX contract."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from nocross.export.checks import TOLERANCE
from nocross.export.env_layout import EnvLayout
from nocross.support.errors import NocrossError

_PARTS = ("extract_features", "mlp_extractor", "action_net", "value_net")


def is_sb3_policy(model: object) -> bool:
    return isinstance(model, nn.Module) and hasattr(model, "obs_to_tensor")


class Sb3Policy(nn.Module):
    """It shows the policy each position as the env and its wrappers did."""

    def __init__(self, policy: Any, layout: EnvLayout) -> None:
        super().__init__()
        if not all(hasattr(policy, part) for part in _PARTS):
            raise NocrossError(
                f"only SB3's actor-critic policies can be exported, not {type(policy).__name__}"
            )
        self.policy, self._flattened = policy, layout.flattened
        self._dict_keys = _dict_keys(layout)
        self._scales = _scales(layout.normalizer, policy.device)
        shown = layout.options.observation_space()
        shown = spaces.flatten_space(shown) if layout.flattened else shown
        if _shape(policy.observation_space) != _shape(shown):
            raise NocrossError(
                f"the model takes observations of shape {_shape(policy.observation_space)}, and "
                f"this env gives {_shape(shown)}: pass the env that it was trained on"
            )

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        policy, features = self.policy, self.policy.extract_features(self._seen(obs, action_mask))
        actor, critic = features if isinstance(features, tuple) else (features, features)
        logits = policy.action_net(policy.mlp_extractor.forward_actor(actor))
        return logits, policy.value_net(policy.mlp_extractor.forward_critic(critic))

    def _seen(self, obs: Tensor, action_mask: Tensor) -> Any:
        if self._dict_keys is None:
            return self._scaled(obs.flatten(1) if self._flattened else obs)
        parts = {key: action_mask.float() if is_mask else obs for key, is_mask in self._dict_keys}
        if self._flattened:
            return self._scaled(torch.cat([part.flatten(1) for part in parts.values()], 1))
        return {key: self._scaled(part, key) for key, part in parts.items()}

    def _scaled(self, part: Tensor, key: str | None = None) -> Tensor:
        if key not in self._scales:
            return part
        mean, spread, limit = self._scales[key]
        return ((part - mean) / spread).clamp(-limit, limit)

    @torch.no_grad()
    def require_faithful(self, obs: Tensor, action_mask: Tensor) -> None:
        """A subclass can choose its actions in some other way than through its parts."""
        expected = self.policy.get_distribution(self._seen(obs, action_mask)).distribution.probs
        found = self(obs, action_mask)[0].softmax(1)
        masked = (odds * action_mask for odds in (expected, found))
        expected, found = (nn.functional.normalize(odds, 1) for odds in masked)
        if not torch.allclose(found, expected, atol=TOLERANCE):
            raise NocrossError(
                f"{type(self.policy).__name__} does not act through its action_net: wrap it in a "
                "torch module whose forward(obs, action_mask) gives logits and values"
            )


def _dict_keys(layout: EnvLayout) -> list[tuple[str, bool]] | None:
    """A dict observation's keys in its space's order, and whether each is the mask's."""
    options, marker = layout.options, np.zeros(1, np.float32)
    space = options.observation_space()
    if not isinstance(space, spaces.Dict):
        return None
    packed = options.packed(marker, np.zeros(1, np.int8))
    return [(key, packed[key] is not marker) for key in space]


def _scales(normalizer: Any, device: torch.device) -> dict[Any, tuple[Tensor, Tensor, float]]:
    """VecNormalize's mean, spread and limit, by a dict observation's key or else under None."""
    if normalizer is None or not normalizer.norm_obs:
        return {}
    moments = normalizer.obs_rms
    return {
        key: (
            torch.as_tensor(part.mean).float().to(device),
            torch.as_tensor(np.sqrt(part.var + normalizer.epsilon)).float().to(device),
            float(normalizer.clip_obs),
        )
        for key, part in (moments if isinstance(moments, dict) else {None: moments}).items()
    }


def _shape(space: spaces.Space[Any]) -> object:
    if isinstance(space, spaces.Dict):
        return {key: part.shape for key, part in space.items()}
    return space.shape
