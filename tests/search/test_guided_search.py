"""Network-guided search, with evaluators whose answers the tests choose."""

import gc
import pickle
import threading
from itertools import count

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import nocross
from nocross import Game, Rules, make_agent
from nocross.agents.guided import GuidedAgent
from nocross.agents.shipped import shipped_model
from nocross.arena.critical import generate_positions
from nocross.arena.marking import grade_agent
from nocross.encoding import compact
from nocross.encoding.observation import Encoding
from nocross.game.sampling import new_random_state
from nocross.search import limit
from nocross.search.guided import enclosures, reuse, subtrees
from nocross.search.guided import search as searches
from nocross.search.guided import tree as trees
from nocross.search.guided.mirrors import mirror_images
from nocross.search.guided.reuse import TreeReuse
from nocross.search.guided.search import GuidedSearch
from nocross.search.guided.tree import ROOT, UNPROVEN, new_tree, size_for, usage_of
from nocross.search.limit import Limit, Meter
from nocross.search.proof.prover import Prover
from nocross.search.proof.zone_search import NODES_PER_NUMBER
from nocross.search.solve import decide_moves, longest_resistance, solve
from nocross.support.errors import NocrossError

from common import ENCLOSED_WIN, WIN_BY_ENCLOSING, StubNetwork, named, random_positions, vectors
from systems import IS_WINDOWS

OPEN_BOARD = Game.from_moves(named("g7 h7"))


def guided(network, simulations, **options):
    """Compiling for a new kind of network calls it, so that is done before a test counts calls."""
    agent = GuidedAgent(network, Limit(simulations), **options)
    agent.analyse(Game(network.rules), Limit(1))
    network.batches.clear()
    return agent


def search(game, network, simulations, threads=1):
    """The analysis, and the tree behind it."""
    tree = new_tree(*size_for(simulations, game.rules.points))
    meter = Meter(Limit(simulations))
    running = GuidedSearch(network, game, tree, meter, threads, new_random_state(0))
    return running.analyse(), tree


def rests_on_a_proof(tree):
    """For each node, whether it or one below it is proven."""
    nodes = tree.nodes[: usage_of(tree)[0]]
    found = nodes["proof"] != UNPROVEN
    for index in reversed(range(ROOT, len(nodes))):  # a child comes after its parent
        child = nodes["first_child"][index]
        while child != trees.NONE:
            found[index] |= found[child]
            child = nodes["sibling"][child]
    return found


@pytest.fixture
def without_the_prover(monkeypatch):
    monkeypatch.setattr(enclosures, "NODES_PER_SIMULATION", 0)
    monkeypatch.setattr(searches, "shorten_proof", lambda *_: None)


def test_priors_are_probabilities():
    logits = np.random.default_rng(0).normal(size=196) - 5
    moves = search(OPEN_BOARD, StubNetwork(logits=logits), 200)[0].moves
    priors = [move.prior for move in moves]
    np.testing.assert_allclose(priors, softmax(logits[[move.move for move in moves]]), rtol=1e-4)
    assert priors[0] == max(priors)
    assert [move.visits for move in moves] == sorted((move.visits for move in moves), reverse=True)


@pytest.mark.parametrize("opening", ["", "g7", "g7 h7", "g7 h7 h6"])
@pytest.mark.parametrize("sign", [1, -1])
def test_values_are_backed_up_for_the_right_player(opening, sign):
    """One point is worth 0.8 to whoever draws to it first, or -0.8. Player 0 acts twice."""
    game = Game.from_moves(named(opening))
    (point,) = named("i8" if opening else "f5")

    def value(flat):
        pen_is_there = flat[:, 196 + point]
        to_move = flat[:, -1]
        return 0.8 * sign * pen_is_there * np.where(to_move == game.to_move, 1, -1)

    logits = 9.0 * (np.arange(196) == point)
    analysis = search(game, StubNetwork(logits=logits, value=value), 1)[0]
    (tried,) = [move for move in analysis.moves if move.chance is not None]
    assert (tried.move, tried.chance) == (point, pytest.approx(0.5 + 0.4 * sign))
    assert (analysis.best, analysis.chance, analysis.simulations) == (point, tried.chance, 1)


@pytest.mark.parametrize(("simulations", "threads"), [(30, 1), (600, 1), (600, 3)])
def test_every_mean_is_seen_from_its_player(simulations, threads):
    network = StubNetwork(logits=-np.arange(196.0) / 4)
    network.value = lambda flat: np.where(flat[:, -1] == 0, 0.6, -0.6)
    analysis, tree = search(Game(), network, simulations, threads)
    every = tree.nodes[ROOT + 1 : usage_of(tree)[0]]
    # Threads choose other lines each time, and a few, such as a3 c1, are refuted at once.
    nodes = every[(every["visits"] > 0) & ~rests_on_a_proof(tree)[ROOT + 1 :]]
    assert set(nodes["player"]) == {0, 1}
    assert len(nodes) > 0.95 * simulations
    expected = np.where(nodes["player"] == 0, 0.8, 0.2)
    np.testing.assert_allclose(nodes["chance"], expected, atol=1e-5)
    assert not every["waiting"].any()
    assert analysis.simulations == np.count_nonzero(every["visits"]) == simulations


@pytest.mark.usefixtures("without_the_prover")
@pytest.mark.parametrize(("n", "opening"), [(4, ""), (5, "b2"), (14, ""), (14, "g7 h9 j8 i5 f5")])
def test_every_node_has_exactly_the_legal_moves_that_give_no_kill_away(n, opening):
    game = Game.from_moves(named(opening, n), Rules(n))
    tree = search(game, StubNetwork(game.rules, -np.arange(n * n) / 3), 250)[1]

    def after(game, move):
        return Game.from_moves([*game.moves, move], game.rules)

    def visit(node, game):
        first_edge = node["first_edge"]
        moves = tree.edges["move"][first_edge : first_edge + node["edges"]].tolist()
        index = node["first_child"]
        while index != trees.NONE:
            child = tree.nodes[index]
            moves.append(child["move"])
            if child["visits"]:
                visit(child, after(game, child["move"]))
            index = child["sibling"]
        if len(game.moves) == len(opening.split()):
            moves += [image for move in moves for image in mirror_images(game)[move]]
        blunders = Encoding("compact").encode([game])[0][..., compact.BLUNDER].ravel() > 0
        assert sorted(moves) == np.flatnonzero(game.legal_mask() & ~blunders).tolist()

    visit(tree.nodes[ROOT], game)


def require_true_proofs(game, analysis):
    listed = [action for move in analysis.moves for action in (move.move, *move.mirrors)]
    assert sorted(listed) == game.legal_moves()
    winning = solve(game).winning_moves
    for move in analysis.moves:
        Game.from_moves([*game.moves, *move.line], game.rules)
        if move.proof:
            assert move.proof.wins == (move.move in winning) == move.chance
    if analysis.proof:
        assert analysis.proof.wins == bool(winning)


@pytest.mark.parametrize("prover", [False, True])
def test_proofs_agree_with_the_solver(request, prover):
    if not prover:
        request.getfixturevalue("without_the_prover")

    @given(st.integers(2, 5), st.integers(0, 1000), st.sampled_from([20, 300]), st.integers(1, 2))
    def check(n, seed, simulations, threads):
        rules = Rules(n=n, m=1.5)
        games = [game for game in random_positions(rules, seed) if not game.is_over]
        for game in games[-5:]:
            analysis = search(game, StubNetwork(rules), simulations, threads)[0]
            require_true_proofs(game, analysis)
        assert str(analysis.proof) == "wins in 1"  # the game's last move was a kill

    check()


@pytest.mark.parametrize("line", [ENCLOSED_WIN, WIN_BY_ENCLOSING])
@pytest.mark.parametrize("threads", [1, 2])
def test_the_prover_sees_wins_in_enclosures_that_simulations_miss(request, line, threads):
    game = Game.from_moves(named(line))
    agent = make_agent("alphazero-v2:4000", threads=threads)
    analysis = agent.analyse(game)
    assert analysis.proof.wins
    assert solve(Game.from_moves([*game.moves, analysis.best]), nodes=10**6).verdict == "loss"
    request.getfixturevalue("without_the_prover")
    assert not agent.analyse(game).proof


def test_a_win_that_the_prover_found_is_played_to_its_end():
    for line in (ENCLOSED_WIN, WIN_BY_ENCLOSING):
        game = Game.from_moves(named(line))
        winner = game.to_move
        players = [make_agent("alphazero-v2:4000") for _ in range(2)]
        while not game.is_over:
            game.push(players[game.to_move].select_move(game))
        assert game.winner == winner


def test_only_a_search_by_the_clock_takes_over_the_last_ones_proofs():
    game = Game.from_moves(named(ENCLOSED_WIN))
    agent = make_agent("alphazero:100000")
    assert agent.analyse(game).simulations == agent.analyse(game).simulations
    first, second = (agent.analyse(game, Limit(seconds=100)).simulations for _ in range(2))
    assert second < first == pickle.loads(pickle.dumps(agent)).analyse(game).simulations


def test_only_the_latest_agents_keep_their_proofs_and_only_while_they_live():
    game = Game.from_moves(named(ENCLOSED_WIN))
    agents = [make_agent("best") for _ in range(5)]
    for agent in agents:
        agent.analyse(game, Limit(seconds=0.001))
    assert list(reuse._kept_provers) == agents[-2:]
    del agent, agents
    gc.collect()
    assert not reuse._kept_provers


def test_the_prover_keeps_within_its_share_of_the_simulations():
    game = Game.from_moves(named("c3", 6), Rules(6))
    simulations = 300
    tree = new_tree(*size_for(simulations, 36))
    meter = Meter(Limit(simulations))
    network = StubNetwork(game.rules, logits=-np.arange(36.0))
    running = GuidedSearch(network, game, tree, meter, 1, new_random_state(0))
    assert running.analyse().simulations == simulations
    (prover,) = running.provers
    numbering = NODES_PER_NUMBER * prover.space.segments.used  # which a try is not stopped for
    assert -numbering <= prover.nodes["left"] <= 0


def test_a_proven_win_is_played_by_its_shortest_way():
    for puzzle in vectors("puzzles"):
        game = Game.from_moves([y * 14 + x for x, y in puzzle["path"]])
        analysis = make_agent("alphazero-v2:20000").analyse(game)
        assert (analysis.proof.wins, analysis.proof.plies) == (True, puzzle["win_in"])
        assert [analysis.best % 14, analysis.best // 14] in puzzle["fastest_moves"]


def test_a_proven_loss_is_resisted_longest():
    rules = Rules(5)
    choices = 0
    prover = Prover(rules, 2**16)
    for game in random_positions(rules, games=25):
        if len(game.moves) < 4 or game.is_over:
            continue
        proofs = decide_moves(prover, game, Meter())
        if not any(proof.wins for proof in proofs.values()):
            longest = longest_resistance(prover, game, proofs, Meter())
            assert search(game, StubNetwork(rules), 50_000)[0].best in longest
            choices += len(longest) < len(proofs)
    assert choices > 10


def test_a_full_tree_is_thinned_and_the_search_goes_on(monkeypatch):
    monkeypatch.setattr(trees, "MAX_EDGES", 60_000)
    monkeypatch.setattr(subtrees, "_MOST_EXPANDED", 100)
    monkeypatch.setattr(subtrees, "_SAMPLES", 100)
    analysis, tree = search(OPEN_BOARD, StubNetwork(logits=-np.arange(196.0)), 5000)
    assert (analysis.simulations, len(tree.edges)) == (5000, 60_000)
    assert tree.nodes["visits"][trees.ROOT] >= 5000  # the search never moved to a second tree
    assert usage_of(tree)[0] < 4000 < sum(move.visits for move in analysis.moves) == 5000
    Game.from_moves([*OPEN_BOARD.moves, *analysis.moves[0].line])


@pytest.mark.usefixtures("without_the_prover")
@pytest.mark.slow
def test_more_simulations_find_deeper_wins():
    positions = generate_positions(Rules(), 60)
    few, many = (grade_agent(guided(StubNetwork(), budget), positions) for budget in (1, 500))
    assert few.by_depth[1].share == few.by_depth[3].share == many.by_depth[5].share == 1
    assert many.overall.share > few.overall.share + 0.15


def test_leaves_are_valued_in_batches():
    y, x = np.divmod(np.arange(196), 14)
    network = StubNetwork(logits=-np.hypot(x - 6.5, y - 6.5))  # far from where tactics decide
    guided(network, 512).select_move(Game())
    assert sum(network.batches) == 1 + 512
    assert np.mean(network.batches) > 10


def test_a_reused_tree_gets_a_whole_new_budget():
    network = StubNetwork(logits=-np.arange(196.0))
    memory = TreeReuse()
    game = OPEN_BOARD.copy()
    agent = guided(network, 100)
    tree = search(game, network, 100)[1]
    move = agent.select_move(game)
    memory.keep(game, tree, move)
    game.push(move)
    game.push(game.legal_moves()[0])
    assert memory.take(game, (0, 0)).nodes["visits"][ROOT] > 10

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
        return guided(StubNetwork(logits=-np.arange(196.0) / 4), 64)

    veteran = new_agent()
    for start in ("g12 h12", "g12 h12", "m11", "g12 h12"):
        assert opening(veteran, start) == opening(new_agent(), start)


def test_a_time_budget_stops_at_the_first_batch_past_it(monkeypatch):
    network = StubNetwork()
    agent = guided(network, 1)
    monkeypatch.setattr(limit.time, "perf_counter", lambda: len(network.batches))
    assert agent.analyse(OPEN_BOARD, Limit(seconds=6.5)).seconds == len(network.batches) == 7


def test_a_stop_signal_ends_a_search_without_other_limits():
    stop = threading.Event()
    calls = count(1)

    def value(flat):
        if next(calls) == 9:
            stop.set()
        return np.zeros(len(flat))

    network = StubNetwork()
    agent = guided(network, 1)
    network.value = value
    analysis = agent.analyse(OPEN_BOARD, Limit(stop=stop))
    assert (len(network.batches), analysis.simulations) == (9, sum(network.batches) - 1)


@pytest.mark.parametrize(
    "bad",
    [
        {"simulations": 0},
        {"simulations": 1.5},
        {"seconds": 0},
        {"seconds": float("nan")},
        {"nodes": 0},
    ],
)
def test_a_bad_limit_is_named(bad):
    with pytest.raises(NocrossError, match=f"{next(iter(bad))} must be"):
        Limit(**bad)


def test_a_part_of_a_search_ends_with_the_whole_at_the_latest():
    stop = threading.Event()
    whole = Meter(Limit(seconds=100, stop=stop))
    part = whole.for_part(Limit(seconds=1000, nodes=5))
    assert 0 < part.seconds <= 100
    assert part.nodes_left == 5
    assert not part.is_spent
    stop.set()
    assert part.is_spent


def test_a_shaped_value_is_never_taken_for_a_result(tmp_path):
    network = StubNetwork(value=lambda flat: np.full(len(flat), np.nan))
    with pytest.raises(NocrossError, match="values that are not finite"):
        GuidedAgent(network, Limit(10)).select_move(OPEN_BOARD)
    network.value_kind = "shaped"
    agent = GuidedAgent(network, Limit(100), seed=0)
    assert nocross.match(agent, "lookahead:2", 30, seed=0).interval[0] > 0.6

    model = onnx.load(shipped_model("ppo"))
    assert make_agent("ppo:8").evaluator.value_kind == "result"
    next(item for item in model.metadata_props if item.key == "value_kind").value = "shaped"
    path = tmp_path / ("a.onnx" if IS_WINDOWS else "a:b.onnx")  # there, the drive has a colon
    onnx.save(model, path)
    assert make_agent(f"{path}:8").evaluator.value_kind == "shaped"


@pytest.mark.slow
def test_search_strengthens_a_shipped_policy():
    positions = generate_positions(Rules(), 150)
    alone, searching = (grade_agent(make_agent(spec), positions) for spec in ("ppo", "ppo:64"))
    assert searching.overall.interval[0] > alone.overall.share


def test_a_win_in_five_needs_no_simulation():
    found = 0
    for puzzle in (puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] == 5):
        game = Game.from_moves([y * 14 + x for x, y in puzzle["path"]])
        analysis = search(game, StubNetwork(), 1)[0]
        if analysis.simulations == 0:
            assert [analysis.best % 14, analysis.best // 14] in puzzle["fastest_moves"]
            found += 1
    assert found >= 3


def test_a_kept_tree_does_not_lose_a_win_that_the_prover_found():
    game = Game.from_moves([], Rules(4))
    agent = make_agent("alphazero-v2:3000")
    while not game.is_over:
        game.push(agent.select_move(game))
    assert game.winner == 0
