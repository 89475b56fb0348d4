"""`SelfPlayPPO` as the training loop's learner."""

import io
import json
import math
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from typing import Any, cast

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from nocross.agents.make_agent import make_agent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent, select_moves
from nocross.encoding.own_functions import GameFunction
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
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, UpdateCallback, make_vec_env
from nocross.sb3.policy import NetworkPolicy
from nocross.sb3.rollout import takes_parts
from nocross.sb3.vec_env import NativeVecEnv
from nocross.train.devices import require_memory
from nocross.train.learner import DivergedError, Metrics, Supervisor, between
from nocross.train.settings import PpoConfig

_OPTIMIZER = "policy.optimizer.pth"
_STATE = "learner.json"
_TENSORS = "learner.pth"
_ENVS_PER_THREAD = 256  # with fewer, handing a step to another thread costs more than it saves
_ENV_SETTINGS = {"encoding", "reward", "reward_weights", "random_starts", "endgame_starts"}
_MODEL_SETTINGS = {
    "n_steps",
    "batch_size",
    "n_epochs",
    "learning_rate",
    "ent_coef",
    "clip_range",
    "vf_coef",
    "max_grad_norm",
    "target_kl",
    "gamma",
    "gae_lambda",
    "tactics_coef",
    "tactics_plies",
    "mixed_precision",
}
_METRICS = (
    "policy_loss",
    "value_loss",
    "entropy",
    "approx_kl",
    "clip_fraction",
    "explained_variance",
    "learning_rate",
    "game_length",
    "first_player_wins",
    "ent_coef",
)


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


class _RunCallback(UpdateCallback):
    """Sets the schedules before each rollout, and hands each update's figures to the run."""

    def __init__(self, learner: "PpoLearner", supervisor: Supervisor) -> None:
        super().__init__()
        self._learner = learner
        self._supervisor = supervisor

    def _on_rollout_start(self) -> None:
        self._learner.prepare_rollout(self._supervisor.schedule_progress)

    def on_update(self, figures: dict[str, float]) -> bool:
        if not math.isfinite(figures["loss"]):
            raise DivergedError
        self.model.policy.set_training_mode(False)
        figures = figures | {"ent_coef": self._learner.model.ent_coef}
        metrics: Metrics = {}
        for name in _METRICS:
            figure = figures.get(name, math.nan)
            metrics[name] = figure if math.isfinite(figure) else None
        return self._supervisor.after_update(metrics)


class PpoLearner:
    """Learns by PPO. It draws only from its own generators, so runs can share a process."""

    worker_seconds = 0.0

    def __init__(
        self,
        config: PpoConfig,
        network: Network,
        reward_fn: GameFunction | None = None,
        features: GameFunction | None = None,
        cores: int = 1,
    ) -> None:
        rollout_size = config.n_envs * config.n_steps
        require_memory(config, network, rollout_size, "a rollout of n_envs × n_steps")
        self.config = config
        self._pool = _Pool(config)
        self._is_own = isinstance(network, OwnNetwork)
        self._has_own_reward = reward_fn is not None
        self._value_kinds: dict[int, str] = {}  # by the step
        # Env `i` gets its seed plus `i`, so with the run's own, neighbours would share games.
        env_seed, model_seed = derived_seeds(2, config.seed)
        self._generator = torch.Generator().manual_seed(model_seed)
        self._env = self._new_env(env_seed % 2**31, reward_fn, features, cores)
        self.model = SelfPlayPPO(
            NetworkPolicy if self._is_own else TwoBranchPolicy,
            self._env,
            policy_kwargs=self._policy_keywords(network),
            device=network.device,
            pressure_bonus=config.pressure_bonus if config.reward == "sparse" else 0.0,
            threads=cores,
            generator=self._generator,
            **config.model_dump(include=_MODEL_SETTINGS),
        )
        self.model.set_logger(Logger(None, []))
        self.network = cast(NetworkPolicy, self.model.policy).network
        self.network.load_state_dict(network.state_dict())
        self.shares_out_its_work = self.network.device.type != "cpu" or takes_parts(self.network)

    def _new_env(
        self, seed: int, reward_fn: GameFunction | None, features: GameFunction | None, cores: int
    ) -> NativeVecEnv:
        """Make the envs and begin their games, so that a checkpoint can hold them at once."""
        config = self.config
        options = asdict(config.rules) | config.model_dump(include=_ENV_SETTINGS)
        options |= {"reward_fn": reward_fn, "features": features, "reward_terms": False}
        opponents = [config.baseline] * round(config.n_envs * config.baseline_share)
        opponents += [self._pool] * round(config.n_envs * config.pool_share)
        if opponents:
            self_play = [None] * config.n_envs
            options |= {"opponent": (opponents + self_play)[: config.n_envs], "seat": "random"}
        threads = min(cores, math.ceil(config.n_envs / _ENVS_PER_THREAD))
        env = make_vec_env("NoCrossLines-v0", config.n_envs, seed, threads=threads, **options)
        env.reset()
        return env

    def _policy_keywords(self, network: Network) -> dict[str, Any]:
        keywords: dict[str, Any]
        if self._is_own:
            keywords = {"network": network}
        else:
            keywords = {"spec": Model(network, self.config.rules, "", {}).fields()["network"]}
        if self.config.optimizer == "soap":
            keywords["optimizer_class"] = Soap
        return keywords

    @property
    def steps(self) -> int:
        """The steps that the envs have made so far."""
        return self.model.num_timesteps

    @property
    def value_kind(self) -> str:
        """What the value estimates. Finding out may take games, so it is kept until an update."""
        if self.steps not in self._value_kinds:
            self._value_kinds = {self.steps: self._measured_value_kind()}
        return self._value_kinds[self.steps]

    def _measured_value_kind(self) -> str:
        """Against a weaker baseline, a network learns to think well of both players."""
        config = self.config
        if self._has_own_reward:
            return "shaped"
        kind = value_kind_of(config.baseline_share < 1, config.reward, config.gamma)
        is_doubtful = kind == "result" and config.baseline_share > 0
        is_biased = is_doubtful and not values_are_zero_sum(self.network, config.rules)
        return "shaped" if is_biased else kind

    def learn(self, supervisor: Supervisor) -> None:
        """Make one call of SB3's `learn`, which the run's callback ends."""
        self._env.resume_games(self._env.saved_games())  # since `learn` begins with a reset
        self.model.set_env(self._env)
        callback = _RunCallback(self, supervisor)
        try:
            self.model.learn(sys.maxsize, callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except FloatingPointError:
            raise DivergedError from None

    def prepare_rollout(self, progress: float) -> None:
        """Set the schedules, which follow the run's budget, and draw the opponents."""
        config = self.config
        rate = between(config.learning_rate, config.final_learning_rate, progress)
        self.model.lr_schedule = ConstantSchedule(rate)
        self.model.ent_coef = between(config.ent_coef, config.final_ent_coef, progress)
        # Opponents' own random states are not in a checkpoint, so each rollout draws them anew.
        pool_seed, opponent_seed = derived_seeds(2, config.seed, self.steps, 1)
        self._pool.draw(pool_seed)
        for opponent in dict.fromkeys(self._env.games.batch.opponents.values()):
            opponent.reseed(np.random.default_rng(opponent_seed))

    def note_promotion(self, best: Network) -> None:
        """Add the new best model to the pool of opponents, if there is a pool."""
        if self.config.pool_share:
            self._pool.members = [*self._pool.members, best][-self.config.pool_size :]

    def model_entries(self) -> Entries:
        """Return the entries of a model's zip."""
        if self._is_own:  # an SB3 archive would have to pickle the user's class
            return {
                WEIGHTS: tensor_bytes(self.network.state_dict()),
                _OPTIMIZER: tensor_bytes(self.model.policy.optimizer.state_dict()),
            }
        archive = io.BytesIO()
        self.model.save(archive, exclude=["_last_obs"])
        return unzipped(archive.getvalue(), "the model")

    def state_entries(self) -> Entries:
        """Return what else a checkpoint needs: the games, the pool and the random state."""
        state = {"steps": self.steps, "env": {"rows": self._env.saved_games()}}
        pool = [member.state_dict() for member in self._pool.members]
        tensors = {"pool": pool, "rng": self._generator.get_state()}
        return {_STATE: json.dumps(state).encode(), _TENSORS: tensor_bytes(tensors)}

    def restore(self, entries: Entries) -> None:
        """Go on from a checkpoint, whose weights the network already has."""
        state = json.loads(entries[_STATE])
        tensors = tensors_from(entries[_TENSORS], _TENSORS)
        self.model.policy.optimizer.load_state_dict(tensors_from(entries[_OPTIMIZER], _OPTIMIZER))
        self.model.num_timesteps = state["steps"]
        self._env.resume_games(state["env"]["rows"])
        self._generator.set_state(tensors["rng"])
        self._pool.members = [
            with_weights(deepcopy(self.network), weights, _TENSORS) for weights in tensors["pool"]
        ]
