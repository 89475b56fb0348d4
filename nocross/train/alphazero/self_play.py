"""A generation's self-play, as the jobs that workers get."""

from dataclasses import dataclass, fields

from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.self_play.games import Played, play_games
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.train.settings import AlphaZeroConfig


@dataclass(frozen=True)
class Job:
    policy: bytes  # an ONNX file
    rules: Rules
    settings: SelfPlaySettings
    games: int
    seed: int
    quick_simulations: int
    prover_nodes: int


def run_job(job: Job) -> Played:
    network = OnnxPolicy(job.policy, "the network")
    effort = job.quick_simulations, job.prover_nodes
    return play_games(network, job.rules, job.settings, job.games, job.seed, *effort)


def generation_jobs(config: AlphaZeroConfig, policy: bytes, seed: int) -> list[Job]:
    names = {field.name for field in fields(SelfPlaySettings)}
    settings = SelfPlaySettings(**config.model_dump(include=names))
    games = config.generation_games
    sizes = [min(config.n_envs, games - start) for start in range(0, games, config.n_envs)]
    effort = config.quick_simulations, config.prover_nodes
    return [
        Job(policy, config.rules, settings, size, job_seed, *effort)
        for size, job_seed in zip(sizes, derived_seeds(len(sizes), seed), strict=True)
    ]
