"""The two-branch features extractor for the `planes` encoding.

The CNN branch reads a window centred on the pen. The MLP branch runs once for each legal move,
about 30 of 196 points, so the moves of a whole batch lie in one ragged [moves, width] tensor.
"""

import torch
from torch import Tensor, nn

from nocross.encoding import planes
from nocross.networks.layers import dense, orthogonal

WINDOW_SIDE = 15
_TILE = 3  # the convolution's kernel and stride
_FILTERS = 16
_INPUT_SCALE = 4
_SCORE_SCALE = 3  # kills and blunders need logits far from the rest, and need them early
_PICTURE_PLANES = planes.LEGAL + 1  # the pen, the order, the segments and the legal moves


class PenWindow(nn.Module):
    """Cuts a window round the pen, mirrored so that the last segment points into one octant.

    All eight symmetric positions then look nearly alike, and share what is learned.
    """

    steps: Tensor

    def __init__(self, n: int) -> None:
        super().__init__()
        self.n = n
        self.register_buffer("steps", torch.arange(WINDOW_SIDE) - WINDOW_SIDE // 2, False)

    def last_segment(self, picture: Tensor, pen: Tensor) -> tuple[Tensor, Tensor]:
        before = (picture[..., planes.ORDER] - picture[..., planes.PEN]).argmax(1).reshape(-1, 1, 1)
        return pen % self.n - before % self.n, pen // self.n - before // self.n

    def forward(self, picture: Tensor) -> Tensor:
        """[batch, planes + 1, side, side]; the added plane is 1 on the board and 0 beyond it."""
        n = self.n
        pen = picture[..., planes.PEN].argmax(1).reshape(-1, 1, 1)
        dx, dy = self.last_segment(picture, pen)
        steep = dy.abs() > dx.abs()
        across, along = self.steps.reshape(1, 1, -1), self.steps.reshape(1, -1, 1)
        x = pen % n + torch.where(dx < 0, -1, 1) * torch.where(steep, along, across)
        y = pen // n + torch.where(dy < 0, -1, 1) * torch.where(steep, across, along)
        inside = ((x >= 0) & (x < n) & (y >= 0) & (y < n)).reshape(-1, WINDOW_SIDE**2)
        # One row of zeros after each board stands for every cell beyond it.
        on_board = torch.cat([picture, torch.ones_like(picture[..., :1])], dim=2)
        padded = nn.functional.pad(on_board, (0, 0, 0, 1))
        cells = torch.where(inside, (y * n + x).reshape(-1, WINDOW_SIDE**2), n * n)
        boards = torch.arange(picture.shape[0], device=picture.device).reshape(-1, 1)
        window = padded.flatten(0, 1)[boards * (n * n + 1) + cells]
        return window.reshape(-1, WINDOW_SIDE, WINDOW_SIDE, _PICTURE_PLANES + 1).permute(0, 3, 1, 2)


class Moves:
    """Where each row of a ragged tensor belongs: `owner` is its position, `point` its action."""

    def __init__(self, legal: Tensor) -> None:
        self.legal = legal
        self.owner, self.point = torch.nonzero(legal).unbind(1)

    def on_board(self, rows: Tensor) -> Tensor:
        """[positions, points, width], zero where there is no move."""
        board = rows.new_zeros(self.legal.shape[0], self.legal.shape[1], rows.shape[1])
        return board.index_put((self.owner, self.point), rows)

    def mean(self, rows: Tensor, weights: Tensor) -> Tensor:
        """[positions, width]: the weighted mean over each position's moves."""
        if torch.onnx.is_in_onnx_export():  # ONNX has no scatter that adds before opset 16
            counts = self.legal.long().sum(1, keepdim=True)
            ranks = torch.arange(counts.max() + 1, device=rows.device)  # type: ignore[call-overload]
            # Each position's rows, padded to one length with a row of zeros.
            padded = torch.where(ranks < counts, counts.cumsum(0) - counts + ranks + 1, 0)
            rows, weights = (
                nn.functional.pad(part, (0, 0, 1, 0))[padded] for part in (rows, weights)
            )
            return (weights.transpose(1, 2) @ rows).flatten(1) / (weights.sum(1) + 1e-9)
        return self._total(rows * weights) / (self._total(weights) + 1e-9)

    def _total(self, rows: Tensor) -> Tensor:
        return rows.new_zeros(len(self.legal), rows.shape[1]).index_add(0, self.owner, rows)


class AttentionPool(nn.Module):
    """A weighted mean over each position's moves, which can single out the best one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = orthogonal(nn.Linear(width, 1), 0.1)

    def forward(self, rows: Tensor, moves: Moves) -> Tensor:
        weights = torch.exp(8 * torch.tanh(self.score(rows) / 8))
        return moves.mean(rows, weights)


class MoveBlock(nn.Module):
    """A residual step for each move, informed by the position's context."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = orthogonal(nn.Linear(width, width))
        self.context = orthogonal(nn.Linear(width, width, bias=False), 0.5)
        self.outer = orthogonal(nn.Linear(width, width), 0.5)

    def forward(self, rows: Tensor, context: Tensor, moves: Moves) -> Tensor:
        hidden = self.inner(rows).add_(self.context(context).index_select(0, moves.owner))
        result: Tensor = self.outer(hidden.relu_()).add_(rows)
        return result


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
        scores = _SCORE_SCALE * self.score(rows)
        summary = self.summary(torch.cat([context, self.last_pool(rows, moves)], dim=1))
        return torch.cat([moves.on_board(scores).flatten(1), summary], dim=1)
