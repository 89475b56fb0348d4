"""Tianshou's DQN against `random`. Its DQN respects masks; its PPO does not."""

import gymnasium
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net


def make_env():
    return gymnasium.make("nocross:NoCrossLinesVs-v0", dict_obs="tianshou", on_illegal="raise")


if __name__ == "__main__":
    env = make_env()
    network = Net(
        state_shape=env.observation_space["obs"].shape,
        action_shape=int(env.action_space.n),
        hidden_sizes=[128],
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    algorithm = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=100)
    envs, buffer = DummyVectorEnv([make_env] * 8), VectorReplayBuffer(10_000, 8)
    result = algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=4000,
            collection_step_num_env_steps=80,
            update_step_num_gradient_steps_per_sample=0.1,
            show_progress=False,
        )
    )
    print(f"steps: {result.train_step}")
