"""Helpers that several test modules use."""

import json
from pathlib import Path

import numpy as np

from nocross import Game, Rules
from nocross.encoding.observation import Encoding
from nocross.inference.evaluator import Evaluator

# Wins for the mover, which are some twenty plies away: with the pen shut in, and by shutting it in.
ENCLOSED_WIN = "j10 m10 n10 l11 j11 h11 f10 c9 b9 c10 d10 d11 f12 g12 g13 g14 h14 h13 h12"
WIN_BY_ENCLOSING = (
    "i8 k6 m5 l3 l2 j3 l5 k5 h6 f9 j9 f10 d10 f12 h10 k9 l11 k10 h11 g12 h12 i12 i11 j11 k11 k12 "
    "j12 j13 k13 l13 l12 m12 m13 n13 n14 m14 l14 k14 j14 i14 i13 h13 g13 f13 d12 e12 d11 c11 c12 "
    "b12 b11 b10 b9 b8 b7 b6 b5 b4 b3 b2 c2 d2 e2 f2 g2 h2 i2 k2 k1 l1 m1 n1"
)
ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored"
VECTORS = STORED / "vectors"


def vectors(name):
    return [json.loads(line) for line in (VECTORS / f"{name}.jsonl").read_text().splitlines()]


def actions(points, n=14):
    return [y * n + x for x, y in points]


def named(text, n=14):
    """The actions for point names such as "a1 c2"."""
    return actions([(ord(name[0]) - ord("a"), int(name[1:]) - 1) for name in text.split()], n)


def random_positions(rules=Rules(), seed=0, games=1):  # noqa: B008
    """Every position of some random games, the empty and the finished ones included."""
    rng = np.random.default_rng(seed)
    for _ in range(games):
        game = Game(rules)
        yield game.copy()
        while moves := game.legal_moves():
            game.push(rng.choice(moves))
            yield game.copy()


class StubNetwork(Evaluator):
    """An evaluator on `flat` with fixed logits, which notes the size of each batch."""

    name, encoding = "the stub", Encoding("flat")

    def __init__(self, rules=Rules(), logits=0.0, value=lambda flat: np.zeros(len(flat))):  # noqa: B008
        self.rules, self.logits, self.value, self.batches = rules, logits, value, []

    def __call__(self, observations, masks):
        self.batches.append(len(masks))
        return np.where(masks, self.logits, -1e9), self.value(observations)
