"""Who wins each position of a game, as far as the solver can prove it from the end backwards."""

from collections.abc import Sequence
from dataclasses import dataclass

from nocross.game.game import Game
from nocross.search.proof.prover import Budget, Prover
from nocross.search.solve import decide_moves

FAILURES = 2  # after which earlier positions are taken to be out of reach


@dataclass(frozen=True)
class Decided:
    winner: int
    winning_move: int | None = None  # where the winner is to move, and one is known


def decide(prover: Prover, game: Game, nodes: float) -> Decided | None:
    """None where the nodes do not suffice."""
    outcomes = decide_moves(prover, game, Budget(max(int(nodes), 1)), until_win=True)
    if winning := sorted(move for move, outcome in outcomes.items() if outcome.wins):
        return Decided(game.to_move, min(winning, key=lambda move: outcomes[move].plies or 0))
    return Decided(1 - game.to_move) if len(outcomes) == len(game.legal_moves()) else None


def win_depth(prover: Prover, game: Game, nodes: int) -> int | None:
    """The fewest plies in which the mover forces a win. None where the nodes do not suffice."""
    budget = Budget(nodes)
    least = 1 if game.phase else 2  # whoever picks the start point also draws the first segment
    for plies in range(least, game.rules.points + 1, 2):
        for outcomes in prover.outcomes(game, budget, within=plies):
            if any(outcome.wins for outcome in outcomes.values()):
                return plies
        if budget.is_spent:
            break
    return None


def decide_backwards(prover: Prover, positions: Sequence[Game], nodes: int) -> dict[int, Decided]:
    """The proven positions by their index. Each may use half of the nodes that are left."""
    decided: dict[int, Decided] = {}
    failures = 0
    last_node = prover.nodes_searched + nodes
    for index, game in reversed(list(enumerate(positions))):
        if (after := decided.get(index + 1)) and after.winner == game.to_move:
            decided[index] = Decided(game.to_move, positions[index + 1].moves[-1])
        elif found := decide(prover, game, (last_node - prover.nodes_searched) / 2):
            decided[index] = found
        else:
            failures += 1
            if failures == FAILURES:
                break
    return decided
