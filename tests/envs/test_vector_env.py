import multiprocessing
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, seed_test

import nocross
from nocross.envs.vector import NoCrossLinesVectorEnv
from nocross.envs.vector_info import only_rows

from systems import needs_posix


def assert_same(ours, theirs):
    """Compare the whole of a result with that of Gymnasium's own vector env."""
    if isinstance(theirs, dict):
        if "winner" in ours:  # always there, and -1 where Gymnasium would fill in 0
            ended = theirs.get("_winner", np.zeros_like(ours["_winner"]))
            theirs = theirs | {"winner": np.where(ended, theirs.get("winner", 0), -1)}
            theirs["_winner"] = ended
        assert ours.keys() <= theirs.keys()
        for key, value in theirs.items():
            assert_same(ours[key], value)
    elif isinstance(theirs, np.ndarray) and theirs.dtype == object:
        for mine, other in zip(ours, theirs, strict=True):
            np.testing.assert_equal(mine, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("NoCrossLines-v0", {}),
        ("NoCrossLines-v0", {"n": 5, "encoding": "planes", "dict_obs": "rllib"}),
        ("NoCrossLines-v0", {"n": 4, "max_episode_steps": 6, "reward_terms": False}),
        ("NoCrossLines-v0", {"n": 5, "encoding": "compact", "on_illegal": "nearest"}),
        ("NoCrossLinesVs-v0", {}),
        ("NoCrossLinesRelative-v0", {"dict_obs": "tianshou"}),
        ("NoCrossLinesRelative-v0", {"n": 6, "opponent": "uct:10", "on_illegal": "nearest"}),
        ("NoCrossLinesVs-v0", {"n": 6, "opponent": "uct:10", "reward": "shaped"}),
        ("NoCrossLinesVs-v0", {"n": 6, "opponent": "uct:10", "max_episode_steps": 3}),
    ],
)
def test_matches_the_single_env_step_for_step(env_id, options, mode):
    ours = gymnasium.make_vec(env_id, 7, autoreset_mode=mode, threads=2, **options)
    theirs = gymnasium.make_vec(env_id, 7, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(ours, NoCrossLinesVectorEnv)
    assert ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == theirs.observation_space
    for mine, other in zip(ours.reset(seed=3), theirs.reset(seed=3), strict=True):
        assert_same(mine, other)
    rng = np.random.default_rng(0)
    endings = 0
    truncations = 0
    for _ in range(80):
        legal_mostly = ours.action_masks() | (rng.random((7, 1)) < 0.03)
        actions = (rng.random(legal_mostly.shape) * legal_mostly).argmax(1)
        result = ours.step(actions)
        _, _, terminated, truncated, info = result
        for mine, other in zip(result, theirs.step(actions), strict=True):
            assert_same(mine, other)
        assert np.array_equal(ours.action_masks(), info["action_mask"])
        done = terminated | truncated
        if mode is AutoresetMode.DISABLED and done.any():
            mine, other = (envs.reset(options={"reset_mask": done}) for envs in (ours, theirs))
            assert_same(mine[0], other[0])
            assert_same(only_rows(mine[1], done), other[1])
            assert np.array_equal(mine[1]["_action_mask"], done)
            assert np.array_equal(mine[1]["action_mask"], ours.action_masks())
        endings += terminated.sum()
        truncations += truncated.sum()
    assert endings > 14
    assert (truncations > 14) == ("max_episode_steps" in options)


def test_a_game_that_the_opponent_ends_inside_reset_is_reported():
    ended = gymnasium.make_vec("NoCrossLinesVs-v0", 2, n=2, seat=1)
    assert ended.reset(options={"moves": "a1 b1 b2"})[1]["_winner"].all()
    assert ended.step([0, 0])[2].all()
    assert not ended.step([0, 0])[2].any()


@pytest.mark.parametrize("limit", [0, 2.5, True, "5"])
def test_a_bad_step_limit_is_named(limit):
    with pytest.raises(ValueError, match="max_episode_steps"):
        gymnasium.make_vec("NoCrossLines-v0", 2, max_episode_steps=limit)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 196], "196"),
        ([0, -1], "-1"),
        ([0.0, 1.0], "0.0"),
        ([0], "2 actions"),
        ([True, False], "True"),
        ([1, None], "None"),
        ([1, 195], "env 1: n14 is illegal"),
    ],
)
def test_a_bad_batch_changes_no_env(actions, message):
    envs = gymnasium.make_vec("NoCrossLines-v0", 2, on_illegal="raise")
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset(options={"moves": "a1"})
    with pytest.raises((TypeError, ValueError), match=message):
        envs.step(actions)
    assert [game.moves for game in envs.games] == [[0], [0]]


def test_states_and_pickles_replay():
    envs = gymnasium.make_vec("NoCrossLinesVs-v0", 4)
    envs.reset(seed=0)
    states = envs.get_state()
    clone = pickle.loads(pickle.dumps(envs))

    def play(envs):
        return [envs.step(envs.action_masks().argmax(1))[0] for _ in range(30)]

    first = play(envs)
    envs.set_state(states)
    assert np.array_equal(play(envs), first)
    assert np.array_equal(play(clone), first)


def step_on_threads():
    envs = gymnasium.make_vec("NoCrossLines-v0", 8, threads=2)
    envs.reset()
    return int(envs.step(np.zeros(8, int))[4]["action_mask"].sum())


@pytest.mark.filterwarnings("ignore:.*fork")
@needs_posix("fork")
def test_works_in_a_worker_forked_after_use():
    expected = step_on_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(step_on_threads).get(60) == expected == 8 * 10


@pytest.mark.filterwarnings("ignore::UserWarning")  # it dislikes dict observations on principle
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"encoding": "planes", "reward": "shaped", "n": 6},
        {"encoding": "compact", "n": 6},
        {"encoding": "relative", "n": 6},
    ],
)
def test_pettingzoo_checkers(options):
    api_test(nocross.pettingzoo.env(**options), num_cycles=200)
    seed_test(lambda: nocross.pettingzoo.env(**options), num_cycles=50)


@pytest.mark.parametrize("reward", ["sparse", "shaped"])
def test_pettingzoo_rewards_are_zero_sum(reward):
    env = nocross.pettingzoo.env(reward=reward)
    env.reset(seed=0)
    movers = []
    returns = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        observation, paid, terminated, _, info = env.last()
        movers.append(agent)
        returns[agent] += paid
        env.step(None if terminated else int(observation["action_mask"].argmax()))
    assert movers[:4] == ["player_0", "player_0", "player_1", "player_0"]
    assert sum(returns.values()) == pytest.approx(0)
    assert returns[f"player_{info['winner']}"] >= 1
