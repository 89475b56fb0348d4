"""How near the learner comes to what one core can multiply, and where the rest of its time goes.

python benchmarks/arithmetic.py [PRESET]
"""

import sys
import time
from collections import Counter

import torch
from torch.utils.flop_counter import FlopCounterMode

from nocross.networks.model_file import new_network
from nocross.networks.network import Network
from nocross.sb3 import SelfPlayPPO
from nocross.sb3.vec_env import NativeVecEnv
from nocross.train import PpoConfig
from nocross.train.ppo.learner import PpoLearner

WARM_UP, ROUNDS, SIDE = 10, 9, 768
spent = Counter()


def time_calls(owner: type, method: str, label: str) -> None:
    original = getattr(owner, method)

    def timed(*arguments):
        started = time.process_time()
        result = original(*arguments)
        spent[label] += time.process_time() - started
        return result

    setattr(owner, method, timed)


def products_a_second() -> float:
    matrix, started = torch.rand(SIDE, SIDE), time.process_time()
    for _ in range(5):
        matrix @ matrix
    return 5 * 2 * SIDE**3 / (time.process_time() - started)


def in_place_product(_, a, b, **__) -> int:
    return 2 * a[0] * a[1] * b[1]


if __name__ == "__main__":
    torch.set_num_threads(1)
    config = PpoConfig(preset=sys.argv[1] if sys.argv[1:] else "quick")
    learner = PpoLearner(config, new_network(config.design, config.rules))
    for _ in range(WARM_UP):
        learner.update(0)
    with FlopCounterMode(
        custom_mapping={torch.ops.aten.addmm_: in_place_product}, display=False
    ) as counter:
        learner.update(0)
    size = config.n_envs * config.n_steps
    operations = counter.get_total_flops() / size
    time_calls(Network, "read", "the observation")
    time_calls(NativeVecEnv, "advance", "the env")
    time_calls(SelfPlayPPO, "train", "the update")
    time_calls(PpoLearner, "update", "all")
    peak = 0.0
    for _ in range(ROUNDS):
        learner.update(0)
        peak = max(peak, products_a_second())
    step = spent.pop("all") / ROUNDS / size
    spent["acting"] = step * ROUNDS * size - spent.total()
    print(f"{1 / step:,.0f} steps a second, of {operations / 1e6:.2f} million operations each")
    print(f"This core multiplies large matrices at {peak / 1e9:.0f} billion a second.")
    print(f"The network's products alone would take {operations / peak / step:.0%} of the time.")
    for label, seconds in spent.most_common():
        print(f"  {label:<16}{seconds / (step * ROUNDS * size):>4.0%}")
