"""RLlib's PPO with its stock action-masking module, on the env whose actions are steps."""

import argparse

import gymnasium
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

import nocross
from nocross.encoding.steps import legal_steps
from nocross.support.workers.on_ray import RayWorkers

BATCH = 2048


def make_env(options):
    return gymnasium.make("nocross:NoCrossLinesRelative-v0", dict_obs="rllib", **options)


def train(steps, seed, runners):
    register_env("nocross", make_env)
    module = RLModuleSpec(ActionMaskingTorchRLModule, model_config={"fcnet_hiddens": [256]})
    algorithm = (
        PPOConfig()
        .environment("nocross", env_config={"on_illegal": "raise"})
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16)
        .fault_tolerance(restart_failed_env_runners=False)  # let an illegal move stop the run
        .rl_module(rl_module_spec=module)
        .training(train_batch_size_per_learner=BATCH, minibatch_size=256, num_epochs=2)
        .training(lr=1e-3, lambda_=0.8, use_kl_loss=False)
        .debugging(seed=seed)
        .build_algo()
    )
    for _ in range(0, steps, BATCH):
        algorithm.train()
    trained = algorithm.get_module()
    algorithm.stop()
    return trained


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runners", type=int, default=0, help="processes that step the envs")
    args = parser.parse_args()
    torch.set_num_threads(1)
    # In place of ray.init(), which listens on the network and asks cloud metadata addresses.
    with RayWorkers("local", max(args.runners, 1)):
        module = train(args.steps, args.seed, args.runners)

    @torch.no_grad()
    def player(game):
        observations = torch.as_tensor(nocross.encode(game, "relative"))[None]
        point_of_step = legal_steps(game)
        mask = torch.zeros(1, module.action_space.n)
        mask[0, list(point_of_step)] = 1
        batch = {"obs": {"observations": observations, "action_mask": mask}}
        logits = module.forward_inference(batch)["action_dist_inputs"]
        return point_of_step[int(logits.argmax())]

    for opponent in ("random", "lookahead:2"):
        print(f"against {opponent}: {nocross.match(player, opponent, args.games, seed=args.seed)}")
