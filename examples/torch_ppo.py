"""PPO in plain torch, with one small network that scores every legal move of `compact` alike."""

import argparse

import gymnasium
import torch
from torch import nn

import nocross

ENVS = 64
ROLLOUT = 32
MINIBATCH = 256
EPOCHS = 2
LEARNING_RATE = 5e-3
GAMMA = 0.99
LAMBDA = 0.8
CLIP = 0.2
ENTROPY = 0.01
LOGIT_SCALE = 4  # kills and blunders need logits far from the rest
ILLEGAL_LOGIT = -1e9


class Network(nn.Module):
    def __init__(self, planes, width=32):
        super().__init__()
        self.move = nn.Sequential(
            nn.Linear(planes, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.score = nn.Linear(width, 1)
        self.value = nn.Linear(width, 1)

    def forward(self, obs, action_mask):
        """Return the logits and the value: the mean of the moves' own values under the policy."""
        moves = self.move(obs.flatten(1, 2)[action_mask])
        logits = torch.full(action_mask.shape, ILLEGAL_LOGIT)
        logits = logits.masked_scatter(action_mask, LOGIT_SCALE * self.score(moves))
        values = torch.zeros(action_mask.shape).masked_scatter(action_mask, self.value(moves))
        return logits, (logits.detach().softmax(1) * values).sum(1)


def tensors(observation):
    return torch.as_tensor(observation["obs"]), torch.as_tensor(observation["mask"])


def advantages_of(rewards, values, goes_on, last_value):
    """Return the generalised advantage estimates of a rollout, whose tensors are [steps, envs]."""
    advantages = torch.zeros_like(values)
    next_value = last_value
    next_advantage = 0
    for step in reversed(range(ROLLOUT)):
        future = GAMMA * goes_on[step] * (next_value + LAMBDA * next_advantage)
        advantages[step] = rewards[step] + future - values[step]
        next_value = values[step]
        next_advantage = advantages[step]
    return advantages


@torch.no_grad()
def collect(envs, network, observation):
    """Return a rollout as the tensors that `loss` takes, and the observation to go on from."""
    steps = []
    for _ in range(ROLLOUT):
        obs, mask = tensors(observation)
        logits, value = network(obs, mask)
        policy = torch.distributions.Categorical(logits=logits)
        action = policy.sample()
        observation, reward, terminated, _, _ = envs.step(action.numpy())
        reward = torch.as_tensor(reward).float()
        goes_on = torch.as_tensor(~terminated)
        steps.append((obs, mask, action, policy.log_prob(action), value, reward, goes_on))
    columns = [torch.stack(column) for column in zip(*steps, strict=True)]
    obs, mask, action, log_prob, value, reward, goes_on = columns
    _, last_value = network(*tensors(observation))
    advantage = advantages_of(reward, value, goes_on, last_value)
    returns = advantage + value
    rollout = [obs, mask, action, log_prob, advantage, returns]
    return [column.flatten(0, 1) for column in rollout], observation


def loss(network, obs, mask, action, old_log_prob, advantage, returns):
    logits, value = network(obs, mask)
    policy = torch.distributions.Categorical(logits=logits)
    ratio = (policy.log_prob(action) - old_log_prob).exp()
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    return (0.5 * (value - returns) ** 2 - gain - ENTROPY * policy.entropy()).mean()


def train(steps, seed):
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "NoCrossLinesVs-v0",
        ENVS,
        encoding="compact",
        dict_obs="tianshou",  # the layout with a bool mask
        autoreset_mode="SameStep",
        on_illegal="raise",
    )
    network = Network(envs.single_observation_space["obs"].shape[-1])
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    observation, _ = envs.reset(seed=seed * ENVS)
    for _ in range(0, steps, ENVS * ROLLOUT):
        rollout, observation = collect(envs, network, observation)
        for _ in range(EPOCHS):
            for rows in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
                optimizer.zero_grad()
                loss(network, *(column[rows] for column in rollout)).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimizer.step()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    network = train(args.steps, args.seed)

    @torch.no_grad()
    def player(game):
        obs, mask = tensors({"obs": nocross.encode(game, "compact"), "mask": game.legal_mask()})
        logits, _ = network(obs[None], mask[None])
        return int(logits.argmax())

    for opponent in ("random", "lookahead:2"):
        print(f"against {opponent}: {nocross.match(player, opponent, args.games, seed=args.seed)}")
