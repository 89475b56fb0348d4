"""Layers that run once for each legal move.

About 30 of 196 points are legal, so the moves of a whole batch lie in one ragged [moves, width]
tensor.
"""

import torch
from torch import Tensor, nn

from nocross.networks.layers import orthogonal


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
