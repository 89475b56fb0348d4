"""The compact network in the client's own code, against the ONNX file and the compiled code."""

import base64
from itertools import islice

import numpy as np
from nocross.inference.compiled_weights import compiled_weights

from nocross import Game, Rules, make_agent
from nocross.encoding.compact import MOVE_PLANES
from nocross.encoding.observation import Encoding
from nocross.game.game import stacked
from nocross.inference.compiled_network import run_compiled
from nocross.web.site import DEFAULT_MODEL

from common import random_positions
from hoarding import hoarding_positions
from visitor import case


def unfinished(rules, most, games=1):
    positions = random_positions(rules, rules.n, games)
    return list(islice((game for game in positions if not game.is_over), most))


def graphs_outputs(policy, game):
    """The graph treats all points alike, so any board's moves can be laid out on its own."""
    planes = Encoding("compact").encode([game])[0].reshape(game.rules.points, -1)
    rows = planes[game.legal_moves()]
    cells = np.zeros((policy.rules.points, rows.shape[1]), np.float32)
    cells[: len(rows)] = rows
    mask = np.arange(len(cells)) < len(rows)
    logits, values = policy(cells.reshape(1, *policy.encoding.shape(policy.rules)), mask[None])
    return [*logits[0, mask], *values]


def test_the_outputs_are_the_onnx_files_on_every_board_and_under_other_rules(js, model):
    policy = make_agent(DEFAULT_MODEL).evaluator
    others = [Rules(n=n) for n in range(2, 27)] + [Rules(9, 1, 0, 1), Rules(12, 5.5, 1, 40)]
    games = [*unfinished(Rules(), 300, games=20), *hoarding_positions()]
    games += [game for rules in others for game in unfinished(rules, 12)]
    games = [game for game in games if len(game.legal_moves()) <= policy.rules.points]
    (found,) = js("network", [{"model": model, "games": list(map(case, games))}])
    assert {game.rules.n for game in games} == set(range(2, 27))
    worst = max(
        np.abs(np.subtract(outputs, graphs_outputs(policy, game))).max()
        for game, outputs in zip(games, found, strict=True)
    )
    print(f"largest difference in {len(games)} positions: {worst:.1e}")
    assert worst < 1e-3


def random_weights(width, blocks):
    rng = np.random.default_rng(0)
    shapes = {f"body.{2 * k}": (width, width if k else MOVE_PLANES) for k in range(blocks + 1)}
    shapes |= {"score": (1, width), "summary.0": (2 * width, 2 * width + 1)}
    shapes |= {"summary.2": (width, 2 * width)}
    layers = {f"features_extractor.{name}": shape for name, shape in shapes.items()}
    tensors = {}
    for name, shape in (layers | {"value_net.1": (1, width)}).items():
        tensors[f"{name}.weight"] = rng.normal(0, shape[1] ** -0.5, shape).astype(np.float32)
        tensors[f"{name}.bias"] = rng.normal(0, 0.1, shape[0]).astype(np.float32)
    return compiled_weights(tensors, width, blocks)


def test_any_width_and_depth_runs_from_one_move_to_a_whole_board_of_them(js):
    games = [Game(Rules(26)), *unfinished(Rules(2), 4), *unfinished(Rules(6), 10)]
    for width, blocks in ((8, 1), (40, 3), (128, 2)):
        weights = random_weights(width, blocks)
        layers = {"width": weights.width, "blocks": blocks}
        model = {"layers": layers, "weights": base64.b64encode(weights.values).decode()}
        (found,) = js("network", [{"model": model, "games": list(map(case, games))}])
        for game, outputs in zip(games, found, strict=True):
            logits, values = run_compiled(weights, game.rules, stacked([game]))
            expected = [*logits[0, game.legal_moves()], *values]
            np.testing.assert_allclose(outputs, expected, atol=1e-4)
