"""The exact solver: verdicts, winning moves, lines and the length of best play."""

from dataclasses import dataclass, replace
from typing import Literal

from nocross.game.game import Game
from nocross.search.limit import Limit, Meter
from nocross.search.proof.prover import BY_DEADLINE, MoveProofs, Prover
from nocross.support.errors import NocrossError
from nocross.support.progress import Interrupted, OnProgress, no_progress

Verdict = Literal["win", "loss", "unknown"]

DEFAULT_SECONDS = 10.0
_LINE_NODES = 200_000  # for proving again what the table has dropped
_ROUND_PLIES = 2  # a move of each player, by which one player's wins differ in length
_QUICKEST_LOSS = 3  # plies, counting the extra one of a loser who picks the start point


@dataclass(frozen=True)
class Solution:
    """What the solver proved, for the player to move. Each legal move is in one of three lists.

    Attributes:
        verdict: "win" if a move wins, "loss" if they all lose, and else "unknown".
        winning_moves: The moves that are proven to win.
        losing_moves: The moves that are proven to lose.
        undecided_moves: The moves that the budget did not suffice for.
        line: Play that bears the verdict out, though not always the fastest.
        nodes: The positions that were visited in deciding the moves.
        partial: Whether Ctrl-C came before the budget was spent.
    """

    verdict: Verdict
    winning_moves: list[int]
    losing_moves: list[int]
    undecided_moves: list[int]
    line: list[int]
    nodes: int
    partial: bool = False


def solve(
    game: Game,
    *,
    nodes: int | None = None,
    seconds: float | None = None,
    prover: Prover | None = None,
    on_progress: OnProgress = no_progress,
) -> Solution:
    """Decide every legal move exactly, as far as the budget goes.

    With neither `nodes` nor `seconds`, the solver has 10 seconds.

    Args:
        game: The position, which is left as it was. A finished game is a loss.
        nodes: The most positions to visit. This gives the same answer on every run.
        seconds: The most time to take. `math.inf` sets no limit.
        prover: A solver that brings the proofs of its earlier searches with it.
        on_progress: Called with a stage's name, the moves decided so far and all the moves.

    Returns:
        The verdict for the player to move, and the moves that win, lose or are undecided.

    Raises:
        TypeError: `game` is not a `Game`.
        NocrossError: A budget is not above 0, or the prover is for other rules.
        Interrupted: Ctrl-C came. Its `result` is the solution so far.

    Examples:
        >>> from nocross import Game, Rules, solve
        >>> solution = solve(Game.from_moves([0], Rules(n=4)), nodes=100_000)
        >>> solution.verdict, solution.winning_moves
        ('win', [3, 12])
    """
    if not isinstance(game, Game):
        raise TypeError(f"solve needs a nocross.Game, such as load_game gives, not {game!r}")
    if nodes is None and seconds is None:
        seconds = DEFAULT_SECONDS
    if seconds is not None and not seconds > 0:
        raise NocrossError(f"seconds must be above 0, not {seconds!r}")
    game = game.copy()
    prover = prover or Prover(game.rules)
    meter = Meter(Limit(seconds=seconds, nodes=nodes))
    nodes_before = prover.nodes_searched
    move_count = len(game.legal_moves())
    proofs: MoveProofs = {}
    try:
        on_progress("Deciding moves", 0, move_count)
        for found in prover.prove(game, meter):
            proofs |= found
            on_progress("Deciding moves", len(proofs), move_count)
    except KeyboardInterrupt:
        so_far = _conclude(prover, game, proofs, prover.nodes_searched - nodes_before)
        raise Interrupted(replace(so_far, partial=True)) from None
    return _conclude(prover, game, proofs, prover.nodes_searched - nodes_before)


def decide_moves(
    prover: Prover, game: Game, meter: Meter, *, until_win: bool = False
) -> MoveProofs:
    """Return the proofs of as many moves as the meter allows, or of those up to the first win."""
    proofs: MoveProofs = {}
    for found in prover.prove(game, meter):
        proofs |= found
        if until_win and winning_moves(found):
            break
    return proofs


def winning_moves(proofs: MoveProofs) -> list[int]:
    """Return the moves that win, in ascending order."""
    return sorted(move for move, proof in proofs.items() if proof.wins)


def fastest_win(prover: Prover, game: Game, proofs: MoveProofs, meter: Meter) -> int | None:
    """Return the fewest plies in which a winning move forces the win, or None if unproven.

    A proof's length is only a bound. So this asks for a win that is a round faster than the
    fastest one known, until there is none.
    """
    candidates = winning_moves(proofs)
    fewest = min(proofs[move].plies for move in candidates)
    while fewest > _ROUND_PLIES:
        tested: MoveProofs = {}
        for found in prover.prove(game, meter, candidates, within=fewest - _ROUND_PLIES):
            tested |= found
            if _plies_of_wins(found):
                break
        faster = _plies_of_wins(tested)
        if not faster:
            return fewest if len(tested) == len(candidates) else None
        fewest = min(faster)
    return fewest


def longest_resistance(
    prover: Prover, game: Game, proofs: MoveProofs, meter: Meter
) -> list[int] | None:
    """Return all the moves of a lost position that lose slowest, or None if that is unproven.

    The moves with the longest proofs are given a deadline that is a round earlier. Those that hold
    out until then are the answer. If none does, they all have shorter proofs now.
    """
    plies = _plies_by_move(proofs)
    while True:
        most = max(plies.values())
        longest = [move for move in plies if plies[move] == most]
        if most <= _QUICKEST_LOSS or len(plies) == 1:
            return longest
        tested: MoveProofs = {}
        for found in prover.prove(game, meter, longest, within=most - _ROUND_PLIES):
            tested |= found
        if len(tested) < len(longest):
            return None
        if holding := [move for move in longest if tested[move].wins]:
            return holding
        plies |= _plies_by_move(tested)


def _conclude(prover: Prover, game: Game, proofs: MoveProofs, nodes: int) -> Solution:
    """Return what the moves decided so far amount to."""
    winning = winning_moves(proofs)
    losing = sorted(move for move, proof in proofs.items() if not proof.wins)
    undecided = [move for move in game.legal_moves() if move not in proofs]
    verdict: Verdict
    if winning:
        verdict = "win"
    elif undecided:
        verdict = "unknown"
    else:
        verdict = "loss"
    line = [] if verdict == "unknown" else _line(prover, game.copy(), proofs)
    return Solution(verdict, winning, losing, undecided, line, nodes)


def _line(prover: Prover, game: Game, proofs: MoveProofs) -> list[int]:
    """Play on, the winner by the shortest proof at hand and the loser by the longest."""
    first = len(game.moves)
    meter = Meter(Limit(nodes=_LINE_NODES))
    while proofs:
        plies = _plies_by_move(proofs)
        if winning := winning_moves(proofs):
            game.push(min(winning, key=lambda move: plies[move]))
        elif len(proofs) == len(game.legal_moves()):
            game.push(max(plies, key=lambda move: plies[move]))
        else:
            break
        proofs = decide_moves(prover, game, meter, until_win=True)
    return game.moves[first:]


def _plies_by_move(proofs: MoveProofs) -> dict[int, int]:
    """Return the lengths of the proofs that end the game, in ascending order of their moves."""
    ending = [move for move in sorted(proofs) if proofs[move].plies != BY_DEADLINE]
    return {move: proofs[move].plies for move in ending}


def _plies_of_wins(proofs: MoveProofs) -> list[int]:
    """Return the lengths of the wins that end the game."""
    return [proof.plies for proof in proofs.values() if proof.wins and proof.plies != BY_DEADLINE]
