"""The promotion gate: is there significant evidence that a candidate beats the best so far?

The test is an exact one-sided sign test on openings. Each is played from both seats, and counts for
the side that did better on it. Openings on which the two did as well are left out. If the two were
equally strong, each of the rest would be a coin toss.
"""

from collections.abc import Callable
from dataclasses import dataclass

from scipy.special import bdtrc

from nocross.agents.protocol import Agent
from nocross.arena.games import MatchResult, play_match
from nocross.game.rules import Rules

GATE_GAMES = 400
SIGNIFICANCE = 0.05
_OPENING_PLIES = 2  # two greedy policies repeat their games, so the openings have to differ


@dataclass(frozen=True)
class GateResult:
    """The games of one gate, and the sign test on them."""

    match: MatchResult  # the candidate's games
    won: int  # the distinct openings on which the candidate did better
    lost: int  # those on which it did worse
    best_match: MatchResult | None = None  # the best's games, where both have played a third

    @property
    def p_value(self) -> float:
        """Return the chance that a candidate no better than the best would do this well."""
        return _p_value(self.won, self.lost)

    @property
    def promoted(self) -> bool:
        """Say whether the candidate is shown to be better."""
        return self.p_value <= SIGNIFICANCE

    @property
    def holds_its_own(self) -> bool:
        """Say whether it is not shown to be worse. Against a third, it must win as often."""
        if self.best_match is None:
            return _p_value(self.lost, self.won) > SIGNIFICANCE
        return self.match.wins >= self.best_match.wins


def sign_test(match: MatchResult) -> GateResult:
    """Test a match on the distinct openings that one side won from both seats."""
    won = 0
    lost = 0
    for pair in match.pairs:
        results = [game.won for game in pair]
        if all(results):
            won += 1
        elif not any(results):
            lost += 1
    return GateResult(match, won, lost)


def run_gate(
    candidate: Agent, best: Agent, rules: Rules, seed: int, games: int = GATE_GAMES
) -> GateResult:
    """Play the candidate against the best, and test the result."""
    return sign_test(_gate_match(candidate, best, rules, seed, games))


def run_gate_against(
    new_opponent: Callable[[], Agent],
    candidate: Agent,
    best: Agent,
    rules: Rules,
    seed: int,
    games: int = GATE_GAMES,
) -> GateResult:
    """Play each of the two against a third on the same openings, and test who won more on each."""
    candidate_match = _gate_match(candidate, new_opponent(), rules, seed, games)
    best_match = _gate_match(best, new_opponent(), rules, seed, games)
    leads = {}  # by the four games of an opening, so that a repeat of them counts once
    for start in range(0, games, 2):
        candidate_pair = candidate_match.games[start : start + 2]
        best_pair = best_match.games[start : start + 2]
        candidate_wins = sum(game.won for game in candidate_pair)
        best_wins = sum(game.won for game in best_pair)
        leads[candidate_pair, best_pair] = candidate_wins - best_wins
    won = sum(lead > 0 for lead in leads.values())
    lost = sum(lead < 0 for lead in leads.values())
    return GateResult(candidate_match, won, lost, best_match)


def _gate_match(first: Agent, second: Agent, rules: Rules, seed: int, games: int) -> MatchResult:
    plies = min(_OPENING_PLIES, rules.n - 2)  # a tiny board has no room for more
    return play_match(first, second, games, rules, seed=seed, opening_plies=plies)


def _p_value(won: int, lost: int) -> float:
    """Return the chance of at least `won` heads in `won + lost` tosses of a fair coin."""
    if won == 0:
        return 1.0
    return float(bdtrc(won - 1, won + lost, 0.5))
