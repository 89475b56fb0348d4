"""The layers of which a network on `planes` or `compact` is made.

Each gives one value under its name: a row of numbers for each legal move, or one row for the whole
position. torch, the ONNX graph, the compiled pass and the browser are all loops over these.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from nocross.encoding.rows import BOARDS, Window
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError

MOVES = "moves"  # the input: each legal move's planes, times INPUT_SCALE, less 1
SCORE, VALUE = "score", "value"  # the outputs
INPUT_SCALE = 4
MAX_UNITS = 8192


@dataclass(frozen=True)
class Dense:
    """`scale * (weight @ inputs + bias) + plus`, and then the ReLU.

    On the moves' rows it runs for each move. `plus` adds a residual, or the position's context.
    """

    name: str
    inputs: Sequence[str]
    units: int
    relu: bool = True
    bias: bool = True
    scale: float = 1
    plus: str | None = None


@dataclass(frozen=True)
class Convolution:
    """Filters and a ReLU over each `tile` × `tile` square of a window round the pen."""

    name: str
    side: int
    tile: int
    units: int


@dataclass(frozen=True)
class Pool:
    """The mean of the moves' `rows`, or their mean under the softmax of `scores`.

    Scores with a `cap` are squeezed below it and learnt. Without one they are only read.
    """

    name: str
    rows: str
    scores: str | None = None
    cap: float = 0


@dataclass(frozen=True)
class Count:
    """`log(max(moves + extra, 1)) - 2`."""

    name: str
    extra: int = 0


Layer = Dense | Convolution | Pool | Count
_BY_OP: dict[str, type[Layer]] = {
    kind.__name__.lower(): kind for kind in (Dense, Convolution, Pool, Count)
}


def layer_fields(layer: Layer) -> dict[str, Any]:
    return {"op": type(layer).__name__.lower(), **asdict(layer)}


def layer_from(fields: Mapping[str, Any]) -> Layer:
    if (op := fields["op"]) not in _BY_OP:
        raise NocrossError(f"this nocross has no layer {op!r}, only {', '.join(_BY_OP)}")
    return _BY_OP[op](**{key: value for key, value in fields.items() if key != "op"})


def stored_name(layer: Layer) -> str:
    """What comes before `.weight` and `.bias` in a file. The parts have SB3's names."""
    return "value_net.1" if layer.name == VALUE else f"features_extractor.{layer.name}"


class Shape(NamedTuple):
    each_move: bool
    width: int


class Stack:
    """Layers that fit together, in an order in which each comes after those that it reads.

    A user's `own_planes` are the observation's last. They count both as move and as picture planes.
    """

    def __init__(self, layers: Sequence[Layer], encoding: str, own_planes: int = 0) -> None:
        self.encoding = encoding
        self.own_planes = own_planes
        board = BOARDS[encoding]
        self.board = board._replace(
            planes=board.planes + own_planes,
            move_planes=board.move_planes + own_planes,
            picture_planes=board.picture_planes + own_planes,
        )
        self.shapes = {MOVES: Shape(True, self.board.move_planes)}
        self.weight_shapes: dict[str, tuple[int, ...]] = {}
        self.window = Window()
        named = {layer.name: layer for layer in layers}
        order = TopologicalSorter({name: _read_by(layer) for name, layer in named.items()})
        self.layers = [named[name] for name in order.static_order() if name != MOVES]
        for layer in self.layers:
            self.shapes[layer.name] = self._shape_of(layer)
        value = named[VALUE]
        assert isinstance(value, Dense)
        (self.features,) = value.inputs  # of the whole position, which the value's head reads
        is_plain = value == Dense(VALUE, value.inputs, 1, relu=False)
        outputs = self.shapes[SCORE], self.shapes[VALUE]
        _require(is_plain and outputs == ((True, 1), (False, 1)), value)

    def _shape_of(self, layer: Layer) -> Shape:
        match layer:
            case Dense():
                parts = [self.shapes[name] for name in layer.inputs]
                shape = Shape(parts[0].each_move, layer.units)
                _require(all(part.each_move == shape.each_move for part in parts), layer)
                added = self.shapes[layer.plus] if layer.plus else shape
                _require(added in (shape, (False, layer.units)) and layer.plus != MOVES, layer)
                _require(MOVES not in layer.inputs or len(parts) == 1, layer)
                self._weigh(layer, (sum(part.width for part in parts),), layer.bias)
                return shape
            case Convolution(side=side, tile=tile):
                require_count("a window's side", side, 1, 51)
                require_count("a tile's side", tile, 1, side)
                _require(side % 2 == 1 and side % tile == 0 and not self.window.side, layer)
                self.window = Window(side, tile)
                self._weigh(layer, (self.board.picture_planes + 1, tile, tile), True)
                return Shape(False, layer.units * self.window.tiles)
            case Pool():
                rows = self.shapes[layer.rows]
                _require(rows.each_move and rows.width > 1 and layer.rows != MOVES, layer)
                _require(layer.scores is None or self.shapes[layer.scores] == (True, 1), layer)
                return Shape(False, rows.width)
        require_count("extra", layer.extra, 0, 1)
        return Shape(False, 1)

    def _weigh(self, layer: Dense | Convolution, inputs: tuple[int, ...], bias: bool) -> None:
        require_count("a layer's units", layer.units, 1, MAX_UNITS)
        self.weight_shapes[f"{stored_name(layer)}.weight"] = (layer.units, *inputs)
        if bias:
            self.weight_shapes[f"{stored_name(layer)}.bias"] = (layer.units,)


def _read_by(layer: Layer) -> list[str]:
    if isinstance(layer, Dense):
        return [*layer.inputs, *filter(None, [layer.plus])]
    return [layer.rows, *filter(None, [layer.scores])] if isinstance(layer, Pool) else []


def _require(fits: bool, layer: Layer) -> None:
    if not fits:
        raise NocrossError(f"the layer {layer.name!r} does not fit the others")
