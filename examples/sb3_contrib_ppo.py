"""Stock MaskablePPO learns to beat `random` on a 5×5 board, in two spawned workers."""

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv


def make_env():
    return gymnasium.make("nocross:NoCrossLinesVs-v0", n=5, on_illegal="raise")


def win_rate(model):
    mean_reward, _ = evaluate_policy(model, make_vec_env(make_env, 20, seed=100), 2000)
    return (mean_reward + 1) / 2


if __name__ == "__main__":
    workers = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
    envs = make_vec_env(make_env, n_envs=2, seed=0, **workers)
    model = MaskablePPO("MlpPolicy", envs, 2e-3, n_steps=1024, batch_size=256, n_epochs=4, seed=0)
    print(f"before: {win_rate(model):.3f}")
    model.learn(50_000)
    print(f"after: {win_rate(model):.3f}")
    envs.close()
