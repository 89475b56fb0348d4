"""Playing some games of self-play, and gathering the targets from each of their searches."""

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
from nocross.search.guided.simulation import Searcher, new_searcher, value_waiting_leaves
from nocross.search.guided.tree import Records
from nocross.search.self_play.experience import Experience
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.search.self_play.slots import ROWS_USED, Effort, Slots, advance, new_slots
from nocross.search.self_play.targets import value_targets

_MOST_SLOTS = 16  # a larger batch gains little, and leaves more slots idle at a job's end
_MOVES_OF_PROOFS_KEPT = 8  # the prover's table holds the work of so many moves
_REWOUND_PLIES = range(1, 9)


@dataclass(frozen=True)
class Played:
    """The outcome of some games of self-play.

    Attributes:
        experience: The positions to learn from, game by game and in the order of play.
        games: The moves of each game.
        winners: The winner of each game.
        cpu_seconds: The CPU time that they took.
    """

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
    quick_simulations: int = 0,
    prover_nodes: int = 0,
) -> Played:
    """Let a network play `count` games against itself, with a search for each move.

    With `quick_simulations`, calm moves get only so many and are left out of the experience. The
    exact prover may visit `prover_nodes` for each move.
    """
    started = time.process_time()
    rng = new_random_state(seed)
    # A network that runs inside the search gains nothing from a batch.
    slot_count = 1 if evaluator.runs_in_search else min(count, _MOST_SLOTS)
    effort = Effort(quick_simulations, settings.simulations, prover_nodes)
    starts = _starts(rules, settings, count, rng)
    slots = new_slots(rules, starts, slot_count, settings, effort)
    slots.rewinds[:] = _rewinds(settings.restarts, count, seed)
    prover = new_enclosure_prover(rules, _MOVES_OF_PROOFS_KEPT * prover_nodes)
    searcher = new_searcher(evaluator, rules, slot_count, rng, settings.prior_temperature, prover)
    searched, policies = _play_to_the_end(evaluator, rules, slots, searcher)

    first_rows_of_later_games = np.flatnonzero(np.diff(searched["game"])) + 1
    by_game = np.split(searched, first_rows_of_later_games)
    values = [
        value_targets(rows["mover"].tolist(), rows["q"].tolist(), settings.value_lambda)
        for rows in by_game
    ]
    paths = slots.games["path"]["point"][:, : rules.points]
    every_position = Experience(
        paths=paths[searched["game"]],
        lengths=searched["length"].copy(),
        policies=policies,
        values=np.concatenate(values, dtype=np.float32),
    )
    experience = every_position.taken(np.flatnonzero(searched["teaches"]))

    lengths = slots.games["length"]
    games = [tuple(path[:length].tolist()) for path, length in zip(paths, lengths, strict=True)]
    winners = [int(rows["mover"][-1]) for rows in by_game]  # whoever moves last wins
    return Played(experience, games, winners, time.process_time() - started)


def _play_to_the_end(
    evaluator: Evaluator, rules: Rules, slots: Slots, searcher: Searcher
) -> tuple[Records, NDArray[np.float16]]:
    """Return each search's row and its policy target, game by game and in the order of play."""
    searched_parts = []
    policy_parts = []
    is_busy = True
    while is_busy:
        is_busy = advance(geometry(rules.n), slots, searcher)
        value_waiting_leaves(evaluator, slots.trees, searcher)
        if rows := slots.counts[ROWS_USED]:
            searched_parts.append(slots.searched[:rows].copy())
            policy_parts.append(slots.policies[:rows].astype(np.float16))
            slots.counts[ROWS_USED] = 0
    searched = np.concatenate(searched_parts)
    policies = np.concatenate(policy_parts)
    order = np.lexsort((searched["length"], searched["game"]))
    return searched[order], policies[order]


def _starts(rules: Rules, settings: SelfPlaySettings, count: int, rng: RandomState) -> Positions:
    """Draw the position from which each game's searches begin."""
    geo = geometry(rules.n)
    positions = new_positions(rules, count)
    every_game = np.ones(count, np.bool_)
    one_rng_for_all = rng[None]
    set_up_starts(
        geo, positions, every_game, settings.random_starts, settings.endgame_starts, one_rng_for_all
    )
    add_random_plies(geo, positions, settings.random_plies, rng)
    return positions


def _rewinds(restart_share: float, count: int, seed: int) -> NDArray[np.int64]:
    """Draw for each game how far it rewinds the one before, which is 0 if it is no restart."""
    rng = np.random.default_rng(seed)
    is_restart = rng.random(count) < restart_share
    plies = rng.choice(_REWOUND_PLIES, count)
    return np.where(is_restart, plies, 0)
