"""A network's layers as a list of steps over two arrays of float32: its weights, and room to work.

The compiled pass and the browser both run it. In the room a value has a row for each move, or a
fixed number of rows. A row has one number, or is padded with zeros to a multiple of LANES.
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
    Dense,
    Pool,
    Stack,
    stored_name,
)
from nocross.support.llvm import aligned

Floats = NDArray[np.float32]
Tensors = Mapping[str, Floats]  # under their stored names

DENSE, POOL, COUNT = range(3)
EACH_MOVE = 0  # as a step's rows
NOWHERE = -1
ROW_TILE = 6  # rows are computed so many at a time, so each value has room for that many more

STEP = np.dtype(
    [
        ("op", "i8"),
        ("rows", "i8"),
        ("source", "i8"),  # this and `other` and `out` are places in the room
        ("inputs", "i8"),  # the length of the source's rows
        ("other", "i8"),  # what DENSE adds, or POOL's scores, or NOWHERE
        ("other_stride", "i8"),  # 0 where one row serves all
        ("out", "i8"),
        ("outputs", "i8"),
        ("weights", "i8"),  # the place of the biases, which a row for each input follows
        ("relu", "i8"),
        ("number", "f8"),  # POOL's cap, or COUNT's extra
    ]
)


class Program(NamedTuple):
    steps: NDArray[Any]
    weights: Floats
    room: int  # its length; the moves' planes go at its start
    window: int  # the places of the other input, and of the outputs
    scores: int
    value: int


NO_PROGRAM = Program(np.zeros(0, STEP), np.zeros(0, np.float32), 0, 0, 0, 0)


class _Value(NamedTuple):
    at: int
    stride: int
    columns: NDArray[np.int64]  # where each of its numbers lies in a row


def lowered(stack: Stack, tensors: Tensors) -> Program:
    lowering = _Lowering()
    window = stack.window.shape(stack.board)
    values = {MOVES: lowering.place(EACH_MOVE, stack.board.move_planes, padded=False)}
    tiles = lowering.place(max(window[0], 1), window[1], padded=False)
    for layer in stack.layers:
        name, (each_move, width) = stored_name(layer), stack.shapes[layer.name]
        rows = EACH_MOVE if each_move else 1
        if isinstance(layer, Convolution):
            weight = tensors[f"{name}.weight"].transpose(0, 2, 3, 1).reshape(layer.units, -1)
            out = lowering.dense(window[0], [tiles], weight, tensors[f"{name}.bias"], True, None)
            columns = out.columns[:, None] + out.stride * np.arange(window[0])
            out = _Value(out.at, out.stride * window[0], columns.ravel())
        elif isinstance(layer, Dense):
            weight = layer.scale * tensors[f"{name}.weight"]
            bias = layer.scale * (tensors[f"{name}.bias"] if layer.bias else np.zeros(width))
            if MOVES in layer.inputs:
                weight, bias = INPUT_SCALE * weight, bias - weight.sum(1)
            plus = values[layer.plus] if layer.plus else None
            if plus and not stack.shapes[str(layer.plus)].each_move:
                plus = plus._replace(stride=0)
            sources = [values[source] for source in layer.inputs]
            out = lowering.dense(rows, sources, weight, bias, layer.relu, plus)
        elif isinstance(layer, Pool):
            out, source = lowering.place(rows, width), values[layer.rows]
            scores = values[layer.scores].at if layer.scores else NOWHERE
            lowering.add(POOL, out, source=source.at, other=scores, number=layer.cap)
        else:
            out = lowering.place(rows, width)
            lowering.add(COUNT, out, number=layer.extra)
        values[layer.name] = out
    size = sum(map(len, lowering.blocks))
    weights = np.concatenate(lowering.blocks, out=aligned(size, np.float32))
    outputs = values[SCORE].at, values[VALUE].at
    return Program(np.array(lowering.steps, STEP), weights, lowering.room, tiles.at, *outputs)


class _Lowering:
    def __init__(self) -> None:
        self.steps: list[tuple[float, ...]] = []
        self.blocks: list[Floats] = []
        self.room = 0

    def place(self, rows: int, width: int, padded: bool = True) -> _Value:
        value = _Value(
            self.room, _whole(width) if padded and width > 1 else width, np.arange(width)
        )
        self.room += _whole(((rows or MAX_POINTS) + ROW_TILE) * value.stride)
        return value

    def add(self, op: int, out: _Value, **fields: float) -> None:
        fields |= {"op": op, "out": out.at, "outputs": out.stride}
        self.steps.append(tuple(fields.get(name, 0) for name in STEP.names or ()))

    def dense(
        self,
        rows: int,
        sources: list[_Value],
        weight: NDArray[Any],
        bias: NDArray[Any],
        relu: bool,
        plus: _Value | None,
    ) -> _Value:
        """A step for each source, which adds to the one before."""
        out, first = self.place(rows, len(bias)), 0
        for source in sources:
            last = first + len(source.columns)
            block = np.zeros((1 + source.stride, out.stride), np.float32)
            block[0, : len(bias)] = 0 if first else bias
            block[1 + source.columns, : len(bias)] = weight[:, first:last].T
            self.add(
                DENSE,
                out,
                rows=rows,
                source=source.at,
                inputs=source.stride,
                other=plus.at if plus else NOWHERE,
                other_stride=plus.stride if plus else 0,
                weights=sum(map(len, self.blocks)),
                relu=relu and last == weight.shape[1],
            )
            self.blocks.append(np.pad(block.ravel(), (0, -block.size % LANES)))
            first, plus = last, out
        return out


def _whole(count: int) -> int:
    return -(-count // LANES) * LANES
