"""The JavaScript rules and encodings, against vectors that the Python engine makes afresh."""

import base64
import re

import numpy as np
import pytest

from nocross import Game, Rules
from nocross.encoding.observation import Encoding
from nocross.game.game import why_illegal

from support import named, random_positions
from visitor import case

ODD_RULES = [
    Rules(n=7, m=1, alpha=0, Emax=1),
    Rules(n=8, m=1, alpha=1, Emax=2.5),
    Rules(n=9, m=2**0.5 - 5e-10, alpha=0.3),  # the tolerance leaves energies below zero
    Rules(n=10, m=5**0.5 - 2e-9, alpha=0),
    Rules(n=8, m=40, alpha=1, Emax=1e300),
]


@pytest.fixture(scope="module")
def positions():
    sizes = [Rules(n=n) for n in (2, 3, 4, 5, 6, 16, 17, 26)]
    others = [game for rules in sizes + ODD_RULES for game in random_positions(rules, rules.n)]
    return [*random_positions(games=12), *others]


def first_kill(game):
    after = (Game.from_moves([*game.moves, move], game.rules) for move in game.legal_moves())
    return next((child.moves[-1] for child in after if child.is_over), None)


def test_moves_energies_and_kills(js, positions):
    for game, found in zip(positions, js("rules", map(case, positions)), strict=True):
        assert found["legal"] == game.legal_moves(), game
        assert (found["mover"], found["winner"]) == (game.to_move, game.winner), game
        assert tuple(found["energies"]) == game.energies, game
        assert found["kill"] == first_kill(game), game


def test_reasons_why_a_point_is_illegal(js, positions):
    games = positions[::7]
    for game, reasons in zip(games, js("obstacles", map(case, games)), strict=True):
        expected = [why_illegal(game, point) for point in range(game.rules.points)]
        assert reasons == [text and re.sub(", player . has won", "", text) for text in expected]


@pytest.mark.parametrize("name", ["flat", "planes"])
def test_observations_are_identical(js, positions, name):
    games = positions if name == "flat" else positions[::2]
    encoded = js("observation", (case(game, encoding=f"{name}/1") for game in games))
    for game, text in zip(games, encoded, strict=True):
        expected = Encoding(name).encode([game])[0].ravel()
        assert np.array_equal(np.frombuffer(base64.b64decode(text), np.float32), expected), game


def test_a_finger_snaps_to_the_nearest_legal_point_and_a_mouse_only_from_close_by(js):
    game = Game.from_moves(named("c3 e3"))
    far, behind = {"x": 30, "y": 2.1}, {"x": 3, "y": 2.4}
    aims = [case(game, means=means, **at) for at in (far, behind) for means in ("touch", "mouse")]
    found = [(aim["target"], aim["obstacle"]["key"]) for aim in js("aim", aims)]
    h3, d4 = named("h3 d4")
    assert found == [(h3, "tooFar"), (None, "tooFar"), (d4, "doublesBack"), (d4, "doublesBack")]
    assert js("aim", [case(game, means="mouse", x=4.4, y=2)])[0]["target"] is None  # on the pen


def test_both_languages_fill_in_the_same_values(js):
    english, chinese = (
        {key: sorted(re.findall(r"\{\w+\}", text)) for key, text in messages.items()}
        for messages in js("messages", ["en", "zh"])
    )
    assert english == chinese
