"""Running a network's products in bfloat16, which recent processors do four times as fast."""

import math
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
    """Tell whether the CPU has bfloat16. Without, torch emulates it, more slowly than float32."""
    return bool(get_host_cpu_features().get("avx512bf16"))


def in_mixed_precision(network: Network) -> Network:
    """Return a faster view of the same weights if there can be one, and else the network."""
    has_rows = network.design.kind in (LAYERS, FLAT)
    can_gain = has_rows and network.device.type == "cpu" and cpu_has_bfloat16()
    return MixedPrecision(network) if can_gain else network


class MixedPrecision(Network):
    """A network whose products run in bfloat16. Weights, gradients and outputs stay float32."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.design = network.design

    def read(self, rules: Rules, positions: Positions) -> Inputs:
        """Return the inputs of the network inside."""
        return self.network.read(rules, positions)

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Run the network on padded inputs, and drop what it gives for the padding."""
        if inputs.padded is None:  # kept, since the update reads the same inputs again
            inputs.padded = _padded(inputs)
        with torch.autocast("cpu", torch.bfloat16):
            logits, values = self.network.on_moves(inputs.padded)
        move_count = len(inputs.by_move)
        position_count = len(inputs.legal)
        return logits[:move_count].float(), values[:position_count].float()


def _padded(inputs: Inputs) -> Inputs:
    """Return the inputs in bfloat16, with blank positions whose moves round off the rows."""
    rows, planes = inputs.by_move.shape
    actions = inputs.legal.shape[1]
    # Each blank position needs one move, and together they need space for _ROW_STEP more.
    blanks = math.ceil(_ROW_STEP / (actions - 1))
    padded_rows = math.ceil((rows + blanks) / _ROW_STEP) * _ROW_STEP
    blank_rows = padded_rows - rows
    # The moves are dealt out to the blank positions in turn.
    is_dealt = torch.arange(actions * blanks) < blank_rows
    blank_legal = is_dealt.view(actions, blanks).T

    by_move = torch.empty((padded_rows, planes), dtype=torch.bfloat16)
    by_move[:rows] = inputs.by_move
    by_move[rows:] = 0
    blank_windows = inputs.by_position.new_zeros((blanks, *inputs.by_position.shape[1:]))
    return Inputs(
        torch.cat([inputs.legal, blank_legal]),
        by_move,
        torch.cat([inputs.by_position, blank_windows]),
    )
