import math
from typing import NamedTuple

import numpy as np
import pytest

from nocross import Game, Rules, encode
from nocross.encoding import planes
from nocross.encoding.observation import Encoding

from common import actions, named, random_positions, vectors


@pytest.mark.parametrize("recorded", vectors("games"))
def test_flat_layout(recorded):
    rules = Rules(**recorded["rules"])
    moves = actions(recorded["path"], rules.n)
    observation = encode(Game.from_moves(moves, rules), "flat")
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
    assert not encode(Game(), "flat").any()
    assert encode(Game.from_moves([5]), "flat")[-4:].tolist() == [0.25, 0, 0.5, 0]


def test_planes_tell_apart_what_flat_confuses():
    games = [Game.from_moves(named(text)) for text in ("b1 c2 b3 a2 b2", "b1 a2 b3 c2 b2")]
    assert games[0].legal_moves() != games[1].legal_moves()
    assert np.array_equal(*(encode(game, "flat") for game in games))
    assert not np.array_equal(*(encode(game, "planes") for game in games))


def test_the_path_can_be_read_back_from_planes():
    for game in random_positions(games=3):
        order = encode(game, "planes")[..., planes.ORDER].ravel()
        vertices = np.flatnonzero(order).tolist()
        assert sorted(vertices, key=lambda vertex: order[vertex]) == game.moves


@pytest.mark.parametrize("name", ["flat", "planes"])
@pytest.mark.parametrize("rules", [Rules(), Rules(n=2), Rules(n=6, m=2**0.5 - 5e-10, alpha=1)])
def test_values_lie_in_the_unit_interval(name, rules):
    observations, _ = Encoding(name).encode(list(random_positions(rules, games=20)))
    assert observations.min() == 0
    assert observations.max() == 1


def squashed(count):
    return count / (count + 4)


def after(game, move):
    game = game.copy()
    game.push(move)
    return game


def offset(start, end):
    return np.subtract(end, start)


def group(game, before, legal):
    """Work out the ten planes of the last segment and the moves after it, as the docs say."""
    n = game.rules.n
    moves = set(game.legal_moves())
    path = game.path
    steps = [offset(path[-1], (move % n, move // n)) for move in moves]
    sight = Game.from_moves(game.moves, Rules(n=n, m=99, Emax=99)).legal_moves()
    segment = offset(*path[-2:])
    direction = segment / math.hypot(*segment)
    earlier = offset(*path[-3:-1]) if len(path) > 2 else segment
    longest = max((math.hypot(*step) for step in steps), default=0)
    centre = np.mean(steps, axis=0) / longest if steps else None
    return [
        1 - squashed(len(moves)),
        squashed(len(moves - before)),
        squashed(sum(step @ step > 2 for step in steps)),
        squashed(len(moves & legal)),
        squashed(len(sight)),
        squashed(math.hypot(*segment)),
        (1 - direction @ earlier / math.hypot(*earlier)) / 2,
        squashed(longest),
        math.hypot(*centre) if steps else 0,
        (1 + centre @ direction) / 2 if steps else 0,
    ]


class Reply(NamedTuple):
    """A reply and its room, with the fields in the order in which the tightest is chosen."""

    size: int
    new: int
    far: int
    squared_length: int
    point: int


def move_planes(game, move):
    """Work out a move's planes, from NEAR_WALL on, by playing every reply."""
    rules = game.rules
    n = rules.n
    legal = set(game.legal_moves())
    moved = after(game, move)
    replies = set(moved.legal_moves())
    rooms = {reply: set(after(moved, reply).legal_moves()) for reply in replies}

    def squared_distance(a, b):
        return (a % n - b % n) ** 2 + (a // n - b // n) ** 2

    ranked = sorted(
        Reply(
            size=len(room),
            new=len(room - replies),
            far=sum(squared_distance(reply, point) > 2 for point in room),
            squared_length=squared_distance(move, reply),
            point=reply,
        )
        for reply, room in rooms.items()
    )
    sizes = [reply.size for reply in ranked]
    is_kill = not replies
    is_blunder = 0 in sizes
    counts = [0] * 9
    if replies:
        counts = [np.mean(sizes), max(sizes), len(set().union(*rooms.values()))]
        counts += [sum(size <= most for size in sizes) for most in (1, 2, 4, 8)]
        counts += [min(reply.new for reply in ranked), min(reply.far for reply in ranked)]
    walls = sorted(min(coordinate, n - 1 - coordinate) for coordinate in divmod(move, n))
    next_energy = min(rules.Emax, rules.m + rules.alpha * moved.energies[game.to_move])
    values = [*map(squashed, walls), next_energy / rules.Emax, is_kill, is_blunder]
    values += [*map(squashed, counts), *group(moved, legal, legal)]
    for reply in ranked[:5]:
        if reply.size <= 12 and not is_blunder:
            values += group(after(moved, reply.point), replies, legal)
    return values + [0] * (74 - len(values))


@pytest.mark.parametrize("rules", [Rules(), Rules(n=5), Rules(n=18, m=2, alpha=0.5)])
def test_planes_follow_their_definitions(rules):
    positions = list(random_positions(rules, seed=1, games=2))
    for game in positions[1:3] + positions[3::4]:
        by_point = encode(game, "planes").reshape(rules.points, 80)
        mine = game.energies[game.to_move]
        theirs = game.energies[1 - game.to_move]
        energies = [mine, min(rules.Emax, rules.m + rules.alpha * theirs)] if game.moves else [0, 0]
        _, pen, segments = encode(game, "flat")[:-4].reshape(3, -1)
        assert np.array_equal(by_point[:, [0, 2, 3]].T, [pen, segments, game.legal_mask()])
        assert np.allclose(by_point[:, 4:6] * rules.Emax, energies)
        assert not by_point[~game.legal_mask(), 6:].any()
        for move in game.legal_moves() if game.moves else []:
            np.testing.assert_allclose(by_point[move, 6:], move_planes(game, move), atol=1e-6)
