"""Matches, their openings and their intervals, and the gate."""

import json
from bisect import bisect_left
from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

import nocross
from nocross import Interrupted, Rules, make_agent, symmetries
from nocross.arena.games import MatchResult, PlayedGame, play_match
from nocross.arena.gate import GATE_GAMES, run_gate, sign_test


def test_match_reproduces_the_known_result(cli):
    result = json.loads(cli("match", "lookahead:2", "random", "--games", 1000, "--json").out)
    assert result["interval"][0] < 0.89 < result["interval"][1] < result["interval"][0] + 0.05
    assert result["games_by_seat"] == [500, 500]
    assert sum(result["wins_by_seat"]) == result["wins"]
    assert result["distinct_games"] > 990


class Lowest:
    def select_move(self, game):
        return game.legal_moves()[0]


def test_openings_are_shared_by_both_seats_and_repeats_count_once():
    result = play_match(Lowest(), make_agent("random", seed=0), 6, Rules(), seed=0, opening_plies=3)
    assert [game.seat for game in result.games] == [0, 1] * 3
    assert len({game.moves[:4] for game in result.games}) == 3
    repeated = play_match(Lowest(), Lowest(), 2000, Rules(n=2), seed=0)
    assert repeated.summary()["distinct_games"] == 4
    assert repeated.interval[1] - repeated.interval[0] > 0.3


def test_impossible_openings_are_refused(cli):
    assert "fewer" in cli("match", "random", "random", "--n", 2, "--opening-plies", 5).error


def scored(results):
    """A match of distinct games from alternating seats, each won or lost as `results` say."""
    games = []
    for index, won in enumerate(results):
        seat = index % 2
        winner = seat if won else 1 - seat
        games.append(PlayedGame((index,), winner, seat))
    return MatchResult(tuple(games))


def match_of(won, lost, split):
    """So many distinct openings won from both seats, lost from both, and won from one."""
    return scored([True] * 2 * won + [False] * 2 * lost + [True, False] * split)


@cache
def wins_needed(decisive):
    def promotes(won):
        return sign_test(match_of(won, decisive - won, GATE_GAMES // 2 - decisive)).promoted

    return bisect_left(range(decisive + 1), True, key=promotes)


def promotion_rate(as_first, as_second):
    """The exact chance of passing a gate, given the chance of winning from each seat."""
    both = as_first * as_second
    neither = (1 - as_first) * (1 - as_second)
    decisive = np.arange(GATE_GAMES // 2 + 1)
    passes = binom.sf([wins_needed(d) - 1 for d in decisive], decisive, both / (both + neither))
    return binom.pmf(decisive, GATE_GAMES // 2, both + neither) @ passes


@pytest.mark.parametrize("seat_edge", [0.0, 0.1, 0.35])
def test_the_gate_passes_few_clones_and_most_60_percent_candidates(seat_edge):
    assert 0.02 < promotion_rate(0.5 + seat_edge, 0.5 - seat_edge) <= 0.05
    assert promotion_rate(0.6 + seat_edge, 0.6 - seat_edge) >= 0.8


def test_the_gate_counts_a_repeated_pair_once():
    assert not sign_test(MatchResult(match_of(2, 0, 0).games * 100)).promoted


def test_intervals_cover_the_true_rate():
    rng = np.random.default_rng(0)
    edges = rng.uniform(-0.25, 0.25, (1000, 50, 1)) * [1, -1]  # each opening favours one seat
    intervals = [scored((rng.random(e.shape) < 0.7 + e).ravel()).interval for e in edges]
    assert 0.93 < np.mean([low < 0.7 < high for low, high in intervals]) < 0.98


def test_the_gate_on_real_games():
    clone = run_gate(Lowest(), Lowest(), Rules(), seed=0)
    assert not clone.promoted
    assert clone.match.summary()["distinct_games"] > 190
    agents = make_agent("lookahead:1", seed=0), make_agent("random", seed=1)
    assert run_gate(*agents, Rules(), seed=0).promoted


def highest(game):
    return game.legal_moves()[-1]


def unlike_games(games):
    """How many there are, mirror images apart."""
    return len({min(map(tuple, symmetries()[:, game.moves].tolist())) for game in games})


def test_players_without_randomness_play_distinct_games():
    result = nocross.match(Lowest(), highest, 1000)
    assert unlike_games(result.games) == 1000
    assert result.opening_plies == 2
    rated = nocross.rate({"low": Lowest(), "high": highest}, 200)
    assert unlike_games(rated.matches["high", "low"].games) == 200


@pytest.mark.parametrize("spec", ["lookahead:1", "tactics", "alphazero-v2:t1"])
def test_a_player_that_varies_gets_the_openings_asked_for(spec):
    assert nocross.match(spec, Lowest(), 40).opening_plies == 0


class Tiring:
    """Wins the short games and loses the long ones. Ctrl-C comes after so many of its moves."""

    def __init__(self, moves, seed):
        self.moves = moves
        self.early = make_agent("lookahead:1", seed)
        self.late = make_agent("random", seed)

    def select_move(self, game):
        self.moves -= 1
        if self.moves == 0:
            raise KeyboardInterrupt
        agent = self.late if len(game.moves) > 12 else self.early
        return agent.select_move(game)

    def select_moves(self, games):
        return [self.select_move(game) for game in games]


def test_a_stopped_match_is_unbiased_and_keeps_games_in_proportion():
    def length(result):
        return np.mean([len(game.moves) for game in result.games])

    player = Tiring(0, 0)
    rules = Rules(n=8)
    whole = nocross.match(player, "random", 2000, rules=rules)
    moves_a_game = -player.moves / 2000
    lengths = []
    rates = []
    for seed, share in enumerate(np.random.default_rng(0).uniform(0.2, 0.9, 40)):
        with pytest.raises(Interrupted) as stop:
            nocross.match(
                Tiring(int(200 * share * moves_a_game), seed), "random", seed=seed, rules=rules
            )
        lengths.append(length(stop.value.result))
        rates.append(stop.value.result.win_rate)
        assert 0.55 < len(stop.value.result.games) / (200 * share) < 1.2
    assert np.mean(lengths) == pytest.approx(length(whole), rel=0.03)
    assert np.mean(rates) == pytest.approx(whole.win_rate, abs=0.025)
