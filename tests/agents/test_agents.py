import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import chisquare

from nocross import Game, Rules, make_agent
from nocross.game.game import compiled
from nocross.game.sampling import new_random_state
from nocross.search import uct
from nocross.search.limit import Limit
from nocross.search.lookahead import choose_by_lookahead, lookahead_choice
from nocross.search.uct import ROOT, UNPROVEN, children_of_root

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
    ours = new_random_state(plies)
    theirs = new_random_state(plies)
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
    agent = make_agent(spec, seed=1)
    game = Game()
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
    monkeypatch.setattr(uct, "MAX_NODES", 100)
    tree = uct.search(Game.from_moves([90, 91]), new_random_state(0), Limit(3000))
    assert tree["first_child"][uct.HEADER] <= len(tree)
    assert children_of_root(tree)["visits"].sum() == 3000


@pytest.mark.parametrize("seconds_each", [1e-6, 4e-5, 1e-3])
def test_timed_uct_keeps_to_a_clock_that_starts_after_its_set_up(monkeypatch, seconds_each):
    simulate = uct._simulate
    clock = [0.0]

    def slow(geo, positions, tree, count, rng):
        clock[0] += count * seconds_each + (0 if clock[0] else 20)  # the first call compiles
        return simulate(geo, positions, tree, count, rng)

    monkeypatch.setattr(uct, "_simulate", slow)
    monkeypatch.setattr("nocross.search.limit.time", SimpleNamespace(perf_counter=lambda: clock[0]))
    game = Game.from_moves([90, 91])
    assert make_agent("uct:0.01s").select_move(game) in game.legal_moves()
    assert clock[0] - 20 == pytest.approx(0.01, abs=4 * seconds_each)  # the least round


@pytest.mark.parametrize("spec", ["lookahead:2", "uct:20", "perfect"])
def test_an_agent_plays_on_from_read_only_buffers(spec):
    agent = make_agent(spec, 0)
    game = Game.from_moves([0], Rules(n=4))
    buffers = []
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
