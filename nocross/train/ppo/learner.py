"""MaskablePPO as the training loop's learner."""

import io
import json
import math
from copy import deepcopy
from dataclasses import asdict
from typing import Any, cast

import numpy as np
import torch
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from nocross.networks.model_file import WEIGHTS, Entries, tensor_bytes, tensors_from, unzipped
from nocross.networks.network import Network
from nocross.train.learner import DivergedError, between, network_spec, set_up_torch
from nocross.train.ppo.algorithm import SelfPlayPPO
from nocross.train.ppo.policy import NetworkPolicy, TwoBranchPolicy
from nocross.train.ppo.sb3_internals import LAST_OBSERVATIONS, continue_from
from nocross.train.ppo.self_play import SelfPlayEnv
from nocross.train.settings import TrainConfig

_OPTIMIZER = "policy.optimizer.pth"
_STATE = "learner.json"
_TENSORS = "learner.pth"
_SB3_SETTINGS = {
    *("n_steps", "batch_size", "n_epochs", "learning_rate", "ent_coef", "clip_range", "vf_coef"),
    *("max_grad_norm", "target_kl", "gamma", "gae_lambda", "seed"),
}


class PpoLearner:
    worker_seconds = 0.0

    def __init__(self, config: TrainConfig, own: Network | None = None) -> None:
        """`own` is a user's network, which learns in the place of ours."""
        self.config = config
        self.value_kind = "result" if config.reward == "sparse" else "shaped"
        device = set_up_torch(
            config, config.n_envs * config.n_steps, "a rollout of n_envs × n_steps"
        )
        self.env = SelfPlayEnv(config)
        self._own = own
        network: dict[str, Any] = {"spec": asdict(network_spec(config))}
        if own is not None:
            network = {"network": own.to(device), "current_masks": self.env.action_masks}
        self.model = SelfPlayPPO(
            TwoBranchPolicy if own is None else NetworkPolicy,
            self.env,
            policy_kwargs={**network, "optimizer_kwargs": {"eps": config.adam_eps, "fused": True}},
            device=device,
            **config.model_dump(include=_SB3_SETTINGS),
        )
        self.model.set_logger(Logger(None, []))
        continue_from(self.model, self.env.reset())
        self.network = cast(Network, self.model.policy.network)
        self.pool: list[Network] = []
        # A callback holds a rollout's last observations in a reference cycle, so make only one.
        self._callback = CallbackList([])

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def update(self, progress: float) -> dict[str, float | None]:
        config, model = self.config, self.model
        # Each `learn` call is one update, so the schedules are ours to set.
        rate = between(config.learning_rate, config.final_learning_rate, progress)
        model.lr_schedule = ConstantSchedule(rate)
        model.ent_coef = between(config.ent_coef, config.final_ent_coef, progress)
        if self.pool:
            self.env.set_pool_opponent(self.pool[int(torch.randint(len(self.pool), ()))])
        self.env.finished.clear()
        try:
            model.learn(1, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except FloatingPointError:
            raise DivergedError from None
        model.policy.set_training_mode(False)
        logged = model.logger.name_to_value
        if not math.isfinite(logged["train/loss"]):
            raise DivergedError
        lengths, winners = np.reshape(self.env.finished, (-1, 2)).T
        metrics: dict[str, Any] = {
            "policy_loss": logged["train/policy_gradient_loss"],
            "value_loss": logged["train/value_loss"],
            "entropy": -logged["train/entropy_loss"],
            "approx_kl": logged["train/approx_kl"],
            "clip_fraction": logged["train/clip_fraction"],
            "explained_variance": logged["train/explained_variance"],
            "learning_rate": model.policy.optimizer.param_groups[0]["lr"],
            "ent_coef": model.ent_coef,
            "game_length": lengths.mean() if len(lengths) else math.nan,
            "first_player_wins": 1 - winners.mean() if len(winners) else math.nan,
        }
        return {name: float(x) if math.isfinite(x) else None for name, x in metrics.items()}

    def note_promotion(self, best: Network) -> None:
        if self.config.pool_share:
            self.pool = [*self.pool, best][-self.config.pool_size :]

    def model_entries(self) -> Entries:
        if self._own is not None:  # an SB3 archive would have to pickle the user's class
            return {
                WEIGHTS: tensor_bytes(self._own.state_dict()),
                _OPTIMIZER: tensor_bytes(self.model.policy.optimizer.state_dict()),
            }
        archive = io.BytesIO()
        self.model.save(archive, exclude=[LAST_OBSERVATIONS])
        return unzipped(archive.getvalue(), "the model")

    def state_entries(self) -> Entries:
        state = {"steps": self.steps, "env": self.env.get_state()}
        tensors = {
            "pool": [member.state_dict() for member in self.pool],
            "rng": torch.get_rng_state(),
        }
        if self.model.device.type == "cuda":
            tensors["cuda_rng"] = torch.cuda.get_rng_state(self.model.device)
        return {_STATE: json.dumps(state).encode(), _TENSORS: tensor_bytes(tensors)}

    def restore(self, entries: Entries) -> None:
        model, state = self.model, json.loads(entries[_STATE])
        weights, optimizer, tensors = (
            tensors_from(entries[name], name) for name in (WEIGHTS, _OPTIMIZER, _TENSORS)
        )
        _loaded(self.network, weights)
        model.policy.optimizer.load_state_dict(optimizer)
        model.num_timesteps = state["steps"]
        continue_from(model, self.env.set_state(state["env"]))
        self.pool = [_loaded(deepcopy(self.network), member) for member in tensors["pool"]]
        torch.set_rng_state(tensors["rng"])
        if model.device.type == "cuda" and "cuda_rng" in tensors:
            torch.cuda.set_rng_state(tensors["cuda_rng"], model.device)


def _loaded(network: Network, weights: dict[str, torch.Tensor]) -> Network:
    """An SB3 policy's weights hold the network's, and some of them again under other names."""
    network.load_state_dict({key: weights[key] for key in network.state_dict()})
    return network
