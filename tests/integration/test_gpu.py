"""Training on a GPU: `make test-gpu`. Without one it fails, and says so.

NOCROSS_TEST_DEVICE names the device, which is `cuda` otherwise. With `cpu`, it tries only these
tests themselves.
"""

import json
import os
import subprocess
import sys
import time

import pytest
import torch

import nocross
from nocross.export import export_onnx
from nocross.networks.devices import trouble_with
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env
from nocross.train import train
from nocross.train.presets import PRESETS

from common import ROOT
from own_networks import PointNetwork
from runs import log, weights

DEVICE = os.environ.get("NOCROSS_TEST_DEVICE", "cuda")
KIND = torch.device(DEVICE).type
UPDATE = 512
# On 14×14 and with each preset's own network, but with few games.
BRIEF = {"device": DEVICE, "gate_games": 10, "strength_games": 2, "report_games": 2}
PPO = BRIEF | {"n_envs": 64, "n_steps": 8, "steps": 4 * UPDATE, "checkpoint_every": UPDATE}
ALPHAZERO = BRIEF | {"steps": 200, "generation_games": 16, "simulations": 16, "workers": 1}


@pytest.fixture(autouse=True, scope="module")
def _require_the_device():
    if trouble := trouble_with(DEVICE):
        pytest.exit(f"These tests need a GPU, and {trouble}.", returncode=1)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(out=tmp_path_factory.mktemp("unbroken"), **PPO)


def devices_of(folder):
    return json.loads((folder / "config.json").read_text())["facts"]["devices"]


def final_weights(run):
    return weights(run.folder / "final_model.zip")


def assert_has_trained(run):
    assert run.finished
    assert devices_of(run.folder) == [KIND]
    assert all(entry["value_loss"] > 0 for entry in log(run.folder))
    assert len(nocross.match(run.policy, "random", 4).games) == 4


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_trains_and_a_seed_repeats(tmp_path, preset):
    settings = ALPHAZERO if PRESETS[preset].algorithm == "alphazero" else PPO
    first, second = (train(preset, out=tmp_path / name, **settings) for name in "ab")
    assert_has_trained(first)
    assert final_weights(first) == final_weights(second)


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_the_settings_of_a_long_run_with_either_optimizer(tmp_path, optimizer):
    settings = PRESETS["quick"].scales[-1].settings | PPO | {"optimizer": optimizer}
    assert_has_trained(train(out=tmp_path, **settings))


def test_a_network_of_the_users(tmp_path):
    assert_has_trained(train(network=PointNetwork, encoding="compact", out=tmp_path, **PPO))


def test_a_fine_tune_and_a_group(tmp_path, unbroken):
    assert_has_trained(train(init="ppo", out=tmp_path / "tuned", **PPO))
    group = train(seeds=2, workers=2, out=tmp_path / "group", **PPO)
    for run in group.runs:
        assert_has_trained(run)
    assert final_weights(group.runs[0]) == final_weights(unbroken) != final_weights(group.runs[1])


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, unbroken):
    program = (
        "import time; from nocross.train import train; "
        f"train(out='run', **{PPO!r}, "
        f"on_progress=lambda progress: time.sleep(600 * (progress.steps == {2 * UPDATE})))"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as process:
        while process.poll() is None and not any(tmp_path.glob(f"run/*/step*0{2 * UPDATE}.zip")):
            time.sleep(0.1)
        assert process.poll() is None
        process.kill()
    assert final_weights(train(resume=tmp_path / "run")) == final_weights(unbroken)


def test_a_run_moves_to_the_cpu_and_back(tmp_path):
    def one_update(_):
        return False

    train(out=tmp_path, on_progress=one_update, **PPO)
    train(resume=tmp_path, device="cpu", on_progress=one_update)
    assert train(resume=tmp_path, device=DEVICE).finished
    assert devices_of(tmp_path) == ([KIND, "cpu", KIND] if KIND != "cpu" else ["cpu"])
    assert [entry["step"] for entry in log(tmp_path)] == [UPDATE * k for k in (1, 2, 3, 4)]


def test_the_readmes_example_learns(tmp_path, monkeypatch):
    example = (ROOT / "examples/quickstart.py").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example.replace("seed=0, **settings", f"seed=0, device={DEVICE!r}, **settings"), names)
    assert names["model"].device.type == KIND
    assert nocross.match("policy.onnx", "random", 200, seed=1).win_rate > 0.9


def test_an_export_plays_as_the_model_on_the_gpu_does(tmp_path):
    env = make_vec_env("NoCrossLines-v0", 16, encoding="planes", endgame_starts=1)
    model = SelfPlayPPO(TwoBranchPolicy, env, 3e-3, 8, 64, seed=0, device=DEVICE).learn(512)
    agent = nocross.make_agent(export_onnx(model, tmp_path / "policy.onnx").path)
    assert model.policy.device.type == KIND
    actions, _ = model.predict(env.reset(), deterministic=True)
    assert [agent.select_move(game) for game in env.get_attr("game")] == actions.tolist()
