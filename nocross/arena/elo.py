"""Elo ratings from a table of wins, by the Bradley-Terry model.

Each player has a strength, in logits. A player whose strength leads the opponent's by `d` wins
with the chance `1 / (1 + exp(-d))`, and Elo is the same strength in other units. The misfit of some
strengths is the negative logarithm of the likelihood that they give to the games.

The estimate is the strength with the least misfit, after one drawn game has been added for each
player, which keeps a clean sweep finite. The 95% interval is a profile-likelihood one, on the real
games alone: it holds each strength at which twice the misfit exceeds its least by at most 1.96²,
when all the other players are fitted again.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit

from nocross.arena.games import Z_95, MatchResult

Floats = NDArray[np.float64]

ELO_PER_LOGIT = 400 / math.log(10)
_FURTHEST = 3000  # Elo, at which a loss takes thirty million games


@dataclass(frozen=True)
class Rating:
    """An Elo rating with its 95% interval. An end is infinite if only clean sweeps bear on it."""

    elo: float  # the estimate
    low: float  # the interval's lower end
    high: float  # the interval's upper end

    @property
    def json_interval(self) -> list[float | None]:
        """Return the interval with None for an infinite end, which JSON cannot hold."""
        return [end if math.isfinite(end) else None for end in (self.low, self.high)]


def rated_players(matches: Mapping[tuple[str, str], MatchResult], anchor: str) -> dict[str, Rating]:
    """Rate all the players of some matches, the strongest first, with `anchor` at 0.

    A match counts for the independent games that it is worth.
    """
    names = sorted({name for pairing in matches for name in pairing})
    wins = np.zeros((len(names), len(names)))
    for (first_name, second_name), match in matches.items():
        first = names.index(first_name)
        second = names.index(second_name)
        wins[first, second] = match.effective_games * match.win_rate
        wins[second, first] = match.effective_games * (1 - match.win_rate)
    ratings = dict(zip(names, fit_elo(wins, names.index(anchor)), strict=True))
    strongest_first = sorted(names, key=lambda name: -ratings[name].elo)
    return {name: ratings[name] for name in strongest_first}


def rating_against(matches: Mapping[int, MatchResult]) -> Rating:
    """Rate one player to a whole point, from its matches by the known Elo of each opponent.

    With only one unknown, every candidate rating can simply be tried.
    """
    opponents = list(matches)
    games = np.array([match.effective_games for match in matches.values()])
    win_rates = np.array([match.win_rate for match in matches.values()])
    candidates = np.arange(min(opponents) - _FURTHEST, max(opponents) + _FURTHEST, dtype=float)

    lead = (candidates[:, None] - opponents) / ELO_PER_LOGIT  # [candidate, opponent]
    misfit_of_win = np.logaddexp(0, -lead)
    misfit_of_loss = np.logaddexp(0, lead)
    misfit = misfit_of_win @ (games * win_rates) + misfit_of_loss @ (games * (1 - win_rates))
    misfit_of_draw = (misfit_of_win + misfit_of_loss).mean(axis=1) / 2
    elo = float(candidates[np.argmin(misfit + misfit_of_draw)])

    # An interval that reaches the last candidate on a side has no end there.
    candidates[0] = -math.inf
    candidates[-1] = math.inf
    plausible = candidates[2 * (misfit - misfit.min()) <= Z_95**2]
    return _rating_within(elo, float(plausible.min()), float(plausible.max()))


def fit_elo(wins: Floats, anchor: int) -> list[Rating]:
    """Rate the players relative to `anchor`, where player i beat player j `wins[i, j]` times."""
    players = len(wins)
    is_opponent = 1 - np.eye(players)
    half_a_win_each = is_opponent * 0.5 / (players - 1)  # one draw, shared among the opponents
    strengths, _ = _best_fit(wins + half_a_win_each, np.zeros(players), {anchor: 0.0})
    likeliest, least_misfit = _best_fit(wins, strengths, {anchor: 0.0})
    # Nothing keeps i from being far below j unless a chain of wins leads from i to j.
    has_chain = np.isfinite(shortest_path(wins > 0))

    def interval_end(player: int, direction: float) -> float:
        """Find the Elo, above the likeliest for +1 and below for -1, where the fit gets too bad."""

        def excess(strength: float) -> float:
            _, misfit = _best_fit(wins, likeliest, {anchor: 0.0, player: strength})
            return 2 * (misfit - least_misfit) - Z_95**2

        inside = likeliest[player]
        step = direction
        while excess(inside + step) < 0:
            step *= 2
        return float(brentq(excess, inside, inside + step, xtol=1e-5)) * ELO_PER_LOGIT

    ratings = []
    for player, elo in enumerate((strengths * ELO_PER_LOGIT).tolist()):
        if player == anchor:
            low = high = 0.0
        else:
            low = interval_end(player, -1.0) if has_chain[player, anchor] else -math.inf
            high = interval_end(player, 1.0) if has_chain[anchor, player] else math.inf
        ratings.append(_rating_within(elo, low, high))
    return ratings


def _rating_within(elo: float, low: float, high: float) -> Rating:
    """Widen the interval to hold the estimate, which the added draw may have pulled outside."""
    return Rating(elo, min(low, elo), max(high, elo))


def _best_fit(wins: Floats, start: Floats, fixed: dict[int, float]) -> tuple[Floats, float]:
    """Return the likeliest strengths, given those that are `fixed`, and their misfit."""

    def misfit_and_gradient(strengths: Floats) -> tuple[float, Floats]:
        lead = strengths[:, None] - strengths  # [winner, loser]
        misfit = (wins * np.logaddexp(0, -lead)).sum()
        unexpected_wins = wins * expit(-lead)
        gradient = unexpected_wins.sum(axis=0) - unexpected_wins.sum(axis=1)
        return misfit, gradient

    # Equal bounds hold a strength fixed, and None leaves it free.
    bounds = [(fixed.get(player), fixed.get(player)) for player in range(len(wins))]
    options = {"ftol": 1e-14}
    fit = minimize(
        misfit_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return fit.x, float(fit.fun)
