"""An SB3 policy as a module with the ONNX contract."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from nocross.envs.options import EnvOptions
from nocross.export.checks import TOLERANCE
from nocross.support.errors import NocrossError

_PARTS = ("extract_features", "mlp_extractor", "action_net", "value_net")


class Sb3Policy(nn.Module):
    """It shows the policy each position as a dict, flattened or normalised, as it learnt."""

    def __init__(self, policy: Any, options: EnvOptions, normalizer: Any) -> None:
        super().__init__()
        if not all(hasattr(policy, part) for part in _PARTS):
            raise NocrossError(
                f"only SB3's actor-critic policies can be exported, not {type(policy).__name__}"
            )
        self.policy, self.knows_masks = policy, hasattr(policy.action_dist, "apply_masking")
        self._dict_keys, self._scales = _dict_keys(options), _scales(normalizer)
        wanted, given = policy.observation_space, options.observation_space()
        self._flattens = wanted.shape == (spaces.flatdim(given),)
        if not self._flattens and _shape(wanted) != _shape(given):
            raise NocrossError(
                f"the model takes observations of shape {_shape(wanted)}, and "
                f"this env gives {_shape(given)} without its wrappers: pass the env that it was "
                "trained on. Planes of your own go in the env's features=, and not in a wrapper"
            )

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        policy, features = self.policy, self.policy.extract_features(self.shown(obs, action_mask))
        actor, critic = features if isinstance(features, tuple) else (features, features)
        logits = policy.action_net(policy.mlp_extractor.forward_actor(actor))
        return logits, policy.value_net(policy.mlp_extractor.forward_critic(critic))

    def shown(self, obs: Tensor, action_mask: Tensor) -> Any:
        if self._dict_keys is None:
            return self._scaled(obs.flatten(1) if self._flattens else obs)
        parts = {key: action_mask.float() if is_mask else obs for key, is_mask in self._dict_keys}
        if self._flattens:
            return self._scaled(torch.cat([part.flatten(1) for part in parts.values()], 1))
        return {key: self._scaled(part, key) for key, part in parts.items()}

    def _scaled(self, part: Tensor, key: str | None = None) -> Tensor:
        if key not in self._scales:
            return part
        mean, spread, limit = self._scales[key]
        return ((part - mean) / spread).clamp(-limit, limit)


@torch.no_grad()
def require_same_choices(
    model: Any, module: nn.Module, seen: list[Any], obs: Tensor, masks: Tensor
) -> None:
    """A subclass can choose its actions in some other way than through its parts."""
    logits, knows_masks = module(obs, masks)[0], getattr(module, "knows_masks", True)
    for row, mask, observation in zip(logits, masks, seen, strict=True):
        keywords = {"action_masks": mask.numpy()} if knows_masks else {}
        action = model.predict(observation, deterministic=True, **keywords)[0]
        # A GPU's rounding may order two close logits otherwise.
        best = (row[mask] if knows_masks else row).max()
        if not row[int(action)].isclose(best, rtol=10 * TOLERANCE, atol=1e-5):
            raise NocrossError(
                f"{type(model).__name__}'s predict does not act through its action_net: wrap it in "
                "a torch module whose forward(obs, action_mask) gives logits and values"
            )


def _dict_keys(options: EnvOptions) -> list[tuple[str, bool]] | None:
    """A dict observation's keys in its space's order, and whether each is the mask's."""
    space, marker = options.observation_space(), np.zeros(1, np.float32)
    if not isinstance(space, spaces.Dict):
        return None
    packed = options.packed(marker, np.zeros(1, np.int8))
    return [(key, packed[key] is not marker) for key in space]


def _scales(normalizer: Any) -> dict[Any, tuple[Tensor, Tensor, float]]:
    """VecNormalize's mean, spread and limit, by a dict observation's key or else under None."""
    if normalizer is None or not normalizer.norm_obs:
        return {}
    moments = normalizer.obs_rms
    return {
        key: (
            torch.as_tensor(part.mean).float(),
            torch.as_tensor(np.sqrt(part.var + normalizer.epsilon)).float(),
            float(normalizer.clip_obs),
        )
        for key, part in (moments if isinstance(moments, dict) else {None: moments}).items()
    }


def _shape(space: spaces.Space[Any]) -> object:
    if isinstance(space, spaces.Dict):
        return {key: part.shape for key, part in space.items()}
    return space.shape
