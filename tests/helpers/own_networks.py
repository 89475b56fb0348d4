"""Networks as users write them."""

from torch import nn


class PointNetwork(nn.Module):
    """On `compact`. It leaves the masking to us, and behaves differently in training."""

    def __init__(self, width=8, planes=20):
        super().__init__()
        self.points = nn.Sequential(nn.Linear(planes, width), nn.ReLU(), nn.Dropout(0.1))
        self.logit = nn.Linear(width, 1)
        self.norm = nn.BatchNorm1d(width)
        self.value = nn.Linear(width, 1)

    def forward(self, obs, action_mask):
        hidden = self.points(obs.flatten(1, 2))
        return self.logit(hidden)[..., 0], self.value(self.norm(hidden.mean(1)))[:, 0]


class Changed(PointNetwork):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def forward(self, obs, action_mask):
        return self.change(*super().forward(obs, action_mask))
