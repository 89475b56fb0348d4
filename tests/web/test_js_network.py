"""A network's program in the client's own code, against torch, onnxruntime and compiled code."""

import json
import subprocess
from itertools import islice
from typing import get_args

import numpy as np
import pytest

from nocross import Game, Rules, make_agent
from nocross.export.onnx_writing import write_onnx
from nocross.game.game import sample_games, stacked
from nocross.inference.design import new_design
from nocross.inference.layers import Layer
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks.network import TorchEvaluator
from nocross.web.site import DEFAULT_MODEL, prepare_model

from common import random_positions
from hoarding import hoarding_positions
from networks import DESIGNS, random_model
from visitor import case, for_probes


def unfinished(rules, most, games=1):
    positions = random_positions(rules, rules.n, games)
    return list(islice((game for game in positions if not game.is_over), most))


def compiled_outputs(policy, game):
    logits, values = policy.evaluate(stacked([game]))
    return [*logits[0, game.legal_moves()], *values]


@pytest.mark.slow
def test_the_default_model_runs_on_every_board_and_under_other_rules(js, model):
    policy = make_agent(DEFAULT_MODEL).evaluator
    others = [Rules(n=n) for n in range(2, 27)] + [Rules(9, 1, 0, 1), Rules(12, 5.5, 1, 40)]
    games = [*unfinished(Rules(), 300, games=20), *hoarding_positions()]
    games += [game for rules in others for game in unfinished(rules, 12)]
    (found,) = js("network", [{"model": model, "games": list(map(case, games))}])
    for game, outputs in zip(games, found, strict=True):
        np.testing.assert_allclose(outputs, compiled_outputs(policy, game), atol=1e-3)


def test_the_designs_have_every_layer():
    layers = {type(layer) for design in DESIGNS.values() for layer in design.layers}
    assert layers == set(get_args(Layer))


@pytest.mark.parametrize("name", DESIGNS)
def test_torch_onnxruntime_the_compiled_pass_and_the_client_agree(js, tmp_path, name):
    cases = []
    expected = []
    for rules in (Rules(3), Rules(14), Rules(17, 3, 0.8, 12)):
        model = random_model(DESIGNS[name], rules)
        games = sample_games(rules, 40)
        path = write_onnx(model, tmp_path / f"{rules.n}.onnx").path
        probed = for_probes(*prepare_model(str(path), name))
        cases.append({"model": probed, "games": list(map(case, games))})
        policy = OnnxPolicy(path)
        observations, masks = policy.encoding.encode(games)
        in_torch = TorchEvaluator(model.network)(observations, masks)
        others = in_torch, policy(observations, masks), policy.evaluate(stacked(games))
        expected.append((masks, others))
    for found, (masks, others) in zip(js("network", cases), expected, strict=True):
        scores = [score for outputs in found for score in outputs[:-1]]
        for logits, values in others:
            np.testing.assert_allclose(scores, logits[masks], atol=3e-4)
            np.testing.assert_allclose([outputs[-1] for outputs in found], values, atol=3e-4)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A file with the network that `nocross train` makes."""
    path = tmp_path_factory.mktemp("run") / "policy.onnx"
    return write_onnx(random_model(new_design("planes"), Rules()), path).path


@pytest.mark.slow
def test_a_model_on_planes_runs_from_one_move_to_a_whole_board_of_them(js, trained):
    games = [*unfinished(Rules(26), 8), *unfinished(Rules(2), 4), *hoarding_positions(games=1)]
    model = for_probes(*prepare_model(str(trained), "mine"))
    policy = OnnxPolicy(trained)
    (found,) = js("network", [{"model": model, "games": list(map(case, games))}])
    for game, outputs in zip(games, found, strict=True):
        np.testing.assert_allclose(outputs, compiled_outputs(policy, game), atol=1e-3)


def test_its_site_is_small_needs_no_npm_and_searches_on_another_board(
    cli, node, trained, tmp_path, monkeypatch
):
    site = tmp_path / "site"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert cli("web", "--model", trained, "--out", site).code == 0
    assert sum(path.stat().st_size for path in site.rglob("*") if path.is_file()) < 1e6
    assert not (site / "runtime").exists()
    program = """
      const player = await (await import("./engine/player.js")).loadPlayer();
      const ask = (limit) => player.move([40, 41], { rules: { n: 9 }, ...limit });
      console.log(JSON.stringify([await ask({}), await ask({ simulations: 200 })]));"""
    printed = subprocess.check_output([node, "--input-type=module", "-e", program], cwd=site)
    bare, searched = (answer["action"] for answer in json.loads(printed))
    game = Game.from_moves([40, 41], Rules(9))
    assert bare == OnnxPolicy(trained).evaluate(stacked([game]))[0].argmax()
    assert searched in game.legal_moves()
