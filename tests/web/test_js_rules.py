"""The JavaScript rules and encodings, against vectors that the Python engine makes afresh."""

import base64
import re

import numpy as np
import pytest

from nocross import Rules
from nocross.encoding.observation import Encoding
from nocross.game.game import why_illegal

from common import random_positions
from hoarding import hoarding_positions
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
    return [*random_positions(games=12), *others, *hoarding_positions()]


def test_moves_and_energies(js, positions):
    for game, found in zip(positions, js("rules", map(case, positions)), strict=True):
        assert found["legal"] == game.legal_moves(), game
        assert (found["mover"], found["winner"]) == (game.to_move, game.winner), game
        assert tuple(found["energies"]) == game.energies, game


def test_reasons_why_a_point_is_illegal(js, positions):
    games = positions[::7]
    for game, reasons in zip(games, js("obstacles", map(case, games)), strict=True):
        expected = [why_illegal(game, point) for point in range(game.rules.points)]
        assert reasons == [text and re.sub(", player . has won", "", text) for text in expected]


@pytest.mark.parametrize("name", ["flat", "planes", "compact"])
def test_observations_are_identical(js, positions, name):
    games = positions[::2] if name == "planes" else positions
    encoded = js("observation", (case(game, encoding=f"{name}/1") for game in games))
    for game, text in zip(games, encoded, strict=True):
        expected = Encoding(name).encode([game])[0].ravel()
        assert np.array_equal(np.frombuffer(base64.b64decode(text), np.float32), expected), game


def test_both_languages_fill_in_the_same_values(js):
    english, chinese = (
        {key: sorted(re.findall(r"\{\w+\}", text)) for key, text in messages.items()}
        for messages in js("messages", ["en", "zh"])
    )
    assert english == chinese
