"""RLlib's PPO with its action-masking module, on a local Ray with two env runners."""

import gymnasium
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env


def make_env(options):
    return gymnasium.make("nocross:NoCrossLinesVs-v0", dict_obs="rllib", **options)


if __name__ == "__main__":
    ray.init(address="local", num_cpus=2, include_dashboard=False)
    register_env("nocross", make_env)
    algorithm = (
        PPOConfig()
        .environment("nocross", env_config={"on_illegal": "raise"})
        .env_runners(num_env_runners=2)
        .fault_tolerance(restart_failed_env_runners=False)  # let an illegal move stop the run
        .rl_module(rl_module_spec=RLModuleSpec(module_class=ActionMaskingTorchRLModule))
        .training(train_batch_size_per_learner=1000, minibatch_size=250, num_epochs=2)
        .build_algo()
    )
    for _ in range(2):
        result = algorithm.train()["env_runners"]
    print(f"steps: {result['num_env_steps_sampled_lifetime']:.0f}")
    algorithm.stop()
    ray.shutdown()
