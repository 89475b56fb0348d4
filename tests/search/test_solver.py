import math
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from nocross import Game, Rules
from nocross.agents.baselines import LookaheadAgent
from nocross.agents.perfect import PerfectAgent
from nocross.arena.games import play_match
from nocross.game.reference import Reference
from nocross.game.symmetries import symmetries
from nocross.search.limit import Meter
from nocross.search.proof.prover import Prover
from nocross.search.proof.region import open_points
from nocross.search.solve import decide_moves, fastest_win, solve
from nocross.support.errors import NocrossError

from common import actions, named, random_positions, vectors

ENERGY_RULES = [
    {},
    {"m": 1, "alpha": 0},
    {"m": 1, "alpha": 1},
    {"m": 1.3, "alpha": 0.9},
    {"m": 1.5, "alpha": 1, "Emax": 2.3},
    {"m": 2, "alpha": 0.5},
    {"m": math.sqrt(2), "alpha": 1e-12},
    {"m": 1e200, "alpha": 1, "Emax": 1e300},
]


def brute_force(game):
    """Each move's plies to the end under best play: positive if it wins, negative if it loses."""
    values = {}
    for move in game.legal_moves():
        game.push(move)
        replies = brute_force(game).values()
        game.pop()
        best = max(replies, key=lambda plies: 1 / plies, default=0)
        values[move] = -best - 1 if best > 0 else 1 - best
    return values


def endgames(rules, games, plies=6):
    """Late positions of random games that have few enough continuations for brute force."""
    for seed in range(games):
        positions = list(random_positions(rules, seed))[1:-1]
        yield from (game for game in positions[-plies:] if tree_size(game, 400) < 400)


def tree_size(game, most):
    """Count the positions below this one, but give up at `most`."""
    size = 0
    for move in game.legal_moves():
        size += 1
        if size >= most:
            break
        game.push(move)
        size += tree_size(game, most - size)
        game.pop()
    return size


def assert_line_bears_out(game, solution):
    end = Game.from_moves(game.moves + solution.line, game.rules)
    assert end.winner == (game.to_move if solution.verdict == "win" else 1 - game.to_move)


@pytest.mark.parametrize("known", vectors("solved"))
def test_winning_first_segments_are_the_known_ones(known):
    n = known["n"]
    game = Game.from_moves(actions([known["start"]], n), Rules(n=n))
    solution = solve(game)
    assert solution.winning_moves == sorted(actions(known["winning_first_moves"], n))
    assert_line_bears_out(game, solution)


@pytest.mark.parametrize("puzzle", vectors("puzzles"))
def test_puzzles_have_the_known_depth_and_fastest_moves(puzzle):
    game = Game.from_moves(actions(puzzle["path"]))
    prover = Prover(Rules())
    assert solve(game, nodes=20_000).verdict == "win"
    depth = puzzle["win_in"]
    for within, expected in ((depth, actions(puzzle["fastest_moves"])), (depth - 2, [])):
        if within > 0:
            batches = prover.prove(game, Meter(), within=within)
            wins = [move for found in batches for move in found if found[move].wins]
            assert sorted(wins) == sorted(expected)


@pytest.mark.parametrize("n", [2, 3, 4, 5])
def test_player_0_wins_from_every_start_on_small_boards(n):
    game = Game(Rules(n=n))
    solution = solve(game)
    assert solution.winning_moves == list(range(n * n))
    assert_line_bears_out(game, solution)


@pytest.mark.parametrize("energy", ENERGY_RULES, ids=str)
@pytest.mark.parametrize("n", [4, 9])
def test_agrees_with_brute_force(n, energy):
    rules = Rules(n=n, **energy)
    prover = Prover(rules)
    perfect = PerfectAgent(0)
    checked = 0
    for game in endgames(rules, 12):
        values = brute_force(game)
        winning = [move for move, plies in values.items() if plies > 0]
        solution = solve(game, prover=prover)
        assert (solution.winning_moves, solution.undecided_moves) == (winning, [])
        assert_line_bears_out(game, solution)
        if winning:
            proofs = decide_moves(prover, game, Meter())
            assert fastest_win(prover, game, proofs, Meter()) == min(map(values.get, winning))
        longest = [move for move, plies in values.items() if plies == min(values.values())]
        assert perfect.best_moves(game) == (winning or longest)
        checked += 1
    assert checked >= 5


def wins_by_plain_search(game):
    for move in game.legal_moves():
        game.push(move)
        loses = wins_by_plain_search(game)
        game.pop()
        if not loses:
            return True
    return False


@pytest.mark.parametrize("energy", [{"m": 1.2, "alpha": 1}, {"m": 1.5, "alpha": 0.9}], ids=str)
def test_proofs_are_not_reused_at_energies_that_change_the_result(energy):
    rules = Rules(n=4, **energy)
    prover = Prover(rules)
    solve(Game(rules), prover=prover)
    for game in random_positions(rules, games=40):
        if len(game.moves) >= 4:
            assert (solve(game, prover=prover).verdict == "win") == wins_by_plain_search(game)


@pytest.mark.parametrize("settings", [{"slots": 4096, "patience": 1.0}, {"patience": math.inf}])
def test_tight_memory_and_alpha_beta_give_the_same_answers(settings):
    rules = Rules(n=5)
    game = Game.from_moves(named("b2", 5), rules)
    assert solve(game, prover=Prover(rules, **settings)).winning_moves == solve(game).winning_moves


def test_a_mirrored_position_has_mirrored_winning_moves():
    rules = Rules(n=5)
    moves = named("b1 c3", 5)
    winning = solve(Game.from_moves(moves, rules)).winning_moves
    for symmetry in range(8):
        image = Game.from_moves(symmetries(5)[symmetry, moves], rules)
        assert solve(image).winning_moves == sorted(symmetries(5)[symmetry, winning])


@pytest.mark.slow
def test_boards_wider_than_256_points():
    games = list(endgames(Rules(n=17), 6))
    assert games
    for game in games:
        winning = [move for move, plies in brute_force(game).items() if plies > 0]
        assert solve(game).winning_moves == winning


@pytest.mark.parametrize("nodes", [1, 5, 60, 700])
def test_a_short_budget_leaves_moves_undecided_but_never_wrong(nodes):
    game = Game.from_moves(named("b2", 5), Rules(n=5))
    exact = solve(game)
    partial = solve(game, nodes=nodes)
    assert partial.undecided_moves
    assert set(partial.winning_moves) <= set(exact.winning_moves)
    assert set(partial.losing_moves) <= set(exact.losing_moves)
    assert partial.verdict == ("win" if partial.winning_moves else "unknown")


@pytest.mark.parametrize("budget", [{"nodes": 500}, {"seconds": 0.05}])
def test_the_full_board_is_unknown(budget):
    solution = solve(Game(), **budget)
    assert (solution.verdict, solution.line) == ("unknown", [])
    assert solution.nodes <= budget.get("nodes", math.inf)


@pytest.mark.parametrize("budget", [{"nodes": 0}, {"seconds": -1}, {"seconds": math.nan}])
def test_an_empty_budget_is_refused(budget):
    with pytest.raises(NocrossError, match="must be above 0"):
        solve(Game(), **budget)


def test_a_finished_game_is_a_loss():
    game = Game.from_moves(named("a1 b1 a2 b2", 2), Rules(n=2))
    assert (solve(game).verdict, solve(game).line) == ("loss", [])


def test_perfect_wins_every_game_as_player_0():
    result = play_match(PerfectAgent(0), LookaheadAgent(4, 0), 40, Rules(n=4), seed=0)
    assert result.summary()["wins_by_seat"][0] == 20


def test_perfect_breaks_ties_at_random_and_by_its_seed():
    game = Game(Rules(n=3))
    first = PerfectAgent(1)
    second = pickle.loads(pickle.dumps(PerfectAgent(1)))
    starts = [first.select_move(game) for _ in range(90)]
    assert starts == [second.select_move(game) for _ in range(90)]
    assert len(Counter(starts)) == 9


def test_perfect_says_when_its_budget_is_too_small():
    with pytest.raises(NocrossError, match="cannot solve this 14×14 position within 1,000 nodes"):
        PerfectAgent(0, nodes=1000).select_move(Game())


@pytest.mark.slow
def test_perfect_spends_little_on_an_open_board():
    with pytest.raises(NocrossError, match="26×26 position within 14,180 nodes"):
        PerfectAgent().select_move(Game(Rules(n=26)))


def test_the_open_points_are_those_that_the_reference_can_reach():
    rules = Rules(n=7, m=3, Emax=3)  # the count takes every hop to have full energy
    reference = Reference(rules)
    for game in list(random_positions(rules, seed=4))[1:]:
        reference = reference.after(game.path[-1])
        assert open_points(game) == len(reference.reachable())


def test_threads_can_share_perfect():
    games = [Game.from_moves([start], Rules(n=4)) for start in range(16)] * 3
    agent = PerfectAgent()
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(agent.best_moves, games))
    assert found == [solve(game).winning_moves for game in games[:16]] * 3


def test_a_prover_never_mixes_two_searches():
    prover = Prover(Rules(n=4))
    game = Game.from_moves([0], Rules(n=4))
    first = prover.prove(game, Meter())
    next(first)
    solve(Game.from_moves([5, 6], Rules(n=4)), prover=prover)
    with pytest.raises(NocrossError, match="one search at a time"):
        next(first)
    with pytest.raises(NocrossError, match=r"not legal here: \[0, 9999\]"):
        next(prover.prove(game, Meter(), [0, 1, 9999]))


def test_without_a_budget_an_open_board_is_given_up(monkeypatch):
    monkeypatch.setattr("nocross.search.solve.DEFAULT_SECONDS", 0.05)
    assert solve(Game()).verdict == "unknown"
