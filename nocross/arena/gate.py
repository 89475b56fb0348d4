"""The promotion gate: is there significant evidence that a candidate beats the best so far?"""

from dataclasses import dataclass

from scipy.special import bdtrc

from nocross.agents.protocol import Agent
from nocross.arena.match import MatchResult, play_match
from nocross.game.rules import Rules

GATE_GAMES = 400
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class GateResult:
    match: MatchResult
    p_value: float

    @property
    def promoted(self) -> bool:
        return self.p_value <= SIGNIFICANCE


def sign_test(match: MatchResult) -> GateResult:
    """An exact one-sided sign test on the distinct openings that one side won from both seats."""
    won = sum(all(game.won for game in pair) for pair in match.pairs)
    lost = sum(not any(game.won for game in pair) for pair in match.pairs)
    return GateResult(match, float(bdtrc(won - 1, won + lost, 0.5)) if won else 1.0)


def run_gate(
    candidate: Agent, best: Agent, rules: Rules, seed: int, games: int = GATE_GAMES
) -> GateResult:
    # Two greedy policies repeat their games, so the openings have to differ.
    plies = min(2, rules.n - 2)
    return sign_test(play_match(candidate, best, games, rules, seed=seed, opening_plies=plies))
