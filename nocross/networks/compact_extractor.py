"""The features extractor for the `compact` encoding: a narrow MLP for each legal move.

inference/compiled_network.py runs the same layers inside the search and reads them by name, so a
change here is a new kind of network.
"""

import torch
from torch import Tensor, nn

from nocross.encoding import compact
from nocross.inference.compiled_weights import INPUT_SCALE, SCORE_SCALE
from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.layers import dense, orthogonal


class LegalMoves:
    """A batch's legal moves in one ragged tensor, a row each, in the order of `legal.nonzero()`."""

    def __init__(self, legal: Tensor) -> None:
        self.legal = legal
        self._owner, point = legal.nonzero().unbind(1)
        self._cell = self._owner * legal.shape[1] + point

    def rows(self, by_point: Tensor) -> Tensor:
        return by_point.flatten(0, 1).index_select(0, self._cell)

    def by_point(self, scores: Tensor) -> Tensor:
        board = scores.new_zeros(self.legal.numel()).index_copy(0, self._cell, scores[:, 0])
        return board.view(self.legal.shape)

    def total(self, rows: Tensor, weights: Tensor | None = None) -> Tensor:
        if weights is not None:
            rows = rows * self.rows(weights)[:, None]
        return rows.new_zeros(len(self.legal), rows.shape[1]).index_add(0, self._owner, rows)


class _AllPoints:
    """The same with a row for every point: more work, but no shape depends on the position."""

    def __init__(self, legal: Tensor) -> None:
        self.legal = legal

    def rows(self, by_point: Tensor) -> Tensor:
        return by_point

    def by_point(self, scores: Tensor) -> Tensor:
        return scores[..., 0] * self.legal

    def total(self, rows: Tensor, weights: Tensor | None = None) -> Tensor:
        shares = self.legal.to(rows.dtype) * (1 if weights is None else weights)
        return (shares[:, None] @ rows)[:, 0]


class CompactExtractor(nn.Module):
    """Gives a score for each point, followed by `width` features of the whole position.

    Those come from the mean of the moves, from their mean under the policy, and from their number.
    """

    def __init__(self, n: int, width: int, blocks: int) -> None:
        super().__init__()
        self.features_dim = n * n + width
        self.body = dense(compact.MOVE_PLANES, *[width] * (1 + blocks))
        self.score = orthogonal(nn.Linear(width, 1), 0.01)
        self.summary = dense(2 * width + 1, 2 * width, width)

    def forward(self, obs: Tensor) -> Tensor:
        by_point = obs.flatten(1, 2)
        legal = by_point[..., compact.LEGAL] > 0
        moves = _AllPoints(legal) if torch.onnx.is_in_onnx_export() else LegalMoves(legal)
        return self.from_moves(moves.rows(by_point)[..., compact.FIRST_MOVE_PLANE :], moves)

    def from_moves(self, planes: Tensor, moves: LegalMoves | _AllPoints) -> Tensor:
        """The same features from the move planes alone."""
        rows = self.body(planes * INPUT_SCALE - 1)
        scores = moves.by_point(SCORE_SCALE * self.score(rows))
        # Detached, so that learning the value does not bend the policy.
        policy = scores.detach().masked_fill(~moves.legal, MASKED_LOGIT).softmax(1)
        count = moves.legal.to(rows.dtype).sum(1, keepdim=True).clamp(min=1)
        pooled = [moves.total(rows) / count, moves.total(rows, policy), count.log() - 2]
        return torch.cat([scores, self.summary(torch.cat(pooled, 1))], 1)
