"""Network-guided search, with evaluators whose answers the tests choose."""

import pickle
from itertools import count

import gymnasium
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from nocross import Game, Rules, make_agent
from nocross.agents import guided
from nocross.agents.guided import GuidedAgent
from nocross.agents.shipped import shipped_model
from nocross.arena.critical import generate_positions
from nocross.arena.grading import grade_agent
from nocross.arena.match import play_seeded_match
from nocross.game.game import compiled
from nocross.game.sampling import new_random_state
from nocross.search.guided.batched_mcts import BatchedMcts, new_searches
from nocross.search.guided.tree_reuse import TreeReuse
from nocross.search.solver import solve
from nocross.search.tree import ROOT, UNPROVEN, children_of_root, new_tree, nodes_used
from nocross.support.errors import NocrossError

from support import StubNetwork, named, random_positions

OPEN_BOARD = Game.from_moves(named("g7 h7"))


def search(game, network, simulations, leaves=1, tree=None, **settings):
    tree = new_tree((simulations + 1) * game.rules.points) if tree is None else tree
    searches = new_searches(1, simulations)
    for name, value in settings.items():
        searches[name] = value
    mcts = BatchedMcts(network, game.rules, 1, leaves, "result", new_random_state(0))
    mcts.grow(compiled(game)[1], tree[None], searches)
    return tree


def test_priors_are_probabilities():
    logits = np.random.default_rng(0).normal(size=196) - 5
    children = children_of_root(search(OPEN_BOARD, StubNetwork(logits=logits), 200))
    np.testing.assert_allclose(children["bonus"], softmax(logits[children["move"]]), rtol=1e-4)
    assert children["visits"].argmax() == children["bonus"].argmax()


@pytest.mark.parametrize("opening", ["", "g7", "g7 h7", "g7 h7 h6"])
@pytest.mark.parametrize("sign", [1, -1])
def test_values_are_backed_up_for_the_right_player(opening, sign):
    """One point is worth 0.8 to whoever draws to it first, or -0.8. Player 0 acts twice."""
    game, (point,) = Game.from_moves(named(opening)), named("i8")

    def value(flat):
        pen_is_there, to_move = flat[:, 196 + point], flat[:, -1]
        return 0.8 * sign * pen_is_there * np.where(to_move == game.to_move, 1, -1)

    logits = 9.0 * (np.arange(196) == point)
    children = children_of_root(search(game, StubNetwork(logits=logits, value=value), 1))
    (child,) = children[children["visits"] > 0]
    assert (child["move"], child["mean"]) == (point, pytest.approx(0.5 + 0.4 * sign))


@pytest.mark.parametrize("leaves", [1, 8])
def test_every_mean_is_seen_from_its_player(leaves):
    network = StubNetwork(value=lambda flat: np.where(flat[:, -1] == 0, 0.6, -0.6))
    tree = search(Game(), network, 600, leaves)
    nodes = tree[ROOT + 1 : nodes_used(tree)]
    nodes = nodes[(nodes["visits"] > 0) & (nodes["winner"] == UNPROVEN)]
    assert set(nodes["player"]) == {0, 1}
    np.testing.assert_allclose(nodes["mean"], np.where(nodes["player"] == 0, 0.8, 0.2), atol=1e-5)
    assert not tree["tried"][ROOT : nodes_used(tree)].any()


@given(st.integers(2, 5), st.integers(0, 1000), st.sampled_from([1, 8]), st.booleans())
def test_proofs_agree_with_the_solver(n, seed, leaves, gumbel):
    rules = Rules(n=n, m=1.5)
    games = [game for game in random_positions(rules, seed) if not game.is_over]
    for game in games[-5:]:
        tree = search(game, StubNetwork(rules), 300, 1 if gumbel else leaves, gumbel=gumbel)
        for child in children_of_root(tree):
            if child["winner"] != UNPROVEN:
                after = Game.from_moves([*game.moves, child["move"]], rules)
                mover_wins = not after.is_over and solve(after).verdict == "win"
                assert mover_wins == (child["winner"] == after.to_move)
        if tree["winner"][ROOT] != UNPROVEN:
            assert (solve(game).verdict == "win") == (tree["winner"][ROOT] == game.to_move)
    assert tree["winner"][ROOT] == game.to_move  # the game's last move was a kill


def test_more_simulations_find_deeper_wins():
    positions = generate_positions(Rules(), 60)
    few, many = (
        grade_agent(GuidedAgent(StubNetwork(), "result", budget), positions) for budget in (1, 500)
    )
    assert few.by_depth[1].share == few.by_depth[3].share == many.by_depth[5].share == 1
    assert many.overall.share > few.overall.share + 0.15


def test_leaves_are_valued_in_batches():
    network = StubNetwork()
    GuidedAgent(network, "result", 512).select_move(OPEN_BOARD)
    assert sum(network.batches) == 1 + 512
    assert np.mean(network.batches) > 10


def test_gumbel_halves_its_shortlist_down_to_the_noisiest_two():
    noise = np.random.default_rng(0).gumbel(size=new_searches(1, 1)["noise"].shape)
    children = children_of_root(search(OPEN_BOARD, StubNetwork(), 48, gumbel=True, noise=noise))
    visits = children["visits"][np.argsort(-noise[0, children["move"]])]
    assert visits.sum() == 48
    assert visits[:2].min() > visits[2:4].max() > visits[4:].max() > 0 == visits[16:].max()


def test_a_reused_tree_gets_a_whole_new_budget():
    network, memory, game = StubNetwork(logits=-np.arange(196.0)), TreeReuse(), OPEN_BOARD.copy()
    agent = GuidedAgent(network, "result", 100)
    tree = search(game, network, 100, leaves=6)
    move = agent.select_move(game)
    memory.keep(game, tree, move)
    game.push(move)
    game.push(game.legal_moves()[0])
    assert memory.take(game, 0)["visits"][ROOT] > 10

    network.batches.clear()
    agent.select_move(game)
    assert sum(network.batches) == 100  # with a new tree, the root would be one more


def test_no_tree_is_kept_between_games():
    def opening(agent, start):
        game = Game.from_moves(named(start))
        agent.evaluator.batches.clear()
        for _ in range(3):
            game.push(agent.select_move(game))
            game.push(game.legal_moves()[0])
        return game.moves, list(agent.evaluator.batches)

    def new_agent():
        return GuidedAgent(StubNetwork(logits=-np.arange(196.0) / 4), "result", 64)

    veteran = new_agent()
    for start in ("g12 h12", "g12 h12", "m11", "g12 h12"):
        assert opening(veteran, start) == opening(new_agent(), start)


def test_a_time_budget_stops_at_the_first_batch_past_it(monkeypatch):
    network = StubNetwork()
    monkeypatch.setattr(guided.time, "monotonic", count().__next__)
    GuidedAgent(network, "result", seconds=6.5).select_move(OPEN_BOARD)
    assert len(network.batches) == 7


def test_a_shaped_value_is_never_taken_for_a_result(tmp_path):
    def network():
        return StubNetwork(value=lambda flat: np.full(len(flat), np.nan))

    with pytest.raises(NocrossError, match="values that are not finite"):
        GuidedAgent(network(), "result", 10).select_move(OPEN_BOARD)
    agent = GuidedAgent(network(), "shaped", 100, seed=0)
    assert play_seeded_match(agent, "lookahead:2", 30, Rules(), 0).interval[0] > 0.6

    model = onnx.load(shipped_model("ppo"))
    assert make_agent("ppo:8").value_kind == "result"
    next(item for item in model.metadata_props if item.key == "value_kind").value = "shaped"
    onnx.save(model, tmp_path / "a:b.onnx")
    assert make_agent(f"{tmp_path}/a:b.onnx:8").value_kind == "shaped"


def test_search_strengthens_a_shipped_policy():
    positions = generate_positions(Rules(), 150)
    alone, searching = (grade_agent(make_agent(spec), positions) for spec in ("ppo", "ppo:64"))
    assert searching.overall.interval[0] > alone.overall.share


def test_specs_name_a_model_and_a_budget():
    assert make_agent(" PPO:12 ").simulations == 12
    assert make_agent(f"{shipped_model('ppo')}:.25S").seconds == 0.25
    best = pickle.loads(pickle.dumps(make_agent("Best")))
    assert best.evaluator.name == "alphazero"
    assert best.seconds <= 0.5


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("ppo:0", "whole number from 1 to 262144"),
        ("ppo:", "whole number"),
        ("alphazero:1e3", "whole number"),
        ("alphazero:0s", "positive number of seconds"),
        ("missing.onnx:10", "no such file"),
        ("best:10", "none of the valid forms"),
        ("ppo:1:2", "none of the valid forms"),
    ],
)
def test_bad_specs_name_their_cause(spec, cause):
    with pytest.raises(NocrossError, match=cause):
        make_agent(spec)


def test_another_board_or_a_finished_game_is_refused():
    with pytest.raises(NocrossError, match="plays on 14×14, not on 5×5"):
        make_agent("ppo:8").select_move(Game(Rules(n=5)))
    with pytest.raises(NocrossError, match="the game is over"):
        make_agent("ppo:8").select_move(list(random_positions())[-1])


def test_as_an_opponent_it_replays_from_a_state_and_shares_its_runtime():
    env = gymnasium.make("nocross:NoCrossLinesVs-v0", opponent="alphazero:32", seat=1).unwrapped
    env.reset(seed=0)
    state, lines = env.get_state(), []
    for _ in range(2):
        env.set_state(state)
        for _ in range(3):
            env.step(env.game.legal_moves()[-1])
        lines.append(env.game.moves)
    assert lines[0] == lines[1]
    one, other = (make_agent(spec).evaluator for spec in ("alphazero:8", "best"))
    assert one._runtime is other._runtime is pickle.loads(pickle.dumps(one))._runtime
