"""What a search found out about a position and its moves."""

import math
from dataclasses import dataclass

_Z_95 = 1.96  # standard errors in a 95% margin
# The network errs by a point however long the search, and its prior settles what five points do.
_LEAST_MARGIN = 0.01
_MOST_MARGIN = 0.05


@dataclass(frozen=True)
class Proof:
    """A move's result under best play, for the player who makes it.

    Attributes:
        wins: Whether that player wins.
        plies: The winner needs no more moves of both players than this, the move itself included.
    """

    wins: bool
    plies: int

    def __str__(self) -> str:
        result = "wins" if self.wins else "loses"
        return f"{result} in {self.plies}"


@dataclass(frozen=True)
class AnalysedMove:
    """What the search found out about one move.

    Attributes:
        move: The action.
        visits: The simulations that began with it.
        prior: The network's share for it, among the moves that do not give a kill away.
        chance: Its player's chance to win after it, or None if the search never tried it.
        proof: Its result under best play, if that is proven.
        line: The play that the search expects, from this move on.
        mirrors: The moves that the position's symmetry makes the same as this one.
    """

    move: int
    visits: int
    prior: float
    chance: float | None
    proof: Proof | None
    line: tuple[int, ...]
    mirrors: tuple[int, ...] = ()


@dataclass(frozen=True)
class Analysis:
    """A position's moves, ranked by a search.

    Attributes:
        moves: The moves, the best first. With their `mirrors` they are all the legal moves.
        chance: The chance that the player to move wins with the best move, from 0 to 1.
        simulations: The simulations of this search, without those of a tree that was kept.
        seconds: How long the search took, by the wall clock.
    """

    moves: tuple[AnalysedMove, ...]
    chance: float
    simulations: int
    seconds: float

    @property
    def best(self) -> int:
        """The quickest proven win, else the most visited open move, else the slowest loss."""
        return self.moves[0].move

    @property
    def proof(self) -> Proof | None:
        """Whether the best move `wins` and within how many `plies`, if that is proven."""
        return self.moves[0].proof

    @property
    def tied(self) -> tuple[int, ...]:
        """The other moves that the search cannot tell from the best."""
        best, *others = self.moves
        return tuple(other.move for other in others if _are_tied(best, other))


def _are_tied(best: AnalysedMove, other: AnalysedMove) -> bool:
    """Return whether they are within the 95% margin that they would have if visits were games."""
    if best.proof or other.proof or best.chance is None or other.chance is None:
        return best.proof == other.proof and best.chance == other.chance
    variance = best.chance * (1 - best.chance) * (1 / best.visits + 1 / other.visits)
    margin = _Z_95 * math.sqrt(variance)
    margin = min(max(margin, _LEAST_MARGIN), _MOST_MARGIN)
    return best.chance - other.chance < margin
