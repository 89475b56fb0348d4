"""The promotion gate: is there significant evidence that a candidate beats the best so far?"""

from collections.abc import Callable
from dataclasses import dataclass

from scipy.special import bdtrc

from nocross.agents.protocol import Agent
from nocross.arena.games import MatchResult, play_match
from nocross.game.rules import Rules

GATE_GAMES = 400
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class GateResult:
    match: MatchResult  # the candidate's
    won: int  # the distinct openings on which the candidate did better
    lost: int
    best_match: MatchResult | None = None  # the best's, where both have played a third

    @property
    def p_value(self) -> float:
        return _p_value(self.won, self.lost)

    @property
    def promoted(self) -> bool:
        return self.p_value <= SIGNIFICANCE

    @property
    def holds_its_own(self) -> bool:
        """Whether the candidate is not shown to be worse. Against a third, it must win as often."""
        if self.best_match is None:
            return _p_value(self.lost, self.won) > SIGNIFICANCE
        return self.match.wins >= self.best_match.wins


def sign_test(match: MatchResult) -> GateResult:
    """An exact one-sided sign test on the distinct openings that one side won from both seats."""
    won = sum(all(game.won for game in pair) for pair in match.pairs)
    lost = sum(not any(game.won for game in pair) for pair in match.pairs)
    return GateResult(match, won, lost)


def run_gate(
    candidate: Agent, best: Agent, rules: Rules, seed: int, games: int = GATE_GAMES
) -> GateResult:
    return sign_test(_played(candidate, best, rules, seed, games))


def run_gate_against(
    new_opponent: Callable[[], Agent],
    candidate: Agent,
    best: Agent,
    rules: Rules,
    seed: int,
    games: int = GATE_GAMES,
) -> GateResult:
    """Each plays `games` against a third, and the sign test is on their wins by opening."""
    ours = _played(candidate, new_opponent(), rules, seed, games)
    theirs = _played(best, new_opponent(), rules, seed, games)
    leads = {}  # by the four games of an opening, so that a repeat of them counts once
    for start in range(0, games, 2):
        our_pair = ours.games[start : start + 2]
        their_pair = theirs.games[start : start + 2]
        our_wins = sum(game.won for game in our_pair)
        leads[our_pair, their_pair] = our_wins - sum(game.won for game in their_pair)
    won = sum(lead > 0 for lead in leads.values())
    lost = sum(lead < 0 for lead in leads.values())
    return GateResult(ours, won, lost, theirs)


def _played(first: Agent, second: Agent, rules: Rules, seed: int, games: int) -> MatchResult:
    # Two greedy policies repeat their games, so the openings have to differ.
    plies = min(2, rules.n - 2)
    return play_match(first, second, games, rules, seed=seed, opening_plies=plies)


def _p_value(won: int, lost: int) -> float:
    """The chance of winning so often or more, were the two sides equal."""
    return float(bdtrc(won - 1, won + lost, 0.5)) if won else 1.0
