import pickle
import subprocess
import sys
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from nocross import Game, IllegalMoveError, NoCrossLinesEnv, Rules, make_agent

from common import named
from oracle import Oracle

IDS = ["NoCrossLines-v0", "NoCrossLinesVs-v0"]


def steps(env, seed, games=1):
    """Play random legal moves, and yield the game before each, reward, terminated and info."""
    rng = np.random.default_rng(seed)
    for number in range(games):
        _, info = env.reset(seed=None if number else seed)
        terminated = False
        while not terminated:
            before = env.unwrapped.game
            action = rng.choice(np.flatnonzero(info["action_mask"]))
            _, reward, terminated, truncated, info = env.step(action)
            assert truncated is False
            yield before, reward, terminated, info


def can_kill(moves, rules):
    replies = Game.from_moves(moves, rules).legal_moves()
    return any(Game.from_moves([*moves, reply], rules).is_over for reply in replies)


def expected_terms(moves, rules, pressure=0.1, missed_kill=-10):
    """Work out what the last of the moves pays. The default weights are those for both seats."""
    terms = dict.fromkeys(["pressure", "blunder", "kill", "win", "missed_kill"], 0)
    if len(moves) < 2:
        return terms
    oracle = Oracle(rules.n, rules.m, rules.alpha, rules.Emax)
    for move in moves:
        oracle.push(move)
    replies = Game.from_moves(moves, rules).legal_moves()
    terms["pressure"] = pressure * (1 - len(replies) / len(oracle.within_reach()))
    if can_kill(moves, rules):
        terms["blunder"] = -3
    if not replies:
        terms["kill"] = 3
        terms["win"] = 1
    elif can_kill(moves[:-1], rules):
        terms["missed_kill"] = missed_kill
    return terms


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["flat", "planes", "compact", "relative"])
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_checker(env_id, encoding):
    env = gymnasium.make(env_id, encoding=encoding).unwrapped
    check_env(env, skip_render_check=True)


@pytest.mark.filterwarnings("ignore:.*no display")
def test_gymnasium_checker_on_the_render_modes():
    check_env(gymnasium.make(IDS[0], n=4).unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")  # SB3 takes any 3-D Box for an 8-bit image
@pytest.mark.parametrize("encoding", ["flat", "planes", "compact", "relative"])
@pytest.mark.parametrize("env_id", IDS)
def test_sb3_checker(env_id, encoding):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(env_id, encoding=encoding))


def test_using_the_env_loads_no_heavy_library():
    script = """
import sys, gymnasium
env = gymnasium.make("nocross:NoCrossLinesVs-v0", render_mode="rgb_array")
env.reset()
env.step(0)
print(sorted({"torch", "matplotlib", "onnx", "onnxruntime"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("rules", [{}, {"n": 5}, {"n": 7, "m": 1.5, "alpha": 1, "Emax": 3}])
def test_each_term_fires_exactly_when_specified(rules):
    env = NoCrossLinesEnv(**rules)
    fired = Counter()
    for _, reward, terminated, info in steps(env, seed=1, games=12):
        expected = expected_terms(env.game.moves, Rules(**rules))
        assert info["reward_terms"] == pytest.approx(expected)
        assert reward == pytest.approx(sum(expected.values()))
        assert terminated == env.game.is_over == ("winner" in info)
        assert info.get("winner") == env.game.winner
        fired.update(name for name, value in expected.items() if value)
    assert len(fired) == 5


def test_sparse_pays_the_winner_alone_and_weights_scale_terms():
    for _, reward, terminated, _ in steps(NoCrossLinesEnv(reward="sparse"), seed=2, games=4):
        assert reward == terminated
    env = NoCrossLinesEnv(
        reward_weights={"pressure": 0, "blunder": 0, "kill": 10, "missed_kill": 0}
    )
    for _, reward, terminated, _ in steps(env, seed=2, games=4):
        assert reward == 11 * terminated


@pytest.mark.parametrize("opponent", ["random", "uct:20"])
@pytest.mark.parametrize("seat", [0, 1])
def test_against_an_opponent_the_learner_pays_for_all_but_its_blunders(opponent, seat):
    env = NoCrossLinesEnv(n=6, opponent=opponent, seat=seat)
    for before, reward, _, info in steps(env, seed=3, games=15):
        moves = env.game.moves
        mine = len(before.moves) + 1
        expected = expected_terms(moves[:mine], env.rules, 0.9, 0)
        if len(moves) > mine:
            theirs = expected_terms(moves, env.rules, 0.9, 0) | {"blunder": 0}
            expected = {name: expected[name] - theirs[name] for name in expected}
        assert before.to_move == seat
        assert info["reward_terms"] == pytest.approx(expected)
        assert reward == pytest.approx(sum(expected.values()))


def test_with_both_seats_added_up_no_line_of_play_beats_taking_the_kill():
    env = NoCrossLinesEnv()
    declined = []
    for before, reward, terminated, _ in steps(env, seed=5, games=40):
        if not terminated and can_kill(before.moves, env.rules):
            declined.append(reward)
    most_to_come = sum(0.1 * 0.99**ply for ply in range(1, 196)) + 4
    assert declined
    assert max(declined) + most_to_come < 4


@pytest.mark.parametrize("vector", [False, True])
def test_starts_are_options(vector):
    def lengths(**shares):
        mode = "vector_entry_point" if vector else "sync"
        envs = gymnasium.make_vec(IDS[0], 20, mode, **shares)
        envs.reset(seed=0)
        games = envs.games if vector else [env.unwrapped.game for env in envs.envs]
        return {len(game.moves) for game in games}

    assert lengths() == {0}
    assert lengths(random_starts=1) == {1}
    assert max(lengths(endgame_starts=1)) > 20


def test_the_vs_env_pays_the_result_from_either_seat():
    seen = set()
    for before, reward, terminated, info in steps(gymnasium.make(IDS[1]), seed=4, games=40):
        if terminated:
            assert reward == (1 if info["winner"] == before.to_move else -1)
        else:
            assert reward == 0
        seen.add((before.to_move, reward))
    assert len(seen) == 6


@pytest.mark.parametrize(("reward", "penalty"), [("shaped", -18), ("sparse", -1)])
@pytest.mark.parametrize("action", [195, np.int32(195), np.array(195), np.uint8(195)])
def test_an_illegal_action_forfeits(reward, penalty, action):
    env = NoCrossLinesEnv(reward=reward)
    env.reset(options={"moves": "a1 b1"})
    _, paid, terminated, _, info = env.step(action)
    assert (paid, terminated, info["winner"]) == (penalty, True, 0)
    assert "too far" in info["illegal_move"]
    _, paid, terminated, _, info = env.step(2)
    assert (paid, terminated, info["winner"]) == (0, True, 0)
    assert env.game.moves == [0, 1]


def test_raise_mode_leaves_the_game_open():
    env = NoCrossLinesEnv(on_illegal="raise")
    env.reset(options={"moves": [0, 1]})
    with pytest.raises(IllegalMoveError, match="too far"):
        env.step(195)
    assert env.step(2)[2] is False


@pytest.mark.parametrize("action", [-1, 196, 2**70, 3.0, True, np.True_, None, "3", np.array([3])])
def test_a_malformed_action_is_named_and_changes_nothing(action):
    env = NoCrossLinesEnv()
    env.reset()
    with pytest.raises((TypeError, ValueError)) as caught:
        env.step(action)
    assert repr(action) in str(caught.value)
    assert env.game.moves == []


def test_step_before_reset():
    with pytest.raises(ResetNeeded):
        NoCrossLinesEnv().step(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "pixels"}, "pixels"),
        ({"encoding": "planes", "encoding_version": 9}, "not 9"),
        ({"reward": "dense"}, "dense"),
        ({"reward_weights": {"presure": 1}}, "presure"),
        ({"reward_weights": {"kill": float("nan")}}, "nan"),
        ({"reward_weights": {"kill": 1e308, "win": 1e308}}, "kill must be a number from -1e"),
        ({"opponent": "random", "seat": 2}, "seat"),
        ({"seat": 1}, "needs an opponent"),
        ({"opponent": "utc:5"}, "Valid forms"),
        ({"on_illegal": "ignore"}, "ignore"),
        ({"emax": 5}, "did you mean Emax"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        NoCrossLinesEnv(**options)


def test_an_opponent_that_cheats_is_reported():
    class Stuck:
        def select_move(self, game):
            return game.moves[-1]

    env = NoCrossLinesEnv(opponent=Stuck())
    env.reset(options={"moves": "a1"})
    with pytest.raises(ValueError, match="the opponent chose a bad move"):
        env.step(1)


def test_a_function_is_an_opponent():
    env = NoCrossLinesEnv(opponent=lambda game: game.legal_moves()[-1], seat=1)
    env.reset()
    assert env.game.moves == named("n14 m14")


def test_masks_are_fresh_and_of_the_types_that_libraries_want():
    env = NoCrossLinesEnv()
    first, _ = env.reset()
    observation, *_, info = env.step(0)
    assert not first.any()
    assert observation.any()
    assert info["action_mask"].dtype == np.int8
    info["action_mask"][:] = env.action_masks()[:] = 0
    assert env.action_masks().dtype == bool
    assert np.flatnonzero(env.action_mask()).tolist() == env.game.legal_moves()


def finish(env):
    """Play the lowest legal actions to the end, and return the game's moves."""
    terminated = False
    while not terminated:
        _, _, terminated, _, _ = env.step(int(env.action_masks().argmax()))
    return env.game.moves


@pytest.mark.parametrize("opponent", ["random", "lookahead:2", "lookahead:5", "uct:10"])
def test_seeds_pickles_and_states_fix_the_future(opponent):
    env = NoCrossLinesEnv(opponent=opponent, seat="random")
    observation, _ = env.reset(seed=9)
    state = env.get_state()
    clone = pickle.loads(pickle.dumps(env))
    game = finish(env)
    assert finish(clone) == game
    for _ in range(2):
        assert np.array_equal(env.set_state(state)[0], observation)
        assert finish(env) == game
    env.reset(seed=9)
    assert finish(env) == game
    env.reset(seed=10)
    assert finish(env) != game


def test_a_state_from_other_rules_is_refused():
    env = NoCrossLinesEnv(n=5)
    env.reset()
    with pytest.raises(ValueError, match="other rules"):
        NoCrossLinesEnv().set_state(env.get_state())


def test_reset_to_a_position():
    env = NoCrossLinesEnv(opponent=make_agent("random", seed=0), seat=0)
    with pytest.warns(UserWarning, match="unknown option 'unknown'"):
        _, info = env.reset(options={"moves": "g7 h9", "unknown": 1})
    assert (env.game.moves[:2], len(env.game.moves)) == (named("g7 h9"), 3)
    assert not any(info["reward_terms"].values())
    with pytest.raises(ValueError, match="too far"):
        env.reset(options={"moves": [0, 195]})
    assert len(env.game.moves) == 3


def test_rendering_shows_the_position():
    text, picture = (NoCrossLinesEnv(render_mode=mode) for mode in ("ansi", "rgb_array"))
    text.reset(options={"moves": "g7 h9"})
    assert "g7 h9" in text.render()
    picture.reset()
    empty = picture.render()
    picture.step(90)
    assert (empty.dtype, empty.shape[2]) == (np.uint8, 3)
    assert (picture.render() != empty).any()
