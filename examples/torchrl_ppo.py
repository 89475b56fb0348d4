"""TorchRL's PPO with a plain MLP, on the native vector env whose actions are steps from the pen."""

import argparse

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import nocross
from nocross.encoding.steps import legal_steps

ENVS = 64
ROLLOUT = 32
MINIBATCH = 256
EPOCHS = 2


def train(steps, seed):
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "NoCrossLinesRelative-v0", ENVS, autoreset_mode="SameStep", reward_terms=False
    )
    # The wrapper tries unmasked actions as it starts, so on_illegal="raise" would stop it.
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed * ENVS)

    def network(outputs):
        return MLP(envs.single_observation_space.shape[0], outputs, num_cells=[256])

    logits = network(int(envs.single_action_space.n))
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=lambda logits, mask: MaskedCategorical(logits, mask=mask.bool()),
        return_log_prob=True,
    )
    critic = ValueOperator(network(1))
    advantage = GAE(gamma=0.99, lmbda=0.8, value_network=critic)
    loss = ClipPPOLoss(actor, critic, entropy_bonus=False, normalize_advantage=True)
    optimizer = torch.optim.Adam(loss.parameters(), 1e-3)
    sizes = {"frames_per_batch": ENVS * ROLLOUT, "total_frames": steps}
    for batch in Collector(env, actor, auto_register_policy_transforms=False, **sizes):
        assert batch["action_mask"].gather(-1, batch["action"][..., None]).all(), "an illegal move"
        with torch.no_grad():
            batch = advantage(batch).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(batch)).split(MINIBATCH):
                losses = loss(batch[rows])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"]).backward()
                optimizer.step()
    return logits


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=102_400)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    network = train(args.steps, args.seed)

    @torch.no_grad()
    def player(game):
        logits = network(torch.as_tensor(nocross.encode(game, "relative"))).numpy()
        point_of_step = legal_steps(game)
        best_step = max(point_of_step, key=lambda step: logits[step])
        return point_of_step[best_step]

    for opponent in ("random", "lookahead:2"):
        print(f"against {opponent}: {nocross.match(player, opponent, args.games, seed=args.seed)}")
