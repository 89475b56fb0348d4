"""The layers of which a network on `planes` or `compact` is made.

A layer gives one output, under its own name. That is either a row of numbers for each legal move,
or one row for the whole position. A model file lists its layers, and four back ends are built from
the list: torch, the ONNX graph, the compiled pass and the browser.

To add a kind of layer:

1. Here, write a frozen dataclass with a `name`, fields that JSON can hold and the property `reads`.
   Add it to `Layer`. Files call it by its class's name in lower case.
2. Here too, give it a case in `Stack._fit`, which checks it and declares its shape and weights.
3. Give it a case in each back end: `_module_for` and `_output` in networks/layered_extractor.py,
   `_GraphWriter.write_layer` in onnx_graph.py, and `_Lowering.add_layer` in program.py.
   The ONNX graph has a row for every point, so its nodes must mask the illegal ones, cope with a
   finished game, and mean the same in every opset from 13 to 20.
4. If the existing steps of a program cannot compute it, add an operation to program.py. Run that
   in `forward` of compiled_network.py and of web/static/engine/compiled-network.js. The browser
   gets the operation's number from web/constants.py, by a name in web/static/search/constants.js.
5. Add a design that uses it to `DESIGNS` in tests/helpers/networks.py, as a `Design` of the kind
   "layers" that ends in SCORE and VALUE. tests/inference/test_compiled_network.py and
   tests/web/test_js_network.py then compare all four back ends on it.
6. Name it in docs/architecture.md. `_two_branches` in design.py lists the layers of new networks.

After step 1, mypy names each case that is missing, and running without one raises an error.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple, Never, get_args

from nocross.encoding.rows import BOARDS, Window
from nocross.support.errors import NocrossError, require_count

MOVES = "moves"  # the input: each legal move's planes, times INPUT_SCALE, less 1
SCORE = "score"  # the layer that gives each move's logit
VALUE = "value"  # the layer that gives the position's value

INPUT_SCALE = 4
COUNT_SHIFT = 2  # brings the logarithm of a usual number of moves near 0
MAX_UNITS = 8192
_MAX_WINDOW_SIDE = 51  # shows the whole of the largest board from any point


@dataclass(frozen=True)
class Dense:
    """A layer that gives `scale * (weight @ inputs + bias) + plus`, and then the ReLU of that.

    Where the inputs have a row for each move, it runs on each row with the same weights.

    Attributes:
        name: What other layers call its output.
        inputs: The layers whose rows it reads, joined end to end.
        units: The length of a row of its output.
        relu: Whether it ends with the ReLU.
        bias: Whether it has biases.
        scale: A fixed factor.
        plus: A layer whose output is added, as a residual or as the position's context.
    """

    name: str
    inputs: Sequence[str]
    units: int
    relu: bool = True
    bias: bool = True
    scale: float = 1
    plus: str | None = None

    @property
    def reads(self) -> list[str]:
        """The names of the layers that must run before it."""
        return [*self.inputs, self.plus] if self.plus else [*self.inputs]


@dataclass(frozen=True)
class Convolution:
    """A layer that runs filters and a ReLU over each square tile of a window round the pen.

    Attributes:
        name: What other layers call its output, which is one row for the position.
        side: The window's side, which is odd.
        tile: A tile's side, which divides the window's. Tiles do not overlap.
        units: The number of filters.
    """

    name: str
    side: int
    tile: int
    units: int

    @property
    def reads(self) -> list[str]:
        """No layer's name, since it reads the observation itself."""
        return []


@dataclass(frozen=True)
class Pool:
    """A layer that averages the moves' rows into one row for the position.

    Attributes:
        name: What other layers call its output.
        rows: The layer whose rows it averages.
        scores: A layer with one number for each move, whose softmax weighs the rows. Without one,
            all rows count alike.
        cap: If it is not 0, a score counts as `cap * tanh(score / cap)` and learns through this
            layer. Otherwise the scores are only read, and get no gradient from here.
    """

    name: str
    rows: str
    scores: str | None = None
    cap: float = 0

    @property
    def reads(self) -> list[str]:
        """The names of the layers that must run before it."""
        return [self.rows, self.scores] if self.scores else [self.rows]


@dataclass(frozen=True)
class Count:
    """A layer that gives `log(max(moves + extra, 1)) - 2`, from the number of legal moves."""

    name: str
    extra: int = 0

    @property
    def reads(self) -> list[str]:
        """No layer's name, since it needs only the number of moves."""
        return []


Layer = Dense | Convolution | Pool | Count

_KINDS_BY_OP: dict[str, type[Layer]] = {kind.__name__.lower(): kind for kind in get_args(Layer)}


def layer_fields(layer: Layer) -> dict[str, Any]:
    """Return the layer as a model file stores it."""
    return {"op": type(layer).__name__.lower(), **asdict(layer)}


def layer_from(fields: Mapping[str, Any]) -> Layer:
    """Return the layer that a model file stores as these fields, or refuse an unknown kind."""
    op = fields["op"]
    if op not in _KINDS_BY_OP:
        raise NocrossError(f"this nocross has no layer {op!r}, only {', '.join(_KINDS_BY_OP)}")
    arguments = {key: value for key, value in fields.items() if key != "op"}
    return _KINDS_BY_OP[op](**arguments)


def missing_case(layer: Never, place: str) -> NotImplementedError:
    """Return the error for a kind of layer that `place` does not handle.

    It belongs in the last case of a `match`, where mypy accepts it only if no kind is left over.
    """
    return NotImplementedError(f"{place} has no case for the layer {layer!r}")


def weight_name(layer: Layer) -> str:
    """Return the name under which files store the layer's weight."""
    return f"{_stored_name(layer)}.weight"


def bias_name(layer: Layer) -> str:
    """Return the name under which files store the layer's bias."""
    return f"{_stored_name(layer)}.bias"


def _stored_name(layer: Layer) -> str:
    """Return the layer's path in the torch network, whose parts have SB3's names."""
    return "value_net.1" if layer.name == VALUE else f"features_extractor.{layer.name}"


class Shape(NamedTuple):
    """The form of a layer's output."""

    each_move: bool  # whether it has a row for each move, and not one for the position
    width: int  # the length of a row


_NUMBER_PER_MOVE = Shape(each_move=True, width=1)
_ONE_NUMBER = Shape(each_move=False, width=1)


class Stack:
    """Layers that are checked to fit together, with all that a back end must know of them.

    Attributes:
        encoding: The name of the encoding that they read.
        own_planes: How many planes a user's `features` add. They are the observation's last, and
            count both as planes of a move and as planes of the picture.
        board: Which planes the observation has, those of the user included.
        layers: The layers, each after those that it reads.
        shapes: The shape of each layer's output by its name, and that of `MOVES`.
        weight_shapes: The shape of each weight and bias by its stored name.
        window: The window that the convolution reads. Its side is 0 if there is none.
        features: The name of the layer that `VALUE` reads.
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
        self.shapes = {MOVES: Shape(each_move=True, width=self.board.move_planes)}
        self.weight_shapes: dict[str, tuple[int, ...]] = {}
        self.window = Window()

        by_name = {layer.name: layer for layer in layers}
        order = TopologicalSorter({name: layer.reads for name, layer in by_name.items()})
        self.layers = [by_name[name] for name in order.static_order() if name != MOVES]
        for layer in self.layers:
            self.shapes[layer.name] = self._fit(layer)

        value = by_name[VALUE]
        assert isinstance(value, Dense)
        (self.features,) = value.inputs
        _require(self.shapes[SCORE] == _NUMBER_PER_MOVE, value)
        _require(self.shapes[VALUE] == _ONE_NUMBER, value)
        # torch runs this layer as SB3's value head, which is a plain linear one.
        _require(value == Dense(VALUE, value.inputs, 1, relu=False), value)

    def _fit(self, layer: Layer) -> Shape:
        """Check a layer against those before it, declare its weights, and return its shape."""
        match layer:
            case Dense():
                return self._fit_dense(layer)
            case Convolution():
                return self._fit_convolution(layer)
            case Pool():
                return self._fit_pool(layer)
            case Count():
                require_count("extra", layer.extra, 0, 1)
                return _ONE_NUMBER
            case _:
                raise missing_case(layer, "Stack")

    def _fit_dense(self, layer: Dense) -> Shape:
        inputs = [self.shapes[name] for name in layer.inputs]
        shape = Shape(inputs[0].each_move, layer.units)
        _require(all(part.each_move == shape.each_move for part in inputs), layer)
        if layer.plus:
            context = Shape(each_move=False, width=layer.units)
            _require(self.shapes[layer.plus] in (shape, context), layer)
        # Back ends fold the input's scaling into the weights, so it can only be read alone.
        _require(layer.plus != MOVES, layer)
        _require(MOVES not in layer.inputs or len(inputs) == 1, layer)
        input_width = sum(part.width for part in inputs)
        self._declare_weights(layer, layer.units, (input_width,), has_bias=layer.bias)
        return shape

    def _fit_convolution(self, layer: Convolution) -> Shape:
        require_count("a window's side", layer.side, 1, _MAX_WINDOW_SIDE)
        require_count("a tile's side", layer.tile, 1, layer.side)
        _require(layer.side % 2 == 1 and layer.side % layer.tile == 0, layer)
        _require(not self.window.side, layer)  # a network has at most one window
        self.window = Window(layer.side, layer.tile)
        planes = self.board.picture_planes + 1  # the last is 1 on the board
        self._declare_weights(layer, layer.units, (planes, layer.tile, layer.tile), has_bias=True)
        return Shape(each_move=False, width=layer.units * self.window.tiles)

    def _fit_pool(self, layer: Pool) -> Shape:
        rows = self.shapes[layer.rows]
        _require(rows.each_move and rows.width > 1 and layer.rows != MOVES, layer)
        if layer.scores is not None:
            _require(self.shapes[layer.scores] == _NUMBER_PER_MOVE, layer)
        return Shape(each_move=False, width=rows.width)

    def _declare_weights(
        self, layer: Layer, units: int, input_shape: tuple[int, ...], has_bias: bool
    ) -> None:
        require_count("a layer's units", units, 1, MAX_UNITS)
        self.weight_shapes[weight_name(layer)] = (units, *input_shape)
        if has_bias:
            self.weight_shapes[bias_name(layer)] = (units,)


def _require(fits: bool, layer: Layer) -> None:
    if not fits:
        raise NocrossError(f"the layer {layer.name!r} does not fit the others")
