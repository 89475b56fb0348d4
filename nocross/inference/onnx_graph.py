"""The ONNX graph of a network's layers.

It is written from the layers alone, in the same way every time. So a file whose graph equals the
one that its description gives is proven to compute what the compiled pass does. For that reason
the nodes of an existing layer must never change, nor their order, which gives them their names.
Files that users have stored would no longer be compiled.

The graph computes a row for every point, legal or not. A layer's output is [batch, points, width]
if it has a row for each move, and otherwise [batch, 1, width].
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from nocross.encoding.rows import Window, window_steps
from nocross.inference.evaluator import MASKED_LOGIT
from nocross.inference.layers import (
    COUNT_SHIFT,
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
from nocross.inference.onnx_file import ACTION_MASK, LOGITS, OBS, VALUES
from nocross.inference.program import Tensors

OPSETS = range(13, 21)  # in all of which these operators mean the same
OPSET = 17
_IR_VERSION = 9


def layered_model(stack: Stack, tensors: Tensors, n: int, opset: int = OPSET) -> onnx.ModelProto:
    """Return the ONNX model of these layers and weights, for a board of side `n`."""
    writer = _GraphWriter(stack, tensors, n)
    for layer in stack.layers:
        writer.write_layer(layer)
    opsets = [onnx.OperatorSetIdProto(version=opset)]
    return helper.make_model(writer.finish(), ir_version=_IR_VERSION, opset_imports=opsets)


class _GraphWriter:
    """A graph that is being built. Its methods add nodes, and return the name of their result."""

    def __init__(self, stack: Stack, tensors: Tensors, n: int) -> None:
        """Store the weights, and add the nodes that find the legal moves and their planes."""
        self._stack = stack
        self._n = n
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        for name in stack.weight_shapes:
            self._store(name, tensors[name])

        op = self._op
        board = stack.board
        by_point = op("Reshape", OBS, [0, n * n, board.planes])
        legal_plane = self._planes(by_point, board.legal, board.legal + 1)
        self._is_legal = op("Greater", legal_plane, 0.0)
        self._legal = op("Cast", self._is_legal, to=TensorProto.FLOAT)
        self._move_count = op("ReduceSum", self._legal, [1])
        move_planes = self._planes(by_point, board.planes - board.move_planes, board.planes)
        scaled = op("Mul", move_planes, float(INPUT_SCALE))
        self._outputs = {MOVES: op("Sub", scaled, 1.0)}  # by the name of their layer

    def write_layer(self, layer: Layer) -> None:
        """Add the nodes that compute a layer."""
        match layer:
            case Dense():
                out = self._dense(layer)
            case Convolution():
                out = self._convolution(layer)
            case Pool():
                out = self._pool(layer)
            case Count():
                out = self._count(layer)
            case _:
                raise missing_case(layer, "the ONNX graph")
        self._outputs[layer.name] = out

    def finish(self) -> onnx.GraphProto:
        """Add the nodes that give the logits and the values, and return the whole graph."""
        op = self._op
        legal_scores = op("Mul", self._outputs[SCORE], self._legal)
        op("Where", ACTION_MASK, op("Flatten", legal_scores), MASKED_LOGIT, out=LOGITS)
        op("Flatten", self._outputs[VALUE], out=VALUES)

        n = self._n
        port = helper.make_tensor_value_info
        inputs = [
            port(OBS, TensorProto.FLOAT, ["batch", n, n, self._stack.board.planes]),
            port(ACTION_MASK, TensorProto.BOOL, ["batch", n * n]),
        ]
        outputs = [
            port(LOGITS, TensorProto.FLOAT, ["batch", n * n]),
            port(VALUES, TensorProto.FLOAT, ["batch", 1]),
        ]
        return helper.make_graph(self._nodes, "nocross", inputs, outputs, self._constants)

    def _dense(self, layer: Dense) -> str:
        op = self._op
        inputs = [self._outputs[name] for name in layer.inputs]
        joined = op("Concat", *inputs, axis=2)
        out = op("MatMul", joined, op("Transpose", weight_name(layer)))
        if layer.bias:
            out = op("Add", out, bias_name(layer))
        if layer.scale != 1:
            out = op("Mul", out, float(layer.scale))
        if layer.plus:
            out = op("Add", out, self._outputs[layer.plus])
        if layer.relu:
            out = op("Relu", out)
        return out

    def _convolution(self, layer: Convolution) -> str:
        op = self._op
        strides = [layer.tile, layer.tile]
        filtered = op("Conv", self._window(), weight_name(layer), bias_name(layer), strides=strides)
        return op("Reshape", op("Relu", filtered), [0, 1, -1])

    def _pool(self, layer: Pool) -> str:
        op = self._op
        # Equal scores give the plain mean.
        scores = self._outputs[layer.scores] if layer.scores else self._legal
        if layer.cap:
            squeezed = op("Tanh", op("Div", scores, float(layer.cap)))
            scores = op("Mul", squeezed, float(layer.cap))
        legal_scores = op("Where", self._is_legal, scores, MASKED_LOGIT)
        shares = op("Softmax", legal_scores, axis=1)
        shares = op("Mul", shares, self._legal)  # so that a finished game's mean is 0
        return op("MatMul", op("Transpose", shares, perm=[0, 2, 1]), self._outputs[layer.rows])

    def _count(self, layer: Count) -> str:
        op = self._op
        count = op("Add", self._move_count, float(layer.extra))
        logarithm = op("Log", op("Max", count, 1.0))
        return op("Sub", logarithm, float(COUNT_SHIFT))

    def _window(self) -> str:
        """Cut the window that encoding/rows.py describes, as [batch, planes, side, side]."""
        op = self._op
        side = self._stack.window.side
        margin = side // 2
        depth = self._stack.board.picture_planes + 1
        cells = self._window_cells()

        # Pad takes what goes before each of the four axes, and then what goes after each.
        with_ones = op("Pad", self._picture(), [0, 0, 0, 0, 0, 0, 0, 1], 1.0)
        padded = op("Pad", with_ones, [0, margin, margin, 0, 0, margin, margin, 0])
        by_cell = op("Reshape", padded, [0, -1, depth])
        window = op("GatherND", by_cell, op("Unsqueeze", cells, [2]), batch_dims=1)
        square = op("Reshape", window, [0, side, side, depth])
        return op("Transpose", square, perm=[0, 3, 1, 2])

    def _window_cells(self) -> str:
        """Find each cell of the window in the padded picture, as [batch, side * side]."""
        op = self._op
        n = self._n
        side = self._stack.window.side
        order_plane = self._stack.board.order

        # The order plane is 1 at the pen, and next highest at the vertex before it.
        order = op("Flatten", self._planes(OBS, order_plane, order_plane + 1))
        pen = op("ArgMax", order, axis=1)
        order_without_pen = op("Where", op("Less", order, 1.0), order, 0.0)
        before = op("ArgMax", order_without_pen, axis=1)
        x = op("Mod", pen, n)
        y = op("Div", pen, n)
        dx = op("Sub", x, op("Mod", before, n))
        dy = op("Sub", y, op("Div", before, n))

        padded_side = n + side - 1
        steps_from_corner = window_steps(Window(side, side)) + side // 2
        offsets_by_octant = steps_from_corner @ [1, padded_side]
        offsets = op("Gather", offsets_by_octant, self._octant(dx, dy))
        corner = op("Add", x, op("Mul", y, padded_side))
        return op("Add", offsets, corner)

    def _octant(self, dx: str, dy: str) -> str:
        """Number a direction's octant as `window_steps` does."""
        op = self._op
        goes_left = op("Less", dx, 0)
        goes_down = op("Less", dy, 0)
        is_steep = op("Less", op("Abs", dx), op("Abs", dy))
        flags = op("Concat", goes_left, goes_down, is_steep, axis=1)
        bits = op("Mul", op("Cast", flags, to=TensorProto.INT64), [1, 2, 4])
        return op("ReduceSum", bits, [1], keepdims=0)

    def _picture(self) -> str:
        """Take the encoding's picture planes, followed by the user's own."""
        board = self._stack.board
        own_planes = self._stack.own_planes
        picture = self._planes(OBS, 0, board.picture_planes - own_planes)
        if not own_planes:
            return picture
        own = self._planes(OBS, board.planes - own_planes, board.planes)
        return self._op("Concat", picture, own, axis=3)

    def _planes(self, source: str, start: int, stop: int) -> str:
        """Slice the last axis."""
        return self._op("Slice", source, [start], [stop], [-1])

    def _op(self, op_type: str, *inputs: Any, out: str = "", **attributes: Any) -> str:
        """Add one node. Each input is the name of a tensor, or else a constant."""
        out = out or f"{op_type}_{len(self._nodes)}"
        names = [
            item if isinstance(item, str) else self._store(f"{out}_{index}", item)
            for index, item in enumerate(inputs)
        ]
        self._nodes.append(helper.make_node(op_type, names, [out], **attributes))
        return out

    def _store(self, name: str, values: Any) -> str:
        """Add a constant, as float32 or as int64."""
        array = np.asarray(values)
        dtype = np.float32 if array.dtype.kind == "f" else np.int64
        self._constants.append(numpy_helper.from_array(np.asarray(array, dtype), name))
        return name
