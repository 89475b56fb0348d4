"""Square windows of a board, turned so that symmetric situations look alike."""

import torch
from torch import Tensor, nn

from nocross.encoding.rows import Window, window_steps


class MirroredWindows(nn.Module):
    """Each window is mirrored so that a given direction points into one octant.

    All eight symmetric situations then share what is learned.
    """

    offsets: Tensor

    def __init__(self, n: int, window: Window) -> None:
        super().__init__()
        self.n, self.margin, self.stride = n, window.side // 2, n + window.side - 1
        offsets = torch.as_tensor(window_steps(window) @ [1, self.stride])
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(
        self, picture: Tensor, boards: Tensor, centres: Tensor, dx: Tensor, dy: Tensor
    ) -> Tensor:
        """[windows, side*side, planes] from [batch, n*n, planes], with zeros beyond the board."""
        n, margin, planes = self.n, self.margin, picture.shape[2]
        padded = nn.functional.pad(picture.reshape(-1, n, n, planes), (0, 0, *[margin] * 4))
        rows = boards * self.stride + centres // n + margin
        octants = (dx < 0).long() + 2 * (dy < 0).long() + 4 * (dy.abs() > dx.abs()).long()
        cells = (rows * self.stride + centres % n + margin)[:, None]
        cells = cells + self.offsets.index_select(0, octants)
        return nn.functional.embedding(cells, padded.reshape(-1, planes))
