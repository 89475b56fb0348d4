"""Where a rollout's positions come from. `SelfPlayPPO` picks one of three sources for each.

`KernelSource` never makes an observation, and serves while nothing could look at one.
`ObservedSource` steps the env as SB3 does, and gathers the same rows from real observations.
`PolicySource` leaves the acting to the policy's own `forward`, whatever a user made of that.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from typing_extensions import override

from nocross.game.engine import Positions
from nocross.game.game import legal_masks
from nocross.networks.moves import Inputs
from nocross.sb3.buffer import SignedBuffer
from nocross.sb3.policy import NetworkPolicy
from nocross.sb3.ppo import Floats
from nocross.sb3.rollout import Choice, Sharing, act, values_of
from nocross.sb3.vec_env import NativeVecEnv

Flags = NDArray[np.bool_]


class Step(NamedTuple):
    """What the envs answered to a `Choice`."""

    new_obs: Any  # None from the kernel
    rewards: Floats
    dones: Flags
    infos: list[dict[str, Any]]  # from the kernel, only those of finished games
    signs: Floats  # -1 where the move went to the other player, and +1 elsewhere


class Source(Protocol):
    """It is asked to act, to step and to store, in turn. `obs` is the model's last observation."""

    def act(self, obs: Any) -> Choice:
        """Draw a move for each env."""

    def step(self, actions: NDArray[np.int64]) -> Step:
        """Play the moves, and start new games where the old ones ended."""

    def observed(self, step: Step) -> dict[str, Any]:
        """Return those of MaskablePPO's local variables that need real observations."""

    def values_where_cut_short(self, step: Step) -> Floats:
        """Return for each env the value where a time limit ended its game, and otherwise 0."""

    def store(
        self, buffer: SignedBuffer, obs: Any, starts: Flags, choice: Choice, step: Step
    ) -> None:
        """Add the step to the buffer."""

    def values(self, obs: Any) -> Tensor:
        """Return the values of the present positions."""


def _signs(handed_over: Flags) -> Floats:
    return np.where(handed_over, np.float32(-1), np.float32(1))


class KernelSource(Source):
    """The legal moves' rows come straight from the games, and are kept for the update."""

    def __init__(
        self, env: NativeVecEnv, sharing: Sharing, generator: torch.Generator | None
    ) -> None:
        self._env = env
        self._sharing = sharing
        self._generator = generator
        self.inputs: list[list[Inputs]] = []  # for each step, in parts

    def _read(self, positions: Positions) -> list[Inputs]:
        move_counts = np.count_nonzero(legal_masks(self._env.rules, positions), 1)

        def read_slice(envs: slice) -> Inputs:
            return self._sharing.network.read(self._env.rules, positions[envs])

        return self._sharing.read(read_slice, move_counts)

    @override
    def act(self, obs: Any) -> Choice:
        self.inputs.append(self._read(self._env.positions))
        return act(self.inputs[-1], self._sharing, self._generator)

    @override
    def step(self, actions: NDArray[np.int64]) -> Step:
        played = self._env.step_unobserved(actions)
        self._played = played
        return Step(None, played.rewards, played.dones, played.episodes, _signs(played.handed_over))

    @override
    def observed(self, step: Step) -> dict[str, Any]:
        return {}

    @override
    def values_where_cut_short(self, step: Step) -> Floats:
        values = np.zeros_like(step.rewards)
        if self._played.cut_short.any():
            parts = self._read(self._played.positions_cut_short)
            values[self._played.cut_short] = values_of(parts, self._sharing.network).numpy()
        return values

    @override
    def store(
        self, buffer: SignedBuffer, obs: Any, starts: Flags, choice: Choice, step: Step
    ) -> None:
        buffer.add_unobserved(choice.actions, step.rewards, starts, choice.values, choice.log_probs)

    @override
    def values(self, obs: Any) -> Tensor:
        return values_of(self._read(self._env.positions), self._sharing.network)


class PolicySource(Source):
    """Real observations go to the policy's own methods, as under MaskablePPO."""

    def __init__(self, env: VecEnv, policy: MaskableActorCriticPolicy, use_masking: bool) -> None:
        self._env = env
        self._policy = policy
        self._use_masking = use_masking
        self._movers = np.array([game.to_move for game in env.get_attr("game")])

    @override
    def act(self, obs: Any) -> Choice:
        self._obs_tensor = obs_as_tensor(obs, self._policy.device)
        self._masks = get_action_masks(self._env) if self._use_masking else None
        return self._choose(self._obs_tensor, self._masks)

    @torch.no_grad()
    def _choose(self, obs: Any, masks: Flags | None) -> Choice:
        actions, values, log_probs = self._policy(obs, action_masks=masks)
        return Choice(actions.cpu().numpy(), values, log_probs)

    @override
    def step(self, actions: NDArray[np.int64]) -> Step:
        new_obs, rewards, dones, infos = self._env.step(actions)
        movers = np.array([info["to_move"] for info in infos])
        signs = _signs(movers != self._movers)
        for row in np.flatnonzero(dones):
            movers[row] = self._env.unwrapped.reset_infos[row]["to_move"]
        self._movers = movers
        return Step(new_obs, rewards, dones, infos, signs)

    @override
    def observed(self, step: Step) -> dict[str, Any]:
        return {
            "obs_tensor": self._obs_tensor,
            "action_masks": self._masks,
            "new_obs": step.new_obs,
            "infos": step.infos,
        }

    @torch.no_grad()
    @override
    def values_where_cut_short(self, step: Step) -> Floats:
        values = np.zeros_like(step.rewards)
        for row in np.flatnonzero(step.dones):
            last_obs = step.infos[row].get("terminal_observation")
            if last_obs is not None and step.infos[row].get("TimeLimit.truncated"):
                obs_tensor, _ = self._policy.obs_to_tensor(last_obs)
                values[row] = self._policy.predict_values(obs_tensor).item()
        return values

    @override
    def store(
        self, buffer: SignedBuffer, obs: Any, starts: Flags, choice: Choice, step: Step
    ) -> None:
        actions = choice.actions.reshape(-1, 1)
        buffer.add(  # type: ignore[call-arg]
            obs,
            actions,
            step.rewards,
            starts,
            choice.values,
            choice.log_probs,
            action_masks=self._masks,
        )

    @torch.no_grad()
    @override
    def values(self, obs: Any) -> Tensor:
        return self._policy.predict_values(obs_as_tensor(obs, self._policy.device))


class ObservedSource(PolicySource):
    """The legal moves' rows are gathered from real observations."""

    _policy: NetworkPolicy

    def __init__(
        self,
        env: VecEnv,
        policy: NetworkPolicy,
        use_masking: bool,
        sharing: Sharing,
        generator: torch.Generator | None,
    ) -> None:
        super().__init__(env, policy, use_masking)
        self._sharing = sharing
        self._generator = generator

    def _choose(self, obs: Any, masks: Flags | None) -> Choice:
        parts = gathered(self._policy, obs, masks, self._sharing)
        choice = act(parts, self._sharing, self._generator)
        device = self._policy.device
        return Choice(choice.actions, choice.values.to(device), choice.log_probs.to(device))


def gathered(
    policy: NetworkPolicy, obs: Any, masks: NDArray[Any] | None, sharing: Sharing
) -> list[Inputs]:
    """Gather the network's inputs, in parts, from a batch of observations as tensors."""

    def gather_slice(envs: slice) -> Inputs:
        part = {key: obs[key][envs] for key in obs} if isinstance(obs, dict) else obs[envs]
        return policy.gather(part, None if masks is None else masks[envs])

    size = len(next(iter(obs.values())) if isinstance(obs, dict) else obs)
    move_counts = np.ones(size, np.int64) if masks is None else np.count_nonzero(masks, 1)
    return sharing.read(gather_slice, move_counts)


def gathered_from_buffer(
    policy: NetworkPolicy, buffer: SignedBuffer, sharing: Sharing
) -> list[list[Inputs]]:
    """Gather each step's inputs from the buffer as it is now, since a callback may change it."""
    stored = buffer.observations
    masks = buffer.by_step(buffer.action_masks)
    steps = []
    for step in range(buffer.buffer_size):
        if isinstance(stored, dict):
            obs = {key: buffer.by_step(stored[key])[step] for key in stored}
        else:
            obs = buffer.by_step(stored)[step]
        steps.append(gathered(policy, obs_as_tensor(obs, policy.device), masks[step], sharing))
    return steps
