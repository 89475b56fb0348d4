"""`SelfPlayPPO` as the training loop's learner."""

import io
import json
import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from typing import Any, cast

import numpy as np
import torch
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent, select_moves
from nocross.agents.spec import make_agent
from nocross.encoding.rewards import SHAPED
from nocross.envs.batch import Batch
from nocross.envs.stepping import NOBODY, OBSERVE
from nocross.export.checks import values_are_zero_sum
from nocross.game.game import Game
from nocross.game.sampling import derived_seeds
from nocross.networks.model_file import (
    WEIGHTS,
    Entries,
    Model,
    tensor_bytes,
    tensors_from,
    unzipped,
    value_kind_of,
    with_weights,
)
from nocross.networks.network import Network, quickest_evaluator
from nocross.networks.own_network import OwnNetwork
from nocross.networks.soap import Soap
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env
from nocross.sb3.buffer import SignedBuffer
from nocross.sb3.policy import NetworkPolicy
from nocross.sb3.rollout import Tactics
from nocross.train.devices import require_memory
from nocross.train.learner import ADAM_EPS, DivergedError, between
from nocross.train.settings import PpoConfig

_OPTIMIZER = "policy.optimizer.pth"
_STATE = "learner.json"
_TENSORS = "learner.pth"
_ENV_SETTINGS = {"encoding", "reward", "reward_weights", "random_starts", "endgame_starts"}
_SB3_SETTINGS = {
    *("n_steps", "batch_size", "n_epochs", "learning_rate", "ent_coef", "clip_range", "vf_coef"),
    *("max_grad_norm", "target_kl", "gamma", "gae_lambda"),
}
_METRICS = {
    "policy_loss": "train/policy_gradient_loss",
    "value_loss": "train/value_loss",
    "entropy": "train/entropy_loss",
    "approx_kl": "train/approx_kl",
    "clip_fraction": "train/clip_fraction",
    "explained_variance": "train/explained_variance",
    "learning_rate": "train/learning_rate",
    "game_length": "rollout/game_length",
    "first_player_wins": "rollout/first_player_wins",
}


class _Pool:
    """Earlier best models, as one opponent. `random` plays until there is one."""

    def __init__(self, config: PpoConfig) -> None:
        self.members: list[Network] = []
        self._rules = config.rules
        self.draw(config.seed)

    def draw(self, seed: int) -> None:
        self._agent: Agent = make_agent("random", seed)
        if self.members:
            member = self.members[seed % len(self.members)]
            self._agent = PolicyAgent(quickest_evaluator(member, self._rules), 1.0, seed)

    def select_move(self, game: Game) -> int:
        return self._agent.select_move(game)

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        return select_moves(self._agent, games)


class PpoLearner:
    worker_seconds = 0.0

    def __init__(self, config: PpoConfig, network: Network) -> None:
        require_memory(config, config.n_envs * config.n_steps, "a rollout of n_envs × n_steps")
        self.config, self._pool = config, _Pool(config)
        options = asdict(config.rules) | config.model_dump(include=_ENV_SETTINGS)
        if has_bonus := config.reward == "sparse" and config.pressure_bonus > 0:
            weights = dict.fromkeys(SHAPED, 0.0) | {"win": 1, "pressure": config.pressure_bonus}
            options |= {"reward": "shaped", "reward_weights": weights}
        opponents = [config.baseline] * round(config.n_envs * config.baseline_share)
        if opponents := opponents + [self._pool] * round(config.n_envs * config.pool_share):
            rows = (opponents + [None] * config.n_envs)[: config.n_envs]
            options |= {"opponent": rows, "seat": "random"}
        env = make_vec_env("NoCrossLines-v0", config.n_envs, reward_terms=False, **options)
        self._batch: Batch = env.games.batch
        self._is_own = isinstance(network, OwnNetwork)
        spec = Model(network, config.rules, "", {}).fields()["network"]
        keywords: dict[str, Any] = {"network": network} if self._is_own else {"spec": spec}
        if config.optimizer == "soap":
            keywords["optimizer_class"] = Soap
        else:
            keywords["optimizer_kwargs"] = {"eps": ADAM_EPS, "fused": True}
        self.model = SelfPlayPPO(
            NetworkPolicy if self._is_own else TwoBranchPolicy,
            env,
            policy_kwargs=keywords,
            device=network.device,
            # SB3 gives env `i` the seed plus `i`, so that neighbouring seeds would share games.
            seed=derived_seeds(1, config.seed)[0] % 2**31,
            **config.model_dump(include=_SB3_SETTINGS),
        )
        self.network = cast(NetworkPolicy, self.model.policy).network
        self.network.load_state_dict(network.state_dict())
        cast(SignedBuffer, self.model.rollout_buffer).values_results = has_bonus
        self.model._tactics = Tactics(config.tactics_coef, config.tactics_plies)
        self.model.set_logger(Logger(None, []))
        # A callback holds a rollout's last observations in a reference cycle, so make only one.
        self._callback = CallbackList([])
        self.model.learn(0, self._callback)  # which starts the games

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    @property
    def value_kind(self) -> str:
        """Against a weaker baseline, a network learns to think well of both players."""
        config = self.config
        kind = value_kind_of(config.baseline_share < 1, config.reward, config.gamma)
        is_doubtful = kind == "result" and config.baseline_share > 0
        is_biased = is_doubtful and not values_are_zero_sum(self.network, config.rules)
        return "shaped" if is_biased else kind

    def update(self, progress: float) -> dict[str, float | None]:
        config, model = self.config, self.model
        # Each `learn` call is one update, so the schedules are ours to set.
        rate = between(config.learning_rate, config.final_learning_rate, progress)
        model.lr_schedule = ConstantSchedule(rate)
        model.ent_coef = between(config.ent_coef, config.final_ent_coef, progress)
        # Opponents' own random states are not in a checkpoint, so each update draws them anew.
        pool_seed, seed = derived_seeds(2, config.seed, self.steps, 1)
        self._pool.draw(pool_seed)
        for opponent in dict.fromkeys(self._batch.opponents.values()):
            opponent.reseed(np.random.default_rng(seed))
        (logged := model.logger.name_to_value).clear()
        try:
            model.learn(1, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except FloatingPointError:
            raise DivergedError from None
        model.policy.set_training_mode(False)
        if not math.isfinite(logged["train/loss"]):
            raise DivergedError
        metrics = {name: float(logged.get(key, math.nan)) for name, key in _METRICS.items()}
        metrics |= {"entropy": -metrics["entropy"], "ent_coef": model.ent_coef}
        return {name: x if math.isfinite(x) else None for name, x in metrics.items()}

    def note_promotion(self, best: Network) -> None:
        if self.config.pool_share:
            self._pool.members = [*self._pool.members, best][-self.config.pool_size :]

    def model_entries(self) -> Entries:
        if self._is_own:  # an SB3 archive would have to pickle the user's class
            return {
                WEIGHTS: tensor_bytes(self.network.state_dict()),
                _OPTIMIZER: tensor_bytes(self.model.policy.optimizer.state_dict()),
            }
        archive = io.BytesIO()
        self.model.save(archive, exclude=["_last_obs"])
        return unzipped(archive.getvalue(), "the model")

    def state_entries(self) -> Entries:
        rows = [
            {
                "moves": (moves := self._batch.game(row).moves),
                "seat": int(episode["seat"]),
                "rng": int(episode["rng"][0]),
                "whole": bool(episode["steps"] >= len(moves) - 1),
            }
            for row, episode in enumerate(self._batch.episodes)
        ]
        pool = [member.state_dict() for member in self._pool.members]
        tensors = {"pool": pool, "rng": torch.get_rng_state()}
        if self.model.device.type == "cuda":
            tensors["cuda_rng"] = torch.cuda.get_rng_state(self.model.device)
        state = {"steps": self.steps, "env": {"rows": rows}}
        return {_STATE: json.dumps(state).encode(), _TENSORS: tensor_bytes(tensors)}

    def restore(self, entries: Entries) -> None:
        model, batch, state = self.model, self._batch, json.loads(entries[_STATE])
        optimizer, tensors = (tensors_from(entries[name], name) for name in (_OPTIMIZER, _TENSORS))
        model.policy.optimizer.load_state_dict(optimizer)
        model.num_timesteps = state["steps"]
        for row, saved in zip(range(batch.size), state["env"]["rows"], strict=True):
            batch.place(row, game := Game.from_moves(saved["moves"], batch.rules))
            episode = batch.episodes[row]
            episode["seat"], episode["rng"] = saved["seat"], saved["rng"]
            episode["steps"] = len(game.moves) * saved["whole"]
            episode["winner"] = NOBODY if game.winner is None else game.winner
        batch.step(np.full(batch.size, OBSERVE))
        members = tensors["pool"]
        self._pool.members = [with_weights(deepcopy(self.network), m, _TENSORS) for m in members]
        torch.set_rng_state(tensors["rng"])
        if model.device.type == "cuda" and "cuda_rng" in tensors:
            torch.cuda.set_rng_state(tensors["cuda_rng"], model.device)
