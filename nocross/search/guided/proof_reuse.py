"""Keeping a search's provers for the same game's next turn, where most proofs still apply."""

import threading
from collections.abc import Sequence
from typing import Any

from nocross.game.game import Game
from nocross.search.guided.enclosures import EnclosureProver

_MOST_GAMES = 2  # a match plays a pair of games side by side


class ProofReuse:
    """Provers are given back once, so that no two searches share them. A copy keeps none."""

    def __init__(self) -> None:
        self._kept: list[tuple[Game, Sequence[EnclosureProver]]] = []
        self._lock = threading.Lock()

    def keep(self, game: Game, provers: Sequence[EnclosureProver]) -> None:
        with self._lock:
            self._kept = [*self._kept, (game, provers)][-_MOST_GAMES:]

    def take(self, game: Game, threads: int) -> Sequence[EnclosureProver]:
        """Those of an earlier or a later position of this game, or else none."""
        with self._lock:
            for index, (other, provers) in enumerate(self._kept):
                is_on_line = all(a == b for a, b in zip(game.moves, other.moves, strict=False))
                if is_on_line and (other.rules, len(provers)) == (game.rules, threads):
                    return self._kept.pop(index)[1]
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        return ProofReuse, ()
