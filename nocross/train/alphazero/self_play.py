"""A generation's self-play, as the jobs that workers get. A worker imports no torch."""

from dataclasses import dataclass, fields

from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.self_play.games import Played, play_games
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.train.settings import AlphaZeroConfig


@dataclass(frozen=True)
class Job:
    """The arguments of one call of `play_games`, in a form that can be sent to a worker."""

    policy: bytes  # the network, as an ONNX file
    rules: Rules
    settings: SelfPlaySettings
    games: int
    seed: int
    quick_simulations: int
    prover_nodes: int


def run_job(job: Job) -> Played:
    """Play the job's games, as a worker does."""
    network = OnnxPolicy(job.policy, "the network")
    return play_games(
        network,
        job.rules,
        job.settings,
        job.games,
        job.seed,
        job.quick_simulations,
        job.prover_nodes,
    )


def generation_jobs(config: AlphaZeroConfig, policy: bytes, seed: int) -> list[Job]:
    """Split a generation into jobs of `n_envs` games, each with a seed of its own."""
    shared_names = {field.name for field in fields(SelfPlaySettings)}
    settings = SelfPlaySettings(**config.model_dump(include=shared_names))
    first_games = range(0, config.generation_games, config.n_envs)
    seeds = derived_seeds(len(first_games), seed)
    return [
        Job(
            policy=policy,
            rules=config.rules,
            settings=settings,
            games=min(config.n_envs, config.generation_games - first_game),
            seed=job_seed,
            quick_simulations=config.quick_simulations,
            prover_nodes=config.prover_nodes,
        )
        for first_game, job_seed in zip(first_games, seeds, strict=True)
    ]
