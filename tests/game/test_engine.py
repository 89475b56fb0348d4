import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocross import Game, IllegalMoveError, Rules, symmetries
from nocross.game import engine
from nocross.game.game import compiled
from nocross.game.sampling import new_random_state, random_playout
from nocross.game.tactics import killing_moves
from nocross.support.jit import kernel

from common import actions, named, random_positions, vectors
from oracle import Oracle

varied_rules = st.builds(
    Rules,
    n=st.integers(2, 26),
    m=st.sampled_from([1, math.sqrt(2), 2, 2.5, 3, 5]),
    alpha=st.sampled_from([0, 0.3, 0.8, 1]),
    Emax=st.sampled_from([1, 1.5, math.sqrt(5), 4, 7]),
)


@kernel
def count_sequences(geo, positions, counts):
    """Count the sequences of one to five actions. Compiled code must not recurse."""
    pos = positions[0]
    for a in engine.legal_moves(geo, pos):
        engine.push(pos, a)
        for b in engine.legal_moves(geo, pos):
            engine.push(pos, b)
            for c in engine.legal_moves(geo, pos):
                engine.push(pos, c)
                for d in engine.legal_moves(geo, pos):
                    engine.push(pos, d)
                    counts[4] += len(engine.legal_moves(geo, pos))
                    counts[3] += 1
                    engine.pop(pos)
                counts[2] += 1
                engine.pop(pos)
            counts[1] += 1
            engine.pop(pos)
        counts[0] += 1
        engine.pop(pos)


@kernel
def mark_kills(geo, positions, out):
    for move in killing_moves(geo, positions[0], engine.legal_moves(geo, positions[0])):
        out[move] = True


@kernel
def play_randomly(geo, positions, rng, games):
    length = second_player_wins = 0
    for _ in range(games):
        positions[0].length = 0
        second_player_wins += random_playout(geo, positions[0], rng)
        length += positions[0].length
    return length / games, 1 - second_player_wins / games


@pytest.mark.parametrize("recorded", vectors("games"))
def test_recorded_games(recorded):
    game = Game(Rules(**recorded["rules"]))
    for action, after in zip(
        actions(recorded["path"], game.rules.n), recorded["after"], strict=True
    ):
        assert game.winner is None
        game.push(action)
        assert game.legal_moves() == after["legal"]
        assert game.energies == pytest.approx(after["energy"], abs=1e-8)
    assert game.winner == recorded["winner"]


def test_perft():
    counts = np.zeros(5, np.int64)
    count_sequences(*compiled(Game()), counts)
    assert counts.tolist() == [196, 4_516, 99_952, 3_210_556, 102_784_616]


def test_random_play_has_the_known_statistics():
    length, first_wins = play_randomly(*compiled(Game()), new_random_state(0), 200_000)
    assert length == pytest.approx(26.2, abs=0.15)
    assert first_wins == pytest.approx(0.499, abs=0.005)


@given(varied_rules, st.integers(0, 2**32))
def test_agrees_with_shapely(rules, seed):
    oracle = Oracle(**asdict(rules))
    for game in random_positions(rules, seed):
        if game.moves:
            oracle.push(game.moves[-1])
        assert game.legal_moves() == oracle.legal()
        assert list(game.energies) == oracle.energy
        assert game.to_move == oracle.mover


@pytest.mark.parametrize("n", [8, 16, 17, 26])
def test_unlimited_energy_agrees_with_shapely(n):
    rules = Rules(n=n, m=1e300, Emax=1e300)
    oracle = Oracle(**asdict(rules))
    for game in list(random_positions(rules, n))[1:]:
        oracle.push(game.moves[-1])
        assert game.legal_moves() == oracle.legal()


@given(varied_rules, st.integers(0, 2**32))
def test_killing_moves_are_exactly_those_that_end_the_game(rules, seed):
    for game in random_positions(rules, seed, games=3):
        kills = np.zeros(rules.points, bool)
        mark_kills(*compiled(game), kills)
        expected = []
        for move in game.legal_moves():
            game.push(move)
            if game.is_over:
                expected.append(move)
            game.pop()
        assert np.flatnonzero(kills).tolist() == expected


def test_the_length_tolerance_is_1e_minus_9():
    diagonal = named("b2", 3)[0]
    for shortfall, affordable in ((0.9e-9, True), (1.1e-9, False)):
        game = Game.from_moves([0], Rules(n=3, m=math.sqrt(2) - shortfall))
        assert (diagonal in game.legal_moves()) == affordable


def test_pop_restores_every_earlier_position_exactly():
    positions = list(random_positions(seed=3))
    game = positions[-1].copy()
    for earlier, later in reversed(list(pairwise(positions))):
        assert game.pop() == later.moves[-1]
        assert game.energies == earlier.energies
        assert (game.legal_moves(), game.to_move) == (earlier.legal_moves(), earlier.to_move)
    with pytest.raises(IndexError, match="no move"):
        game.pop()


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_copies_are_independent(clone):
    game = Game.from_moves(named("c3 e3", 9), Rules(n=9, m=2))
    other = clone(game)
    assert (other.rules, other.energies) == (game.rules, game.energies)
    other.pop()
    other.push(named("c4", 9)[0])
    assert game.path == [(2, 2), (4, 2)]


@pytest.mark.parametrize(
    ("moves", "move", "reason"),
    [
        ("c3", "f6", "too far: needs 4.2, has 3.0"),
        ("c3 e3 e5 d5", "d2", "crosses c3–e3"),
        ("c3 e3 e5 d5", "d3", "touches c3–e3"),
        ("c3 d3 d4 c4", "c2", "touches c3–d3"),
        ("c3 e3", "d3", "doubles back over c3–e3"),
        ("c3 d3", "b3", "doubles back over c3–d3"),
        ("c3 e3", "e3", "the pen is already there"),
        ("c3 e3 e4", "c3", "already been there"),
        ("a2 b2 b1 a1", "c3", "the game is over, player 0 has won"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(moves, move, reason):
    rules = Rules(m=1, Emax=1) if "over," in reason else Rules()
    game = Game.from_moves(named(moves), rules)
    with pytest.raises(IllegalMoveError, match=f"^{move} is illegal: .*{reason}"):
        game.push(named(move)[0])
    assert game.moves == named(moves)


@pytest.mark.parametrize(
    ("name", "value"),
    [("n", 1), ("n", 27), ("n", 5.0), ("n", True), ("m", 0.9), ("m", "3"), ("m", 10**400)]
    + [("alpha", -0.1), ("alpha", 1.1), ("alpha", True), ("Emax", 0.5), ("Emax", math.inf)]
    + [(name, math.nan) for name in ("n", "m", "alpha", "Emax")],
    ids=lambda value: str(value)[:8],
)
def test_bad_rules_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        Rules(**{name: value})


def test_the_eight_symmetries_preserve_the_rules():
    table = symmetries(14)
    assert table[0].tolist() == list(range(196))
    assert len({tuple(row) for row in table}) == 8
    for game in random_positions(seed=5):
        for row in table:
            turned = Game.from_moves(row[game.moves])
            assert turned.legal_moves() == sorted(row[game.legal_moves()])
            assert turned.energies == game.energies


def test_games_of_many_sizes_share_their_tables():
    games = [Game(Rules(n)) for n in range(3, 10)]
    for game in games * 2:
        assert compiled(game.copy())[0] is compiled(Game(game.rules))[0] is compiled(game)[0]


def test_threads_that_share_a_game_leave_it_legal():
    game = Game(Rules(4))

    def meddle(seed):
        for action in np.random.default_rng(seed).integers(20, size=3000).tolist():
            with suppress(IllegalMoveError, IndexError):
                if action < game.rules.points:
                    game.push(action)
                else:
                    game.pop()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(meddle, range(4)))
    assert Game.from_moves(game.moves, game.rules).energies == game.energies
