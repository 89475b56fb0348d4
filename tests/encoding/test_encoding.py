import math

import numpy as np
import pytest

from nocross import Game, Rules
from nocross.encoding import planes
from nocross.encoding.observation import Encoding

from common import actions, named, random_positions, vectors


def encode(name, game):
    return Encoding(name).encode([game])[0][0]


@pytest.mark.parametrize("recorded", vectors("games"))
def test_flat_layout(recorded):
    rules = Rules(**recorded["rules"])
    moves = actions(recorded["path"], rules.n)
    observation = encode("flat", Game.from_moves(moves, rules))
    vertices, pen, segments = observation[:-4].reshape(3, -1)
    expected = np.zeros(rules.points)
    for cell, value in recorded["segment_plane"].items():
        expected[int(cell)] = value
    assert np.flatnonzero(vertices).tolist() == sorted(moves)
    assert np.flatnonzero(pen).tolist() == moves[-1:]
    np.testing.assert_allclose(segments, expected, atol=1e-6)
    energies = np.divide(recorded["after"][-1]["energy"], rules.Emax)
    np.testing.assert_allclose(observation[-4:], [*energies, 1, 1 - recorded["winner"]], atol=1e-6)


def test_flat_opening():
    assert not encode("flat", Game()).any()
    assert encode("flat", Game.from_moves([5]))[-4:].tolist() == [0.25, 0, 0.5, 0]


def test_planes_tell_apart_what_flat_confuses():
    games = [Game.from_moves(named(text)) for text in ("b1 c2 b3 a2 b2", "b1 a2 b3 c2 b2")]
    assert games[0].legal_moves() != games[1].legal_moves()
    assert np.array_equal(*(encode("flat", game) for game in games))
    assert not np.array_equal(*(encode("planes", game) for game in games))


def test_the_path_can_be_read_back_from_planes():
    for game in random_positions(games=3):
        order = encode("planes", game)[..., planes.ORDER].ravel()
        assert np.argsort(order)[order.size - np.count_nonzero(order) :].tolist() == game.moves


@pytest.mark.parametrize("name", ["flat", "planes"])
@pytest.mark.parametrize("rules", [Rules(), Rules(n=2), Rules(n=6, m=2**0.5 - 5e-10, alpha=1)])
def test_values_lie_in_the_unit_interval(name, rules):
    observations, _ = Encoding(name).encode(list(random_positions(rules, games=20)))
    assert observations.min() == 0
    assert observations.max() == 1


def plenty(count):
    return count / (count + 4)


def after(game, move):
    game = game.copy()
    game.push(move)
    return game


def offset(start, end):
    return np.subtract(end, start)


def group(game, before, legal):
    """The ten features of the last segment and the moves after it, from the docs' definitions."""
    n, moves, path = game.rules.n, set(game.legal_moves()), game.path
    steps = [offset(path[-1], (move % n, move // n)) for move in moves]
    sight = Game.from_moves(game.moves, Rules(n=n, m=99, Emax=99)).legal_moves()
    segment = offset(*path[-2:])
    direction = segment / math.hypot(*segment)
    earlier = offset(*path[-3:-1]) if len(path) > 2 else segment
    longest = max((math.hypot(*step) for step in steps), default=0)
    centre = np.mean(steps, axis=0) / longest if steps else None
    return [
        1 - plenty(len(moves)),
        plenty(len(moves - before)),
        plenty(sum(step @ step > 2 for step in steps)),
        plenty(len(moves & legal)),
        plenty(len(sight)),
        plenty(math.hypot(*segment)),
        (1 - direction @ earlier / math.hypot(*earlier)) / 2,
        plenty(longest),
        math.hypot(*centre) if steps else 0,
        (1 + centre @ direction) / 2 if steps else 0,
    ]


def move_planes(game, move):
    rules, legal, moved = game.rules, set(game.legal_moves()), after(game, move)
    n, replies = rules.n, set(moved.legal_moves())
    left = {reply: set(after(moved, reply).legal_moves()) for reply in replies}

    def distance(a, b):
        return (a % n - b % n) ** 2 + (a // n - b // n) ** 2

    keys = sorted(
        (len(room), len(room - replies), sum(distance(reply, p) > 2 for p in room))  # noqa: RUF005
        + (distance(move, reply), reply)
        for reply, room in left.items()
    )
    rooms = [key[0] for key in keys]
    counts = [0] * 9
    if replies:
        counts = [np.mean(rooms), max(rooms), len(set().union(*left.values()))]
        counts += [sum(room <= most for room in rooms) for most in (1, 2, 4, 8)]
        counts += [min(key[1] for key in keys), min(key[2] for key in keys)]
    features = [plenty(d) for d in sorted(min(c, n - 1 - c) for c in divmod(move, n))]
    features += [min(rules.Emax, rules.m + rules.alpha * moved.energies[game.to_move]) / rules.Emax]
    features += [not replies, 0 in rooms, *map(plenty, counts), *group(moved, legal, legal)]
    for key in keys[:5]:
        if key[0] <= 12 and 0 not in rooms:
            features += group(after(moved, key[-1]), replies, legal)
    return features + [0] * (74 - len(features))


@pytest.mark.parametrize("rules", [Rules(), Rules(n=5), Rules(n=18, m=2, alpha=0.5)])
def test_planes_follow_their_definitions(rules):
    positions = list(random_positions(rules, seed=1, games=2))
    for game in positions[1:3] + positions[3::4]:
        by_point = encode("planes", game).reshape(rules.points, 80)
        mine, theirs = game.energies[:: -1 if game.to_move else 1]
        energies = [mine, min(rules.Emax, rules.m + rules.alpha * theirs)] if game.moves else [0, 0]
        flat = encode("flat", game)[:-4].reshape(3, -1)
        assert np.array_equal(by_point[:, [0, 2, 3]].T, [flat[1], flat[2], game.legal_mask()])
        assert np.allclose(by_point[:, 4:6] * rules.Emax, energies)
        assert not by_point[~game.legal_mask(), 6:].any()
        for move in game.legal_moves() if game.moves else []:
            np.testing.assert_allclose(by_point[move, 6:], move_planes(game, move), atol=1e-6)
