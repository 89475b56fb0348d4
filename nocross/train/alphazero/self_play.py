"""One job of self-play: some games, and the targets from each of their searches."""

import time
from dataclasses import dataclass

import numpy as np

from nocross.game.engine import Positions, new_positions
from nocross.game.geometry import geometry
from nocross.game.sampling import RandomState, new_random_state
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.guided.simulation import new_searcher, value_waiting_leaves
from nocross.train.alphazero.experience import Experience
from nocross.train.alphazero.slots import advance, new_slots
from nocross.train.alphazero.targets import value_targets
from nocross.train.settings import TrainConfig
from nocross.train.starts import add_random_plies, set_up_starts

_MOST_SLOTS = 16  # a larger batch gains little, and leaves more slots idle at a job's end


@dataclass(frozen=True)
class Job:
    policy: bytes  # an ONNX file
    config: TrainConfig
    games: int
    seed: int


@dataclass(frozen=True)
class Played:
    experience: Experience
    games: list[tuple[int, ...]]
    winners: list[int]
    cpu_seconds: float


def run_job(job: Job) -> Played:
    return play_games(OnnxPolicy(job.policy, "the network"), job.config, job.games, job.seed)


def temperature_at(ply: int, config: TrainConfig) -> float:
    """It falls in a straight line. By default that takes n plies, as games grow with the board."""
    share = min(ply / (config.temperature_plies or config.n), 1.0)
    return config.temperature + (config.final_temperature - config.temperature) * share


def play_games(evaluator: Evaluator, config: TrainConfig, count: int, seed: int) -> Played:
    started, rules, rng = time.process_time(), config.rules, new_random_state(seed)
    batch = 1 if evaluator.weights.width else min(count, _MOST_SLOTS)
    search = {"simulations": config.simulations, "gumbel": config.root == "gumbel"}
    slots = new_slots(
        rules,
        _starts(config, count, rng),
        batch,
        search | {"noise_share": config.noise_share},
        [temperature_at(ply, config) for ply in range(rules.points)],
    )
    searcher = new_searcher(evaluator, rules, batch, rng, config.prior_temperature)
    searched, policies, is_busy = [], [], True
    while is_busy:
        is_busy = advance(geometry(rules.n), slots, searcher)
        value_waiting_leaves(evaluator, slots.trees, searcher)
        if rows := slots.counts[1]:
            searched.append(slots.searched[:rows].copy())
            policies.append(slots.policies[:rows].astype(np.float16))
            slots.counts[1] = 0
    moves = np.concatenate(searched)
    order = np.lexsort((moves["length"], moves["game"]))
    moves = moves[order]
    by_game = np.split(moves, np.flatnonzero(np.diff(moves["game"])) + 1)
    values = [
        value_targets(game["mover"].tolist(), game["q"].tolist(), config.value_lambda)
        for game in by_game
    ]
    paths, lengths = slots.games["path"]["point"][:, : rules.points], slots.games["length"]
    experience = Experience(
        paths[moves["game"]],
        moves["length"].copy(),
        np.concatenate(policies)[order],
        np.concatenate(values, dtype=np.float32),
    )
    games = [tuple(path[:length].tolist()) for path, length in zip(paths, lengths, strict=True)]
    winners = [int(game["mover"][-1]) for game in by_game]
    return Played(experience, games, winners, time.process_time() - started)


def _starts(config: TrainConfig, count: int, rng: RandomState) -> Positions:
    geo, positions = geometry(config.n), new_positions(config.rules, count)
    everywhere = np.ones(count, np.bool_)
    set_up_starts(geo, positions, everywhere, config.random_starts, config.endgame_starts, rng)
    add_random_plies(geo, positions, config.random_plies, rng)
    return positions
