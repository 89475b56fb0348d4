"""Stock PPO, which knows nothing of masks: an illegal step plays the nearest legal one."""

import argparse

import torch
from stable_baselines3 import PPO

import nocross
from nocross.export import export_onnx
from nocross.sb3 import make_vec_env


def train(steps, seed):
    envs = make_vec_env("NoCrossLinesRelative-v0", 64, on_illegal="nearest")
    settings = {"n_steps": 32, "batch_size": 256, "n_epochs": 2, "gae_lambda": 0.8}
    model = PPO("MlpPolicy", envs, 1e-3, policy_kwargs={"net_arch": [256]}, seed=seed, **settings)
    return model.learn(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="plain_ppo.onnx")
    args = parser.parse_args()
    torch.set_num_threads(1)
    export_onnx(train(args.steps, args.seed), args.out)
    for opponent in ("random", "lookahead:2"):
        result = nocross.match(args.out, opponent, args.games, seed=args.seed)
        print(f"against {opponent}: {result}")
