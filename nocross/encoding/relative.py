"""The `relative` observation, version 1: a vector, from the mover's side, within [0, 1]."""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import compact
from nocross.encoding.steps import frame_of, step_count, step_to
from nocross.game.backdrop import clear_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.support.jit import kernel

SUMMARY = 0
PER_STEP = 20
_CELLS = MAX_POINTS * compact.PLANES


def relative_size(rules: Rules) -> int:
    return SUMMARY + PER_STEP * step_count(rules)


@kernel
def write_relative(geo: Geometry, pos: Position, out: NDArray[np.float32]) -> None:
    for cell in range(len(out)):
        out[cell] = 0.0
    cells, backdrop, frame = scratch(np.float32(0), _CELLS), new_backdrop(geo), frame_of(pos)
    clear_backdrop(geo, pos, backdrop)
    for move in compact.survey_moves(geo, pos, backdrop, cells).legal:
        start = SUMMARY + PER_STEP * step_to(pos, frame, move)
        if start < len(out):
            out[start + 1] = 1
            for plane in range(2, 20):
                out[start + plane] = cells[move * compact.PLANES + plane]
