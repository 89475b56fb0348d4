"""Helpers that several test modules use."""

import json
from pathlib import Path

import numpy as np

from nocross import Game, Rules
from nocross.encoding.observation import Encoding
from nocross.inference.evaluator import Evaluator

VECTORS = Path(__file__).parent / "vectors"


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
