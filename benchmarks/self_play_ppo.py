"""What a user's callback, wrapper or subclass costs the README's learner, as a ratio to none.

python benchmarks/self_play_ppo.py [--steps N] [--encodings NAME ...] [--ways WAY ...]
"""

import argparse
import time

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnvWrapper

from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env

SETTINGS = {"n_steps": 16, "batch_size": 256, "n_epochs": 1, "gae_lambda": 0.8, "ent_coef": 0.01}
WAYS = ("plain", "callback", "wrapper", "subclass")


class Reader(BaseCallback):
    def _on_step(self) -> bool:
        return len(self.locals["new_obs"]) == len(self.locals["infos"])


class ClippedRewards(VecEnvWrapper):
    """Its bounds are so wide that it learns the same, and so does the same work."""

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards.clip(-100, 100), dones, infos


class EmptyPolicy(TwoBranchPolicy):
    pass


def cpu_seconds(way: str, encoding: str, steps: int) -> float:
    env = make_vec_env("NoCrossLines-v0", n_envs=256, encoding=encoding, endgame_starts=0.95)
    model = SelfPlayPPO(
        EmptyPolicy if way == "subclass" else TwoBranchPolicy,
        ClippedRewards(env) if way == "wrapper" else env,
        lambda left: 3e-3 * max(left, 0),
        seed=0,
        device="cpu",
        **SETTINGS,
    )
    started = time.process_time()
    model.learn(steps, Reader() if way == "callback" else None)
    return time.process_time() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=135_000)
    parser.add_argument("--encodings", nargs="+", default=["compact", "planes"])
    parser.add_argument("--ways", nargs="+", default=WAYS, choices=WAYS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for encoding in arguments.encodings:
        cpu_seconds("plain", encoding, 8192)  # which loads the compiled code
        seconds = {way: cpu_seconds(way, encoding, arguments.steps) for way in arguments.ways}
        for way, spent in seconds.items():
            ratio = spent / seconds[arguments.ways[0]]
            print(f"{encoding:<8} {way:<9} {spent:5.1f} CPU s  {ratio:.2f} times", flush=True)
