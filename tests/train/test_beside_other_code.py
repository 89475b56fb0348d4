"""A run is right beside other runs, other threads and other libraries."""

import json
import multiprocessing
import random
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nocross import NocrossError
from nocross.networks.model_file import load_model
from nocross.train import train

from own_networks import PointNetwork
from runs import BRIEF, TINY_ALPHAZERO, UPDATE, log


def at_random(game):
    return random.choice(game.legal_moves())


KINDS = {
    "ppo": BRIEF,
    "alphazero": TINY_ALPHAZERO | {"steps": 1, "workers": 1},
    "dropout": BRIEF | {"network": PointNetwork},
    "opponent": BRIEF | {"baseline": at_random},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_weights_beside_other_threads(tmp_path, kind):
    def final_weights(seed, name):
        run = train(seed=seed, out=tmp_path / name, **KINDS[kind])
        own = PointNetwork() if kind == "dropout" else None
        network = load_model(run.folder / "final_model.zip", own).network
        return {name: value.tolist() for name, value in network.state_dict().items()}

    def draw():
        while not done.wait(0.001):
            torch.rand(1)

    alone = final_weights(0, "alone")
    done = threading.Event()
    with ThreadPoolExecutor(3) as pool:
        pool.submit(draw)
        try:
            beside, other = pool.map(final_weights, [0, 1], ["beside", "other"])
        finally:
            done.set()
    assert other != beside == alone


@pytest.mark.slow
def test_a_runs_cpu_time_leaves_out_that_of_a_run_on_another_thread(tmp_path):
    def burn(_):
        learning.set()
        while not done.is_set():
            np.sort(numbers)

    def patient(game):
        time.sleep(0.01)
        return game.legal_moves()[0]

    learning = threading.Event()
    done = threading.Event()
    numbers = np.arange(10**6)[::-1]
    with ThreadPoolExecutor() as pool:
        pool.submit(train, out=tmp_path / "busy", on_progress=burn, **BRIEF | {"steps": 1})
        try:
            assert learning.wait(600)
            settings = BRIEF | {"steps": 1, "strength_opponent": patient, "strength_games": 30}
            before = time.thread_time()
            train(out=tmp_path / "run", **settings)
            own = time.thread_time() - before
        finally:
            done.set()
    assert json.loads((tmp_path / "run/metrics.jsonl").read_text())["cpu_seconds"] <= own


def test_runs_that_start_in_the_same_second_get_folders_of_their_own(tmp_path, monkeypatch):
    def start(_):
        return train(on_progress=lambda _: False, **BRIEF).folder

    def now():
        both_have_started.wait(600)
        return datetime(2027, 1, 1)

    both_have_started = threading.Barrier(2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nocross.train.run_folder.datetime", SimpleNamespace(now=now))
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(start, range(2)))) == 2


@pytest.mark.parametrize(
    ("answer", "seeds", "steps"),
    [(np.False_, None, UPDATE), (torch.tensor(False), 1, UPDATE), (0, None, 2 * UPDATE)],
)
def test_any_librarys_false_stops_a_run(tmp_path, answer, steps, seeds):
    train(out=tmp_path, seeds=seeds, on_progress=lambda _: answer, **BRIEF)
    assert log(tmp_path / "seed-0" if seeds else tmp_path)[-1]["step"] == steps


def trained_group(out):
    return train(seeds=2, workers=2, out=out, **BRIEF | {"steps": 1}).finished


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="it forks")
def test_a_group_trains_in_a_pools_worker(tmp_path):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(trained_group, [tmp_path]).get(120)


def test_a_setting_of_none_does_not_turn_tensorboards_column_into_text(tiny_run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugins.hparams import metadata

    events = EventAccumulator(str(tiny_run / "tensorboard")).Reload()
    content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    settings = metadata.parse_session_start_info_plugin_data(content).hparams
    assert "gamma" in settings
    assert "target_kl" not in settings


@pytest.fixture
def never_built(monkeypatch):
    def orthogonal_(weight, gain):
        assert weight.is_meta, "the network was built"

    monkeypatch.setattr(torch.nn.init, "orthogonal_", orthogonal_)


@pytest.mark.parametrize(("more", "message"), [(200, "can hold"), (1, "do not fit")])
def test_a_zip_that_describes_more_than_it_has_is_not_built(
    tiny_run, tmp_path, never_built, more, message
):
    with zipfile.ZipFile(tiny_run / "final_model.zip") as model:
        description = json.loads(model.read("nocross.json"))
        stored = model.read("policy.pth")
    before = "body.0"
    for index in range(more):
        layer = {"op": "dense", "name": f"more{index}", "inputs": [before], "units": 8192}
        description["network"]["layers"].append(layer)
        before = layer["name"]
    with zipfile.ZipFile(tmp_path / "huge.zip", "w") as model:
        model.writestr("nocross.json", json.dumps(description))
        model.writestr("policy.pth", stored)
    with pytest.raises(NocrossError, match=message):
        load_model(tmp_path / "huge.zip")


@pytest.mark.parametrize("encoding", ["planes", "flat"])
def test_a_network_that_could_not_be_exported_is_not_built(tmp_path, never_built, encoding):
    with pytest.raises(NocrossError, match="a policy's file can hold"):
        train(out=tmp_path / "run", encoding=encoding, width=4096, blocks=32)
    assert not (tmp_path / "run").exists()
