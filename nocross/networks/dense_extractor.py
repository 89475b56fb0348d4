"""The features extractor of the `large` preset, which reads `flat` as one whole."""

import torch
from torch import Tensor, nn

from nocross.encoding import flat
from nocross.networks.parts import dense, orthogonal


class DenseExtractor(nn.Module):
    """A CNN on the segment plane beside an MLP on everything else.

    At width 2048 the CNN is conv 64, max-pool, conv 128, dense 512; the MLP is 2048, 1024; and
    they join through 2048, 1024.
    """

    def __init__(self, n: int, width: int) -> None:
        super().__init__()
        self.n = n
        self.features_dim = width // 2
        cnn_width = width // 4
        mlp_width = width // 2
        pooled_side = (n + 1) // 2
        channels = max(width // 32, 8)
        self.cnn = nn.Sequential(
            orthogonal(nn.Conv2d(1, channels, 3, padding=1)),
            nn.ReLU(),
            nn.MaxPool2d(2, ceil_mode=True),
            orthogonal(nn.Conv2d(channels, 2 * channels, 3, padding=1)),
            nn.ReLU(),
            nn.Flatten(),
            dense(2 * channels * pooled_side**2, cnn_width),
        )
        self.mlp = dense(flat.flat_size(n) - n * n, width, mlp_width)
        self.joined = dense(cnn_width + mlp_width, width, self.features_dim)

    def forward(self, obs: Tensor) -> Tensor:
        """Return `features_dim` features of each position."""
        plane_start = flat.SEGMENTS * self.n**2
        plane_end = flat.PLANES * self.n**2
        segment_plane = obs[:, plane_start:plane_end].reshape(-1, 1, self.n, self.n)
        rest = torch.cat([obs[:, :plane_start], obs[:, plane_end:]], dim=1)
        branches = torch.cat([self.cnn(segment_plane), self.mlp(rest)], dim=1)
        features: Tensor = self.joined(branches)
        return features
