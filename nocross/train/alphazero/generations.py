"""Who plays each generation's games, under which rules, and when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from nocross.agents.shipped import shipped_model
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.inference.onnx_file import read_model
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.self_play.games import Played
from nocross.support.workers.protocol import Workers
from nocross.train.alphazero.self_play import Job, run_job, settings_of
from nocross.train.settings import TrainConfig


@dataclass(frozen=True)
class Generation:
    """Games that the workers have been given."""

    jobs: list[Job]
    results: Iterator[Played]

    def finish(self) -> dict[Rules, list[Played]]:
        played: dict[Rules, list[Played]] = {}
        for job, result in zip(self.jobs, self.results, strict=True):
            played.setdefault(job.rules, []).append(result)
        return played


class Generations:
    def __init__(self, config: TrainConfig, workers: Workers) -> None:
        self._config, self._workers = config, workers
        self._teacher = _teacher_of(config)

    def begin(self, policy: bytes, steps: int, seed: int) -> Generation:
        """`policy` plays, unless the run's `steps` so far are still the teacher's."""
        config, settings = self._config, settings_of(self._config)
        games, quick = {config.rules: config.generation_games}, config.quick_simulations
        if self._teacher and steps < config.teacher_steps:
            policy, quick = self._teacher, 0
            settings = replace(settings, simulations=config.teacher_simulations)
        else:
            games |= dict.fromkeys(config.other_rules, config.other_games)
        sizes = [
            (rules, min(config.n_envs, count - start))
            for rules, count in games.items()
            for start in range(0, count, config.n_envs)
        ]
        jobs = [
            Job(policy, rules, settings, size, job_seed, quick)
            for (rules, size), job_seed in zip(sizes, derived_seeds(len(sizes), seed), strict=True)
        ]
        return Generation(jobs, self._workers.map(run_job, jobs))


def _teacher_of(config: TrainConfig) -> bytes | None:
    if not config.teacher_steps or (path := shipped_model(config.teacher)) is None:
        return None
    model = read_model(path)
    OnnxPolicy(model, f"the teacher {config.teacher}").require_board(config.rules)
    return model
