"""The compact network's weights, checked and laid out for compiled code."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.compact import MOVE_PLANES
from nocross.inference.floats import LANES
from nocross.support.errors import NocrossError

INPUT_SCALE = 4
SCORE_SCALE = 3  # kills and blunders need logits far from the rest, and need them early

Floats = NDArray[np.float32]


class CompiledWeights(NamedTuple):
    """The layers one after another: the moves', the score, the two summaries and the value.

    A layer is its biases and then a row for each input. A layer with one output is its weights
    and then its bias, in LANES places.
    """

    values: Floats
    width: int  # padded to a multiple of LANES
    blocks: int


NO_WEIGHTS = CompiledWeights(np.zeros(0, np.float32), 0, 0)  # for a network that runs elsewhere


def compiled_weights(tensors: Mapping[str, Any], width: int, blocks: int) -> CompiledWeights:
    """From arrays under the torch network's names."""
    _checked(tensors, "features_extractor.score.weight", (1, width))  # before it sizes anything
    if blocks < 1:
        raise NocrossError(f"its weights do not fit its description, which has {blocks} blocks")
    padded = -(-width // LANES) * LANES
    narrow, wide = np.arange(width), np.arange(2 * width)

    def layer(name: str, inputs: int, outputs: int) -> tuple[Floats, Floats]:
        weights = _checked(tensors, f"{name}.weight", (outputs, inputs))
        return weights.T, _checked(tensors, f"{name}.bias", (outputs,))

    def dense(weights: Floats, bias: Floats, rows: NDArray[Any], shape: tuple[int, int]) -> Floats:
        block = np.zeros((1 + shape[0], shape[1]), np.float32)
        block[0, : len(bias)], block[1 + rows, : len(bias)] = bias, weights
        return block.ravel()

    def single(name: str, scale: float) -> Floats:
        weights, bias = layer(name, width, 1)
        block = np.zeros(padded + LANES, np.float32)
        block[:width], block[padded] = scale * weights[:, 0], scale * bias[0]
        return block

    body, summary = "features_extractor.body", "features_extractor.summary"
    weights, bias = layer(f"{body}.0", MOVE_PLANES, width)
    scaled = INPUT_SCALE * weights, bias - weights.sum(0)  # takes in the scaling of the inputs
    parts = [dense(*scaled, np.arange(MOVE_PLANES), (MOVE_PLANES, padded))]
    names = (f"{body}.{2 * block}" for block in range(1, blocks + 1))
    parts += (dense(*layer(name, width, width), narrow, (padded, padded)) for name in names)
    pooled, twice = np.r_[narrow, padded + narrow, 2 * padded], 2 * padded
    parts += [
        single("features_extractor.score", SCORE_SCALE),
        dense(*layer(f"{summary}.0", len(pooled), len(wide)), pooled, (twice + 1, twice)),
        dense(*layer(f"{summary}.2", len(wide), width), wide, (twice, padded)),
        single("value_net.1", 1),
    ]
    values = aligned_floats(sum(map(len, parts)))
    return CompiledWeights(np.concatenate(parts, out=values), padded, blocks)


def aligned_floats(count: int) -> Floats:
    """Zeros that begin a cache line, so that no vector straddles two."""
    memory = np.zeros(count + LANES, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + count]


def _checked(tensors: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> Floats:
    tensor: Floats | None = tensors.get(name)
    if tensor is None or tensor.shape != shape or tensor.dtype != np.float32:
        raise NocrossError(f"its weights do not fit its description: {name} is not float32{shape}")
    if not np.isfinite(tensor).all():
        raise NocrossError(f"its weights are not finite, in {name}")
    return tensor
