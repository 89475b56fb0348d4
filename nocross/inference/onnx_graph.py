"""The ONNX graph of a network's layers.

It is written from the layers alone, in the same way every time. So a file whose graph equals the
one that its description gives is proven to compute what the compiled pass does.
"""

from typing import Any

import numpy as np

from nocross.encoding.rows import Window, window_steps
from nocross.inference.evaluator import MASKED_LOGIT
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
from nocross.inference.onnx_file import INPUTS, OUTPUTS, model_message
from nocross.inference.program import Tensors

OPSETS = range(13, 21)  # in all of which these operators mean the same
OPSET = 17
_IR_VERSION = 9
_FLOAT, _INT64, _BOOL = 1, 7, 9


def layered_model(stack: Stack, tensors: Tensors, n: int, opset: int = OPSET) -> Any:
    """A ModelProto. Each value is [batch, points, width], or [batch, 1, width]."""
    model = model_message()(ir_version=_IR_VERSION, opset_import=[{"version": opset}])
    op, board, (obs, mask) = _Writer(model.graph), stack.board, INPUTS
    for name in stack.weight_shapes:
        op.store(name, tensors[name])
    points = op("Reshape", obs, [0, n * n, board.planes])
    is_legal = op("Greater", op.planes(points, board.legal, board.legal + 1), 0.0)
    legal = op("Cast", is_legal, to=_FLOAT)
    count = op("ReduceSum", legal, [1])
    planes = op.planes(points, board.planes - board.move_planes, board.planes)
    values = {MOVES: op("Sub", op("Mul", planes, float(INPUT_SCALE)), 1.0)}
    for layer in stack.layers:
        weight, bias = (f"{stored_name(layer)}.{part}" for part in ("weight", "bias"))
        if isinstance(layer, Dense):
            out = op("Concat", *(values[name] for name in layer.inputs), axis=2)
            out = op("MatMul", out, op("Transpose", weight))
            out = op("Add", out, bias) if layer.bias else out
            out = op("Mul", out, float(layer.scale)) if layer.scale != 1 else out
            out = op("Add", out, values[layer.plus]) if layer.plus else out
            out = op("Relu", out) if layer.relu else out
        elif isinstance(layer, Convolution):
            out = op("Conv", _window(op, stack, obs, n), weight, bias, strides=[layer.tile] * 2)
            out = op("Reshape", op("Relu", out), [0, 1, -1])
        elif isinstance(layer, Pool):
            scores = values[layer.scores] if layer.scores else legal
            if layer.cap:
                scores = op(
                    "Mul", op("Tanh", op("Div", scores, float(layer.cap))), float(layer.cap)
                )
            shares = op("Mul", op("Softmax", op("Where", is_legal, scores, -1e9), axis=1), legal)
            out = op("MatMul", op("Transpose", shares, perm=[0, 2, 1]), values[layer.rows])
        else:
            out = op("Sub", op("Log", op("Max", op("Add", count, float(layer.extra)), 1.0)), 2.0)
        values[layer.name] = out
    scores = op("Flatten", op("Mul", values[SCORE], legal))
    op("Where", mask, scores, MASKED_LOGIT, out=OUTPUTS[0])
    op("Flatten", values[VALUE], out=OUTPUTS[1])
    model.graph.name = "nocross"
    model.graph.input.add(**_port(obs, _FLOAT, n, n, board.planes))
    model.graph.input.add(**_port(mask, _BOOL, n * n))
    for name, width in zip(OUTPUTS, (n * n, 1), strict=True):
        model.graph.output.add(**_port(name, _FLOAT, width))
    return model


def _window(op: "_Writer", stack: Stack, obs: str, n: int) -> str:
    """[batch, planes, side, side], as encoding/rows.py describes it."""
    board, side = stack.board, stack.window.side
    margin, stride, depth = side // 2, n + side - 1, board.picture_planes + 1
    order = op("Flatten", op.planes(obs, board.order, board.order + 1))
    pen = op("ArgMax", order, axis=1)
    before = op("ArgMax", op("Where", op("Less", order, 1.0), order, 0.0), axis=1)
    x, y = op("Mod", pen, n), op("Div", pen, n)
    dx, dy = op("Sub", x, op("Mod", before, n)), op("Sub", y, op("Div", before, n))
    bits = op("Less", dx, 0), op("Less", dy, 0), op("Less", op("Abs", dx), op("Abs", dy))
    bits_by_place = op("Mul", op("Cast", op("Concat", *bits, axis=1), to=_INT64), [1, 2, 4])
    offsets = (window_steps(Window(side, side)) + margin) @ [1, stride]
    cells = op("Gather", offsets, op("ReduceSum", bits_by_place, [1], keepdims=0))
    cells = op("Add", cells, op("Add", x, op("Mul", y, stride)))
    picture = op.planes(obs, 0, board.picture_planes - stack.own_planes)
    if stack.own_planes:
        own = op.planes(obs, board.planes - stack.own_planes, board.planes)
        picture = op("Concat", picture, own, axis=3)
    picture = op("Pad", picture, [0] * 7 + [1], 1.0)
    picture = op("Reshape", op("Pad", picture, [0, margin, margin, 0] * 2), [0, -1, depth])
    window = op("GatherND", picture, op("Unsqueeze", cells, [2]), batch_dims=1)
    return op("Transpose", op("Reshape", window, [0, side, side, depth]), perm=[0, 3, 1, 2])


class _Writer:
    def __init__(self, graph: Any) -> None:
        self._graph = graph

    def __call__(self, op_type: str, *inputs: Any, out: str = "", **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is a name or else a constant."""
        out = out or f"{op_type}_{len(self._graph.node)}"
        names = [
            item if isinstance(item, str) else self.store(f"{out}_{index}", item)
            for index, item in enumerate(inputs)
        ]
        node = self._graph.node.add(op_type=op_type, input=names, output=[out])
        for name, value in attributes.items():
            field, kind = ("ints", "INTS") if isinstance(value, list) else ("i", "INT")
            node.attribute.add(name=name, type=kind, **{field: value})
        return out

    def planes(self, source: str, start: int, stop: int) -> str:
        return self("Slice", source, [start], [stop], [-1])

    def store(self, name: str, values: Any) -> str:
        array = np.asarray(values)
        kind, dtype = (_FLOAT, "<f4") if array.dtype.kind == "f" else (_INT64, "<i8")
        data = array.astype(dtype).tobytes()
        self._graph.initializer.add(name=name, dims=array.shape, data_type=kind, raw_data=data)
        return name


def _port(name: str, kind: int, *sizes: int) -> dict[str, Any]:
    dims = [{"dim_param": "batch"}, *({"dim_value": size} for size in sizes)]
    return {"name": name, "type": {"tensor_type": {"elem_type": kind, "shape": {"dim": dims}}}}
