"""A stock SB3 policy as a module that takes and gives what an ONNX policy does."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from nocross.envs.options import EnvOptions
from nocross.export.checks import TOLERANCE
from nocross.support.errors import NocrossError

_PARTS = ("extract_features", "mlp_extractor", "action_net", "value_net")


class _Scaling(NamedTuple):
    """What VecNormalize does to an observation: it shifts, divides and then clips it."""

    mean: Tensor
    spread: Tensor
    limit: float


class Sb3Policy(nn.Module):
    """An SB3 actor-critic policy that reads the bare env's observations."""

    def __init__(self, policy: Any, options: EnvOptions, normalizer: Any) -> None:
        super().__init__()
        if not all(hasattr(policy, part) for part in _PARTS):
            raise NocrossError(
                f"only SB3's actor-critic policies can be exported, not {type(policy).__name__}"
            )
        self.policy = policy
        self.knows_masks = hasattr(policy.action_dist, "apply_masking")
        self._dict_keys = _dict_keys(options)
        self._scalings = _scalings(normalizer)
        wanted = policy.observation_space
        given = options.observation_space()
        self._flattens = wanted.shape == (spaces.flatdim(given),)
        if not self._flattens and _shape(wanted) != _shape(given):
            raise NocrossError(
                f"the model takes observations of shape {_shape(wanted)}, and "
                f"this env gives {_shape(given)} without its wrappers: pass the env that it was "
                "trained on. Planes of your own go in the env's features=, and not in a wrapper"
            )

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the policy's logits, which are not yet masked, and its values."""
        policy = self.policy
        features = policy.extract_features(self.shown(obs, action_mask))
        # They are a pair where the actor and the critic have an extractor each.
        for_actor, for_critic = features if isinstance(features, tuple) else (features, features)
        logits = policy.action_net(policy.mlp_extractor.forward_actor(for_actor))
        values = policy.value_net(policy.mlp_extractor.forward_critic(for_critic))
        return logits, values

    def shown(self, obs: Tensor, action_mask: Tensor) -> Any:
        """Return the observations as the policy learned them: in a dict, flat or normalised."""
        if self._dict_keys is None:
            return self._scaled(obs.flatten(1) if self._flattens else obs)
        parts = {key: action_mask.float() if is_mask else obs for key, is_mask in self._dict_keys}
        if self._flattens:
            joined = torch.cat([part.flatten(1) for part in parts.values()], 1)
            return self._scaled(joined)
        return {key: self._scaled(part, key) for key, part in parts.items()}

    def _scaled(self, part: Tensor, key: str | None = None) -> Tensor:
        if key not in self._scalings:
            return part
        mean, spread, limit = self._scalings[key]
        return ((part - mean) / spread).clamp(-limit, limit)


class NearestLegal(nn.Module):
    """A policy that learned to lean on `on_illegal="nearest"`, with that rule built in.

    Such a policy mostly aims at illegal actions, so its best legal logit is not the move it means.
    """

    places: Tensor

    def __init__(self, policy: nn.Module, options: EnvOptions) -> None:
        super().__init__()
        self.policy = policy
        places = torch.as_tensor(options.layout.places(options.rules)).float()
        self.register_buffer("places", places)

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Pass the best logit to the legal action that the env would have played in its place."""
        logits, values = self.policy(obs, action_mask)
        best, wanted = logits.max(1, keepdim=True)
        squared_distances = (self.places - self.places[wanted]).square().sum(2)
        to_legal = squared_distances.masked_fill(~action_mask, torch.inf)
        nearest = to_legal.argmin(1, keepdim=True)
        return logits.scatter(1, nearest, best), values


@torch.no_grad()
def require_same_choices(
    model: Any, module: nn.Module, seen: list[Any], obs: Tensor, masks: Tensor
) -> None:
    """Refuse an SB3 model whose `predict` does not play the module's best logit.

    A subclass can choose its actions in some other way than through its parts. `seen` are the
    positions as the model's env showed them, and `obs` and `masks` the same ones for the module.
    """
    logits, _ = module(obs, masks)
    knows_masks = getattr(module, "knows_masks", True)
    for row, mask, observation in zip(logits, masks, seen, strict=True):
        keywords = {"action_masks": mask.numpy()} if knows_masks else {}
        action, _ = model.predict(observation, deterministic=True, **keywords)
        candidates = row[mask] if knows_masks else row
        best = candidates.max()
        # It need only be close, since a GPU's rounding may order two close logits otherwise.
        if not row[int(action)].isclose(best, rtol=10 * TOLERANCE, atol=1e-5):
            raise NocrossError(
                f"{type(model).__name__}'s predict does not act through its action_net: wrap it in "
                "a torch module whose forward(obs, action_mask) gives logits and values"
            )


def _dict_keys(options: EnvOptions) -> list[tuple[str, bool]] | None:
    """Return a dict observation's keys in its space's order, and whether each is the mask's."""
    space = options.observation_space()
    if not isinstance(space, spaces.Dict):
        return None
    observation = np.zeros(1, np.float32)
    packed = options.packed(observation, np.zeros(1, np.int8))
    return [(key, packed[key] is not observation) for key in space]


def _scalings(normalizer: Any) -> dict[str | None, _Scaling]:
    """Return VecNormalize's scalings by a dict observation's key, or else one under None."""
    if normalizer is None or not normalizer.norm_obs:
        return {}
    moments_by_key = normalizer.obs_rms
    if not isinstance(moments_by_key, dict):
        moments_by_key = {None: moments_by_key}
    return {
        key: _Scaling(
            mean=torch.as_tensor(moments.mean).float(),
            spread=torch.as_tensor(np.sqrt(moments.var + normalizer.epsilon)).float(),
            limit=float(normalizer.clip_obs),
        )
        for key, moments in moments_by_key.items()
    }


def _shape(space: spaces.Space[Any]) -> object:
    if isinstance(space, spaces.Dict):
        return {key: part.shape for key, part in space.items()}
    return space.shape
