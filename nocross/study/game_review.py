"""Reviewing one game: where it was lost.

The review goes backwards, since a game's end is the easiest part to be sure of. The solver decides
positions until it gives out. From there a position's chance is that of the position after it, which
is hindsight, unless the search finds a better move. A move is a mistake if it costs MISTAKE_COST of
its player's chance, and a better move can be named.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from nocross.agents.guided import GuidedAgent
from nocross.agents.players import Player
from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.game.rules import Rules
from nocross.search.analysis import AnalysedMove, Analysis
from nocross.search.limit import MAX_SIMULATIONS, Limit
from nocross.search.proof.prover import Prover
from nocross.study.analyse import analyst
from nocross.study.verdicts import Decided, decide, decide_backwards
from nocross.support.errors import require_count
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import Interrupted, OnProgress, no_progress

MISTAKE_COST = 0.2  # the chance that an unproven move has to lose
LEAST_BETTER_CHANCE = 0.45  # an unproven move that leaves less may well be lost too
SOLVER_WORK = 80_000_000  # nodes times the board's points, to which a node's time is proportional
NODES_SHARE = 1 / 40  # of the solver's nodes, for a brief look at one position
SECOND_LOOK = 4  # times the search's budget, at a better move before it is named
SUREST_ESTIMATE = 0.99  # so that no estimate passes for a proof
_STILL_OPEN = 0.4  # a player with this chance has not lost the game yet


@dataclass(frozen=True)
class Mistake:
    """A move that cost its player much of their chance to win.

    Attributes:
        number: Its index in the game's moves.
        player: Who made it.
        played: The action.
        better: An action that would have kept the chance.
        proven: Whether it is proven that `better` wins and `played` loses.
        before: The player's chance with the better move.
        after: The player's chance with the one that was played.
    """

    number: int
    player: int
    played: int
    better: int
    proven: bool
    before: float
    after: float

    def text(self, n: int) -> str:
        """Describe the mistake.

        Args:
            n: The board's side, for the points' names.

        Returns:
            One sentence, which says what is proven and what is an estimate.
        """
        played = point_name(self.played, n)
        better = point_name(self.better, n)
        move = f"Move {self.number}, {played} by player {self.player},"
        if self.proven:
            return f"{move} threw away a proven win: {better} wins."
        cost = f"leaves an estimated {self.after:.0%}" if self.after else "is proven to lose"
        if self.before == 1:
            return f"{move} {cost}, and {better} is proven to win."
        return f"{move} {cost}, and {better} leaves an estimated {self.before:.0%}."


@dataclass(frozen=True)
class Review:
    """Who was winning at each point of a game, and the moves that changed it.

    Entry `k` of `chances` and `winners` is about the position before move `k`, and the last entry
    is about the end.

    Attributes:
        game: The game.
        chances: The chance of the player to move. It is NaN where a partial review did not get to.
        winners: Who wins under best play, or None where that is not proven.
        mistakes: The mistakes, in the order of their moves.
        partial: Whether the review stopped before the start of the game.
    """

    game: Game
    chances: list[float]
    winners: list[int | None]
    mistakes: list[Mistake]
    partial: bool = False

    @property
    def decided_from(self) -> int | None:
        """The number of the first move from which on one player is proven to win throughout."""
        winner = self.winners[-1]
        if winner is None:
            return None
        number = len(self.winners) - 1
        while number > 0 and self.winners[number - 1] == winner:
            number -= 1
        return number

    @property
    def deciding_move(self) -> int | None:
        """The number of the loser's mistake from which it never recovered.

        Where no mistake is named, it is the move after which the game is proven lost. It is None
        if the game is open, was lost from the start, or has not been reviewed far enough back.
        """
        decided_from = self.decided_from
        if decided_from is None or decided_from == 0:
            return None
        winner = self.winners[-1]
        blamed = {mistake.number for mistake in self.mistakes if mistake.player != winner}
        for number in reversed(range(decided_from)):
            if number in blamed:
                return number
            chance = self.chances[number]
            if math.isnan(chance):
                return None
            losers_chance = 1 - chance if mover_of(number) == winner else chance
            if losers_chance >= _STILL_OPEN:
                break
        return decided_from - 1

    def mistake_at(self, number: int) -> Mistake | None:
        """Look up whether a move is a mistake.

        Args:
            number: The move's index in the game's moves.

        Returns:
            The mistake, or None if the move is not one.
        """
        return next((mistake for mistake in self.mistakes if mistake.number == number), None)

    def __str__(self) -> str:
        lines = [mistake.text(self.game.rules.n) for mistake in self.mistakes]
        if not lines:
            lines.append("No mistake was found.")
        number = self.decided_from
        if number is not None:
            since = f"after move {number - 1}" if number else "from the start"
            lines.append(f"The game is proven won for player {self.winners[-1]} {since}.")
        return "\n".join(lines)

    def summary(self) -> dict[str, Any]:
        """Give the review as plain data.

        Returns:
            What `nocross review --json` prints for one game.
        """
        return {
            **WRITTEN_BY,
            "rules": asdict(self.game.rules),
            "moves": self.game.moves,
            "chances": [None if math.isnan(chance) else chance for chance in self.chances],
            "winners": self.winners,
            "mistakes": [asdict(mistake) for mistake in self.mistakes],
            "decided_from": self.decided_from,
            "deciding_move": self.deciding_move,
            "partial": self.partial,
        }


def mover_of(number: int) -> int:
    """Return who makes the move of this number. Player 0 makes both move 0 and move 1."""
    return max(number - 1, 0) % 2


def usual_nodes(rules: Rules) -> int:
    """Return the solver's budget for one game, which takes about as long on any board."""
    return SOLVER_WORK // rules.points


def review_game(
    game: Game,
    model: Player | None = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    nodes: int | None = None,
    threads: int = 1,
    seed: int | None = 0,
    on_progress: OnProgress = no_progress,
) -> Review:
    """Go back through a game with the solver, and with the search where the solver gives out.

    The arguments are those of `nocross.review`. Ctrl-C raises `Interrupted`.
    """
    nodes = usual_nodes(game.rules) if nodes is None else nodes
    require_count("nodes", nodes, 1)
    search = analyst(game.rules, model, Limit(simulations, seconds), threads=threads, seed=seed)
    total = len(game.moves) + 1
    on_progress("Reviewing", 0, total)
    reviewer = _Reviewer(game.copy(), search, nodes)
    try:
        for done, number in enumerate(reversed(range(total)), 1):
            reviewer.assess(number)
            on_progress("Reviewing", done, total)
    except KeyboardInterrupt:
        raise Interrupted(reviewer.conclusion(partial=True)) from None
    return reviewer.conclusion(partial=False)


def unfolding_review(game: Game, model: Player | None = None, threads: int = 1) -> Iterator[Review]:
    """Yield a partial review after each position, from the end backwards, and then the whole.

    A game is mostly decided near its end, so its deciding move is known long before the rest.
    """
    search = analyst(game.rules, model, threads=threads)
    reviewer = _Reviewer(game.copy(), search, usual_nodes(game.rules))
    for number in reversed(range(len(game.moves) + 1)):
        reviewer.assess(number)
        yield reviewer.findings(partial=True)
    yield reviewer.conclusion(partial=False)


def _after(game: Game, move: int) -> Game:
    return Game.from_moves([*game.moves, move], game.rules)


class _Reviewer:
    """What is known about one game. Position `k` is the one before move `k`."""

    def __init__(self, game: Game, search: GuidedAgent, nodes: int) -> None:
        self._game = game
        self._moves = game.moves
        self._search = search
        lengths = range(len(self._moves) + 1)
        self._positions = [Game.from_moves(self._moves[:length], game.rules) for length in lengths]
        self._prover = Prover(game.rules)
        self._few_nodes = NODES_SHARE * nodes
        self._nodes = nodes  # for refuting each better move
        self._spare_nodes = 2 * nodes  # and for all of them together

        # These three are by the position's number.
        self._decided = decide_backwards(self._prover, self._positions, nodes)
        self._estimates: dict[int, float] = {}  # the mover's chance, where nothing is proven
        self._better: dict[int, int] = {}  # a move that is clearly better, though not proven

    def assess(self, number: int) -> None:
        """Decide or estimate a position, once the one after it has been assessed."""
        if number in self._decided:
            return
        game = self._positions[number]
        is_last = number == len(self._moves)
        if not is_last and self._winner(number + 1) == game.to_move:
            self._decided[number] = Decided(game.to_move, self._moves[number])
            return
        analysis = self._search.analyse(game)
        if analysis.proof and analysis.proof.wins:
            self._decided[number] = Decided(game.to_move, analysis.best)
        elif analysis.proof:
            self._decided[number] = Decided(1 - game.to_move)
        elif is_last:
            self._estimates[number] = analysis.chance
        else:
            self._estimates[number] = self._weigh(number, analysis)

    def findings(self, partial: bool) -> Review:
        """Return what is known so far. It searches nothing, so it changes no later result."""
        chances = []
        winners = []
        for number, game in enumerate(self._positions):
            chances.append(self._chance(number, game.to_move))
            winners.append(self._winner(number))
        verdicts_on_moves = [self._mistake(number) for number in range(len(self._moves))]
        mistakes = [mistake for mistake in verdicts_on_moves if mistake]
        return Review(self._game, chances, winners, mistakes, partial)

    def conclusion(self, partial: bool) -> Review:
        """Return the findings, with all that follows from the proofs among them."""
        self._carry_proofs_forward()
        return self.findings(partial)

    def _weigh(self, number: int, analysis: Analysis) -> float:
        """Return the mover's chance: by hindsight for the move played, unless another is better."""
        mover = self._positions[number].to_move
        by_hindsight = self._chance(number + 1, mover)
        rival = _best_other_than(analysis, self._moves[number])
        if rival is None or rival.chance is None:
            return by_hindsight
        if rival.chance - by_hindsight >= MISTAKE_COST:
            return self._test_rival(number, rival.move, rival.chance, by_hindsight)
        if rival.move == analysis.best:
            return max(by_hindsight, rival.chance)
        return by_hindsight

    def _test_rival(self, number: int, rival: int, chance: float, by_hindsight: float) -> float:
        """Test a move whose `chance` seems far above the played one's, and return the mover's.

        Hindsight sees further than a search does, so the rival may only seem better. It is named
        only where searches of the same length tell the two apart, and the solver cannot refute it.
        """
        game = self._positions[number]
        chance = min(chance, self._chance_with(game, rival))
        clearly_better = self._chance_with(game, self._moves[number]) + MISTAKE_COST
        needed = max(clearly_better, LEAST_BETTER_CHANCE)
        if chance >= needed:  # the rival often loses too, just beyond the first search's sight
            chance = min(chance, self._chance_with(game, rival, SECOND_LOOK))
        is_told_apart = chance >= needed

        found = self._solve_rival(game, rival, is_told_apart)
        if found is None:
            if is_told_apart:
                self._better[number] = rival
            return max(by_hindsight, chance)
        if found.winner == game.to_move:
            self._decided[number] = Decided(game.to_move, rival)
        return by_hindsight

    def _solve_rival(self, game: Game, rival: int, is_to_be_named: bool) -> Decided | None:
        """Put a move to the solver: briefly, unless the review is about to recommend it."""
        nodes = self._few_nodes
        if is_to_be_named:
            nodes = max(min(self._nodes, self._spare_nodes), self._few_nodes)
        nodes_before = self._prover.nodes_searched
        found = decide(self._prover, _after(game, rival), nodes)
        self._spare_nodes -= self._prover.nodes_searched - nodes_before
        return found

    def _chance_with(self, game: Game, move: int, budgets: int = 1) -> float:
        """Return the mover's chance with a move, by a search of so many usual budgets after it."""
        after = _after(game, move)
        next_movers_chance = 0.0
        if not after.is_over:
            limit = _times(self._search.limit, budgets)
            next_movers_chance = self._search.analyse(after, limit).chance
        return next_movers_chance if after.to_move == game.to_move else 1 - next_movers_chance

    def _winner(self, number: int) -> int | None:
        return self._decided[number].winner if number in self._decided else None

    def _chance(self, number: int, player: int) -> float:
        """Return a player's chance in a position. Only a proof gives 0 or 1, and NaN is unknown."""
        winner = self._winner(number)
        if winner is not None:
            return 1.0 if winner == player else 0.0
        if number not in self._estimates:
            return math.nan
        chance = min(max(self._estimates[number], 1 - SUREST_ESTIMATE), SUREST_ESTIMATE)
        return chance if self._positions[number].to_move == player else 1 - chance

    def _carry_proofs_forward(self) -> None:
        """Decide the positions after a loser's move or a winning move, which change no winner."""
        for number, move in enumerate(self._moves):
            known = self._decided.get(number)
            if known is None or number + 1 in self._decided:
                continue
            is_losers_move = known.winner != self._positions[number].to_move
            if is_losers_move or move == known.winning_move:
                # The winner is known, but a brief look may find the winning move too.
                found = decide(self._prover, self._positions[number + 1], self._few_nodes)
                self._decided[number + 1] = found or Decided(known.winner)

    def _mistake(self, number: int) -> Mistake | None:
        """Return the move of this number as a mistake, if it costs enough and one is better."""
        player = self._positions[number].to_move
        known = self._decided.get(number)
        before = self._chance(number, player)
        after = self._chance(number + 1, player)
        is_costly = before - after >= MISTAKE_COST  # which it is not where a chance is NaN
        better = known.winning_move if known else self._better.get(number)
        if better is None or not is_costly:
            return None
        proven = known is not None and number + 1 in self._decided
        return Mistake(number, player, self._moves[number], better, proven, before, after)


def _best_other_than(analysis: Analysis, played: int) -> AnalysedMove | None:
    """Return the search's best move that is neither the one played nor its mirror image."""
    for analysed in analysis.moves:
        if played != analysed.move and played not in analysed.mirrors:
            return analysed
    return None


def _times(limit: Limit, factor: int) -> Limit:
    """Return a limit with so many times the simulations and the seconds."""
    if limit.simulations:
        limit = replace(limit, simulations=min(factor * limit.simulations, MAX_SIMULATIONS))
    if limit.seconds:
        limit = replace(limit, seconds=factor * limit.seconds)
    return limit
