"""The `relative` observation, version 1: a summary, then three values for each step from the pen.

It is made for a plain MLP, which has to learn every step on its own. So a step has few values, and
a kill and a blunder share one, so that whatever is learnt from either serves for both.
docs/observations.md describes them. Stored models depend on these values, so any change is a new
version.
"""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import compact
from nocross.encoding.squash import SQUASHED, squashed
from nocross.encoding.steps import frame_of, step_count, step_to
from nocross.game import engine
from nocross.game.backdrop import clear_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.support.jit import inline, kernel

START, ENERGY, OPPONENT_ENERGY, WALL, MOVES, SAFE_MOVES, BLUNDER_SHARE, CAN_KILL = range(8)
SUMMARY = 8
OUTCOME, SCARCITY, TIGHTEST = range(3)
PER_STEP = 3

# Outcomes are rare among a thousand inputs. At 1, a freshly initialised layer would barely see one.
DECISIVE = 10.0

_CELLS = MAX_POINTS * compact.PLANES


def relative_size(rules: Rules) -> int:
    return SUMMARY + PER_STEP * step_count(rules)


def relative_bounds(rules: Rules) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    low, high = (np.full(relative_size(rules), bound, np.float32) for bound in (0, 1))
    outcomes = slice(SUMMARY + OUTCOME, None, PER_STEP)
    low[outcomes], high[outcomes] = -DECISIVE, DECISIVE
    return low, high


@kernel
def write_relative(geo: Geometry, pos: Position, out: NDArray[np.float32]) -> None:
    for cell in range(len(out)):
        out[cell] = 0.0
    if pos.length == 0:
        out[START] = 1.0
        return
    cells, backdrop, frame = scratch(np.float32(0), _CELLS), new_backdrop(geo), frame_of(pos)
    clear_backdrop(geo, pos, backdrop)
    tactics = compact.survey_moves(geo, pos, backdrop, cells)
    _write_summary(pos, tactics, out)
    for move in tactics.legal:
        step, row = SUMMARY + PER_STEP * step_to(pos, frame, move), move * compact.PLANES
        if step < len(out):  # a model may play under rules with more energy than its own
            outcome = cells[row + compact.KILL] - cells[row + compact.BLUNDER]
            out[step + OUTCOME] = DECISIVE * outcome
            out[step + SCARCITY] = cells[row + compact.SCARCITY]
            out[step + TIGHTEST] = cells[row + compact.TIGHTEST]


@inline
def _write_summary(pos: Position, tactics: compact.Tactics, out: NDArray[np.float32]) -> None:
    pen, moves, blunders = pos.path[pos.length - 1], len(tactics.legal), len(tactics.blunders)
    out[ENERGY] = squashed(engine.mover_energy(pos))
    out[OPPONENT_ENERGY] = squashed(engine.refilled(pos, engine.waiting_energy(pos)))
    out[WALL] = SQUASHED[min(min(pen.x, pen.y), pos.n - 1 - max(pen.x, pen.y))]
    out[MOVES], out[SAFE_MOVES] = SQUASHED[moves], SQUASHED[moves - blunders]
    out[BLUNDER_SHARE], out[CAN_KILL] = blunders / max(moves, 1), bool(tactics.kills)
