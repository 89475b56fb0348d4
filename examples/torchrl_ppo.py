"""TorchRL's PPO against `random` on the native vector env, with a masked policy."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

if __name__ == "__main__":
    envs = gymnasium.make_vec(
        "nocross:NoCrossLinesVs-v0",
        16,
        autoreset_mode="Disabled",
        dict_obs="pettingzoo",
    )
    # The wrapper tries unmasked actions as it starts, so on_illegal="raise" would stop it.
    env = GymWrapper(envs, categorical_action_encoding=True)

    def head(outputs):
        return MLP(in_features=592, out_features=outputs, num_cells=[128])

    logits = head(196)
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=lambda logits, mask: MaskedCategorical(logits, mask=mask.bool()),
        return_log_prob=True,
    )
    critic = ValueOperator(head(1))
    loss, advantage = ClipPPOLoss(actor, critic), GAE(gamma=0.99, lmbda=0.9, value_network=critic)
    optimizer, steps = torch.optim.Adam(loss.parameters(), 1e-3), 0
    for _ in range(4):
        with torch.no_grad():
            batch = advantage(env.rollout(64, actor, break_when_any_done=False))
        assert batch["action_mask"].gather(-1, batch["action"][..., None]).all(), "an illegal move"
        losses = loss(batch.reshape(-1))
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()
        optimizer.zero_grad()
        steps += batch.numel()
    print(f"steps: {steps}")
