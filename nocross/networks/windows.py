"""Square windows of a board, turned so that symmetric situations look alike."""

import torch
from torch import Tensor, nn

from nocross.encoding.rows import Window, window_steps


class MirroredWindows(nn.Module):
    """A cutter of windows, which mirrors each so that a given direction points into one octant.

    All eight symmetric situations then share what is learned.
    """

    offsets: Tensor

    def __init__(self, n: int, window: Window) -> None:
        super().__init__()
        self.n = n
        self.margin = window.side // 2
        self.stride = n + window.side - 1  # the side of a board with that margin round it
        # For each octant, how far each of the window's cells lies from its centre.
        offsets = torch.as_tensor(window_steps(window) @ [1, self.stride])
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(
        self, picture: Tensor, boards: Tensor, centres: Tensor, dx: Tensor, dy: Tensor
    ) -> Tensor:
        """Cut windows out of a batch of pictures.

        Args:
            picture: The pictures, as [batch, n*n, planes].
            boards: For each window, the index of its picture.
            centres: For each window, the point at its centre.
            dx: For each window, the x of the direction that mirrors it.
            dy: The y of that direction.

        Returns:
            The windows, as [windows, side*side, planes], with zeros beyond the board.
        """
        n = self.n
        margin = self.margin
        planes = picture.shape[2]
        square = picture.reshape(-1, n, n, planes)
        padded = nn.functional.pad(square, (0, 0, margin, margin, margin, margin))

        # The padded pictures are read as one long list of cells.
        centre_rows = boards * self.stride + centres // n + margin
        centre_cells = centre_rows * self.stride + centres % n + margin
        cells = centre_cells[:, None] + self.offsets.index_select(0, _octants(dx, dy))
        return nn.functional.embedding(cells, padded.reshape(-1, planes))


def _octants(dx: Tensor, dy: Tensor) -> Tensor:
    """Number each direction's octant as `window_steps` does."""
    goes_left = (dx < 0).long()
    goes_down = (dy < 0).long()
    is_steep = (dy.abs() > dx.abs()).long()
    return goes_left + 2 * goes_down + 4 * is_steep
