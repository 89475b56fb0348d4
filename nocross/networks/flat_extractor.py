"""The two-branch features extractor for the `flat` encoding.

One branch reads a window round the pen. The other reads a small window round each legal move, with
the same weights for all of them, so that a trap learned in one place is known everywhere.
"""

import torch
from torch import Tensor, nn

from nocross.encoding import flat
from nocross.encoding.rows import Window
from nocross.inference.design import SCORE_SCALE
from nocross.networks.moves import Moves
from nocross.networks.parts import MoveBlock, dense, orthogonal
from nocross.networks.windows import MirroredWindows

_PEN_SIDE = 9
_MOVE_SIDE = 5
_LONGEST_STEP = 11  # along one axis; longer steps share its embedding
# A vertex, any ink, the ink's amount and a legal move. Beyond the board it is as if on the line.
_WALL = (1.0, 1.0, 0.0, 0.0)
_STATE_FEATURES = 4
_STEP_FEATURES = 3


class FlatExtractor(nn.Module):
    """Gives a score for each point, followed by `width` features of the whole position.

    Those do not depend on the mask, since SB3 asks for values without one.
    """

    wall: Tensor

    def __init__(self, n: int, width: int, blocks: int) -> None:
        super().__init__()
        self.n, self.features_dim = n, n * n + width
        self.register_buffer("wall", torch.tensor(_WALL), persistent=False)
        self.pen_windows = MirroredWindows(n, Window(_PEN_SIDE, _PEN_SIDE))
        self.move_windows = MirroredWindows(n, Window(_MOVE_SIDE, _MOVE_SIDE))
        self.view = dense((len(_WALL) - 1) * _PEN_SIDE**2 + _STATE_FEATURES, width)
        self.patch = orthogonal(nn.Linear(len(_WALL) * _MOVE_SIDE**2, width))
        self.numbers = orthogonal(nn.Linear(_STATE_FEATURES + _STEP_FEATURES, width, False), 1)
        self.steps = nn.Parameter(torch.zeros((_LONGEST_STEP + 1) ** 2, width))
        self.pool = nn.ModuleDict({"score": orthogonal(nn.Linear(width, 1), 0.1)})
        self.context = dense(2 * width, width)
        self.blocks = nn.ModuleList(MoveBlock(width) for _ in range(blocks))
        self.score = orthogonal(nn.Linear(width, 1), 0.01)
        self.summary = dense(width, width)

    def forward(self, obs: Tensor, legal: Tensor) -> Tensor:
        points = self.n * self.n
        planes = obs[:, : flat.PLANES * points].reshape(-1, flat.PLANES, points)
        vertices, ink = planes[:, flat.VERTICES], planes[:, flat.SEGMENTS]
        pen = planes[:, flat.PEN].argmax(1)
        layers = [vertices, (ink > 0).to(obs.dtype), ink, legal.to(obs.dtype)]
        picture = torch.stack(layers, 2) - self.wall  # so that the windows' zeros are walls
        state = _state(obs[:, flat.PLANES * points :], vertices)
        view, moves = self._view(picture, pen, state), Moves(legal)
        rows = self._rows(picture, pen, state, moves)
        attention = 8 * torch.tanh(self.pool["score"](rows)[:, 0] / 8)
        context = self.context(torch.cat([view, moves.pool(rows, attention)], 1))
        for block in self.blocks:
            rows = block(rows, context, moves)
        scores = moves.on_board(SCORE_SCALE * self.score(rows)[:, 0])
        return torch.cat([scores, self.summary(view)], 1)

    def _view(self, picture: Tensor, pen: Tensor, state: Tensor) -> Tensor:
        """`flat` does not tell the last segment, so the pen's place turns its window."""
        n, boards = self.n, torch.arange(picture.shape[0], device=picture.device)
        from_middle = 2 * (pen % n) - (n - 1), 2 * (pen // n) - (n - 1)
        window = self.pen_windows(picture, boards, pen, *from_middle)
        view: Tensor = self.view(torch.cat([(window + self.wall)[..., :-1].flatten(1), state], 1))
        return view

    def _rows(self, picture: Tensor, pen: Tensor, state: Tensor, moves: Moves) -> Tensor:
        n, start = self.n, pen.index_select(0, moves.owner)
        x, y = moves.action % n, moves.action // n
        dx, dy = x - start % n, y - start // n
        window = self.move_windows(picture, moves.owner, moves.action, dx, dy).flatten(1)
        x, y, dx, dy = (part.to(picture.dtype) for part in (x, y, dx.abs(), dy.abs()))
        to_walls = _in_order(torch.minimum(x, n - 1 - x), torch.minimum(y, n - 1 - y))
        step = [(dx * dx + dy * dy).sqrt() / 2 - 1.5, *(gap / 3 - 1 for gap in to_walls)]
        numbers = torch.cat([state.index_select(0, moves.owner), torch.stack(step, 1)], 1)
        short, long = (side.clamp(max=_LONGEST_STEP).long() for side in _in_order(dx, dy))
        rows: Tensor = self.patch(window.add_(self.wall.repeat(_MOVE_SIDE**2)))
        rows = rows.add_(self.steps.index_select(0, long * (_LONGEST_STEP + 1) + short))
        return rows.add_(self.numbers(numbers)).relu_()


def _state(scalars: Tensor, vertices: Tensor) -> Tensor:
    """The mover's energy, the opponent's, the phase and the line's length, each of order 1."""
    first, second, phase, mover = scalars.unbind(1)
    mine, theirs = torch.where(mover > 0, second, first), torch.where(mover > 0, first, second)
    return torch.stack([4 * mine - 2, 4 * theirs - 1, 1 - phase, vertices.sum(1) / 40], 1)


def _in_order(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    return torch.minimum(first, second), torch.maximum(first, second)
