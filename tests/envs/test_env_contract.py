"""What every kind of env owes its caller: errors, seeds, pickles and threads."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import nocross.pettingzoo
from nocross import Game
from nocross.envs.batch import Batch

KINDS = ["single", "NextStep", "SameStep"]


def make(kind, **options):
    if kind == "single":
        return gymnasium.make("NoCrossLinesVs-v0", **options).unwrapped
    return gymnasium.make_vec("NoCrossLinesVs-v0", 3, autoreset_mode=kind, **options)


def step(env):
    return env.step(env.action_masks().argmax(-1))


def future(env):
    """Return the next observations, to which the lowest legal actions lead."""
    return np.array([step(env)[0] for _ in range(4)])


class Flaky:
    """Plays the lowest legal move, but does `mishap` once when it is set."""

    mishap = None

    def select_move(self, game):
        mishap = self.mishap
        self.mishap = None
        if isinstance(mishap, BaseException):
            raise mishap
        return game.legal_moves()[0] if mishap is None else mishap


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("call", [step, lambda env: env.reset()])
@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        (OSError("gone"), OSError),
        (KeyboardInterrupt(), KeyboardInterrupt),
        (500, ValueError),
        ("a1", ValueError),
    ],
)
def test_after_an_opponent_fails_the_env_needs_a_reset_or_a_state(kind, call, mishap, error):
    opponent = Flaky()
    env = make(kind, opponent=opponent, seat=1)
    env.reset()
    state = env.get_state()
    actions = env.action_masks().argmax(-1)
    expected = future(env)
    for recover in (env.reset, lambda: env.set_state(state)):
        env.reset()
        opponent.mishap = mishap
        with pytest.raises(error):
            call(env)
        for stale in (lambda: env.step(actions), env.action_masks, env.get_state):
            with pytest.raises(ResetNeeded, match="cut short"):
                stale()
        recover()
        assert np.array_equal(future(env), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_ctrl_c_during_a_compiled_reply_leaves_no_stale_mask(kind, monkeypatch):
    env = make(kind, opponent="lookahead:2")
    whole_step = Batch.step
    actions = env.reset(seed=0)[1]["action_mask"].argmax(-1)

    def interrupted(*args):
        whole_step(*args)
        raise KeyboardInterrupt  # Python hears of it only when the kernel returns

    with monkeypatch.context() as patch:
        patch.setattr(Batch, "step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            env.step(actions)
    with pytest.raises(ResetNeeded):
        env.step(actions)


@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize("opponent", ["random", "uct:5"])
def test_np_random_and_its_seed_decide_the_games(kind, opponent):
    def games(generator=None, seed=None):
        env = make(kind, opponent=opponent)
        if generator is not None:
            env.reset()
            env.np_random = np.random.default_rng(generator)
        env.reset(seed=seed)
        return future(env).tobytes(), env.np_random_seed

    assert games(generator=5) == games(generator=5) != games(generator=6)
    assert games(generator=5)[1] == -1
    unseeded = games()
    assert games(seed=unseeded[1]) == unseeded != games()


def test_seeding_leaves_np_random_to_the_wrappers():
    env = make("single")
    env.reset(seed=7)
    assert env.np_random.random() == np.random.default_rng(7).random()


def test_a_list_of_seeds_may_have_gaps():
    envs = make("NextStep")
    single = make("single")
    observations, _ = envs.reset(seed=[None, 4, None])
    assert np.array_equal(observations[1], single.reset(seed=4)[0])
    assert np.array_equal(future(envs)[:, 1], future(single))
    assert envs.np_random_seed == -1


def through_buffers(thing, wrap):
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[wrap(buffer) for buffer in buffers])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("opponent", ["random", "uct:5"])
@pytest.mark.parametrize("wrap", [lambda buffer: bytes(buffer.raw()), lambda buffer: buffer])
def test_an_env_unpickled_from_buffers_is_its_own(kind, opponent, wrap):
    env = make(kind, opponent=opponent)
    env.reset(seed=1)
    clone = through_buffers(env, wrap)
    assert np.array_equal(future(clone), future(env))
    assert np.array_equal(clone.reset()[0], env.reset()[0])


def test_the_pettingzoo_env_steps_after_read_only_unpickling():
    env = nocross.pettingzoo.env()
    env.reset(options={"moves": "a1"})
    clone = through_buffers(env, lambda buffer: bytes(buffer.raw()))
    clone.step(1)
    assert clone.agent_selection == "player_1"


@pytest.mark.parametrize("build", [*KINDS[:2], "pettingzoo"])
def test_a_misspelt_reset_option_is_named(build):
    env = nocross.pettingzoo.env() if build == "pettingzoo" else make(build)
    with pytest.warns(UserWarning, match="ignores the unknown option 'move'; did you mean moves"):
        env.reset(options={"move": "a1"})
    with pytest.raises(TypeError, match="must be a dict"):
        env.reset(options="a1")


@pytest.mark.parametrize("kind", KINDS)
def test_threads_that_share_an_env_take_turns(kind):
    env = make(kind, opponent="lookahead:4")
    env.reset(seed=0)

    def play(_):
        for number in range(150):
            if number % 6 == 0:
                env.reset()
            else:
                step(env)
            for game in [env.game] if kind == "single" else env.games:
                Game.from_moves(game.moves)  # refuses a path that a race has mangled

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(play, range(2)))
    finally:
        sys.setswitchinterval(interval)
