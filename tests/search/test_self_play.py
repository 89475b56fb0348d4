"""AlphaZero's self-play, its targets and its replay window."""

import io
from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy import stats

from nocross import Game, Rules, make_agent
from nocross.encoding import planes
from nocross.encoding.observation import Encoding
from nocross.game.game import stacked
from nocross.game.geometry import geometry
from nocross.game.sampling import new_random_state, random_gamma, random_gumbel
from nocross.game.symmetries import symmetries
from nocross.inference.design import new_design
from nocross.networks.model_file import new_network
from nocross.networks.network import TorchEvaluator
from nocross.search.guided.simulation import new_searcher, value_waiting_leaves
from nocross.search.self_play.experience import Experience
from nocross.search.self_play.games import play_games
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.search.self_play.slots import Effort, advance, new_slots
from nocross.search.self_play.targets import value_targets
from nocross.support.jit import kernel
from nocross.train.alphazero.learner import ReplayWindow, new_optimizer

from common import StubNetwork, named

FROM_THE_EMPTY_BOARD = {"random_starts": 0, "endgame_starts": 0}


@kernel
def noise_pair(rng, shape):
    return random_gamma(rng, shape), random_gumbel(rng)


def self_play(games, network=None, n=14, quick_simulations=0, simulations=16, **changes):
    rules = Rules(n)
    settings = SelfPlaySettings(simulations, **changes)
    return play_games(network or StubNetwork(rules), rules, settings, games, 0, quick_simulations)


@pytest.mark.parametrize("root", ["gumbel", "puct"])
@pytest.mark.parametrize("n", [2, 5, 14])
def test_games_are_whole_and_targets_lie_on_legal_moves(root, n):
    played = self_play(12, n=n, root=root, simulations=4)
    rules = Rules(n=n)
    for moves, winner in zip(played.games, played.winners, strict=True):
        assert Game.from_moves(moves, rules).winner == winner
    data = played.experience
    for path, length, policy, value in zip(
        data.paths, data.lengths, data.policies, data.values, strict=True
    ):
        game = Game.from_moves(path[:length], rules)
        assert not policy[~game.legal_mask()].any()
        assert policy.sum() == pytest.approx(1, abs=0.01) or (policy.sum(), value) == (0, -1)
        game.push(path[length])
        assert value == 1 if game.is_over else -1 <= value <= 1


def test_root_noise_is_drawn_once_a_move():
    """Drawn anew for each simulation, it would average out and leave the visits even."""
    settings = {"root": "puct", "noise_share": 1, "simulations": 200, **FROM_THE_EMPTY_BOARD}
    data = self_play(4, **settings).experience
    first_moves = data.policies[data.lengths == 0]
    assert first_moves.max(axis=1).min() > 0.08  # of 196 moves
    assert len(set(first_moves.argmax(axis=1))) > 1


def test_gumbel_halves_its_shortlist_down_to_the_noisiest_two():
    rules = Rules()
    network = StubNetwork()
    game = stacked([Game.from_moves(named("g7 h7"))])
    slots = new_slots(rules, game, 1, SelfPlaySettings(48), Effort(0, 48))
    searcher = new_searcher(network, rules, 1, new_random_state(0))
    for _ in range(1 + 48):
        advance(geometry(14), slots, searcher)
        value_waiting_leaves(network, slots.trees, searcher)
    noise = slots.searches["noise"][0].copy()
    advance(geometry(14), slots, searcher)  # it reads the search, and moves
    moves = slots.summary[: len(Game.from_moves(named("g7 h7")).legal_moves())]
    visits = moves["visits"][np.argsort(-noise[moves["move"]])]
    assert visits.sum() == 48
    assert visits[:2].min() > visits[2:4].max() > visits[4:].max() > 0 == visits[16:].max()


def test_a_slot_takes_the_next_game_as_soon_as_its_own_ends():
    network = StubNetwork(Rules(n=6))
    self_play(200, network, n=6, simulations=4)
    sizes = network.batches
    assert sizes == sorted(sizes, reverse=True)
    assert sizes.count(16) > 0.7 * len(sizes)


@pytest.mark.parametrize("shape", [0.05, 0.7, 5.0])
def test_the_noise_has_the_right_distributions(shape):
    rng = new_random_state(0)
    gammas, gumbels = np.array([noise_pair(rng, shape) for _ in range(4000)]).T
    assert stats.kstest(gammas, "gamma", [shape]).pvalue > 0.01
    assert stats.kstest(gumbels, "gumbel_r").pvalue > 0.01


def test_the_policy_target_improves_on_the_prior():
    def prefers_a1(flat):
        return 0.5 * flat[:, 0] * np.where(flat[:, -1] == 0, 1, -1)

    network = StubNetwork(Rules(n=4), value=prefers_a1)
    data = self_play(1, network, n=4, simulations=64, **FROM_THE_EMPTY_BOARD).experience
    assert data.policies[0, 0] > 3 / 16


@pytest.mark.parametrize("n", [3, 4, 14])
def test_the_temperature_schedule_ends_before_most_games_do(n):
    settings = SelfPlaySettings(4)
    lengths = [len(game) for game in self_play(20, n=n, simulations=4).games]
    assert settings.temperature_at(0, n) == settings.temperature > settings.final_temperature
    assert settings.temperature_at(int(np.median(lengths)) - 1, n) == settings.final_temperature


def test_temperature_and_random_plies_vary_the_games():
    greedy = {"root": "puct", "noise_share": 0, "temperature": 0, "final_temperature": 0, "n": 5}
    assert len(set(self_play(8, **greedy | FROM_THE_EMPTY_BOARD).games)) == 1
    assert len(set(self_play(8, **greedy | FROM_THE_EMPTY_BOARD | {"temperature": 1}).games)) == 8

    def first_searched(**starts):
        data = self_play(40, simulations=2, **starts).experience
        return set(data.lengths[np.diff(data.lengths, prepend=999) != 1].tolist())

    assert first_searched(random_starts=1, endgame_starts=0, random_plies=3) == {1, 2, 3, 4}
    assert np.median(list(first_searched(random_starts=0, endgame_starts=1))) > 15


def test_a_restart_begins_shortly_before_the_last_game_was_decided():
    network = make_agent("alphazero-v2").evaluator
    # With no later values blended in, a target is 1 or -1 just where the search had a proof.
    played = self_play(12, network, restarts=1, value_lambda=0, **FROM_THE_EMPTY_BOARD)
    data = played.experience
    rows = np.split(np.arange(len(data)), np.flatnonzero(np.diff(data.lengths) != 1) + 1)
    assert (len(rows), data.lengths[0]) == (12, 0)
    for game, (earlier, later) in enumerate(pairwise(rows)):
        undecided = earlier[np.abs(data.values[earlier]) < 1]
        decided = data.lengths[undecided[-1]] + 1 if len(undecided) else data.lengths[earlier[0]]
        first = data.lengths[later[0]]
        assert decided - 8 <= first < decided
        assert played.games[game + 1][:first] == played.games[game][:first]


@pytest.mark.slow
def test_quick_searches_leave_out_calm_moves_and_keep_tense_ones():
    network = make_agent("alphazero-v2").evaluator
    settings = {"simulations": 40, "value_lambda": 0}
    every = self_play(40, network, quick_simulations=0, **settings).experience
    mixed = self_play(40, network, quick_simulations=6, **settings).experience

    def calm(data):
        return np.count_nonzero(abs(data.values) < 0.05)

    def tense(data):
        return np.count_nonzero((abs(data.values) >= 0.3) & (abs(data.values) < 1))

    assert 0 < calm(mixed) < calm(every) / 5
    assert tense(mixed) > tense(every) / 2


@pytest.mark.parametrize("n", [2, 3, 6])
def test_with_quick_searches_every_game_still_teaches_its_first_move(n):
    played = self_play(20, n=n, quick_simulations=1, **FROM_THE_EMPTY_BOARD)
    assert (played.experience.lengths == 0).sum() == 20


def test_value_targets_blend_q_and_the_result():
    def targets(value_lambda, last=0.6):
        return value_targets((0, 0, 1, 0), (0.0, 0.2, -0.4, last), value_lambda)

    assert targets(0) == pytest.approx([0, 0.2, -0.4, 0.6])
    assert targets(1) == [1, 1, -1, 1]
    assert targets(0.5) == pytest.approx([0.2, 0.4, -0.6, 0.8])
    assert targets(1, last=-1) == [-1, -1, 1, -1]  # a proof overrules a game that was thrown


def test_the_window_serves_its_newest_generations_under_every_symmetry():
    rules = Rules(n=5)
    encoding = Encoding("planes")
    window = ReplayWindow(rules, generations=1)
    for value, line in ((-0.5, "c3 c4 a5"), (0.5, "b1 c3 e3")):
        *path, best = named(line, 5)
        paths = np.zeros((1, 25), np.int16)
        policies = np.eye(25, dtype=np.float16)[[best]]
        paths[0, :2] = path
        data = Experience(paths, np.array([2]), policies, np.array([value], np.float32))
        window.generations.append(Experience.unpacked(data.packed, rules))
    expected = set()
    for image in symmetries(5):
        observations, masks = encoding.encode([Game.from_moves(image[path], rules)])
        expected.add((observations.tobytes(), masks.tobytes(), image[best], 0.5))
    (batch,) = window.batches(1, 100, np.random.default_rng(0))
    rows = zip(*encoding.observe(rules, batch.positions), batch.policies, batch.values, strict=True)
    assert {(o.tobytes(), m.tobytes(), p.argmax(), v) for o, m, p, v in rows} == expected


def test_a_stored_window_runs_no_code_and_must_fit_the_board():
    data = self_play(1, n=5).experience
    with pytest.raises(ValueError, match="does not fit"):
        Experience.unpacked(data.packed, Rules(n=4))
    buffer = io.BytesIO()
    np.savez(buffer, paths=np.array([print], object))
    with pytest.raises(ValueError, match="allow_pickle"):
        Experience.unpacked(buffer.getvalue(), Rules(n=5))


def test_no_plane_gives_away_the_seat():
    """One line, drawn in three segments or in four, leaves it to different players."""
    lines = ("c3 e3 f5 d6", "c3 d3 e3 f5 d6")
    games = [Game.from_moves(named(line), Rules(alpha=0)) for line in lines]
    assert {game.to_move for game in games} == {0, 1}
    observations = Encoding("planes").encode(games)[0]
    differences = np.argwhere(observations[0] != observations[1])
    assert set(differences[:, 2]) == {planes.ORDER, planes.SEGMENTS}
    assert {(x, y) for y, x, _ in differences} <= {(2, 2), (3, 2)}  # the extra vertex, and before


def test_weight_decay_spares_biases_and_normalisation():
    network = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.LayerNorm(4))
    before = {name: value.clone() for name, value in network.state_dict().items()}
    for parameter in network.parameters():
        parameter.grad = torch.zeros_like(parameter)
    new_optimizer(network, rate=1).step()
    after = network.state_dict()
    assert [name for name in before if not after[name].equal(before[name])] == ["0.weight"]


def test_inference_tracks_no_gradients():
    network = new_network(new_design("planes"), Rules(4))
    tracked = []
    network.register_forward_hook(lambda _, args, outputs: tracked.append(outputs[0].requires_grad))
    self_play(1, TorchEvaluator(network, rules=Rules(4)), n=4)
    assert set(tracked) == {False}
