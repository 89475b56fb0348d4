"""The `relative` observation, version 1: a summary, then three values for each step from the pen.

It is made for a plain MLP, which has to learn every step on its own. So a step has few values, and
a kill and a blunder share one, so that whatever is learnt from either serves for both.
docs/observations.md describes them. Stored models depend on these values, so any change is a new
version.
"""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import compact
from nocross.encoding.measures import SQUASHED, squashed, wall_distance
from nocross.encoding.steps import frame_of, step_count, step_to
from nocross.game import engine
from nocross.game.backdrop import clear_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.support.jit import inline, kernel

# The summary. Its energies, distance and counts are `squashed`.
START = 0  # 1 on the empty board, where everything else is 0
ENERGY = 1  # the mover's
OPPONENT_ENERGY = 2  # refilled
WALL = 3  # the pen's distance to the nearest wall
MOVES = 4  # the legal moves
SAFE_MOVES = 5  # those that are no blunder
BLUNDER_SHARE = 6  # the share that are
CAN_KILL = 7  # 1 if there is a kill
SUMMARY = 8
# The values of each step, which are 0 where it is not legal.
OUTCOME = 0  # DECISIVE for a kill, and its negative for a blunder
SCARCITY = 1  # as in `compact`
TIGHTEST = 2  # as in `compact`
PER_STEP = 3

# Outcomes are rare among a thousand inputs. At 1, a freshly initialised layer would barely see one.
DECISIVE = 10.0

_CELLS = MAX_POINTS * compact.PLANES


def relative_size(rules: Rules) -> int:
    """Return the length of the observation under these rules."""
    return SUMMARY + PER_STEP * step_count(rules)


def relative_bounds(rules: Rules) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the least and the greatest of each value."""
    low = np.zeros(relative_size(rules), np.float32)
    high = np.ones(relative_size(rules), np.float32)
    outcomes = slice(SUMMARY + OUTCOME, None, PER_STEP)
    low[outcomes] = -DECISIVE
    high[outcomes] = DECISIVE
    return low, high


@kernel
def write_relative(geo: Geometry, pos: Position, out: NDArray[np.float32]) -> None:
    """Write a position's whole observation, from the move planes of `compact`."""
    for cell in range(len(out)):
        out[cell] = 0.0
    if pos.length == 0:
        out[START] = 1.0
        return
    frame = frame_of(pos)
    cells = scratch(np.float32(0), _CELLS)
    backdrop = new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    tactics = compact.survey_moves(geo, pos, backdrop, cells)
    _write_summary(pos, tactics, out)
    for move in tactics.legal:
        first = SUMMARY + PER_STEP * step_to(pos, frame, move)
        row = move * compact.PLANES
        if first < len(out):  # a model may play under rules with more energy than its own
            outcome = cells[row + compact.KILL] - cells[row + compact.BLUNDER]
            out[first + OUTCOME] = DECISIVE * outcome
            out[first + SCARCITY] = cells[row + compact.SCARCITY]
            out[first + TIGHTEST] = cells[row + compact.TIGHTEST]


@inline
def _write_summary(pos: Position, tactics: compact.Tactics, out: NDArray[np.float32]) -> None:
    pen = pos.path[pos.length - 1]
    moves = len(tactics.legal)
    blunders = len(tactics.blunders)
    out[ENERGY] = squashed(engine.mover_energy(pos))
    out[OPPONENT_ENERGY] = squashed(engine.refilled_waiting_energy(pos))
    out[WALL] = SQUASHED[wall_distance(pos, pen.x, pen.y)]
    out[MOVES] = SQUASHED[moves]
    out[SAFE_MOVES] = SQUASHED[moves - blunders]
    out[BLUNDER_SHARE] = blunders / max(moves, 1)
    out[CAN_KILL] = 1.0 if tactics.kills else 0.0
