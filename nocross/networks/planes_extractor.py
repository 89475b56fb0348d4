"""The two-branch features extractor for the `planes` encoding.

The CNN branch reads a window centred on the pen. The MLP branch runs once for each legal move.
"""

import torch
from torch import Tensor, nn

from nocross.encoding import planes
from nocross.inference.compiled_weights import SCORE_SCALE
from nocross.networks.layers import dense, orthogonal
from nocross.networks.moves import AttentionPool, MoveBlock, Moves
from nocross.networks.windows import MirroredWindows

WINDOW_SIDE = 15
_TILE = 3  # the convolution's kernel and stride
_FILTERS = 16
_INPUT_SCALE = 4
_PICTURE_PLANES = planes.LEGAL + 1  # the pen, the order, the segments and the legal moves


class PenWindow(nn.Module):
    """Cuts a window round the pen, mirrored so that the last segment points into one octant."""

    def __init__(self, n: int) -> None:
        super().__init__()
        self.n, self.windows = n, MirroredWindows(n, WINDOW_SIDE)

    def last_segment(self, picture: Tensor, pen: Tensor) -> tuple[Tensor, Tensor]:
        before = (picture[..., planes.ORDER] - picture[..., planes.PEN]).argmax(1)
        return pen % self.n - before % self.n, pen // self.n - before // self.n

    def forward(self, picture: Tensor) -> Tensor:
        """[batch, planes + 1, side, side]; the added plane is 1 on the board and 0 beyond it."""
        pen = picture[..., planes.PEN].argmax(1)
        on_board = torch.cat([picture, torch.ones_like(picture[..., :1])], dim=2)
        boards = torch.arange(picture.shape[0], device=picture.device)
        window: Tensor = self.windows(on_board, boards, pen, *self.last_segment(picture, pen))
        return window.reshape(-1, WINDOW_SIDE, WINDOW_SIDE, _PICTURE_PLANES + 1).permute(0, 3, 1, 2)


class PlanesExtractor(nn.Module):
    """Gives a score for each point, followed by `width` features of the whole position."""

    def __init__(self, n: int, width: int, blocks: int) -> None:
        super().__init__()
        self.features_dim = n * n + width
        self.cnn = nn.Sequential(
            PenWindow(n),
            orthogonal(nn.Conv2d(_PICTURE_PLANES + 1, _FILTERS, _TILE, stride=_TILE)),
            nn.ReLU(),
            nn.Flatten(),
            dense(_FILTERS * (WINDOW_SIDE // _TILE) ** 2, width),
        )
        self.embed = dense(planes.PLANES, width)
        self.first_pool, self.last_pool = AttentionPool(width), AttentionPool(width)
        self.context = dense(2 * width + 1, width)
        self.blocks = nn.ModuleList(MoveBlock(width) for _ in range(blocks))
        self.score = orthogonal(nn.Linear(width, 1), 0.01)
        self.summary = dense(2 * width, width)

    def forward(self, obs: Tensor) -> Tensor:
        by_point = obs.flatten(1, 2)
        picture = by_point[..., :_PICTURE_PLANES].contiguous()
        moves = Moves(picture[..., planes.LEGAL] > 0)
        rows = obs.flatten(0, 2).index_select(0, moves.owner * by_point.shape[1] + moves.point)
        rows = self.embed(rows.mul_(_INPUT_SCALE).sub_(1))
        count = torch.log(1 + picture[..., planes.LEGAL].sum(1, keepdim=True)) - 2
        context = self.context(
            torch.cat([self.cnn(picture), self.first_pool(rows, moves), count], 1)
        )
        for block in self.blocks:
            rows = block(rows, context, moves)
        scores = SCORE_SCALE * self.score(rows)
        summary = self.summary(torch.cat([context, self.last_pool(rows, moves)], dim=1))
        return torch.cat([moves.on_board(scores).flatten(1), summary], dim=1)
