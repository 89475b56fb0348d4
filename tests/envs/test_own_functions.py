"""`reward_fn`, `features` and `set_opponent`, in every env."""

import pickle

import gymnasium
import numpy as np
import pytest

import nocross
from nocross import Game, NocrossError, Rules

from own_functions import last_move, trail, wrecking

N = 5


def single(**options):
    return nocross.NoCrossLinesEnv(n=N, **options)


def vector(envs=4, **options):
    return gymnasium.make_vec("NoCrossLines-v0", envs, n=N, **options)


def legal(masks, rng):
    """Return a random legal action for each mask."""
    return (masks * (1 + rng.random(masks.shape))).argmax(-1)


def lowest(game):
    return game.legal_moves()[0]


def highest(game):
    return game.legal_moves()[-1]


def signed_sum(moves, first, seat):
    """Add up what `last_move` pays a seat for the moves from index `first` on."""
    total = 0.0
    for index in range(first, len(moves)):
        game = Game.from_moves(moves[:index], Rules(N))
        sign = 1 if seat in (None, game.to_move) else -1
        game.push(moves[index])
        total += sign * last_move(game)
    return total


@pytest.mark.parametrize(
    ("opponent", "seat"),
    [(None, None), ("random", 0), ("lookahead:2", 1), (lowest, 0), (lowest, 1)],
)
def test_reward_fn_pays_the_mover_and_costs_the_other(opponent, seat):
    env = single(opponent=opponent, seat=seat, reward_fn=wrecking(last_move))
    plain = single(opponent=opponent, seat=seat)
    rng = np.random.default_rng(0)
    info = env.reset(seed=1)[1]
    plain.reset(seed=1)
    assert info["reward_terms"]["reward_fn"] == 0
    is_over = False
    while not is_over:
        action = legal(info["action_mask"], rng)
        first = len(env.game.moves)
        _, reward, is_over, _, info = env.step(action)
        expected = signed_sum(env.game.moves, first, seat)
        assert info["reward_terms"]["reward_fn"] == pytest.approx(expected)
        assert reward == pytest.approx(plain.step(action)[1] + expected)
    assert env.step(0)[1] == 0


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_envs_terms_add_up_to_its_rewards(mode):
    opponents = [None, "random", lowest, None]
    envs = vector(opponent=opponents, seat="random", reward_fn=last_move, autoreset_mode=mode)
    rng = np.random.default_rng(0)
    info = envs.reset(seed=0)[1]
    for _ in range(40):
        _, rewards, ended, _, info = envs.step(legal(info["action_mask"], rng))
        totals = sum(term for key, term in info["reward_terms"].items() if key[0] != "_")
        if "final_info" in info:
            finals = info["final_info"]["reward_terms"]
            totals += sum(term for key, term in finals.items() if key[0] != "_")
        assert totals == pytest.approx(rewards)
        if not ended[0] and (game := envs.games[0]).moves:
            assert info["reward_terms"]["reward_fn"][0] == last_move(game)


def test_pettingzoo_takes_both_functions():
    env = nocross.pettingzoo.env(n=N, reward_fn=last_move, encoding="compact", features=trail)
    env.reset(seed=0)
    env.step(7)
    assert env.rewards == {"player_0": 1.07, "player_1": -1.07}
    assert np.array_equal(env.last()[0]["observation"][..., -2:], trail(env.unwrapped.game))


def test_a_game_that_the_function_keeps_stays_as_it_was():
    kept = []

    def keep(game):
        kept.append(game)
        return 0

    env = single(reward_fn=keep)
    env.reset()
    for action in (0, 1, 6):
        env.step(action)
    env.reset()
    assert [game.moves for game in kept] == [[0], [0, 1], [0, 1, 6]]


@pytest.mark.parametrize("encoding", ["compact", "planes"])
def test_features_follow_the_encodings_planes(encoding):
    envs = vector(encoding=encoding, features=wrecking(trail), autoreset_mode="SameStep", threads=2)
    rng = np.random.default_rng(0)
    info = envs.reset(seed=0)[1]
    for _ in range(20):
        observations, *_, info = envs.step(legal(info["action_mask"], rng))
        assert observations in envs.observation_space
        for seen, game in zip(observations, envs.games, strict=True):
            assert np.array_equal(seen, np.dstack([nocross.encode(game, encoding), trail(game)]))


def at_the_second_move(fault, otherwise):
    def mine(game):
        return fault() if len(game.moves) == 2 else otherwise

    return mine


@pytest.mark.parametrize(
    ("keyword", "fault", "cause"),
    [
        ("reward_fn", lambda: 1 / 0, "raised ZeroDivisionError.*test_own_functions.py, line"),
        ("reward_fn", lambda: np.nan, "returned nan"),
        ("reward_fn", lambda: np.float32("inf"), "inf"),
        ("reward_fn", lambda: None, "returned None"),
        ("reward_fn", lambda: "1", "returned '1'"),
        ("reward_fn", lambda: np.zeros(2), "returned array"),
        ("features", lambda: 1 / 0, "raised ZeroDivisionError"),
        ("features", lambda: np.full((N, N, 1), np.nan), r"returned nan at \[0, 0, 0\]"),
        ("features", lambda: np.zeros((N, N, 2)), r"\[5, 5, 2\] instead of \[5, 5, 1\]"),
        ("features", lambda: 0.0, r"the shape \[\]"),
        ("features", lambda: "planes", "not an array of numbers"),
    ],
)
def test_a_failing_function_is_named_with_the_position(keyword, fault, cause):
    usual = 0 if keyword == "reward_fn" else np.zeros((N, N, 1))
    env = single(encoding="compact", **{keyword: at_the_second_move(fault, usual)})
    env.reset()
    env.step(0)
    with pytest.raises(NocrossError, match=f"{keyword}=mine .*{cause}.* after a1 b1 "):
        env.step(1)
    env.reset()
    env.step(0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": trail}, "need the encoding compact or planes, not flat"),
        ({"features": lambda _: np.zeros((N, N)), "encoding": "planes"}, r"instead of \[5, 5, k\]"),
        ({"features": "mine:f"}, "features must be a function"),
        ({"reward_fn": "mine:f"}, "reward_fn must be a function"),
    ],
)
def test_unusable_functions_are_refused_at_once(options, cause):
    with pytest.raises(NocrossError, match=cause):
        single(**options)


def test_an_env_with_functions_can_be_pickled():
    env = single(encoding="compact", features=trail, reward_fn=last_move)
    env.reset()
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(twin.step(3), env.step(3))


def test_a_new_opponent_takes_over_at_the_next_game():
    env = single(opponent=lowest, seat=1)
    env.reset()
    env.set_opponent(highest)
    env.step(12)
    assert env.game.moves[-1] == lowest(Game.from_moves(env.game.moves[:-1], Rules(N)))
    env.reset()
    assert env.game.moves[0] == N * N - 1
    with pytest.raises(NocrossError, match="bad agent"):
        env.set_opponent("nobody")
    env.reset()
    assert env.game.moves[0] == N * N - 1
    env.set_opponent(None)
    env.reset()
    assert env.game.moves == []


@pytest.mark.parametrize("before", [None, "random", "uct:5"])
def test_new_opponents_play_as_in_a_new_env(before):
    opponents = ["lookahead:2", None, lowest, "random"]
    changed = vector(opponent=before)
    new = vector(opponent=opponents, seat="random")
    changed.reset(seed=0)
    changed.set_opponent(opponents, seat="random")
    changed.reset(seed=1)
    rng = np.random.default_rng(0)
    info = new.reset(seed=1)[1]
    for _ in range(30):
        actions = legal(info["action_mask"], rng)
        *outcome, info = new.step(actions)
        np.testing.assert_equal([*changed.step(actions)[:4]], outcome)


def test_a_new_opponent_is_seeded_by_the_env():
    def opening(seed):
        env = single(opponent="random", seat=1)
        env.set_opponent("uct:5")
        env.reset(seed=seed)
        return tuple(env.game.moves)

    assert opening(0) == opening(0)
    assert len({opening(seed) for seed in range(4)}) > 1
