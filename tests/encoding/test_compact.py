"""The `compact` encoding, against a plain reading of its description."""

import hashlib
import math

import numpy as np
import pytest

from nocross import Game, Rules, encode, make_agent, symmetries
from nocross.encoding import compact

from common import named


def observed(game):
    return encode(game, "compact").reshape(game.rules.points, -1)


def squashed(count):
    return count / (count + 4)


def after(game, move):
    game = game.copy()
    game.push(move)
    return game


def vector(game, start, end):
    """Return the vector between two points as a complex number."""
    n = game.rules.n
    return complex(end % n - start % n, end // n - start // n)


def focus(vectors):
    return abs(np.mean(vectors)) / max(map(abs, vectors))


def described(game, move):
    """Work out a move's planes by playing every reply."""
    n = game.rules.n
    moved = after(game, move)
    line = game.moves
    row = np.zeros(compact.PLANES)
    x, y = move % n, move // n
    row[compact.LEGAL] = 1
    row[compact.WALL] = squashed(min(x, y, n - 1 - x, n - 1 - y))
    if not line:
        return row
    replies = moved.legal_moves()
    step = vector(game, line[-1], move)
    rules = game.rules
    row[compact.OPPONENT_ENERGY] = squashed(moved.energies[moved.to_move])
    spare = moved.energies[game.to_move]
    row[compact.NEXT_ENERGY] = squashed(min(rules.Emax, rules.m + rules.alpha * spare))
    row[compact.KILL] = not replies
    row[compact.LENGTH] = squashed(abs(step))
    if len(line) > 1:
        row[compact.TURN] = (1 - math.cos(np.angle(step / vector(game, *line[-2:])))) / 2
    row[compact.SCARCITY] = 1 - squashed(len(replies))
    row[compact.FAR] = squashed(sum(abs(vector(game, move, reply)) > 1.5 for reply in replies))
    row[compact.NEW] = squashed(len(set(replies) - set(game.legal_moves())))
    # With unlimited energy, every point in sight is legal.
    tireless = Game.from_moves(moved.moves, Rules(n, m=99, Emax=99))
    row[compact.SIGHT] = squashed(len(tireless.legal_moves()))
    rooms = []
    for reply in replies:
        moved.push(reply)
        rooms.append([vector(game, reply, point) for point in moved.legal_moves()])
        moved.pop()
    if not all(rooms):
        row[compact.BLUNDER] = 1
        return row
    tight = [room for room in rooms if len(room) <= 6]
    tight.sort(key=lambda room: (len(room), -focus(room)))
    row[compact.ROOM_1] = squashed(sum(len(room) == 1 for room in tight))
    row[compact.TIGHT] = squashed(len(tight))
    if tight:
        row[compact.TIGHTEST] = 1 - squashed(len(tight[0]))
        row[compact.TIGHTEST_FOCUS] = focus(tight[0])
        row[compact.MOST_FOCUS] = max(map(focus, tight))
    if len(tight) > 1:
        row[compact.SECOND] = 1 - squashed(len(tight[1]))
        row[compact.SECOND_FOCUS] = focus(tight[1])
    return row


def careful_game(rules, seed):
    game = Game(rules)
    agent = make_agent("lookahead:2", seed)
    while not game.is_over:
        game.push(agent.select_move(game))
    return game


@pytest.mark.parametrize(
    ("rules", "games", "stride"),
    [
        (Rules(), 3, 5),
        (Rules(2), 2, 1),
        (Rules(3), 4, 1),
        (Rules(6), 6, 1),
        (Rules(9, m=1.5, alpha=0.9), 2, 3),
        (Rules(7, m=1, alpha=0), 2, 2),
        (Rules(19, m=4), 1, 12),
    ],
    ids=str,
)
def test_every_plane_is_as_described(rules, games, stride):
    for seed in range(games):
        moves = careful_game(rules, seed).moves
        for length in range(len(moves) - seed % stride, -1, -stride):
            game = Game.from_moves(moves[:length], rules)
            expected = np.zeros((rules.points, compact.PLANES))
            expected[moves[:length], compact.ORDER] = 1 / np.arange(length, 0, -1)
            for move in game.legal_moves():
                expected[move] = described(game, move)
            np.testing.assert_allclose(observed(game), expected, atol=1e-6)


def test_it_is_small_bounded_and_mirrors_with_the_board():
    moves = careful_game(Rules(), 7).moves[:-3]
    plain = observed(Game.from_moves(moves))
    assert plain.nbytes == 15_680
    assert (plain.min(), plain.max()) == (0, 1)
    for image in symmetries():
        np.testing.assert_array_equal(observed(Game.from_moves(image[moves]))[image], plain)


def test_version_1_never_changes():
    line = "j4 k4 i6 h6 i7 i8 i12 i13 f13 e13 g12 g11 e10 d10 a7 a8 a10 a11 b14 f12 e11 f11 c10"
    moves = named(line)
    every = np.array([observed(Game.from_moves(moves[:length])) for length in range(len(moves))])
    assert hashlib.sha256(every.tobytes()).hexdigest()[:16] == "73040ab61fa66de9"
