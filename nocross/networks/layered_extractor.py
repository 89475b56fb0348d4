"""The torch module that a list of layers makes, for `planes` and `compact`."""

import torch
from torch import Tensor, nn

from nocross.inference.design import Design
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
    missing_case,
    weight_name,
)
from nocross.networks.moves import Inputs, Moves
from nocross.networks.parts import LINEAR_GAIN, RELU_GAIN, SCORE_GAIN, orthogonal
from nocross.networks.windows import MirroredWindows

Outputs = dict[str, Tensor]  # by the name of their layer: [moves, width] or [positions, width]


class LayeredExtractor(nn.Module):
    """A design's layers as a features extractor, which computes rows for legal moves only.

    It leaves out the layer `VALUE`, which is the network's value head.
    """

    def __init__(self, design: Design, n: int) -> None:
        super().__init__()
        self.n = n
        self.stack = design.stack
        self.features_dim = n * n + self.stack.shapes[self.stack.features].width
        self.windows = MirroredWindows(n, self.stack.window) if self.stack.window.side else None
        # The design's order, and not the stack's, is that of the weights in a stored optimizer.
        for layer in design.layers:
            module = None if layer.name == VALUE else self._module_for(layer)
            if module is not None:
                self._add_under_path(layer.name, module)

    def _module_for(self, layer: Layer) -> nn.Module | None:
        """Return a module with the layer's first weights, or None if it has no weights."""
        match layer:
            case Dense():
                units, inputs = self.stack.weight_shapes[weight_name(layer)]
                return orthogonal(nn.Linear(inputs, units, layer.bias), _gain_for(layer))
            case Convolution():
                units, planes, *_ = self.stack.weight_shapes[weight_name(layer)]
                return orthogonal(nn.Conv2d(planes, units, layer.tile, stride=layer.tile))
            case Pool() | Count():
                return None
            case _:
                raise missing_case(layer, "the torch module")

    def _add_under_path(self, path: str, module: nn.Module) -> None:
        """Register a module under a dotted name. torch wants a module for each part of that."""
        holder: nn.Module = self
        *holder_names, last_name = path.split(".")
        for name in holder_names:
            if not hasattr(holder, name):
                holder.add_module(name, nn.Module())
            holder = holder.get_submodule(name)
        holder.add_module(last_name, module)

    def forward(self, obs: Tensor) -> Tensor:
        """Return a score for each point, followed by the features that the value's head reads."""
        inputs = self.gather(obs)
        scores, features = self.on_moves(inputs)
        return torch.cat([inputs.moves.on_board(scores), features], 1)

    def gather(self, obs: Tensor) -> Inputs:
        """Take the legal moves' rows and the window from whole observations."""
        board = self.stack.board
        by_point = obs.flatten(1, 2)
        legal = by_point[..., board.legal] > 0
        # Without a window, each position has a row of no numbers.
        window = by_point[:, :0, 0] if self.windows is None else self._window(by_point)
        inputs = Inputs(legal, obs, window)  # `obs` holds the rows' place until `moves` is known
        first_move_plane = board.planes - board.move_planes
        inputs.by_move = inputs.moves.rows(by_point)[:, first_move_plane:]
        return inputs

    def _window(self, by_point: Tensor) -> Tensor:
        """Cut the window that encoding/rows.py describes."""
        assert self.windows is not None
        board = self.stack.board
        own_planes = self.stack.own_planes
        picture = by_point[..., : board.picture_planes - own_planes]
        if own_planes:
            picture = torch.cat([picture, by_point[..., -own_planes:]], 2)
        picture = nn.functional.pad(picture, (0, 1), value=1.0)  # a plane that is 1 on the board

        # The order plane is 1 at the pen, and next highest at the vertex before it.
        order = picture[..., board.order]
        pen = order.argmax(1)
        before = (order * (order < 1)).argmax(1)
        dx = pen % self.n - before % self.n
        dy = pen // self.n - before // self.n

        boards = torch.arange(picture.shape[0], device=picture.device)
        cells = self.windows(picture, boards, pen, dx, dy)
        return torch.reshape(cells, (-1, *self.stack.window.shape(board)))

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Run the layers, and return the scores [moves] and the features [positions, width]."""
        outputs = {MOVES: inputs.by_move}
        for layer in self.stack.layers:
            if layer.name != VALUE:
                outputs[layer.name] = self._output(layer, outputs, inputs)
        return outputs[SCORE][:, 0], outputs[self.stack.features]

    def _output(self, layer: Layer, outputs: Outputs, inputs: Inputs) -> Tensor:
        match layer:
            case Dense():
                return self._dense(layer, outputs, inputs.moves)
            case Convolution():
                return self._convolution(layer, inputs.by_position)
            case Pool():
                return _pool(layer, outputs, inputs.moves)
            case Count():
                counts = inputs.moves.counts[:, None].to(inputs.by_move.dtype)
                return (counts + layer.extra).clamp(min=1).log() - COUNT_SHIFT
            case _:
                raise missing_case(layer, "the torch module")

    def _dense(self, layer: Dense, outputs: Outputs, moves: Moves) -> Tensor:
        weight, bias = self._folded_weights(layer)
        sources = [outputs[name] for name in layer.inputs]
        source = sources[0] if len(sources) == 1 else torch.cat(sources, 1)
        if layer.plus is None:
            out = nn.functional.linear(source, weight, bias)
        else:
            # The product goes on top of what is added, which saves two passes over the rows.
            out = outputs[layer.plus] + (0 if bias is None else bias)
            out = out.to(source.dtype)  # autocast leaves alone what is done in place
            if self.stack.shapes[layer.plus] != self.stack.shapes[layer.name]:
                out = moves.spread(out)
            out = out.addmm_(source, weight.T.to(source.dtype))
        return out.relu_() if layer.relu else out

    def _folded_weights(self, layer: Dense) -> tuple[Tensor, Tensor | None]:
        """Return the weight and the bias with the fixed factors in them, which spares the rows."""
        module = self.get_submodule(layer.name)
        assert isinstance(module, nn.Linear)
        weight: Tensor = module.weight
        bias: Tensor = module.bias  # or None
        if MOVES in layer.inputs:
            # The planes come unscaled: w @ (s*x - 1) + b = (s*w) @ x + (b - sum(w)).
            weight = INPUT_SCALE * module.weight
            bias = (module.bias if layer.bias else 0) - module.weight.sum(1)
        if layer.scale != 1:
            weight = layer.scale * weight
            if layer.bias:
                bias = layer.scale * bias
        return weight, bias

    def _convolution(self, layer: Convolution, window: Tensor) -> Tensor:
        """Filter the window, which comes tile by tile, with one product of matrices."""
        module = self.get_submodule(layer.name)
        planes_last = module.get_parameter("weight").movedim(1, 3)
        tiles = nn.functional.linear(window, planes_last.flatten(1), module.get_parameter("bias"))
        return tiles.relu_().transpose(1, 2).flatten(1)


def _gain_for(layer: Dense) -> float:
    if layer.relu:
        return RELU_GAIN
    return SCORE_GAIN if layer.name == SCORE else LINEAR_GAIN


def _pool(layer: Pool, outputs: Outputs, moves: Moves) -> Tensor:
    rows = outputs[layer.rows]
    if not layer.scores:
        return moves.pool(rows)
    scores = outputs[layer.scores][:, 0]
    if layer.cap:
        return moves.pool(rows, layer.cap * (scores / layer.cap).tanh())
    # These scores are the policy's, and learning the value must not bend them.
    return moves.pool(rows, scores.detach())
