"""The exact solver: verdicts, winning moves, lines and the length of best play."""

from dataclasses import dataclass, replace
from typing import Literal

from nocross.game.game import Game
from nocross.search.proof.prover import Budget, Outcome, Prover
from nocross.support.progress import Interrupted, OnProgress, no_progress

Verdict = Literal["win", "loss", "unknown"]

DEFAULT_SECONDS = 10.0
_LINE_NODES = 200_000  # for proving again what the table has dropped


@dataclass(frozen=True)
class Solution:
    """Seen from the player to move. Every legal move is in one of the three lists."""

    verdict: Verdict
    winning_moves: list[int]
    losing_moves: list[int]
    undecided_moves: list[int]
    line: list[int]  # play that bears the verdict out, though not always the fastest
    nodes: int  # visited in deciding the moves
    partial: bool = False  # Ctrl-C came before the budget was spent


def solve(
    game: Game,
    *,
    nodes: int | None = None,
    seconds: float | None = None,
    prover: Prover | None = None,
    on_progress: OnProgress = no_progress,
) -> Solution:
    """Decide every legal move, as far as the budget goes.

    With neither `nodes` nor `seconds` it has 10 seconds, and `seconds=math.inf` sets no limit.
    A `prover` brings the proofs of its earlier searches with it. Ctrl-C raises `Interrupted`.
    """
    if not isinstance(game, Game):
        raise TypeError(f"solve needs a nocross.Game, such as load_game gives, not {game!r}")
    if nodes is None and seconds is None:
        seconds = DEFAULT_SECONDS
    game, prover = game.copy(), prover or Prover(game.rules)
    budget, before = Budget(nodes, seconds), prover.nodes_searched
    outcomes: dict[int, Outcome] = {}
    moves = len(game.legal_moves())
    try:
        on_progress("Deciding moves", 0, moves)
        for found in prover.outcomes(game, budget):
            outcomes |= found
            on_progress("Deciding moves", len(outcomes), moves)
    except KeyboardInterrupt:
        so_far = _conclude(prover, game, outcomes, prover.nodes_searched - before)
        raise Interrupted(replace(so_far, partial=True)) from None
    return _conclude(prover, game, outcomes, prover.nodes_searched - before)


def _conclude(prover: Prover, game: Game, outcomes: dict[int, Outcome], nodes: int) -> Solution:
    """What the moves decided so far amount to."""
    winning = sorted(move for move, outcome in outcomes.items() if outcome.wins)
    losing = sorted(move for move, outcome in outcomes.items() if not outcome.wins)
    undecided = [move for move in game.legal_moves() if move not in outcomes]
    verdict: Verdict = "win" if winning else "unknown" if undecided else "loss"
    line = [] if verdict == "unknown" else _line(prover, game.copy(), outcomes)
    return Solution(verdict, winning, losing, undecided, line, nodes)


def decide_moves(
    prover: Prover, game: Game, budget: Budget, *, until_win: bool = False
) -> dict[int, Outcome]:
    outcomes: dict[int, Outcome] = {}
    for found in prover.outcomes(game, budget):
        outcomes |= found
        if until_win and any(outcome.wins for outcome in found.values()):
            break
    return outcomes


def _line(prover: Prover, game: Game, outcomes: dict[int, Outcome]) -> list[int]:
    """The winner follows the shortest proof at hand, and the loser the longest."""
    played, budget = len(game.moves), Budget(_LINE_NODES)
    while outcomes:
        plies = _plies(outcomes)
        if winning := [move for move in plies if outcomes[move].wins]:
            game.push(min(winning, key=plies.__getitem__))
        elif len(outcomes) == len(game.legal_moves()):
            game.push(max(plies, key=plies.__getitem__))
        else:
            break
        outcomes = decide_moves(prover, game, budget, until_win=True)
    return game.moves[played:]


def _plies(outcomes: dict[int, Outcome]) -> dict[int, int]:
    return {move: outcome.plies for move, outcome in sorted(outcomes.items()) if outcome.plies}


def fastest_win(
    prover: Prover, game: Game, outcomes: dict[int, Outcome], budget: Budget
) -> int | None:
    """The fewest plies in which a winning move of `outcomes` forces the win. None if unproven."""
    plies = _plies({move: outcome for move, outcome in outcomes.items() if outcome.wins})
    fewest = min(plies.values())
    while fewest > 2:
        slower = 0
        for found in prover.outcomes(game, budget, plies, within=fewest - 2):
            if faster := _plies({move: found[move] for move in found if found[move].wins}):
                fewest = min(faster.values())
                break
            slower += len(found)
        else:
            return fewest if slower == len(plies) else None
    return fewest


def longest_resistance(
    prover: Prover, game: Game, outcomes: dict[int, Outcome], budget: Budget
) -> list[int] | None:
    """Of the moves of a lost position, all those that lose slowest. None if unproven."""
    plies = _plies(outcomes)
    while True:
        most = max(plies.values())
        longest = [move for move in plies if plies[move] == most]
        if most <= 3 or len(plies) == 1:
            return longest
        tested: dict[int, Outcome] = {}
        for found in prover.outcomes(game, budget, longest, within=most - 2):
            tested |= found
        if len(tested) < len(longest):
            return None
        if holding := [move for move in longest if tested[move].wins]:
            return holding
        plies |= _plies(tested)
