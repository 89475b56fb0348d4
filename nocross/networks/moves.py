"""A batch's legal moves, as the rows of ragged tensors.

About 30 of 196 points are legal, so nothing is computed or stored for the others.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from nocross.inference.evaluator import MASKED_LOGIT


class Moves:
    """Where each row belongs: `owner` is its position, and `action` its place in the mask."""

    def __init__(self, legal: Tensor, device: torch.device | None = None) -> None:
        """With `legal` on the CPU, the `device` never has to say how many moves there are."""
        self.legal = legal
        self.owner, self.action = (part.to(device) for part in legal.nonzero().T.contiguous())
        self.counts = legal.sum(1).to(device)

    @cached_property
    def starts(self) -> Tensor:
        """Each position's first row."""
        return self.counts.cumsum(0) - self.counts

    @property
    def _cells(self) -> Tensor:
        """Each row's place in the flattened mask."""
        cells: Tensor = self.owner * self.legal.shape[1] + self.action
        return cells

    def rows(self, by_action: Tensor) -> Tensor:
        """[moves, ...] from [positions, actions, ...]."""
        if not by_action.is_contiguous():  # flattening would copy all of it
            return by_action[self.owner, self.action]
        return by_action.flatten(0, 1).index_select(0, self._cells)

    def row_of(self, actions: Tensor) -> Tensor:
        """The row of one legal action in each position."""
        positions = torch.arange(len(actions), device=actions.device)
        return torch.searchsorted(self._cells, positions * self.legal.shape[1] + actions)

    def on_board(self, scores: Tensor, elsewhere: float = 0) -> Tensor:
        """[positions, actions] from [moves]."""
        board = scores.new_full((self.legal.shape[0], self.legal.shape[1]), elsewhere)
        return board.index_put((self.owner, self.action), scores)

    def spread(self, by_position: Tensor) -> Tensor:
        return by_position.index_select(0, self.owner)

    def log_softmax(self, scores: Tensor) -> Tensor:
        """[moves], over each position's own."""
        if _is_being_exported(scores):  # ONNX has no scatter that reduces before opset 16
            return self.rows(self.on_board(scores, MASKED_LOGIT).log_softmax(1))
        blank = scores.new_zeros(len(self.counts))
        highest = blank.scatter_reduce(0, self.owner, scores.detach(), "amax", include_self=False)
        scores = scores - self.spread(highest)
        return scores - self.spread(blank.index_add(0, self.owner, scores.exp())).log()

    def pool(self, rows: Tensor, scores: Tensor | None = None) -> Tensor:
        """[positions, width]: the mean of the rows, or their mean under the scores' softmax."""
        if scores is None:
            shares = self.spread(1 / self.counts.to(rows.dtype))
        else:
            shares = self.log_softmax(scores.float()).exp().to(rows.dtype)
        if not _is_being_exported(rows):
            return _Pool.apply(rows, shares, self)  # type: ignore[no-any-return, no-untyped-call]
        # Each position's rows, padded to one length with a row of zeros.
        ranks = torch.arange(self.counts.max() + 1, device=rows.device)  # type: ignore[call-overload]
        padded = torch.where(ranks < self.counts[:, None], self.starts[:, None] + ranks + 1, 0)
        return nn.functional.pad(rows * shares[:, None], (0, 0, 1, 0))[padded].sum(1)


def _is_being_exported(tensor: Tensor) -> bool:
    """torch's own flag is the whole process's, and so also true beside another thread's export."""
    is_traced = torch.jit.is_tracing() or torch.compiler.is_dynamo_compiling()  # type: ignore[attr-defined, no-untyped-call]
    return torch.onnx.is_in_onnx_export() and (is_traced or type(tensor) is not Tensor)


class _Pool(torch.autograd.Function):
    """One pass over the rows each way, where `index_add` of a product takes several."""

    @staticmethod
    def forward(context, rows, shares, moves):  # type: ignore[no-untyped-def]
        context.save_for_backward(rows, shares)
        context.moves, every = moves, torch.arange(len(rows), device=rows.device)
        return nn.functional.embedding_bag(
            every, rows.detach(), moves.starts, mode="sum", per_sample_weights=shares.detach()
        )

    @staticmethod
    def backward(context, gradient):  # type: ignore[no-untyped-def]
        (rows, shares), spread = context.saved_tensors, context.moves.spread(gradient)
        of_shares = (spread * rows).sum(1) if context.needs_input_grad[1] else None
        return spread.mul_(shares[:, None]), of_shares, None


class Inputs:
    """What a network reads of some positions. All but `legal` lies on the network's device."""

    def __init__(
        self, legal: Tensor, by_move: Tensor, by_position: Tensor, allowed: Tensor | None = None
    ) -> None:
        self.legal = legal  # [positions, actions]: which moves have a row
        self.by_move = by_move
        self.by_position = by_position
        self.allowed = allowed  # a mask of the user's, where it may leave out legal moves
        self.padded: Inputs | None = None  # the form that mixed precision makes of them

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.legal, self.by_move.device)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        allowed = None
        if any(part.allowed is not None for part in parts):
            device = parts[0].by_move.device
            masks = [p.legal.to(device) if p.allowed is None else p.allowed for p in parts]
            allowed = torch.cat(masks)
        return cls(
            torch.cat([part.legal for part in parts]),
            torch.cat([part.by_move for part in parts]),
            torch.cat([part.by_position for part in parts]),
            allowed,
        )

    def taken(self, positions: Tensor) -> "Inputs":
        """Some of the positions, by their indices on the CPU."""
        there = positions.to(self.by_move.device)
        allowed = None if self.allowed is None else self.allowed[there]
        by_position = self.by_position.index_select(0, there)
        part = Inputs(self.legal[positions], self.by_move, by_position, allowed)
        # A position's rows stay together, so they all move by the same distance.
        shifts = part.moves.spread(self.moves.starts[there] - part.moves.starts)
        rows = shifts + torch.arange(len(shifts), device=shifts.device)
        part.by_move = self.by_move.index_select(0, rows)
        return part
