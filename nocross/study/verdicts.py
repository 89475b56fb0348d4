"""Who wins each position of a game, as far as the solver can prove it from the end backwards."""

from collections.abc import Sequence
from dataclasses import dataclass

from nocross.game.game import Game
from nocross.search.limit import Limit, Meter
from nocross.search.proof.prover import Prover
from nocross.search.solve import decide_moves, winning_moves

FAILURES = 2  # after which earlier positions are taken to be out of reach


@dataclass(frozen=True)
class Decided:
    """Who wins a position under best play.

    A `Proof` is about a move, and has a length. This may follow from the next position alone.

    Attributes:
        winner: The player, 0 or 1.
        winning_move: A move that wins, where the winner is to move and one is known.
    """

    winner: int
    winning_move: int | None = None


def decide(prover: Prover, game: Game, nodes: float) -> Decided | None:
    """Return who wins the position, or None where the nodes do not suffice."""
    meter = Meter(Limit(nodes=max(int(nodes), 1)))
    proofs = decide_moves(prover, game, meter, until_win=True)
    if winning := winning_moves(proofs):
        quickest = min(winning, key=lambda move: proofs[move].plies)
        return Decided(game.to_move, quickest)
    if len(proofs) == len(game.legal_moves()):
        return Decided(1 - game.to_move)
    return None


def win_depth(prover: Prover, game: Game, nodes: int) -> int | None:
    """Return the fewest plies in which the mover forces a win, or None if that is not found."""
    meter = Meter(Limit(nodes=nodes))
    fewest = 1 if game.phase else 2  # whoever picks the start point also draws the first segment
    for plies in range(fewest, game.rules.points + 1, 2):
        for found in prover.prove(game, meter, within=plies):
            if winning_moves(found):
                return plies
        if meter.is_spent:
            break
    return None


def decide_backwards(prover: Prover, positions: Sequence[Game], nodes: int) -> dict[int, Decided]:
    """Decide a game's positions from the last one back, and return the proven ones by index.

    Each may use half of the nodes that are left.
    """
    decided: dict[int, Decided] = {}
    failures = 0
    last_node = prover.nodes_searched + nodes
    for index in reversed(range(len(positions))):
        game = positions[index]
        after = decided.get(index + 1)
        nodes_left = last_node - prover.nodes_searched
        if after and after.winner == game.to_move:
            played = positions[index + 1].moves[-1]
            decided[index] = Decided(game.to_move, played)
        elif found := decide(prover, game, nodes_left / 2):
            decided[index] = found
        else:
            failures += 1
            if failures == FAILURES:
                break
    return decided
