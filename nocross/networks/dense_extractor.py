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
        self.n, self.features_dim = n, width // 2
        channels = max(width // 32, 8)
        self.cnn = nn.Sequential(
            orthogonal(nn.Conv2d(1, channels, 3, padding=1)),
            nn.ReLU(),
            nn.MaxPool2d(2, ceil_mode=True),
            orthogonal(nn.Conv2d(channels, 2 * channels, 3, padding=1)),
            nn.ReLU(),
            nn.Flatten(),
            dense(2 * channels * ((n + 1) // 2) ** 2, width // 4),
        )
        self.mlp = dense(flat.flat_size(n) - n * n, width, width // 2)
        self.joined = dense(width // 4 + width // 2, width, self.features_dim)

    def forward(self, obs: Tensor) -> Tensor:
        start, stop = flat.SEGMENTS * self.n**2, flat.PLANES * self.n**2
        picture = obs[:, start:stop].reshape(-1, 1, self.n, self.n)
        rest = torch.cat([obs[:, :start], obs[:, stop:]], dim=1)
        features: Tensor = self.joined(torch.cat([self.cnn(picture), self.mlp(rest)], dim=1))
        return features
