"""The two-branch features extractor for the `flat` encoding.

One branch reads a window round the pen. The other reads a small window round each legal move, with
the same weights for all of them, so that a trap learned in one place is known everywhere.

The fixed numbers that inputs are multiplied by, or that are taken from them, only bring each input
to about the range from -1 to 1. Stored weights depend on them.
"""

import torch
from torch import Tensor, nn

from nocross.encoding import flat
from nocross.encoding.rows import Window
from nocross.inference.design import SCORE_SCALE
from nocross.networks.moves import Moves
from nocross.networks.parts import SCORE_GAIN, MoveBlock, dense, orthogonal
from nocross.networks.windows import MirroredWindows

_PEN_SIDE = 9
_MOVE_SIDE = 5
_LONGEST_STEP = 11  # along one axis; longer steps share its embedding
_ATTENTION_CAP = 8
# The picture's planes are a vertex, any ink, the ink's amount and a legal move. These are their
# values beyond the board, where it is as if on the line.
_WALL = (1.0, 1.0, 0.0, 0.0)
_STATE_FEATURES = 4  # what `_state` gives
_STEP_FEATURES = 3  # what `_step_features` gives


class FlatExtractor(nn.Module):
    """The two branches on `flat`.

    The features of the position do not depend on the mask, since SB3 asks for values without one.
    """

    wall: Tensor

    def __init__(self, n: int, width: int, blocks: int) -> None:
        super().__init__()
        self.n = n
        self.features_dim = n * n + width
        self.register_buffer("wall", torch.tensor(_WALL), persistent=False)
        self.pen_windows = MirroredWindows(n, Window(_PEN_SIDE, _PEN_SIDE))
        self.move_windows = MirroredWindows(n, Window(_MOVE_SIDE, _MOVE_SIDE))

        # The pen's branch, which leaves out the plane of the legal moves.
        view_inputs = (len(_WALL) - 1) * _PEN_SIDE**2 + _STATE_FEATURES
        self.view = dense(view_inputs, width)

        # A move's first row is the sum of these three.
        self.patch = orthogonal(nn.Linear(len(_WALL) * _MOVE_SIDE**2, width))
        number_inputs = _STATE_FEATURES + _STEP_FEATURES
        self.numbers = orthogonal(nn.Linear(number_inputs, width, bias=False), gain=1)
        self.steps = nn.Parameter(torch.zeros((_LONGEST_STEP + 1) ** 2, width))

        self.pool = nn.ModuleDict({"score": orthogonal(nn.Linear(width, 1), gain=0.1)})
        self.context = dense(2 * width, width)
        self.blocks = nn.ModuleList(MoveBlock(width) for _ in range(blocks))
        self.score = orthogonal(nn.Linear(width, 1), SCORE_GAIN)
        self.summary = dense(width, width)

    def forward(self, obs: Tensor, legal: Tensor) -> Tensor:
        """Return a score for each point, followed by `width` features of the whole position."""
        points = self.n * self.n
        planes_end = flat.PLANES * points
        planes = obs[:, :planes_end].reshape(-1, flat.PLANES, points)
        vertices = planes[:, flat.VERTICES]
        ink = planes[:, flat.SEGMENTS]
        pen = planes[:, flat.PEN].argmax(1)
        picture = torch.stack([vertices, (ink > 0).to(obs.dtype), ink, legal.to(obs.dtype)], 2)
        # Windows have zeros beyond the board, and those become walls when this is added back.
        picture = picture - self.wall
        state = _state(obs[:, planes_end:], vertices)

        view = self._view(picture, pen, state)
        moves = Moves(legal)
        rows = self._rows(picture, pen, state, moves)
        attention = _ATTENTION_CAP * torch.tanh(self.pool["score"](rows)[:, 0] / _ATTENTION_CAP)
        context = self.context(torch.cat([view, moves.pool(rows, attention)], 1))
        for block in self.blocks:
            rows = block(rows, context, moves)
        scores = moves.on_board(SCORE_SCALE * self.score(rows)[:, 0])
        return torch.cat([scores, self.summary(view)], 1)

    def _view(self, picture: Tensor, pen: Tensor, state: Tensor) -> Tensor:
        """Run the pen's branch, which gives one row for each position."""
        n = self.n
        boards = torch.arange(picture.shape[0], device=picture.device)
        # `flat` does not tell the last segment, so the way from the middle mirrors the window.
        dx = 2 * (pen % n) - (n - 1)
        dy = 2 * (pen // n) - (n - 1)
        window = self.pen_windows(picture, boards, pen, dx, dy) + self.wall
        without_legal_plane = window[..., :-1]
        view: Tensor = self.view(torch.cat([without_legal_plane.flatten(1), state], 1))
        return view

    def _rows(self, picture: Tensor, pen: Tensor, state: Tensor, moves: Moves) -> Tensor:
        """Make each move's first row from its window, its step and the position's state."""
        n = self.n
        start = pen.index_select(0, moves.owner)
        x, y = moves.action % n, moves.action // n
        dx, dy = x - start % n, y - start // n
        window = self.move_windows(picture, moves.owner, moves.action, dx, dy).flatten(1)

        x, y, dx, dy = (part.to(picture.dtype) for part in (x, y, dx.abs(), dy.abs()))
        step = _step_features(x, y, dx, dy, n)
        numbers = torch.cat([state.index_select(0, moves.owner), torch.stack(step, 1)], 1)
        short, long = (side.clamp(max=_LONGEST_STEP).long() for side in _in_order(dx, dy))

        window = window.add_(self.wall.repeat(_MOVE_SIDE**2))
        rows: Tensor = self.patch(window)
        step_index = long * (_LONGEST_STEP + 1) + short  # mirror images share an embedding
        rows = rows.add_(self.steps.index_select(0, step_index))
        rows = rows.add_(self.numbers(numbers))
        return rows.relu_()


def _state(scalars: Tensor, vertices: Tensor) -> Tensor:
    """Return the mover's energy, the opponent's, the phase and the line's length."""
    energy_0, energy_1, phase, mover = scalars.unbind(1)
    own_energy = torch.where(mover > 0, energy_1, energy_0)
    other_energy = torch.where(mover > 0, energy_0, energy_1)
    features = [4 * own_energy - 2, 4 * other_energy - 1, 1 - phase, vertices.sum(1) / 40]
    return torch.stack(features, 1)


def _step_features(x: Tensor, y: Tensor, dx: Tensor, dy: Tensor, n: int) -> list[Tensor]:
    """Return each step's length, and how far its end is from the two nearest walls."""
    near_wall, far_wall = _in_order(torch.minimum(x, n - 1 - x), torch.minimum(y, n - 1 - y))
    length = (dx * dx + dy * dy).sqrt()
    return [length / 2 - 1.5, near_wall / 3 - 1, far_wall / 3 - 1]


def _in_order(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    return torch.minimum(first, second), torch.maximum(first, second)
