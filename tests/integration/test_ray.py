"""`--ray` on a real Ray, on loopback."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from nocross.networks.model_file import load_model

from loopback import ray_environment

TRAIN = ("train", "--preset", "alphazero", "--n", 5, "--steps", 1, "--out")
RATE = ("rate", "uct:50", "lookahead:2", "--games", 16, "--json")


@pytest.fixture
def start(tmp_path):
    started = []

    def start(program, *args):
        command = [Path(sys.executable).with_name(program), *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen(command, cwd=tmp_path, env=ray_environment(tmp_path), **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.communicate()


def output(process):
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return out


def kill_a_busy_worker(driver):
    while driver.poll() is None:
        for process in psutil.Process(driver.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "ray::_run" in " ".join(process.cmdline()):
                    return process.kill()
        time.sleep(0.05)
    return pytest.fail(f"no worker was seen at work: {driver.communicate()}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def assert_same_weights(folder):
    on_ray, here = (load_model(folder / name / "final_model.zip") for name in ("ray", "here"))
    assert on_ray.origin["steps"] == here.origin["steps"] > 0
    for ours, theirs in zip(on_ray.network.parameters(), here.network.parameters(), strict=True):
        assert ours.equal(theirs)


def test_self_play_survives_a_killed_worker_with_the_same_weights(start, tmp_path):
    driver = start("nocross", *TRAIN, "ray", "--ray")
    kill_a_busy_worker(driver)
    output(driver)
    output(start("nocross", *TRAIN, "here", "--workers", 1))
    assert_same_weights(tmp_path)


def test_a_groups_run_on_ray_is_the_seed_run_alone(start, tmp_path):
    settings = ("n_envs=32", "n_steps=8", "report_games=10", "gate_games=10", "strength_games=10")
    command = ("train", "--n", 5, "--steps", 512, *(f"--set={each}" for each in settings), "--out")
    assert "seed 1 finished" in output(start("nocross", *command, "group", "--seeds", 2, "--ray"))
    output(start("nocross", *command, "here", "--seed", 1))
    (tmp_path / "group/seed-1").rename(tmp_path / "ray")
    assert_same_weights(tmp_path)


def test_an_overlapped_run_on_two_nodes_survives_the_loss_of_one(start, tmp_path):
    code = """
import signal, sys, time, psutil, ray
from ray.cluster_utils import Cluster

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
doomed = cluster.add_node(num_cpus=1)
print(cluster.address, flush=True)
raylet = psutil.Process(doomed.all_processes["raylet"][0].process.pid)

def is_playing(process):
    try:
        return "ray::_run" in " ".join(process.cmdline())
    except psutil.Error:
        return False

while not any(map(is_playing, raylet.children(recursive=True))):
    time.sleep(0.02)
cluster.remove_node(doomed, allow_graceful=False)
print("killed in a job", flush=True)
try:
    time.sleep(600)
finally:
    cluster.shutdown()
"""
    output(start("ray", "get-auth-token", "--generate"))
    cluster = start("python", "-c", code)
    address = cluster.stdout.readline().strip()
    assert address.startswith("127.0.0.1:"), cluster.communicate()
    command = ("train", "--preset", "alphazero", "--steps", 4000, "--out")
    output(start("nocross", *command, "ray", "--ray", address))
    cluster.send_signal(signal.SIGINT)
    assert "killed in a job" in cluster.communicate()[0]
    output(start("nocross", *command, "here", "--workers", 1))
    assert len((tmp_path / "ray/metrics.jsonl").read_text().splitlines()) > 1
    assert_same_weights(tmp_path)


def test_a_local_ray_has_a_cluster_config_of_its_own_and_the_users_files(start, tmp_path):
    """Ray asks cloud metadata addresses unless it finds one. The test's own is only a net."""
    code = """
from pathlib import Path
import psutil, signal
from nocross.support.workers.launch import started_workers

signal.signal(signal.SIGTERM, print)
with started_workers(1, "local") as workers:
    assert signal.getsignal(signal.SIGTERM) is print
    (asker,) = (p for p in psutil.Process().children() if "dashboard.py" in " ".join(p.cmdline()))
    config = Path(asker.environ()["HOME"], "ray_bootstrap_config.yaml")
    print(config.is_file() and not config.is_symlink() and config.parent != Path.home())
    print(*workers.map(lambda name: (Path.home() / name).read_text(), ["notes"]), Path.home())
with started_workers(1, "local") as again:
    print(*again.map(Path.exists, [config.parent]))
"""
    (tmp_path / "notes").write_text("mine")
    assert output(start("python", "-c", code)).split() == ["True", "mine", str(tmp_path), "False"]
    assert (tmp_path / "notes").exists()


def test_rate_on_a_cluster_plays_the_same_games(start):
    address = f"127.0.0.1:{free_port()}"
    nobody = start("nocross", *RATE, "--ray", address)
    assert nobody.communicate()[1] == f"error: no Ray answers at {address}: Connection refused\n"

    output(start("ray", "get-auth-token", "--generate"))
    port = address.partition(":")[2]
    head = start("ray", "start", "--head", "--block", "--port", port, "--include-dashboard=false")
    assert any("Ray runtime started" in line for line in head.stdout), head.communicate()
    on_ray = json.loads(output(start("nocross", *RATE, "--ray", address, "--workers", 2)))
    assert (
        on_ray["matches"] == json.loads(output(start("nocross", *RATE, "--workers", 1)))["matches"]
    )

    refused = start("nocross", "rate", "ppo-flat", "--n", 5, "--ray", address)
    assert refused.communicate()[1].endswith("error: ppo-flat plays on 14×14, not on 5×5\n")


def test_a_dataset_is_the_same_on_ray(start, tmp_path):
    command = ("selfplay", "alphazero-v2:4", "--games", 40, "--workers")
    output(start("nocross", *command, 2, "--out", "ray", "--ray"))
    output(start("nocross", *command, 1, "--out", "here"))
    on_ray, here = (tmp_path / name / "shard-0000000.npz" for name in ("ray", "here"))
    assert on_ray.read_bytes() == here.read_bytes()
