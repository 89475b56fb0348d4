"""Some games of self-play, and the targets from each of their searches."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import Positions, new_positions
from nocross.game.geometry import geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState, new_random_state
from nocross.game.starts import add_random_plies, set_up_starts
from nocross.inference.evaluator import Evaluator
from nocross.search.guided.enclosures import new_enclosure_prover
from nocross.search.guided.simulation import new_searcher, value_waiting_leaves
from nocross.search.self_play.effort import Effort
from nocross.search.self_play.experience import Experience
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.search.self_play.slots import advance, new_slots
from nocross.search.self_play.targets import value_targets

_MOST_SLOTS = 16  # a larger batch gains little, and leaves more slots idle at a job's end
_PROOFS_KEPT = 8  # moves' worth
_REWOUND_PLIES = range(1, 9)


@dataclass(frozen=True)
class Played:
    experience: Experience
    games: list[tuple[int, ...]]
    winners: list[int]
    cpu_seconds: float


def play_games(
    evaluator: Evaluator,
    rules: Rules,
    settings: SelfPlaySettings,
    count: int,
    seed: int,
    quick: int = 0,
    prover_nodes: int = 0,
) -> Played:
    """With `quick` simulations, calm moves get only so many and are left out of the experience."""
    started, rng = time.process_time(), new_random_state(seed)
    batch = 1 if evaluator.runs_in_search else min(count, _MOST_SLOTS)
    effort = Effort(quick, settings.simulations, prover_nodes)
    slots = new_slots(rules, _starts(rules, settings, count, rng), batch, settings, effort)
    slots.rewinds[:] = _rewinds(settings.restarts, count, seed)
    prover = new_enclosure_prover(rules, _PROOFS_KEPT * prover_nodes)
    searcher = new_searcher(evaluator, rules, batch, rng, settings.prior_temperature, prover)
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
        value_targets(game["mover"].tolist(), game["q"].tolist(), settings.value_lambda)
        for game in by_game
    ]
    paths, lengths = slots.games["path"]["point"][:, : rules.points], slots.games["length"]
    experience = Experience(
        paths[moves["game"]],
        moves["length"].copy(),
        np.concatenate(policies)[order],
        np.concatenate(values, dtype=np.float32),
    ).taken(np.flatnonzero(moves["teaches"]))
    games = [tuple(path[:length].tolist()) for path, length in zip(paths, lengths, strict=True)]
    winners = [int(game["mover"][-1]) for game in by_game]
    return Played(experience, games, winners, time.process_time() - started)


def _starts(rules: Rules, settings: SelfPlaySettings, count: int, rng: RandomState) -> Positions:
    geo, positions = geometry(rules.n), new_positions(rules, count)
    everywhere = np.ones(count, np.bool_)
    shares = settings.random_starts, settings.endgame_starts
    set_up_starts(geo, positions, everywhere, *shares, rng[None])
    add_random_plies(geo, positions, settings.random_plies, rng)
    return positions


def _rewinds(share: float, count: int, seed: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(seed)
    return np.where(rng.random(count) < share, rng.choice(_REWOUND_PLIES, count), 0)
