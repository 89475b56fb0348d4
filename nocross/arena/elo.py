"""Elo ratings from a table of wins, by the Bradley-Terry model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit

from nocross.arena.games import Z_95, MatchResult

Matrix = NDArray[np.float64]

ELO_PER_LOGIT = 400 / math.log(10)
_FURTHEST = 3000  # Elo, at which a loss takes thirty million games


@dataclass(frozen=True)
class Rating:
    """With a 95% interval. An end is infinite where only clean sweeps bear on it."""

    elo: float
    low: float
    high: float

    @property
    def json_interval(self) -> list[float | None]:
        return [end if math.isfinite(end) else None for end in (self.low, self.high)]


def rated_players(matches: Mapping[tuple[str, str], MatchResult], anchor: str) -> dict[str, Rating]:
    """The strongest first. A match counts for the independent games that it is worth."""
    names = sorted({name for pairing in matches for name in pairing})
    wins = np.zeros((len(names), len(names)))
    for (a, b), match in matches.items():
        wins[names.index(a), names.index(b)] = match.effective_games * match.win_rate
        wins[names.index(b), names.index(a)] = match.effective_games * (1 - match.win_rate)
    rated = zip(names, fit_elo(wins, names.index(anchor)), strict=True)
    return dict(sorted(rated, key=lambda entry: -entry[1].elo))


def rating_against(matches: Mapping[int, MatchResult]) -> Rating:
    """To a whole point, from matches against opponents of known Elo. Otherwise as `fit_elo`."""
    elos = np.arange(min(matches) - _FURTHEST, max(matches) + _FURTHEST, dtype=float)
    lead = (elos[:, None] - list(matches)) / ELO_PER_LOGIT
    games, rates = np.array([(m.effective_games, m.win_rate) for m in matches.values()]).T
    of_win, of_loss = np.logaddexp(0, -lead), np.logaddexp(0, lead)
    misfit = of_win @ (games * rates) + of_loss @ (games * (1 - rates))
    elo = elos[np.argmin(misfit + (of_win + of_loss).mean(axis=1) / 2)]
    elos[[0, -1]] = -math.inf, math.inf
    likely = [elo, *elos[2 * (misfit - misfit.min()) <= Z_95**2]]
    return Rating(float(elo), float(min(likely)), float(max(likely)))


def fit_elo(wins: Matrix, anchor: int) -> list[Rating]:
    """Ratings relative to `anchor`, where player i beat player j `wins[i, j]` times.

    For the estimates, each player has one drawn game added, shared among its opponents, which
    keeps a clean sweep finite. The intervals are profile-likelihood ones, on the real games alone.
    """
    count = len(wins)
    with_draws = wins + (1 - np.eye(count)) * 0.5 / (count - 1)
    strengths = _best_fit(with_draws, np.zeros(count), {anchor: 0.0})[0]
    likeliest, least_misfit = _best_fit(wins, strengths, {anchor: 0.0})
    # Nothing keeps i from being far below j unless a chain of wins leads from i to j.
    chained = np.isfinite(shortest_path(wins > 0))

    def limit(player: int, direction: int) -> float:
        if not (chained[anchor, player] if direction > 0 else chained[player, anchor]):
            return direction * math.inf

        def excess(strength: float) -> float:
            misfit = _best_fit(wins, likeliest, {anchor: 0.0, player: strength})[1]
            return 2 * (misfit - least_misfit) - Z_95**2

        inside, step = likeliest[player], float(direction)
        while excess(inside + step) < 0:
            step *= 2
        return float(brentq(excess, inside, inside + step, xtol=1e-5)) * ELO_PER_LOGIT

    ratings = []
    for player, elo in enumerate((strengths * ELO_PER_LOGIT).tolist()):
        low, high = (0.0, 0.0) if player == anchor else (limit(player, -1), limit(player, 1))
        ratings.append(Rating(elo, min(low, elo), max(high, elo)))
    return ratings


def _best_fit(wins: Matrix, start: Matrix, fixed: dict[int, float]) -> tuple[Matrix, float]:
    """The likeliest strengths, in logits, given those that are `fixed`, and their misfit."""

    def misfit(strengths: Matrix) -> tuple[float, Matrix]:
        lead = strengths[:, None] - strengths
        surprise = wins * expit(-lead)
        return (wins * np.logaddexp(0, -lead)).sum(), surprise.sum(axis=0) - surprise.sum(axis=1)

    bounds = [(fixed.get(player), fixed.get(player)) for player in range(len(wins))]
    fit = minimize(
        misfit, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-14}
    )
    return fit.x, float(fit.fun)
