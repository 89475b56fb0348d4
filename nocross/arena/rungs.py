"""The benchmark's frozen parts. A change to any of them is a new `VERSION`."""

import hashlib
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from nocross.arena.openings import Opening
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.lookahead import is_decided_within


class Rung(NamedTuple):
    """One opponent on the benchmark's ladder."""

    spec: str
    elo: int  # pinned: this defines the scale
    cost: float  # of a game, in nominal seconds, so that no clock decides what is played


VERSION = 1
RULES = Rules(n=14, m=3, alpha=0.8, Emax=12)
# The pins are a Bradley-Terry fit of the baselines and the shipped models, rounded. The top one
# adds the 300 or so that ten times the simulations gave one step below.
NETWORK_RUNG = Rung("ppo-v2", elo=1080, cost=0.015)
RUNGS = (
    Rung("random", elo=0, cost=0.003),
    Rung("lookahead:2", elo=350, cost=0.004),
    Rung("lookahead:4", elo=750, cost=0.01),
    Rung("uct:1000", elo=910, cost=0.05),
    NETWORK_RUNG,
    Rung("uct:10000", elo=1210, cost=0.5),
    Rung("uct:100000", elo=1500, cost=4.0),
)
_OPENING_PLIES = 6
_UNDECIDED_PLIES = 4  # within which neither side may have a forced win after the opening
_MOST_REDRAWS = 20  # on a tiny board every opening is decided


def fixed_number(*keys: object) -> int:
    """Hash the keys to a 64-bit number, which stands in for a random one.

    No seed of a run or a match leads to it, and no version of a library changes it.
    """
    text = "/".join(map(str, ("nocross-benchmark", VERSION, *keys)))
    digest = hashlib.sha256(text.encode()).digest()
    return int.from_bytes(digest[:8])


def fixed_openings(rules: Rules, *keys: object) -> Iterator[Opening]:
    """Yield undecided openings without end, always the same ones for the same keys.

    On 14×14 they are drawn from billions, too many for a training game to come upon one.
    """
    for index in count():
        for attempt in range(_MOST_REDRAWS):
            game = _opened_game(rules, *keys, index, attempt)
            if not is_decided_within(game, _UNDECIDED_PLIES):
                break
        if game.is_over:  # only on a tiny board, where a move must still be left to play
            game.pop()
        yield tuple(game.moves)


def _opened_game(rules: Rules, *keys: object) -> Game:
    """Play a start point and the opening's segments, each picked by a hash of the keys."""
    segments = min(_OPENING_PLIES, rules.n // 2 - 1)
    game = Game(rules)
    for ply in range(1 + segments):
        if moves := game.legal_moves():
            game.push(moves[fixed_number(*keys, ply) % len(moves)])
    return game
