"""One job of a generation's self-play, as a worker gets it."""

from dataclasses import dataclass, fields

from nocross.game.rules import Rules
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.self_play.games import Played, play_games
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.train.settings import TrainConfig


@dataclass(frozen=True)
class Job:
    policy: bytes  # an ONNX file
    rules: Rules
    settings: SelfPlaySettings
    games: int
    seed: int
    quick_simulations: int


def run_job(job: Job) -> Played:
    network = OnnxPolicy(job.policy, "the network")
    return play_games(network, job.rules, job.settings, job.games, job.seed, job.quick_simulations)


def settings_of(config: TrainConfig) -> SelfPlaySettings:
    names = (field.name for field in fields(SelfPlaySettings))
    return SelfPlaySettings(**{name: getattr(config, name) for name in names})
