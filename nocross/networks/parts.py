"""Building blocks that the networks share."""

import math
from itertools import pairwise
from typing import TypeVar

from torch import Tensor, nn

from nocross.networks.moves import Moves

Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)


def orthogonal(layer: Layer, gain: float = math.sqrt(2)) -> Layer:
    nn.init.orthogonal_(layer.weight, gain)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def dense(*sizes: int) -> nn.Sequential:
    """Linear layers through the sizes, each followed by a ReLU."""
    pairs = [(orthogonal(nn.Linear(*shape)), nn.ReLU(inplace=True)) for shape in pairwise(sizes)]
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


class MoveBlock(nn.Module):
    """A residual step for each move, informed by the position's context."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = orthogonal(nn.Linear(width, width))
        self.context = orthogonal(nn.Linear(width, width, bias=False), 0.5)
        self.outer = orthogonal(nn.Linear(width, width), 0.5)

    def forward(self, rows: Tensor, context: Tensor, moves: Moves) -> Tensor:
        hidden = self.inner(rows).add_(moves.spread(self.context(context)))
        result: Tensor = self.outer(hidden.relu_()).add_(rows)
        return result
