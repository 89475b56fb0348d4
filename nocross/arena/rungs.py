"""The benchmark's frozen parts. A change to any of them is a new `VERSION`."""

import hashlib
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from nocross.arena.openings import Opening
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.deep_lookahead import is_decided_within


class Rung(NamedTuple):
    spec: str
    elo: int  # pinned: this defines the scale
    cost: float  # of a game, in nominal seconds, so that no clock decides what is played


VERSION = 1
RULES = Rules(n=14, m=3, alpha=0.8, Emax=12)
# The pins are a Bradley-Terry fit of the baselines and the shipped models, rounded. The top one
# adds the 300 or so that ten times the simulations gave one step below.
NETWORK_RUNG = Rung("ppo-v2", 1080, 0.015)
RUNGS = (
    Rung("random", 0, 0.003),
    Rung("lookahead:2", 350, 0.004),
    Rung("lookahead:4", 750, 0.01),
    Rung("uct:1000", 910, 0.05),
    NETWORK_RUNG,
    Rung("uct:10000", 1210, 0.5),
    Rung("uct:100000", 1500, 4.0),
)
_OPENING_PLIES = 6
_UNDECIDED_PLIES = 4
_MOST_REDRAWS = 20  # on a tiny board every opening is decided


def fixed_number(*keys: object) -> int:
    """From a hash, so that no seed of a run or a match leads to it, and no library changes it."""
    text = "/".join(map(str, ("nocross-benchmark", VERSION, *keys)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def fixed_openings(rules: Rules, *keys: object) -> Iterator[Opening]:
    """Undecided ones, of billions on 14×14: too many for a training game to come upon one."""
    for index in count():
        for attempt in range(_MOST_REDRAWS):
            game = Game(rules)
            for ply in range(1 + min(_OPENING_PLIES, rules.n // 2 - 1)):
                if moves := game.legal_moves():
                    game.push(moves[fixed_number(*keys, index, attempt, ply) % len(moves)])
            if not is_decided_within(game, _UNDECIDED_PLIES):
                break
        yield tuple(game.moves[: -1 if game.is_over else None])
