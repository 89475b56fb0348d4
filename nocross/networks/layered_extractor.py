"""The torch module that a list of layers makes, for `planes` and `compact`."""

import math

import torch
from torch import Tensor, nn

from nocross.inference.design import Design
from nocross.inference.layers import (
    INPUT_SCALE,
    MOVES,
    SCORE,
    VALUE,
    Convolution,
    Dense,
    Layer,
    Pool,
)
from nocross.networks.moves import Inputs, Moves
from nocross.networks.parts import orthogonal
from nocross.networks.windows import MirroredWindows


class LayeredExtractor(nn.Module):
    """Gives a score for each point, followed by the features that the value's head reads."""

    def __init__(self, design: Design, n: int) -> None:
        super().__init__()
        self.n, self.stack = n, design.stack
        self.features_dim = n * n + self.stack.shapes[self.stack.features].width
        self.windows = MirroredWindows(n, self.stack.window) if self.stack.window.side else None
        for layer in design.layers:
            if isinstance(layer, Dense | Convolution) and layer.name != VALUE:
                self._add(layer)

    def _add(self, layer: Dense | Convolution) -> None:
        units, inputs, *_ = self.stack.weight_shapes[f"features_extractor.{layer.name}.weight"]
        if isinstance(layer, Convolution):
            part: nn.Module = orthogonal(nn.Conv2d(inputs, units, layer.tile, layer.tile))
        else:
            gain = math.sqrt(2) if layer.relu else 0.01 if layer.name == SCORE else 0.5
            part = orthogonal(nn.Linear(inputs, units, layer.bias), gain)
        holder: nn.Module = self
        *path, last = layer.name.split(".")
        for name in path:
            if not hasattr(holder, name):
                holder.add_module(name, nn.Module())
            holder = holder.get_submodule(name)
        holder.add_module(last, part)

    def forward(self, obs: Tensor) -> Tensor:
        inputs = self.gather(obs)
        scores, features = self.on_moves(inputs)
        return torch.cat([inputs.moves.on_board(scores), features], 1)

    def gather(self, obs: Tensor) -> Inputs:
        """The legal moves' rows and the window, from whole observations."""
        board = self.stack.board
        by_point = obs.flatten(1, 2)
        legal = by_point[..., board.legal] > 0
        window = by_point[:, :0, 0] if self.windows is None else self._window(by_point)
        inputs = Inputs(legal, obs, window)
        inputs.by_move = inputs.moves.rows(by_point)[:, board.planes - board.move_planes :]
        return inputs

    def _window(self, by_point: Tensor) -> Tensor:
        assert self.windows is not None
        board, n = self.stack.board, self.n
        own_planes = self.stack.own_planes
        picture = by_point[..., : board.picture_planes - own_planes]
        if own_planes:
            picture = torch.cat([picture, by_point[..., -own_planes:]], 2)
        picture = nn.functional.pad(picture, (0, 1), value=1.0)
        order = picture[..., board.order]
        pen, before = order.argmax(1), (order * (order < 1)).argmax(1)
        boards = torch.arange(picture.shape[0], device=picture.device)
        cells = self.windows(picture, boards, pen, pen % n - before % n, pen // n - before // n)
        return torch.reshape(cells, (-1, *self.stack.window.shape(board)))

    def on_moves(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Scores [moves] and features [positions, width]."""
        values = {MOVES: inputs.by_move}
        for layer in self.stack.layers:
            if layer.name != VALUE:
                values[layer.name] = self._output(layer, values, inputs)
        return values[SCORE][:, 0], values[self.stack.features]

    def _output(self, layer: Layer, values: dict[str, Tensor], inputs: Inputs) -> Tensor:
        if isinstance(layer, Dense):
            return self._dense(layer, values, inputs.moves)
        if isinstance(layer, Convolution):
            part = self.get_submodule(layer.name)
            weight, bias = part.get_parameter("weight"), part.get_parameter("bias")
            tiles = nn.functional.linear(inputs.by_position, weight.movedim(1, 3).flatten(1), bias)
            return tiles.relu_().transpose(1, 2).flatten(1)
        if isinstance(layer, Pool):
            scores = values[layer.scores][:, 0] if layer.scores else None
            if scores is not None:  # detached, so that learning the value does not bend the policy
                scores = layer.cap * (scores / layer.cap).tanh() if layer.cap else scores.detach()
            return inputs.moves.pool(values[layer.rows], scores)
        counts = inputs.moves.counts[:, None].to(inputs.by_move.dtype)
        return (counts + layer.extra).clamp(min=1).log() - 2

    def _dense(self, layer: Dense, values: dict[str, Tensor], moves: Moves) -> Tensor:
        part = self.get_submodule(layer.name)
        assert isinstance(part, nn.Linear)
        weight: Tensor = part.weight
        bias: Tensor = part.bias
        if MOVES in layer.inputs:  # scaling the weights saves two passes over the rows
            weight, bias = INPUT_SCALE * weight, (bias if layer.bias else 0) - weight.sum(1)
        sources = [values[name] for name in layer.inputs]
        source = torch.cat(sources, 1) if sources[1:] else sources[0]
        if layer.scale != 1:
            weight, bias = layer.scale * weight, layer.scale * bias if layer.bias else bias
        if layer.plus is None:
            out = nn.functional.linear(source, weight, bias)
        else:  # the product goes on top of what is added, which saves two passes
            out = values[layer.plus] + (0 if bias is None else bias)
            is_alike = self.stack.shapes[layer.plus] == self.stack.shapes[layer.name]
            out = out.to(source.dtype)  # autocast leaves alone what is done in place
            out = out if is_alike else moves.spread(out)
            out = out.addmm_(source, weight.T.to(source.dtype))
        return out.relu_() if layer.relu else out
