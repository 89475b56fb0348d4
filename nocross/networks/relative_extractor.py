"""The features extractor for the `relative` encoding."""

import torch
from torch import Tensor, nn

from nocross.encoding import relative
from nocross.encoding.steps import STEPS
from nocross.inference.design import SCORE_SCALE
from nocross.networks.moves import Moves
from nocross.networks.parts import SCORE_GAIN, MoveBlock, dense, orthogonal

# The fixed numbers here bring each input to about the range from -1 to 1, or a few times that.
_SCALES = {relative.OUTCOME: 4 / relative.DECISIVE, relative.SCARCITY: 8, relative.TIGHTEST: 4}
_STEP_FEATURES = 3  # its length, and its direction as x and y


class RelativeExtractor(nn.Module):
    """The two branches on `relative`.

    One branch reads the summary, and the other each legal step with its length and direction.
    The features do not depend on the mask, since SB3 asks for values without one.
    """

    scales: Tensor
    geometry: Tensor

    def __init__(self, actions: int, width: int, blocks: int) -> None:
        super().__init__()
        self.actions = actions
        self.features_dim = actions + width
        steps = torch.tensor(STEPS[:actions], dtype=torch.float32)
        lengths = steps.norm(dim=1, keepdim=True)
        directions = steps / lengths.clamp(min=1)
        geometry = torch.cat([lengths / 2 - 1.5, directions], 1)
        scales = torch.tensor([_SCALES[value] for value in range(relative.PER_STEP)])
        self.register_buffer("geometry", geometry, persistent=False)
        self.register_buffer("scales", scales, persistent=False)
        self.view = dense(relative.SUMMARY, width)
        self.embed = dense(relative.PER_STEP + _STEP_FEATURES, width)
        self.blocks = nn.ModuleList(MoveBlock(width) for _ in range(blocks))
        self.score = orthogonal(nn.Linear(width, 1), SCORE_GAIN)
        self.summary = dense(width, width)

    def forward(self, obs: Tensor, legal: Tensor) -> Tensor:
        """Return a score for each step, followed by `width` features of the whole position."""
        summary = obs[:, : relative.SUMMARY]
        view = self.view(4 * summary - 1)

        moves = Moves(legal)
        every_step = obs[:, relative.SUMMARY :].reshape(-1, relative.PER_STEP)
        legal_steps = every_step.index_select(0, moves.owner * self.actions + moves.action)
        scaled = legal_steps * self.scales
        geometry = self.geometry.index_select(0, moves.action)
        rows = self.embed(torch.cat([scaled, geometry], 1))
        for block in self.blocks:
            rows = block(rows, view, moves)
        scores = moves.on_board(SCORE_SCALE * self.score(rows)[:, 0])
        return torch.cat([scores, self.summary(view)], 1)
