"""Who plays each generation's games, and in which jobs."""

from collections.abc import Iterator
from dataclasses import replace

from nocross.agents.shipped import shipped_model
from nocross.game.sampling import derived_seeds
from nocross.inference.onnx_file import read_model
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.self_play.games import Played
from nocross.support.workers.protocol import Workers
from nocross.train.alphazero.self_play import Job, run_job, settings_of
from nocross.train.settings import TrainConfig


class Generations:
    def __init__(self, config: TrainConfig, workers: Workers) -> None:
        self._config, self._workers = config, workers
        self._teacher = _teacher_of(config)

    def begin(self, policy: bytes, steps: int, seed: int) -> Iterator[Played]:
        """Give the workers their games. `policy` plays, unless `steps` are still the teacher's."""
        config, settings = self._config, settings_of(self._config)
        quick = config.quick_simulations
        if self._teacher and steps < config.teacher_steps:
            policy, quick = self._teacher, 0
            settings = replace(settings, simulations=config.teacher_simulations)
        games = config.generation_games
        sizes = [min(config.n_envs, games - start) for start in range(0, games, config.n_envs)]
        jobs = [
            Job(policy, config.rules, settings, size, job_seed, quick)
            for size, job_seed in zip(sizes, derived_seeds(len(sizes), seed), strict=True)
        ]
        return self._workers.map(run_job, jobs)


def _teacher_of(config: TrainConfig) -> bytes | None:
    if not config.teacher_steps or (path := shipped_model(config.teacher)) is None:
        return None
    model = read_model(path)
    OnnxPolicy(model, f"the teacher {config.teacher}").require_board(config.rules)
    return model
