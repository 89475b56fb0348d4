"""What a search found out about a position."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class Analysis:
    """Chances run from 0 to 1, for the player to move."""

    moves: tuple[AnalysedMove, ...]  # every legal move, the best first
    chance: float
    simulations: int  # not counting those in a tree that was kept from an earlier move
    seconds: float

    @property
    def best(self) -> int:
        """The quickest proven win, else the most visited open move, else the slowest loss."""
        return self.moves[0].move

    @property
    def proof(self) -> Proof | None:
        return self.moves[0].proof
