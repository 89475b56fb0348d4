"""Train a network of your own by self-play on 14×14, and measure the exported file."""

from torch import nn

import nocross
from nocross.train import train


class PointNetwork(nn.Module):
    """One small MLP scores every point from its 20 `compact` planes."""

    def __init__(self, width=24):
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(20, width), nn.ReLU())
        self.logit = nn.Linear(width, 1)
        self.value = nn.Linear(width, 1)

    def forward(self, obs, action_mask):
        hidden = self.hidden(obs.flatten(1, 2))  # [batch, points, width]
        legal = action_mask.unsqueeze(2)
        pooled = (hidden * legal).sum(1) / legal.sum(1).clamp(min=1)
        return self.logit(hidden).squeeze(2), self.value(pooled)


if __name__ == "__main__":
    settings = {"steps": 60_000, "reward": "sparse", "learning_rate": 0.01}
    run = train(network=PointNetwork, encoding="compact", **settings)
    print("Against random:", nocross.match(run.policy, "random", games=1000, seed=1))
    print(f"Watch it: nocross view --first {run.policy} --second random")
