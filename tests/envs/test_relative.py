"""Actions as steps from the pen: their order, the observation, the env and the nearest move."""

import math
import zlib

import gymnasium
import numpy as np
import pytest

import nocross.pettingzoo
from nocross import Game, IllegalMoveError, NoCrossLinesEnv, Rules, encode, symmetries
from nocross.encoding import compact, relative
from nocross.encoding.observation import Encoding
from nocross.encoding.steps import STEPS, legal_steps, step_count
from nocross.game.game import stacked

from common import named, random_positions

RELATIVE = Encoding("relative")
RULES = [Rules(), Rules(2), Rules(5), Rules(9, 1, 0, 1), Rules(7, 30, 1, 99), Rules(8, 1.5, 1, 4)]


def test_the_steps_are_fixed():
    assert STEPS[:13].tolist() == [
        *([0, 0], [1, 0], [0, 1], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]),
        *([2, 0], [0, 2], [0, -2], [-2, 0]),
    ]
    assert zlib.crc32(STEPS.astype("<i2").tobytes()) == 201307657
    counts = [step_count(rules) for rules in [*RULES, Rules(26)]]
    assert counts == [373, 9, 101, 101, 225, 101, 1069]
    assert RELATIVE.shape(Rules()) == (1127,)


def test_steps_follow_the_line():
    game = Game.from_moves(named("g7 h7 h8"))  # it has turned towards a, and heads for row 14
    assert [legal_steps(game)[step] for step in (1, 2, 3, 5)] == named("h9 g8 i8 g9")
    assert legal_steps(Game())[0] == named("h8")[0]


def test_the_observation_is_fixed():
    game = Game.from_moves(named("m6 l6 k5 i2 e3 f4 i4 k7 j7 h9 j11 i14 j12 k9 n11 m11 l14 n12"))
    summary, steps = np.split(encode(game, "relative"), [8])
    assert summary == pytest.approx([0, 0.4757476, 0.5383508, 0, 0.5, 3 / 7, 0.25, 1])
    assert legal_steps(game) == dict(zip([3, 4, 11, 18], named("n13 m12 n14 m14"), strict=True))
    expected = np.zeros((373, 3))
    expected[[3, 4, 11, 18]] = [[0, 2 / 3, 0.8], [10, 1, 0], [-10, 0.8, 0], [0, 2 / 3, 0.8]]
    assert steps == pytest.approx(expected.ravel())
    assert np.flatnonzero(encode(Game(), "relative")).tolist() == [relative.START]


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_every_legal_move_has_a_step_with_its_features(rules):
    games = list(random_positions(rules, games=4))
    observations, masks = RELATIVE.encode(games)
    low, high = RELATIVE.bounds(rules)
    assert ((low <= observations) & (observations <= high)).all()
    logits = np.tile(np.arange(masks.shape[1], dtype=np.float32), (len(games), 1))
    by_point = RELATIVE.by_point(rules, stacked(games), logits)
    for game, observation, mask, numbers in zip(games, observations, masks, by_point, strict=True):
        steps = list(legal_steps(game))
        moves = list(legal_steps(game).values())
        assert sorted(moves) == game.legal_moves()
        assert steps == np.flatnonzero(mask).tolist() == numbers[moves].tolist()
        if steps:
            positions = stacked([game] * len(steps))
            assert RELATIVE.points(positions, np.array(steps)).tolist() == moves
        planes = encode(game, "compact").reshape(rules.points, -1)[moves].T
        expected = np.zeros((len(mask), 3), np.float32)
        expected[steps, 0] = 10 * (planes[compact.KILL] - planes[compact.BLUNDER])
        expected[steps, 1:] = planes[[compact.SCARCITY, compact.TIGHTEST]].T
        assert np.array_equal(observation[relative.SUMMARY :], expected.ravel())


@pytest.mark.parametrize("rules", [Rules(), Rules(15), Rules(12, 2, 1, 7.5)], ids=str)
def test_the_longest_segment_that_hoarding_pays_for_has_a_step(rules):
    n = rules.n
    game = Game(rules)
    for row in range(n):  # a snake of unit segments
        for x in range(n) if row % 2 == 0 else reversed(range(n)):
            game.push(row * n + x)
            assert max(legal_steps(game), default=0) < step_count(rules)


def test_the_eight_images_of_a_position_look_the_same():
    for game in random_positions(Rules(6), games=5):
        corners = np.diff(game.path[:3], axis=0)
        if len(game.moves) > 2 and np.linalg.det(corners):  # a straight line is its own mirror
            images = [Game.from_moves(image[game.moves], game.rules) for image in symmetries(6)]
            for array in RELATIVE.encode(images):
                assert (array == array[0]).all()


@pytest.mark.parametrize("opponent", ["random", "uct:5"])
def test_the_env_plays_the_same_games_as_the_one_with_points(opponent):
    by_step = gymnasium.make("NoCrossLinesRelative-v0", opponent=opponent, on_illegal="raise")
    by_point = gymnasium.make("NoCrossLinesVs-v0", opponent=opponent)
    for seed in range(6):
        observation, info = by_step.reset(seed=seed)
        by_point.reset(seed=seed)
        by_step.action_space.seed(seed)
        while "winner" not in info:
            game = by_point.unwrapped.game
            step = by_step.action_space.sample(info["action_mask"])
            assert np.array_equal(observation, encode(game, "relative"))
            assert np.flatnonzero(info["action_mask"]).tolist() == list(legal_steps(game))
            observation, reward, _, _, info = by_step.step(step)
            assert reward == by_point.step(legal_steps(game)[step])[1]
        assert by_step.unwrapped.game.moves == by_point.unwrapped.game.moves
        assert not info["action_mask"].any()


@pytest.mark.parametrize(
    ("step", "reason"),
    [(3, "step 3 is illegal: it leaves the board"), (4, "a1 is illegal"), (0, "already there")],
)
def test_an_illegal_step_is_explained(step, reason):
    forfeiting = NoCrossLinesEnv(encoding="relative", on_illegal="forfeit")
    raising = NoCrossLinesEnv(encoding="relative", on_illegal="raise")
    for env in (forfeiting, raising):
        env.reset(options={"moves": "a1 b1"})
    _, reward, terminated, _, info = forfeiting.step(step)
    assert (reward, terminated, info["action_mask"].any()) == (-18, True, False)
    assert reason in info["illegal_move"]
    with pytest.raises(IllegalMoveError, match=reason):
        raising.step(step)
    with pytest.raises(ValueError, match="from 0 to 372"):
        raising.step(373)


@pytest.mark.parametrize("encoding", ["flat", "relative"])
def test_nearest_plays_the_lowest_of_the_closest_legal_actions(encoding):
    env = NoCrossLinesEnv(encoding=encoding, on_illegal="nearest")
    rng = np.random.default_rng(0)

    def place(action):
        return divmod(action, 14) if encoding == "flat" else STEPS[action]

    for _ in range(4):
        _, info = env.reset()
        while "winner" not in info:
            game = env.game
            wanted = int(rng.integers(env.action_space.n))
            moves = legal_steps(game)
            if encoding == "flat":
                moves = {move: move for move in game.legal_moves()}
            nearest = min(moves, key=lambda to: round(math.dist(place(to), place(wanted)), 9))
            info = env.step(wanted)[4]
            assert env.game.moves == [*game.moves, moves[nearest]]
            assert "illegal_move" not in info
        assert env.step(0)[1:3] == (0, True)


def test_nearest_and_steps_in_the_pettingzoo_env():
    env = nocross.pettingzoo.env(encoding="relative", on_illegal="nearest", render_mode="ansi")
    env.reset(options={"moves": "a1 b1"})
    env.step(4)  # straight back, where the step to a2 is the closest
    assert "a1 b1 a2" in env.render()
    assert env.observe("player_0")["action_mask"].shape == (373,)
