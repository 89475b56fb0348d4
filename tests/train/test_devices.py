"""Choosing and using a device, with no GPU at hand."""

import math

import pytest
import torch

from nocross.game.game import sample_games, stacked
from nocross.networks import devices
from nocross.networks.model_file import new_network
from nocross.networks.moves import Inputs
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env
from nocross.train import PpoConfig
from nocross.train.devices import chosen_device


def network_of(config):
    return new_network(config.design, config.rules)


def chosen(device="auto", earlier=None):
    config = PpoConfig(n=4, device=device)
    return chosen_device(config, network_of(config), earlier).type


@pytest.fixture
def with_gpus(monkeypatch):
    for kind in (torch.cuda, torch.mps):
        monkeypatch.setattr(kind, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))

    def set_seconds(**seconds):
        monkeypatch.setattr(devices, "step_seconds", lambda *arguments: seconds[arguments[-1]])

    return set_seconds


@pytest.mark.parametrize(
    ("cuda", "mps", "device"),
    [(0.5, 2, "cuda"), (2, 0.5, "mps"), (2, 2, "cpu"), (0.9, math.inf, "cpu")],
)
def test_auto_takes_a_device_that_is_clearly_faster(with_gpus, cuda, mps, device):
    with_gpus(cpu=1, cuda=cuda, mps=mps)
    assert chosen() == device
    assert chosen(earlier="cuda") == chosen("cuda:0") == "cuda"


@pytest.mark.parametrize(("cuda", "device"), [(0.5, "cuda"), (2, "cpu")])
def test_self_play_ppo_chooses_as_the_trainer_does(with_gpus, monkeypatch, cuda, device):
    with_gpus(cpu=1, cuda=cuda, mps=math.inf)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)  # all that SB3 itself asks
    moves = []
    monkeypatch.setattr(TwoBranchPolicy, "to", lambda policy, to: moves.append(to.type) or policy)
    model = SelfPlayPPO(TwoBranchPolicy, make_vec_env("NoCrossLines-v0", n=4), n_steps=8)
    assert moves[-1] == model.device.type == model.rollout_buffer.device.type == device


def test_a_gpu_is_taken_only_if_torch_has_kernels_for_it(with_gpus, monkeypatch):
    def without_kernels(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, consider")

    monkeypatch.setattr(torch, "ones", without_kernels)
    assert chosen() == chosen(earlier="cuda") == "cpu"
    with pytest.raises(ValueError, match=r"cannot run on it: CUDA error: no kernel .* available$"):
        chosen("cuda")


def test_timing_leaves_the_network_and_the_random_state_alone():
    config = PpoConfig(n=4)
    network = network_of(config)
    state = torch.get_rng_state()
    assert devices.step_seconds(network, config.rules, 8, "cpu") < math.inf
    assert devices.step_seconds(network, config.rules, 8, "meta") == math.inf
    assert torch.equal(state, torch.get_rng_state())
    assert all(weight.grad is None for weight in network.parameters())


def test_cuda_is_made_repeatable_for_the_run_alone(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    with devices.repeatable(torch.device("cuda")):
        assert torch.are_deterministic_algorithms_enabled()
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("settings", [{}, {"encoding": "compact"}, {"preset": "large", "width": 8}])
def test_a_step_never_waits_for_the_device(settings):
    """The meta device has no values, so reading one, or mixing devices, is an error there."""
    config = PpoConfig(n=4, **settings)
    network = network_of(config).to("meta")
    parts = [network.read(config.rules, stacked(sample_games(config.rules, 8)))] * 2
    batch = Inputs.joined(parts).taken(torch.randperm(16)[:5])
    scores, values = network.on_moves(batch)
    (batch.moves.log_softmax(scores).sum() + values.sum()).backward()
    assert {weight.grad.device.type for weight in network.parameters()} == {"meta"}
