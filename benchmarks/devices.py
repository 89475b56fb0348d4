"""Steps a second of each preset on the CPU and on each GPU, at each size that it can take.

python benchmarks/devices.py [PRESET ...]
"""

import sys

import torch
from timed_updates import seconds_per_step

from nocross.networks.devices import repeatable, usable_devices
from nocross.support.workers.launch import started_workers
from nocross.train.builder import Builder
from nocross.train.devices import cores_for
from nocross.train.own_code import OwnCode
from nocross.train.presets import PRESETS, gpu_batches
from nocross.train.sources import new_settings

UPDATES = 2


def steps_per_second(given: dict, device: torch.device) -> float:
    config = new_settings(given)
    if device.type != "cpu":
        config = new_settings(given | gpu_batches(config.preset, config.steps, config.minutes))
    builder = Builder(OwnCode(), config.seed)
    cores = cores_for(config)
    worker_count = None if config.algorithm == "alphazero" else 1
    with repeatable(device), started_workers(worker_count) as workers:
        learner = builder.learner(config, builder.network(config, None).to(device), workers, cores)
        torch.set_num_threads(1 if learner.shares_out_its_work else cores)
        return 1 / seconds_per_step(learner, UPDATES)


if __name__ == "__main__":
    devices = usable_devices()
    if devices == ["cpu"]:
        print("torch can use no GPU here, so there is only the CPU to time.")
    for preset in sys.argv[1:] or PRESETS:
        budgets = [{}, *({"minutes": scale.measured_minutes} for scale in PRESETS[preset].scales)]
        for budget in budgets:
            given = {"preset": preset, **budget}
            rates = {name: steps_per_second(given, torch.device(name)) for name in devices}
            for name, rate in rates.items():
                ratio = rate / rates["cpu"]
                print(f"{given} on {name}: {rate:,.0f} steps a second, {ratio:.2f} times the CPU")
