"""Lowering a network's layers to a program, which the compiled pass and the browser both run.

A program is a list of steps over two flat arrays of float32. One holds the weights. The other is
the working memory, in which every input and every layer's output has a fixed region. A place is an
index into one of these arrays.

A region has a row for each move, or a fixed number of rows. A row is a single number, or is padded
with zeros to a multiple of LANES, so that the loops work on whole vectors. Lowering also folds
whatever is fixed into the weights: the scaling of the input, a layer's `scale`, and the order of a
convolution's outputs. Three operations are then enough for all layers.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import MAX_POINTS
from nocross.inference.floats import LANES
from nocross.inference.layers import (
    INPUT_SCALE,
    MOVES,
    SCORE,
    VALUE,
    Convolution,
    Count,
    Dense,
    Layer,
    Pool,
    Stack,
    bias_name,
    missing_case,
    weight_name,
)
from nocross.support.llvm import aligned

Floats = NDArray[np.float32]
Tensors = Mapping[str, Floats]  # a network's weights, under their stored names

# The operations.
DENSE = 0  # out = source @ weights + biases + other, with or without a ReLU
POOL = 1  # out = the mean of the source's rows, under the softmax of `other` if there is one
COUNT = 2  # out = what a Count layer gives

EACH_MOVE = 0  # as a number of rows: as many as the position has moves
NOWHERE = -1  # as a place
ROW_TILE = 6  # DENSE computes so many rows at a time, so each region has that many to spare

# A field that an operation does not use is 0.
STEP = np.dtype(
    [
        ("op", "i8"),  # the operation
        ("rows", "i8"),  # how many rows DENSE computes, or EACH_MOVE
        ("source", "i8"),  # the place of the rows that it reads
        ("inputs", "i8"),  # the padded length of those rows, for DENSE
        ("other", "i8"),  # the place of what DENSE adds or of POOL's scores, or NOWHERE
        ("other_stride", "i8"),  # the distance between the added rows, or 0 if one serves all
        ("out", "i8"),  # the place of the rows that it writes
        ("outputs", "i8"),  # the padded length of those rows
        ("weights", "i8"),  # the place in the weights of the biases, and then a row for each input
        ("relu", "i8"),  # 1 if DENSE ends with a ReLU
        ("number", "f8"),  # POOL's cap, or COUNT's extra
    ]
)


class Program(NamedTuple):
    """A network in the form that compiled code runs."""

    steps: NDArray[Any]  # records of STEP, in the order in which they run
    weights: Floats
    memory_size: int  # in floats; the moves' planes go at its start, without padding
    window: int  # the place where the window round the pen goes
    scores: int  # the place where the moves' scores come out
    value: int  # the place where the value comes out


NO_PROGRAM = Program(
    steps=np.zeros(0, STEP),
    weights=np.zeros(0, np.float32),
    memory_size=0,
    window=0,
    scores=0,
    value=0,
)


def lowered(stack: Stack, tensors: Tensors) -> Program:
    """Return the program that computes these layers with these weights."""
    lowering = _Lowering(stack, tensors)
    for layer in stack.layers:
        lowering.add_layer(layer)
    return lowering.program()


class _Region(NamedTuple):
    """Where an input or a layer's output lies in the memory."""

    start: int
    stride: int  # the distance from one row to the next
    columns: NDArray[np.int64]  # where each of its numbers lies in a row


class _Lowering:
    """A program that is being built, layer by layer."""

    def __init__(self, stack: Stack, tensors: Tensors) -> None:
        self._stack = stack
        self._tensors = tensors
        self._steps: list[tuple[float, ...]] = []
        self._weight_blocks: list[Floats] = []
        self._weight_count = 0
        self._memory_size = 0
        self._regions = {MOVES: self._reserve(EACH_MOVE, stack.board.move_planes, padded=False)}
        tiles, tile_width = stack.window.shape(stack.board)
        self._window = self._reserve(max(tiles, 1), tile_width, padded=False)

    def add_layer(self, layer: Layer) -> None:
        """Add the steps that compute a layer, and note where its output lies."""
        match layer:
            case Dense():
                out = self._dense(layer)
            case Convolution():
                out = self._convolution(layer)
            case Pool():
                out = self._pool(layer)
            case Count():
                out = self._reserve(rows=1, width=1)
                self._add_step(COUNT, out, number=layer.extra)
            case _:
                raise missing_case(layer, "the lowering to a program")
        self._regions[layer.name] = out

    def program(self) -> Program:
        """Return the finished program."""
        weights = aligned(self._weight_count, np.float32)
        np.concatenate(self._weight_blocks, out=weights)
        return Program(
            steps=np.array(self._steps, STEP),
            weights=weights,
            memory_size=self._memory_size,
            window=self._window.start,
            scores=self._regions[SCORE].start,
            value=self._regions[VALUE].start,
        )

    def _dense(self, layer: Dense) -> _Region:
        shapes = self._stack.shapes
        weight = layer.scale * self._tensors[weight_name(layer)]
        stored_bias = self._tensors[bias_name(layer)] if layer.bias else np.zeros(layer.units)
        bias = layer.scale * stored_bias
        if MOVES in layer.inputs:
            # The memory holds the planes unscaled: w @ (s*x - 1) + b = (s*w) @ x + (b - sum(w)).
            bias = bias - weight.sum(1)
            weight = INPUT_SCALE * weight

        added = None
        if layer.plus:
            added = self._regions[layer.plus]
            if not shapes[layer.plus].each_move:
                added = added._replace(stride=0)

        rows = EACH_MOVE if shapes[layer.name].each_move else 1
        sources = [self._regions[name] for name in layer.inputs]
        return self._add_product(rows, sources, weight, bias, relu=layer.relu, added=added)

    def _convolution(self, layer: Convolution) -> _Region:
        """Lower it to a dense step with a row for each tile, whose rows are then read as one."""
        tiles = self._stack.window.tiles
        planes_last = self._tensors[weight_name(layer)].transpose(0, 2, 3, 1)
        weight = planes_last.reshape(layer.units, -1)
        bias = self._tensors[bias_name(layer)]
        by_tile = self._add_product(tiles, [self._window], weight, bias, relu=True, added=None)
        # torch orders the outputs by filter and then by tile, and later weights expect that.
        columns = by_tile.columns[:, None] + by_tile.stride * np.arange(tiles)
        return _Region(by_tile.start, by_tile.stride * tiles, columns.ravel())

    def _pool(self, layer: Pool) -> _Region:
        out = self._reserve(rows=1, width=self._stack.shapes[layer.name].width)
        source = self._regions[layer.rows].start
        scores = self._regions[layer.scores].start if layer.scores else NOWHERE
        self._add_step(POOL, out, source=source, other=scores, number=layer.cap)
        return out

    def _add_product(
        self,
        rows: int,
        sources: list[_Region],
        weight: NDArray[Any],
        bias: NDArray[Any],
        relu: bool,
        added: _Region | None,
    ) -> _Region:
        """Add a DENSE step for each source, so that the sources need not be joined in the memory.

        The first step has the biases, each later one adds to it, and the last has the ReLU.
        """
        units, input_width = weight.shape
        out = self._reserve(rows, units)
        first_input = 0
        for source in sources:
            end_input = first_input + len(source.columns)
            block = np.zeros((1 + source.stride, out.stride), np.float32)
            if first_input == 0:
                block[0, :units] = bias
            block[1 + source.columns, :units] = weight[:, first_input:end_input].T
            self._add_step(
                DENSE,
                out,
                rows=rows,
                source=source.start,
                inputs=source.stride,
                other=added.start if added else NOWHERE,
                other_stride=added.stride if added else 0,
                weights=self._store_weights(block),
                relu=relu and end_input == input_width,
            )
            first_input = end_input
            added = out
        return out

    def _reserve(self, rows: int, width: int, padded: bool = True) -> _Region:
        """Set aside a region of the memory."""
        stride = _whole_vectors(width) if padded and width > 1 else width
        most_rows = MAX_POINTS if rows == EACH_MOVE else rows
        region = _Region(self._memory_size, stride, np.arange(width))
        self._memory_size += _whole_vectors((most_rows + ROW_TILE) * stride)
        return region

    def _store_weights(self, block: Floats) -> int:
        """Append numbers to the program's weights, and return their place."""
        place = self._weight_count
        size = _whole_vectors(block.size)
        self._weight_blocks.append(np.pad(block.ravel(), (0, size - block.size)))
        self._weight_count += size
        return place

    def _add_step(self, op: int, out: _Region, **fields: float) -> None:
        fields |= {"op": op, "out": out.start, "outputs": out.stride}
        assert STEP.names is not None
        self._steps.append(tuple(fields.get(name, 0) for name in STEP.names))


def _whole_vectors(count: int) -> int:
    """Round a number of floats up to a multiple of LANES."""
    return (count + LANES - 1) // LANES * LANES
