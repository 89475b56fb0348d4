"""What a search found out about a position."""

import math
from dataclasses import dataclass

# The network errs by a point however long the search, and its prior settles what five points do.
_LEAST_MARGIN, _MOST_MARGIN = 0.01, 0.05


@dataclass(frozen=True)
class Proof:
    """A move's result under best play, for the player who makes it."""

    wins: bool
    plies: int  # the winner needs no more, the move itself included

    def __str__(self) -> str:
        return f"{'wins' if self.wins else 'loses'} in {self.plies}"


@dataclass(frozen=True)
class AnalysedMove:
    move: int
    visits: int
    prior: float  # the network's share for it, among the moves that do not give a kill away
    chance: float | None  # None if the search never tried it
    proof: Proof | None
    line: tuple[int, ...]  # the play that the search expects, from this move on
    mirrors: tuple[int, ...] = ()  # the moves that the position's symmetry makes the same


@dataclass(frozen=True)
class Analysis:
    """Chances run from 0 to 1, for the player to move."""

    moves: tuple[AnalysedMove, ...]  # the best first; with their `mirrors`, every legal move
    chance: float
    simulations: int  # not counting those in a tree that was kept from an earlier move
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
    """Within the 95% margin that they would have if each visit were a game."""
    if best.proof or other.proof or best.chance is None or other.chance is None:
        return best.proof == other.proof and best.chance == other.chance
    margin = 1.96 * math.sqrt(
        best.chance * (1 - best.chance) * (1 / best.visits + 1 / other.visits)
    )
    return best.chance - other.chance < min(max(margin, _LEAST_MARGIN), _MOST_MARGIN)
