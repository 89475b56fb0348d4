import json
import pickle
from bisect import bisect_left
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binom, chisquare

from nocross import Game, Rules, make_agent
from nocross.arena.gate import GATE_GAMES, run_gate, sign_test
from nocross.arena.match import MatchResult, PlayedGame, play_match
from nocross.game.game import compiled
from nocross.game.sampling import new_random_state
from nocross.search import uct
from nocross.search.deep_lookahead import lookahead_choice
from nocross.search.limit import Limit
from nocross.search.lookahead import choose_by_lookahead
from nocross.search.tree import ROOT, UNPROVEN, children_of_root, new_tree

from common import actions, random_positions, vectors


def outcome(game, move, plies):
    """Plain negamax: positive for a win within `plies`, negative for a loss; sooner is larger."""
    game.push(move)
    replies = game.legal_moves()
    value = plies
    if replies:
        value = -max(outcome(game, reply, plies - 1) for reply in replies) if plies > 1 else 0
    game.pop()
    return value


def mover_wins(game):
    return any(
        not mover_wins(Game.from_moves([*game.moves, m], game.rules)) for m in game.legal_moves()
    )


def endgames(n, count):
    positions = random_positions(Rules(n=n), seed=n, games=200)
    return [game for game in positions if game.moves and 0 < len(game.legal_moves()) < 7][:count]


@pytest.mark.parametrize("plies", [1, 2, 3, 4, 5])
def test_lookahead_plays_exactly_the_best_moves(plies):
    agent = make_agent(f"lookahead:{plies}", seed=0)
    for game in endgames(4, 50):
        values = {move: outcome(game, move, plies) for move in game.legal_moves()}
        best = {move for move, value in values.items() if value == max(values.values())}
        assert {agent.select_move(game) for _ in range(80)} == best


@pytest.mark.parametrize("plies", [5, 7, 8, 9])
def test_lookahead_in_steps_plays_as_the_compiled_one(plies):
    ours, theirs = new_random_state(plies), new_random_state(plies)
    for game in random_positions(Rules(n=4), seed=plies, games=6):
        if not game.is_over:
            expected = choose_by_lookahead(*compiled(game), plies, theirs)
            assert (lookahead_choice(game, plies, ours), ours) == (expected, theirs)


@pytest.mark.parametrize("puzzle", vectors("puzzles"))
def test_lookahead_finds_the_fastest_win(puzzle):
    game = Game.from_moves(actions(puzzle["path"]))
    move = make_agent(f"lookahead:{puzzle['win_in']}", seed=0).select_move(game)
    assert move in actions(puzzle["fastest_moves"])


@pytest.mark.parametrize("spec", ["random", "lookahead:4", "uct:50"])
def test_baselines_pick_the_start_uniformly(spec):
    agent, game = make_agent(spec, seed=1), Game()
    counts = np.bincount([agent.select_move(game) for _ in range(4000)], minlength=196)
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("spec", ["random", "lookahead:2", "uct:1", "uct:100"])
def test_agents_are_seeded_legal_and_leave_the_game_alone(spec):
    *games, finished = random_positions(seed=2)

    def choices(seed):
        agent = make_agent(spec, seed=seed)
        return [agent.select_move(game) for game in games]

    assert choices(1) == choices(1) != choices(2)
    assert [len(game.moves) for game in games] == list(range(len(games)))
    for game, move in zip(games, choices(3), strict=True):
        assert type(move) is int
        assert move in game.legal_moves()
    with pytest.raises(ValueError, match="over"):
        make_agent(spec).select_move(finished)


def test_uct_proofs_are_true_and_it_plays_a_proven_win():
    agent = make_agent("uct:100000", seed=0)
    for game in endgames(4, 60):
        wins = mover_wins(game)
        tree = uct.search(game, new_random_state(0), Limit(100_000))
        assert tree["winner"][ROOT] == (game.to_move if wins else 1 - game.to_move)
        game.push(agent.select_move(game))
        assert mover_wins(game) != wins


def test_uct_spends_exactly_its_budget():
    tree = uct.search(Game.from_moves([90, 91]), new_random_state(0), Limit(2500))
    assert tree["winner"][ROOT] == UNPROVEN
    assert children_of_root(tree)["visits"].sum() == 2500


def test_uct_goes_on_in_a_full_tree(monkeypatch):
    monkeypatch.setattr(uct, "new_tree", lambda nodes: new_tree(100))
    tree = uct.search(Game.from_moves([90, 91]), new_random_state(0), Limit(3000))
    assert tree["first_child"][0] <= len(tree)
    assert children_of_root(tree)["visits"].sum() == 3000


@pytest.mark.parametrize("seconds_each", [1e-6, 4e-5, 1e-3])
def test_timed_uct_keeps_to_a_clock_that_starts_after_its_set_up(monkeypatch, seconds_each):
    simulate, clock = uct._simulate, [0.0]

    def slow(geo, positions, tree, count, rng):
        clock[0] += count * seconds_each + (0 if clock[0] else 20)  # the first call compiles
        return simulate(geo, positions, tree, count, rng)

    monkeypatch.setattr(uct, "_simulate", slow)
    monkeypatch.setattr("nocross.search.limit.time", SimpleNamespace(monotonic=lambda: clock[0]))
    game = Game.from_moves([90, 91])
    assert make_agent("uct:0.01s").select_move(game) in game.legal_moves()
    assert clock[0] - 20 == pytest.approx(0.01, abs=4 * seconds_each)  # the least round


@pytest.mark.parametrize("spec", ["lookahead:2", "uct:20", "perfect"])
def test_an_agent_plays_on_from_read_only_buffers(spec):
    agent, game, buffers = make_agent(spec, 0), Game.from_moves([0], Rules(n=4)), []
    data = pickle.dumps(agent, 5, buffer_callback=buffers.append)
    copy = pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])
    assert copy.select_move(game) == agent.select_move(game)


@pytest.mark.parametrize(
    "spec", ["uct:0", "utc:5", "missing.onnx", "lookahead", "lookahead:99", "uct:-1s", "uct:0s", ""]
)
def test_a_bad_spec_gets_one_line_with_the_valid_forms(cli, spec):
    error = cli("match", spec, "random").error
    assert repr(spec) in error
    assert "lookahead:D, uct:N" in error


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
    repeated = play_match(Lowest(), Lowest(), 2000, Rules(n=4), seed=0)
    assert repeated.summary()["distinct_games"] == 16
    assert repeated.interval[1] - repeated.interval[0] > 0.3


def test_impossible_openings_are_refused(cli):
    assert "fewer" in cli("match", "random", "random", "--n", 2, "--opening-plies", 5).error


def scored(results):
    return MatchResult(
        tuple(PlayedGame((i,), i % 2 if w else 1 - i % 2, i % 2) for i, w in enumerate(results))
    )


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
    both, neither = as_first * as_second, (1 - as_first) * (1 - as_second)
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
