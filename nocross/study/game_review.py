"""Reviewing one game: where it was lost."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from nocross.agents.guided import GuidedAgent
from nocross.agents.players import Player
from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.game.rules import Rules
from nocross.search.analysis import Analysis
from nocross.search.limit import MAX_SIMULATIONS, Limit
from nocross.search.proof.prover import Prover
from nocross.study.analyse import analyst
from nocross.study.verdicts import Decided, decide, decide_backwards
from nocross.support.counts import require_count
from nocross.support.progress import Interrupted, OnProgress, no_progress

MISTAKE_COST = 0.2  # the chance that an unproven move has to lose
LEAST_BETTER_CHANCE = 0.45  # an unproven move that leaves less may well be lost too
SOLVER_WORK = 80_000_000  # nodes times the board's points, to which a node's time is proportional
NODES_SHARE = 1 / 40  # of the solver's nodes, for a brief look at one position
SECOND_LOOK = 4  # times the search's budget, at a better move before it is named
SUREST_ESTIMATE = 0.99
_STILL_OPEN = 0.4  # a player with this chance has not lost the game yet


@dataclass(frozen=True)
class Mistake:
    """If it is `proven`, the position was won, `played` loses and `better` wins."""

    number: int  # its index in the game's moves
    player: int
    played: int
    better: int
    proven: bool
    before: float  # the player's chance with the better move
    after: float  # and with the one that was played

    def text(self, n: int) -> str:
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
    """Entry `k` of a list is about the position before move `k`, and the last about the end."""

    game: Game
    chances: list[float]  # for the player to move; NaN where a partial review did not get to
    winners: list[int | None]  # under best play, where that is proven
    mistakes: list[Mistake]
    partial: bool = False

    @property
    def decided_from(self) -> int | None:
        """The number of the first move from which on one player is proven to win throughout."""
        winner = self.winners[-1]
        number = len(self.winners) - 1
        while number > 0 and self.winners[number - 1] == winner:
            number -= 1
        return None if winner is None else number

    @property
    def deciding_move(self) -> int | None:
        """The number of the loser's mistake from which it never recovered.

        Where no mistake is named, it is the move after which the game is proven lost. It is None
        if the game is open, was lost from the start, or has not been reviewed far enough back.
        """
        if not (decided_from := self.decided_from):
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
        """The mistake that the move of this number is, if it is one."""
        return next((mistake for mistake in self.mistakes if mistake.number == number), None)

    def __str__(self) -> str:
        lines = [mistake.text(self.game.rules.n) for mistake in self.mistakes]
        lines = lines or ["No mistake was found."]
        if (number := self.decided_from) is not None:
            since = f"after move {number - 1}" if number else "from the start"
            lines.append(f"The game is proven won for player {self.winners[-1]} {since}.")
        return "\n".join(lines)

    def summary(self) -> dict[str, Any]:
        """What `nocross review --json` prints for one game."""
        return {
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
    """The player who makes the move of this number. Player 0 makes both move 0 and move 1."""
    return max(number - 1, 0) % 2


def usual_nodes(rules: Rules) -> int:
    """The solver's budget for one game."""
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
    search = analyst(game.rules, model, Limit(simulations, seconds), None, threads, seed)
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
    def __init__(self, game: Game, search: GuidedAgent, nodes: int) -> None:
        self._game = game
        self._moves = game.moves
        self._search = search
        count = len(self._moves) + 1
        self._positions = [Game.from_moves(self._moves[:k], game.rules) for k in range(count)]
        self._prover = Prover(game.rules)
        self._few_nodes = NODES_SHARE * nodes
        self._nodes = nodes  # for refuting each better move
        self._spare_nodes = 2 * nodes  # and for all of them together
        self._decided = decide_backwards(self._prover, self._positions, nodes)
        self._estimates: dict[int, float] = {}
        self._better: dict[int, int] = {}

    def assess(self, number: int) -> None:
        """Once the position after it has been assessed."""
        game = self._positions[number]
        is_last = number == len(self._moves)
        if number in self._decided:
            return
        if not is_last and self._winner(number + 1) == game.to_move:
            self._decided[number] = Decided(game.to_move, self._moves[number])
            return
        analysis = self._search.analyse(game)
        if analysis.proof and analysis.proof.wins:
            self._decided[number] = Decided(game.to_move, analysis.best)
        elif analysis.proof:
            self._decided[number] = Decided(1 - game.to_move)
        else:
            self._estimates[number] = analysis.chance if is_last else self._weigh(number, analysis)

    def _weigh(self, number: int, analysis: Analysis) -> float:
        """The mover's chance: by hindsight for the move played, unless another is better."""
        game = self._positions[number]
        played = self._chance(number + 1, game.to_move)
        rivals = (m for m in analysis.moves if self._moves[number] not in (m.move, *m.mirrors))
        rival = next(rivals, None)
        if rival is None or rival.chance is None:
            return played
        if rival.chance - played < MISTAKE_COST:
            return max(played, rival.chance) if rival.move == analysis.best else played
        # Hindsight sees further than a search does. Only where a search can tell the two moves
        # apart, and the solver cannot refute the rival, is its estimate worth a claim.
        chance = min(rival.chance, self._chance_with(game, rival.move))
        clearly_better = self._chance_with(game, self._moves[number]) + MISTAKE_COST
        needed = max(clearly_better, LEAST_BETTER_CHANCE)
        if chance >= needed:  # the rival often loses too, just beyond the first search's sight
            chance = min(chance, self._chance_with(game, rival.move, SECOND_LOOK))
        is_told_apart = chance >= needed
        nodes = min(self._nodes, self._spare_nodes) if is_told_apart else self._few_nodes
        began = self._prover.nodes_searched
        found = decide(self._prover, _after(game, rival.move), max(nodes, self._few_nodes))
        self._spare_nodes -= self._prover.nodes_searched - began
        if found is None:
            if is_told_apart:
                self._better[number] = rival.move
            return max(played, chance)
        if found.winner == game.to_move:
            self._decided[number] = Decided(game.to_move, rival.move)
        return played

    def _chance_with(self, game: Game, move: int, budgets: int = 1) -> float:
        """The mover's, by a search of its own after that move."""
        after = _after(game, move)
        usual = self._search.limit
        simulations = usual.simulations and min(budgets * usual.simulations, MAX_SIMULATIONS)
        limit = Limit(simulations, usual.seconds and budgets * usual.seconds, usual.stop)
        chance = 0.0 if after.is_over else self._search.analyse(after, limit).chance
        return chance if after.to_move == game.to_move else 1 - chance

    def _winner(self, number: int) -> int | None:
        return self._decided[number].winner if number in self._decided else None

    def _chance(self, number: int, player: int) -> float:
        if (winner := self._winner(number)) is not None:
            return float(winner == player)
        if number not in self._estimates:
            return math.nan
        chance = min(max(self._estimates[number], 1 - SUREST_ESTIMATE), SUREST_ESTIMATE)
        return chance if self._positions[number].to_move == player else 1 - chance

    def conclusion(self, partial: bool) -> Review:
        self._carry_proofs_forward()
        return self.findings(partial)

    def findings(self, partial: bool) -> Review:
        """What is known so far. It searches nothing, so it changes no later result."""
        numbers = range(len(self._positions))
        chances = [self._chance(number, self._positions[number].to_move) for number in numbers]
        mistakes = list(filter(None, map(self._mistake, numbers[:-1])))
        return Review(self._game, chances, list(map(self._winner, numbers)), mistakes, partial)

    def _carry_proofs_forward(self) -> None:
        """Any move of the loser's, and the winner's winning move, leave the winner as it is."""
        for number, move in enumerate(self._moves):
            if (known := self._decided.get(number)) and number + 1 not in self._decided:
                is_losers = known.winner != self._positions[number].to_move
                if is_losers or move == known.winning_move:
                    found = decide(self._prover, self._positions[number + 1], self._few_nodes)
                    self._decided[number + 1] = found or Decided(known.winner)

    def _mistake(self, number: int) -> Mistake | None:
        player = self._positions[number].to_move
        known = self._decided.get(number)
        before = self._chance(number, player)
        after = self._chance(number + 1, player)
        better = known.winning_move if known else self._better.get(number)
        if better is None or not before - after >= MISTAKE_COST:
            return None
        proven = known is not None and number + 1 in self._decided
        return Mistake(number, player, self._moves[number], better, proven, before, after)
