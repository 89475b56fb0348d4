"""Building blocks that the networks share."""

import math
from itertools import pairwise
from typing import TypeVar

from torch import nn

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
