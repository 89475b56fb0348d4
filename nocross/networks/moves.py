"""A batch's legal moves, as the rows of ragged tensors.

About 30 of 196 points are legal, so nothing is computed or stored for the others.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor, nn

from nocross.inference.evaluator import MASKED_LOGIT


class Moves:
    """Where each row belongs. The rows are ordered by position, and then by action.

    Attributes:
        legal: [positions, actions]: which moves have a row.
        owner: [moves]: the position that each row belongs to.
        action: [moves]: each row's action.
        counts: [positions]: how many rows each position has.
    """

    def __init__(self, legal: Tensor, device: torch.device | None = None) -> None:
        """Find the rows. If `legal` is on the CPU, nothing has to wait for the `device`."""
        self.legal = legal
        owner, action = legal.nonzero().T.contiguous()
        self.owner = owner.to(device)
        self.action = action.to(device)
        self.counts = legal.sum(1).to(device)

    @cached_property
    def starts(self) -> Tensor:
        """The index of each position's first row."""
        return self.counts.cumsum(0) - self.counts

    @property
    def _cells(self) -> Tensor:
        """Each row's place in the flattened mask."""
        cells: Tensor = self.owner * self.legal.shape[1] + self.action
        return cells

    def rows(self, by_action: Tensor) -> Tensor:
        """Pick the legal moves' rows, [moves, ...], from [positions, actions, ...]."""
        if not by_action.is_contiguous():  # flattening would copy all of it
            return by_action[self.owner, self.action]
        return by_action.flatten(0, 1).index_select(0, self._cells)

    def row_of(self, actions: Tensor) -> Tensor:
        """Return the index of the row of one legal action in each position."""
        positions = torch.arange(len(actions), device=actions.device)
        wanted_cells = positions * self.legal.shape[1] + actions
        return torch.searchsorted(self._cells, wanted_cells)

    def on_board(self, scores: Tensor, elsewhere: float = 0) -> Tensor:
        """Lay scores [moves] out as [positions, actions], with `elsewhere` for the illegal ones."""
        board = scores.new_full((self.legal.shape[0], self.legal.shape[1]), elsewhere)
        return board.index_put((self.owner, self.action), scores)

    def spread(self, by_position: Tensor) -> Tensor:
        """Repeat each position's row for each of its moves."""
        return by_position.index_select(0, self.owner)

    def log_softmax(self, scores: Tensor) -> Tensor:
        """Take the log-softmax of scores [moves] over each position's own moves."""
        if _is_being_exported(scores):  # ONNX has no scatter that reduces before opset 16
            return self.rows(self.on_board(scores, MASKED_LOGIT).log_softmax(1))
        blank = scores.new_zeros(len(self.counts))
        highest = blank.scatter_reduce(0, self.owner, scores.detach(), "amax", include_self=False)
        scores = scores - self.spread(highest)
        totals = blank.index_add(0, self.owner, scores.exp())
        return scores - self.spread(totals).log()

    def pool(self, rows: Tensor, scores: Tensor | None = None) -> Tensor:
        """Return the mean of each position's rows, under the scores' softmax if there are any."""
        if scores is None:
            shares = self.spread(1 / self.counts.to(rows.dtype))
        else:
            shares = self.log_softmax(scores.float()).exp().to(rows.dtype)
        if _is_being_exported(rows):
            return self._exportable_sums(rows, shares)
        return _Pool.apply(rows, shares, self)  # type: ignore[no-any-return, no-untyped-call]

    def _exportable_sums(self, rows: Tensor, shares: Tensor) -> Tensor:
        """Do what `_Pool` does, with operations that torch's ONNX exporters write correctly.

        A row of zeros goes in front, and pads each position's rows to one length.
        """
        ranks = torch.arange(self.counts.max() + 1, device=rows.device)  # type: ignore[call-overload]
        is_move = ranks < self.counts[:, None]
        indices = torch.where(is_move, self.starts[:, None] + ranks + 1, 0)
        after_zeros = nn.functional.pad(rows * shares[:, None], (0, 0, 1, 0))
        return after_zeros[indices].sum(1)


def _is_being_exported(tensor: Tensor) -> bool:
    """Tell whether this very call is being exported to ONNX.

    torch's own flag is the whole process's, and so is also true beside another thread's export.
    """
    is_traced = torch.jit.is_tracing() or torch.compiler.is_dynamo_compiling()  # type: ignore[attr-defined, no-untyped-call]
    is_stand_in = type(tensor) is not Tensor  # `torch.export` runs on tensors without data
    return torch.onnx.is_in_onnx_export() and (is_traced or is_stand_in)


class _Pool(torch.autograd.Function):
    """The sum of each position's rows times their shares.

    It takes one pass over the rows each way, where `index_add` of a product takes several.
    """

    @staticmethod
    def forward(context: Any, rows: Tensor, shares: Tensor, moves: Moves) -> Tensor:
        context.save_for_backward(rows, shares)
        context.moves = moves
        every_row = torch.arange(len(rows), device=rows.device)
        return nn.functional.embedding_bag(
            every_row, rows.detach(), moves.starts, mode="sum", per_sample_weights=shares.detach()
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        rows, shares = context.saved_tensors
        _, shares_need_gradient, _ = context.needs_input_grad
        by_row = context.moves.spread(gradient)
        shares_gradient = (by_row * rows).sum(1) if shares_need_gradient else None
        rows_gradient = by_row.mul_(shares[:, None])
        return rows_gradient, shares_gradient, None


class Inputs:
    """What a network reads of some positions. All but `legal` lies on the network's device.

    Attributes:
        legal: [positions, actions]: which moves have a row.
        by_move: [moves, planes]: each legal move's planes. It has no columns for a network that
            reads whole observations.
        by_position: Each position's window round the pen, or else its whole observation.
        allowed: A mask of the user's, if that differs from `legal`.
        padded: The form that mixed precision has made of these inputs, if it has.
    """

    def __init__(
        self, legal: Tensor, by_move: Tensor, by_position: Tensor, allowed: Tensor | None = None
    ) -> None:
        self.legal = legal
        self.by_move = by_move
        self.by_position = by_position
        self.allowed = allowed
        self.padded: Inputs | None = None

    @cached_property
    def moves(self) -> Moves:
        """Where each row belongs."""
        return Moves(self.legal, self.by_move.device)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Join several batches into one."""
        allowed = None
        if any(part.allowed is not None for part in parts):
            device = parts[0].by_move.device
            masks = [
                part.legal.to(device) if part.allowed is None else part.allowed for part in parts
            ]
            allowed = torch.cat(masks)
        return cls(
            torch.cat([part.legal for part in parts]),
            torch.cat([part.by_move for part in parts]),
            torch.cat([part.by_position for part in parts]),
            allowed,
        )

    def taken(self, positions: Tensor) -> "Inputs":
        """Return some of the positions, by their indices on the CPU."""
        on_device = positions.to(self.by_move.device)
        allowed = None if self.allowed is None else self.allowed[on_device]
        by_position = self.by_position.index_select(0, on_device)
        part = Inputs(self.legal[positions], self.by_move, by_position, allowed)
        # A position's rows stay together, so they all move by the same distance.
        shifts = part.moves.spread(self.moves.starts[on_device] - part.moves.starts)
        rows = shifts + torch.arange(len(shifts), device=shifts.device)
        part.by_move = self.by_move.index_select(0, rows)
        return part
