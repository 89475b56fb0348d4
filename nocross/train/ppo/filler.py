"""Hands the rollout buffer what its `add` is not given: the signs and the tactical labels."""

from concurrent.futures import Future

from stable_baselines3.common.callbacks import BaseCallback

from nocross.game.engine import copy_positions
from nocross.search.threats import label_moves
from nocross.threads import thread_pool
from nocross.train.ppo.buffer import SignedRolloutBuffer
from nocross.train.ppo.self_play import SelfPlayEnv


class BufferFiller(BaseCallback):
    """Labels are worked out on other cores while the rollout goes on."""

    def __init__(self, env: SelfPlayEnv, buffer: SignedRolloutBuffer) -> None:
        super().__init__()
        self._env, self._buffer = env, buffer
        self._jobs: list[Future[None]] = []

    def _on_rollout_start(self) -> None:
        self._label(0)

    def _on_step(self) -> bool:
        self._buffer.signs[self._buffer.pos] = self._env.signs
        self._label(self._buffer.pos + 1)
        return True

    def _on_rollout_end(self) -> None:
        while self._jobs:
            self._jobs.pop().result()

    def _label(self, step: int) -> None:
        config, batch = self._env.config, self._env.batch
        if config.learns_tactics and step < self._buffer.buffer_size:
            positions, out = copy_positions(batch.positions), self._buffer.labels[step]
            job = thread_pool().submit(label_moves, batch.geo, positions, config.tactics_plies, out)
            self._jobs.append(job)
