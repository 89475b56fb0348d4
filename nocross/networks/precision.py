"""Running a network's products in bfloat16, which recent processors do four times as fast."""

from functools import cache

import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor

from nocross.game.engine import Positions
from nocross.game.rules import Rules
from nocross.inference.design import FLAT, LAYERS
from nocross.networks.moves import Inputs
from nocross.networks.network import Network

# torch compiles a routine for each new shape of a bfloat16 product, which takes longer than the
# product itself. So the rows are padded to a multiple of this, and the shapes recur.
_ROW_STEP = 256


@cache
def cpu_has_bfloat16() -> bool:
    """Elsewhere torch emulates it, which is slower than float32."""
    return bool(get_host_cpu_features().get("avx512bf16"))


def in_mixed_precision(network: Network) -> Network:
    """A faster view of the same weights where there can be one, and else the network itself."""
    has_rows = network.design.kind in (LAYERS, FLAT)
    can_gain = has_rows and network.device.type == "cpu" and cpu_has_bfloat16()
    return MixedPrecision(network) if can_gain else network


class MixedPrecision(Network):
    """The weights, their gradients and the outputs stay float32."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.design = network.design

    def read(self, rules: Rules, positions: Positions) -> Inputs:
        return self.network.read(rules, positions)

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        if inputs.padded is None:  # kept, since the update reads the same inputs again
            inputs.padded = _padded(inputs)
        with torch.autocast("cpu", torch.bfloat16):
            logits, values = self.network.on_moves(inputs.padded)
        return logits[: len(inputs.by_move)].float(), values[: len(inputs.legal)].float()


def _padded(inputs: Inputs) -> Inputs:
    """The inputs in bfloat16, followed by blank positions whose moves round off the rows."""
    rows, planes = inputs.by_move.shape
    actions = inputs.legal.shape[1]
    blanks = -(-_ROW_STEP // (actions - 1))
    # Each blank position needs a move of its own, and the rest are dealt out among them.
    blank_rows = blanks + -(rows + blanks) % _ROW_STEP
    blank_legal = (torch.arange(actions * blanks) < blank_rows).view(actions, blanks).T

    by_move = torch.empty((rows + blank_rows, planes), dtype=torch.bfloat16)
    by_move[:rows] = inputs.by_move
    by_move[rows:] = 0
    blank_windows = inputs.by_position.new_zeros((blanks, *inputs.by_position.shape[1:]))
    return Inputs(
        torch.cat([inputs.legal, blank_legal]),
        by_move,
        torch.cat([inputs.by_position, blank_windows]),
    )
