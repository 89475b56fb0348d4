"""Slow exports: by torch's current exporter, and with envs in other processes."""

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv
from torch import nn

from nocross import NoCrossLinesEnv, Rules, match
from nocross.export import export_onnx
from nocross.export.onnx_writing import import_onnx, write_onnx
from nocross.inference.design import new_design
from nocross.networks.model_file import Model, new_network

pytestmark = pytest.mark.slow


@pytest.fixture
def without_legacy_exporter(monkeypatch):
    export = torch.onnx.export

    def current_only(*args, dynamo, **options):
        if not dynamo:
            raise RuntimeError("the TorchScript exporter has been removed")
        return export(*args, **options)

    monkeypatch.setattr(torch.onnx, "export", current_only)


@pytest.mark.usefixtures("without_legacy_exporter")
@pytest.mark.parametrize("encoding", ["flat", "relative"])
def test_our_networks_keep_their_weights_names(tmp_path, capfd, encoding):
    network = new_network(new_design(encoding, 16, 2), Rules())
    written = write_onnx(Model(network, Rules(), "result", {}), tmp_path / "p.onnx")
    assert (written.opset, capfd.readouterr()) == (18, ("", ""))
    assert list(tmp_path.iterdir()) == [written.path]
    assert b".py" not in written.path.read_bytes()
    stored = {t.name: onnx.numpy_helper.to_array(t) for t in onnx.load(written).graph.initializer}
    for name, weight in network.named_parameters():
        np.testing.assert_array_equal(stored[name], weight.detach())
    assert import_onnx(written.path).network.design == network.design
    assert len(match(written.path, "random", 4).games) == 4


@pytest.mark.usefixtures("without_legacy_exporter")
def test_a_stock_sb3_model(tmp_path):
    model = MaskablePPO("MlpPolicy", NoCrossLinesEnv())
    assert export_onnx(model, tmp_path / "p.onnx", opset=20).opset == 20


class CountsItsBatch(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(592, 197)

    def forward(self, obs, action_mask):
        return self.layer(obs.view(len(obs), 592)).split(196, 1)


def test_what_the_legacy_exporter_gets_wrong_goes_to_the_current_one(tmp_path):
    assert export_onnx(CountsItsBatch(), tmp_path / "p.onnx", env=NoCrossLinesEnv()).opset == 18


class AddsAtRepeatedIndices(CountsItsBatch):
    def forward(self, obs, action_mask):
        logits, values = self.layer(obs).split(196, 1)
        return logits.index_add(1, torch.arange(196) // 2, logits), values


def test_a_sum_at_repeated_indices_is_exported(tmp_path):
    written = export_onnx(AddsAtRepeatedIndices(), tmp_path / "p.onnx", env=NoCrossLinesEnv())
    assert written.difference < 1e-5


def test_envs_in_other_processes(tmp_path):
    name = "nocross:NoCrossLinesVs-v0"
    for env in (
        SubprocVecEnv([lambda: gymnasium.make(name, n=6)]),
        gymnasium.make_vec(name, 1, "async", {"context": "spawn"}, n=6),
    ):
        model = MaskablePPO("MlpPolicy", NoCrossLinesEnv(n=6))
        written = export_onnx(model, tmp_path / "p.onnx", env=env)
        env.close()
        assert match(written.path, "random", 2).rules.n == 6
