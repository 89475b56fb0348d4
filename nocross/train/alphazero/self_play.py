"""One job of self-play: a batch of games, searched side by side."""

import time
from dataclasses import dataclass

import numpy as np

from nocross.encoding.observation import Masks
from nocross.game.engine import new_positions
from nocross.game.geometry import geometry
from nocross.game.sampling import new_random_state
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search.guided.batched_mcts import BatchedMcts, new_searches
from nocross.search.guided.leaves import Records
from nocross.search.guided.tree_reuse import carry_over
from nocross.search.tree import Tree, new_trees, nodes_used
from nocross.train.alphazero.experience import Experience, Lengths, Paths, replayed
from nocross.train.alphazero.targets import SearchedMove, read_search, temperature_at, value_targets
from nocross.train.settings import TrainConfig
from nocross.train.starts import add_random_plies, set_up_starts

_DIRICHLET_TOTAL = 10  # alpha is this over the number of legal moves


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


def play_games(evaluator: Evaluator, config: TrainConfig, count: int, seed: int) -> Played:
    started, rules, rng = time.process_time(), config.rules, np.random.default_rng(seed)
    mcts = BatchedMcts(
        evaluator, rules, count, 1, "result", new_random_state(rng), config.prior_temperature
    )
    paths, lengths = _starts(config, count, rng)
    verdicts: list[list[SearchedMove]] = [[] for _ in range(count)]
    previous: dict[int, Tree] = {}
    while rows := np.flatnonzero(replayed(rules, paths, lengths)[1].any(axis=1)).tolist():
        roots, masks = replayed(rules, paths[rows], lengths[rows])
        gumbels = rng.gumbel(size=masks.shape)
        kept = max(map(nodes_used, previous.values()), default=0)
        trees = new_trees(len(rows), kept + (config.simulations + 1) * rules.points)
        for row, tree in zip(rows, trees, strict=True):
            if row in previous:
                carry_over(previous[row], verdicts[row][-1].move, tree)
        previous = dict(zip(rows, trees, strict=True))
        mcts.grow(roots, trees, _noisy_searches(config, masks, gumbels, rng))
        for row, tree, noise in zip(rows, trees, gumbels, strict=True):
            jitter = temperature_at(lengths[row], config) * noise
            verdicts[row].append(read_search(tree, config.root == "gumbel", jitter))
            paths[row, lengths[row]] = verdicts[row][-1].move
            lengths[row] += 1
    games = [tuple(path[:length].tolist()) for path, length in zip(paths, lengths, strict=True)]
    winners = [game[-1].mover for game in verdicts]
    experience = Experience.joined(
        [_experience(*game, config) for game in zip(paths, lengths, verdicts, strict=True)]
    )
    return Played(experience, games, winners, time.process_time() - started)


def _starts(config: TrainConfig, count: int, rng: np.random.Generator) -> tuple[Paths, Lengths]:
    geo, positions = geometry(config.n), new_positions(config.rules, count)
    state, everywhere = new_random_state(rng), np.ones(count, np.bool_)
    set_up_starts(geo, positions, everywhere, config.random_starts, config.endgame_starts, state)
    add_random_plies(geo, positions, config.random_plies, state)
    paths = positions["path"]["point"][:, : config.rules.points]
    return paths.astype(np.int16), positions["length"].copy()


def _noisy_searches(
    config: TrainConfig, masks: Masks, gumbels: Records, rng: np.random.Generator
) -> Records:
    searches = new_searches(len(masks), config.simulations)
    noise = searches["noise"][:, : masks.shape[1]]
    if config.root == "gumbel":
        searches["gumbel"], noise[:] = True, gumbels
    else:
        alphas = _DIRICHLET_TOTAL / masks.sum(axis=1, keepdims=True)
        searches["noise_share"], noise[:] = config.noise_share, rng.gamma(alphas, size=masks.shape)
    return searches


def _experience(
    path: Paths, length: int, verdicts: list[SearchedMove], config: TrainConfig
) -> Experience:
    return Experience(
        np.tile(path, (len(verdicts), 1)),
        np.arange(length - len(verdicts), length),
        np.array([verdict.policy for verdict in verdicts], np.float16),
        np.array(value_targets(verdicts, verdicts[-1].mover, config.value_lambda), np.float32),
    )
