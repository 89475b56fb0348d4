"""Tianshou's DQN on `compact`. Its DQN respects masks; its PPO does not."""

import argparse

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import nn

import nocross

ENVS = 8


def make_env():
    return gymnasium.make(
        "nocross:NoCrossLinesVs-v0", encoding="compact", dict_obs="tianshou", on_illegal="raise"
    )


class MoveValues(nn.Module):
    """One small network gives each point's Q-value from that point's planes."""

    def __init__(self, planes, width=32):
        super().__init__()
        self.point = nn.Sequential(nn.Linear(planes, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, obs, state=None, info=None):
        return self.point(torch.as_tensor(obs)).flatten(1), state


def train(steps, seed):
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou explores with NumPy's global generator
    env = make_env()
    envs = DummyVectorEnv([make_env] * ENVS)
    envs.seed(seed * ENVS)
    network = MoveValues(env.observation_space["obs"].shape[-1])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    algorithm = DQN(
        policy=policy, optim=AdamOptimizerFactory(lr=3e-3), gamma=0.9, target_update_freq=50
    )
    buffer = VectorReplayBuffer(10_000, ENVS)
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=80,
            update_step_num_gradient_steps_per_sample=0.1,
            show_progress=False,
            verbose=False,
        )
    )
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    network = train(args.steps, args.seed)

    @torch.no_grad()
    def player(game):
        values, _ = network(nocross.encode(game, "compact")[None])
        by_point = values[0].numpy()
        return max(game.legal_moves(), key=lambda move: by_point[move])

    for opponent in ("random", "lookahead:2"):
        print(f"against {opponent}: {nocross.match(player, opponent, args.games, seed=args.seed)}")
