"""Building blocks that the networks share."""

import math
from itertools import pairwise
from typing import TypeVar

from torch import Tensor, nn

from nocross.networks.moves import Moves

Weighted = TypeVar("Weighted", nn.Linear, nn.Conv2d)

# How large a layer's first weights are.
RELU_GAIN = math.sqrt(2)  # makes up for the half that a ReLU cuts off
LINEAR_GAIN = 0.5  # for a layer without a ReLU, whose output is added to another
SCORE_GAIN = 0.01  # so that a new policy is nearly uniform


def orthogonal(layer: Weighted, gain: float = RELU_GAIN) -> Weighted:
    """Give a layer orthogonal first weights and zero biases, and return it."""
    nn.init.orthogonal_(layer.weight, gain)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def dense(*sizes: int) -> nn.Sequential:
    """Return linear layers from each size to the next, each followed by a ReLU."""
    layers = nn.Sequential()
    for inputs, outputs in pairwise(sizes):
        layers.append(orthogonal(nn.Linear(inputs, outputs)))
        layers.append(nn.ReLU(inplace=True))
    return layers


class MoveBlock(nn.Module):
    """A residual step for each move, informed by the position's context."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = orthogonal(nn.Linear(width, width))
        self.context = orthogonal(nn.Linear(width, width, bias=False), LINEAR_GAIN)
        self.outer = orthogonal(nn.Linear(width, width), LINEAR_GAIN)

    def forward(self, rows: Tensor, context: Tensor, moves: Moves) -> Tensor:
        """Return the next rows [moves, width], given the `context` [positions, width]."""
        hidden = self.inner(rows)
        hint = moves.spread(self.context(context))
        hidden = hidden.add_(hint).relu_()
        result: Tensor = self.outer(hidden).add_(rows)
        return result
