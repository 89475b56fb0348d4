"""The batched VecEnv that PPO learns in.

Most rows are plain self-play, where the learner makes both players' moves. In the others it has
one seat, against a baseline or an earlier best model.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from nocross.encoding.observation import Masks, Observations
from nocross.envs.batch import Actions, Batch
from nocross.envs.options import EnvOptions
from nocross.envs.stepping import ADOPT, EXTERNAL, NOBODY, OBSERVE, RANDOM_SEAT, SKIP
from nocross.game.game import Game
from nocross.game.sampling import derived_seeds, new_random_state
from nocross.game.starts import set_up_starts
from nocross.networks.network import Network, TorchEvaluator
from nocross.train.ppo.distribution import sample_logits
from nocross.train.ppo.vec_env import BatchedVecEnv
from nocross.train.settings import TrainConfig


class SelfPlayEnv(BatchedVecEnv):
    def __init__(self, config: TrainConfig) -> None:
        shared = config.model_dump(include={"n", "m", "alpha", "Emax", "reward"})
        options = EnvOptions(
            **shared, encoding=config.encoding, encoding_version=config.encoding_version
        )
        self.config = config
        self.batch = Batch(options, config.n_envs)
        self.finished: list[tuple[int, int]] = []  # length and winner of whole self-play games
        *row_seeds, start_seed = derived_seeds(config.n_envs + 1, config.seed)
        for row, seed in enumerate(row_seeds):
            self.batch.seed(row, seed)
        self._rng = new_random_state(start_seed)
        self._whole = np.zeros(config.n_envs, np.bool_)
        self._pool_opponent: Network | None = None
        baseline_rows = round(config.n_envs * config.baseline_share)
        self._pool_rows = slice(
            baseline_rows, baseline_rows + round(config.n_envs * config.pool_share)
        )
        self.batch.episodes["wanted_seat"][: self._pool_rows.stop] = RANDOM_SEAT
        self._plies = np.zeros(config.n_envs, np.int64)
        self._plies[:baseline_rows] = int(config.baseline.partition(":")[2] or 0)
        self.batch.opponent_plies = self._plies
        super().__init__(config.n_envs, options)

    @property
    def games(self) -> list[Game]:
        return [self.batch.game(row) for row in range(self.num_envs)]

    def set_pool_opponent(self, network: Network) -> None:
        """Until the first call, the pool's rows play against `random`."""
        self._pool_opponent = network
        self._plies[self._pool_rows] = EXTERNAL

    def reset(self) -> Observations:
        observations, self._masks = self.batch.step(np.full(self.num_envs, SKIP))
        self._restart(np.ones(self.num_envs, np.bool_), observations)
        return observations

    def step_wait(self) -> tuple[Observations, NDArray[Any], NDArray[np.bool_], list[Any]]:
        episodes = self.batch.episodes
        observations, self._masks = self.batch.step(self.actions.astype(np.int64))
        self._let_pool_reply(observations)
        rewards, dones = episodes["reward"].astype(np.float32), episodes["winner"] != NOBODY
        counted = dones & self._whole & (episodes["seat"] == NOBODY)
        lengths, winners = self.batch.positions["length"][counted], episodes["winner"][counted]
        self.finished += zip(lengths.tolist(), winners.tolist(), strict=True)
        self._restart(dones, observations)
        # No game is cut short here, so the mover after a game's last step does not matter.
        self.reset_infos = [{"to_move": mover} for mover in episodes["to_move"].tolist()]
        return observations, rewards, dones, self.reset_infos

    def _restart(self, rows: NDArray[np.bool_], observations: Observations) -> None:
        batch, shares = self.batch, (self.config.random_starts, self.config.endgame_starts)
        while rows.any():
            set_up_starts(batch.geo, batch.positions, rows, *shares, self._rng)
            self._whole[rows] = batch.positions["length"][rows] <= 1
            batch.step_into(np.where(rows, ADOPT, SKIP), observations, self._masks)
            self._let_pool_reply(observations)
            rows = batch.episodes["winner"] != NOBODY  # an opponent may win an endgame at once

    def _let_pool_reply(self, observations: Observations) -> None:
        while self._pool_opponent is not None and len(rows := self.batch.rows_awaiting_opponent()):
            evaluate = TorchEvaluator(self._pool_opponent)
            logits, _ = evaluate(observations[rows], self.action_masks()[rows])
            replies: Actions = np.full(self.num_envs, SKIP)
            replies[rows] = sample_logits(torch.as_tensor(logits)).numpy()
            self.batch.step_into(replies, observations, self._masks)

    def action_masks(self) -> Masks:
        return self._masks.view(np.bool_)

    def get_state(self) -> dict[str, Any]:
        """Plain JSON values."""
        return {
            "rng": int(self._rng[0]),
            "rows": [
                {
                    "moves": self.batch.game(row).moves,
                    "seat": int(episode["seat"]),
                    "rng": int(episode["rng"][0]),
                    "whole": bool(self._whole[row]),
                }
                for row, episode in enumerate(self.batch.episodes)
            ],
        }

    def set_state(self, state: dict[str, Any]) -> Observations:
        self._rng[0] = state["rng"]
        for row, saved in zip(range(self.num_envs), state["rows"], strict=True):
            self.batch.place(row, self.batch.opening(saved["moves"]))
            episode = self.batch.episodes[row]
            episode["seat"], episode["rng"], episode["winner"] = saved["seat"], saved["rng"], NOBODY
            self._whole[row] = saved["whole"]
        observations, self._masks = self.batch.step(np.full(self.num_envs, OBSERVE))
        return observations
