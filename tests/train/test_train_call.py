"""`nocross.train.train`, with our networks and with a user's."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest
import torch

from nocross import Game, Rules, make_agent, match
from nocross.networks.model_file import load_model
from nocross.train import PpoConfig, train

from own_networks import Changed, PointNetwork
from runs import TINY, TINY_ALPHAZERO, UPDATE, for_own_network, log, weights, write_config

BRIEF = {"encoding": "compact", "gate_games": 10, "report_games": 2}
OWN = {
    "ppo": for_own_network(TINY) | BRIEF | {"steps": 3 * UPDATE},
    "alphazero": for_own_network(TINY_ALPHAZERO)
    | BRIEF
    | {"steps": 120, "generation_games": 8, "workers": 1},
}


def own_weights(run):
    state = load_model(run / "final_model.zip", PointNetwork()).network.module.state_dict()
    return {name: value.tolist() for name, value in state.items()}


def test_off_the_main_thread_it_gives_the_commands_run_and_prints_nothing(
    tmp_path, tiny_run, capfd
):
    seen = []
    config = PpoConfig(**TINY)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            train, config, out=str(tmp_path / "run"), on_progress=seen.append
        ).result()
    assert capfd.readouterr() == ("", "")
    assert weights(run.folder / "final_model.zip") == weights(tiny_run / "final_model.zip")
    assert (run.finished, run.steps, run.policy) == (True, 8 * UPDATE, run.folder / "policy.onnx")
    assert list(run.strength)[:3] == ["random", "lookahead:2", "lookahead:4"]
    assert [(p.steps, p.fraction) for p in seen] == [(i * UPDATE, i / 8) for i in range(1, 9)]
    assert [p.gate for p in seen if p.gate] == log(run.folder, "gates")
    assert train(resume=run.folder) == run


@pytest.mark.parametrize("algorithm", OWN)
def test_an_own_network_trains_stops_resumes_and_plays(tmp_path, algorithm):
    torch.manual_seed(0)
    network = PointNetwork()
    before = network.logit.weight.tolist()
    whole = train(network=network, out=tmp_path / "whole", **OWN[algorithm])
    assert before != network.logit.weight.tolist() == own_weights(whole.folder)["logit.weight"]
    assert (
        json.loads((whole.folder / "policy.card.json").read_text())["network"]["own"]
        == "PointNetwork"
    )

    run = train(
        network=PointNetwork, out=tmp_path / "run", on_progress=lambda _: False, **OWN[algorithm]
    )
    assert (run.finished, run.steps, run.strength) == (False, log(whole.folder)[0]["step"], {})
    assert make_agent(run.policy).select_move(Game(Rules(n=4))) in range(16)
    with pytest.raises(ValueError, match=r"of your own \(PointNetwork\).*name it again"):
        train(resume=run.folder)
    with pytest.raises(ValueError, match="do not fit"):
        train(resume=run.folder, network=PointNetwork(width=9), workers=1)
    assert train(resume=run.folder, network="own_networks:PointNetwork", workers=1).finished
    assert own_weights(run.folder) == own_weights(whole.folder)


def test_the_commands_take_an_own_network_only_by_name(cli, tmp_path):
    named = ("--network", "own_networks:PointNetwork")
    run = tmp_path / "run"
    config = write_config(tmp_path, OWN["ppo"], steps=1)
    said = cli("train", "--config", config, "--out", run, *named).out
    assert f"--resume {run} --steps 2 {' '.join(named)}" in said
    assert "name it again" in cli("export", run, "-o", tmp_path / "p.onnx").error
    assert cli("export", run, "-o", tmp_path / "p.onnx", *named).code == 0
    assert (tmp_path / "p.onnx").read_bytes() == (run / "policy.onnx").read_bytes()
    assert "name it again" in cli("train", "--init", run, "--out", tmp_path / "a").error
    assert (
        "nocross's networks" in cli("train", "--init", "ppo", *named, "--out", tmp_path / "a").error
    )
    config = write_config(tmp_path, OWN["ppo"], steps=1, learning_rate=1e-12, seed=1)
    assert (
        cli("train", "--config", config, "--init", run, "--out", tmp_path / "a", *named).code == 0
    )
    assert own_weights(tmp_path / "a")["logit.weight"] == own_weights(run)["logit.weight"]
    config.write_text('network = "own_networks:PointNetwork"')
    assert "network is not a setting" in cli("train", "--config", config).error


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Changed(lambda logits, values: logits), r"must return logits \[5, 16\] and values"),
        (Changed(lambda logits, values: (logits[:, :1], values)), r"not \[\[5, 1\], \[5\]\]"),
        (Changed(lambda logits, values: (logits, values / 0)), "not finite"),
        (Changed(lambda logits, values: (logits.double(), values)), "float32"),
        (Changed(lambda logits, values: (logits + torch.rand(1), values)), "differ"),
        (torch.nn.Linear(3, 3), r"obs \[5, 4, 4, 20\].*raised TypeError"),
        (torch.nn.Linear, r"Linear\(\) raised TypeError"),
        (PointNetwork().requires_grad_(False), "no weights to train"),
        ("own_networks:Missing", "cannot import"),
        (7, "must be a torch module"),
    ],
)
def test_a_bad_network_is_named_before_any_work(tmp_path, network, message):
    with pytest.raises(ValueError, match=message):
        train(network=network, out=tmp_path / "run", **OWN["ppo"])
    assert not (tmp_path / "run").exists()


def test_a_broken_export_is_found_before_any_work(tmp_path, monkeypatch):
    monkeypatch.delattr(torch.onnx, "export")
    with pytest.raises(ValueError, match=r"legacy exporter: .*current exporter: "):
        train(out=tmp_path / "run", network=PointNetwork, **OWN["ppo"])
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("act", "error"),
    [
        (lambda _: open("no-such-file"), FileNotFoundError),  # noqa: PTH123, SIM115
        (lambda _: [signal.raise_signal(signal.SIGTERM) for _ in range(2)], KeyboardInterrupt),
    ],
    ids=["a failing callback", "a signal to the process and its group"],
)
def test_a_run_that_is_cut_short_is_saved(tmp_path, act, error):
    threads = torch.get_num_threads()
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(error) as stop:
        train(out=tmp_path, on_progress=act, **TINY | {"threads": threads + 1})
    assert error is not KeyboardInterrupt or "Stopped and saved at step 256" in str(stop.value)
    assert load_model(tmp_path / "checkpoints/step_000000000256.zip").origin["steps"] == UPDATE
    assert (torch.get_num_threads(), signal.getsignal(signal.SIGTERM)) == (threads, handler)


def test_a_later_signal_stops_at_once(tmp_path, monkeypatch):
    def insist(_):
        signal.raise_signal(signal.SIGINT)
        later = time.monotonic() + 3
        monkeypatch.setattr(time, "monotonic", lambda: later)
        signal.raise_signal(signal.SIGTERM)
        pytest.fail("the run went on")

    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path, on_progress=insist, **TINY)


def test_strength_is_measured_from_step_0_and_between_gates(tmp_path):
    train(out=tmp_path, **TINY | {"steps": 2 * UPDATE, "strength_every": 1, "strength_games": 4})
    games = {e["step"]: e["baselines"]["lookahead:2"]["games"] for e in log(tmp_path, "strength")}
    assert games == {0: 4, UPDATE: 4, 2 * UPDATE: 4}
    assert [gate["step"] for gate in log(tmp_path, "gates")] == [2 * UPDATE]


def test_a_run_whose_time_ends_between_gates_still_ends_with_one(tmp_path, monkeypatch):
    def slow_match(*args, **options):
        clock.append(clock[-1] + 60)
        return match(*args, **options)

    clock = [0.0]
    ticks = count()
    fake_time = SimpleNamespace(monotonic=lambda: clock[-1] + next(ticks))
    monkeypatch.setattr("nocross.train.run.time", fake_time)
    monkeypatch.setattr("nocross.train.judging.match", slow_match)
    train(out=tmp_path, **TINY | {"steps": None, "minutes": 1, "strength_every": 1})
    assert [gate["step"] for gate in log(tmp_path, "gates")] == [UPDATE]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": "huge"}, "unknown preset 'huge'"),
        ({"config": "missing.toml"}, "cannot read missing.toml"),
        ({"config": PointNetwork()}, "a network goes in network="),
        ({"step": 5}, "did you mean steps"),
        ({"resume": "run", "width": 8}, "takes only"),
        ({"workers": 0}, "workers must be"),
        ({"out": "x" * 300}, "cannot write"),
        ({"resume": "x" * 300}, "not a run folder"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(**arguments)
