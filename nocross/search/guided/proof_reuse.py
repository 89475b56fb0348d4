"""Keeping a search's provers for the same game's next turn, where most proofs still apply."""

import threading
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from nocross.game.game import Game
from nocross.search.guided.enclosures import EnclosureProver

_MOST_GAMES = 2  # a match plays a pair of games side by side
_MOST_OWNERS = 2  # in the whole process, since a vector env has an agent for each of its games

_lock = threading.Lock()
_kept: WeakKeyDictionary[object, list[tuple[Game, Sequence[EnclosureProver]]]] = WeakKeyDictionary()


def keep_provers(owner: object, game: Game, provers: Sequence[EnclosureProver]) -> None:
    """Only the owner gets them back, so that no player gains from its opponent's work."""
    with _lock:
        _kept[owner] = [*_kept.pop(owner, []), (game, provers)][-_MOST_GAMES:]
        for other in list(_kept)[:-_MOST_OWNERS]:
            del _kept[other]


def take_provers(owner: object, game: Game, threads: int) -> Sequence[EnclosureProver]:
    """Those of an earlier or a later position of this game, or else none. They are given once."""
    with _lock:
        for index, (other, provers) in enumerate(_kept.get(owner, [])):
            is_on_line = all(a == b for a, b in zip(game.moves, other.moves, strict=False))
            if is_on_line and (other.rules, len(provers)) == (game.rules, threads):
                return _kept[owner].pop(index)[1]
    return ()
