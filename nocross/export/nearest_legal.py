"""`on_illegal="nearest"` as part of a file, for a policy that learned to lean on it."""

import torch
from torch import Tensor, nn

from nocross.envs.options import EnvOptions


class NearestLegal(nn.Module):
    """The best logit passes to the legal action that the env would have played in its place.

    Such a policy mostly aims at illegal actions, so its best legal logit is not the move it means.
    """

    places: Tensor

    def __init__(self, policy: nn.Module, options: EnvOptions) -> None:
        super().__init__()
        self.policy = policy
        places = torch.as_tensor(options.layout.places(options.rules)).float()
        self.register_buffer("places", places)

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.policy(obs, action_mask)
        best, wanted = logits.max(1, keepdim=True)
        distances = (self.places - self.places[wanted]).square().sum(2)
        nearest = distances.masked_fill(~action_mask, torch.inf).argmin(1, keepdim=True)
        return logits.scatter(1, nearest, best), values
