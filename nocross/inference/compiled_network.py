"""The compact network's forward pass in compiled vector code, on a position's legal moves.

networks/compact_extractor.py is the same network in torch.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.compact import MOVE_PLANES, PLANES, pack_move_rows, survey_moves
from nocross.game.backdrop import clear_backdrop, new_backdrop
from nocross.game.bitboard import Board
from nocross.game.engine import Positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.inference.compiled_weights import CompiledWeights, Floats, aligned_floats
from nocross.inference.floats import LANES, add_scaled, dot, load, relu, store, zeros
from nocross.support.jit import inline, kernel, subroutine
from nocross.support.llvm import address_of

Pointer = Any  # to float32

_TILE = 6  # rows at a time: with LANES outputs each, they fill AVX2's registers


class Activations(NamedTuple):
    """One thread's room for a forward pass."""

    cells: Floats  # [point, plane], as `survey_moves` writes them
    logits: Floats  # [point]
    rows: Floats  # one layer's inputs and outputs, in turn
    other_rows: Floats


def new_activations(rules: Rules, weights: CompiledWeights) -> Activations:
    row_room = (rules.points + _TILE) * (2 * weights.width + 2 * LANES)
    sizes = rules.points * PLANES, rules.points, row_room, row_room
    return Activations(*map(aligned_floats, sizes))


@subroutine
def _dense(
    source: Pointer, rows: int, inputs: int, weights: Pointer, at: int, outputs: int, out: Pointer
) -> int:
    """The layer that starts at `weights[at]`, with its ReLU. Returns where the next one starts."""
    for row in range(0, rows, _TILE):
        for column in range(0, outputs, LANES):
            a = b = c = d = e = f = load(weights, at + column)
            for k in range(inputs):
                factors, cell = load(weights, at + (k + 1) * outputs + column), row * inputs + k
                a = add_scaled(a, source[cell], factors)
                b = add_scaled(b, source[cell + inputs], factors)
                c = add_scaled(c, source[cell + 2 * inputs], factors)
                d = add_scaled(d, source[cell + 3 * inputs], factors)
                e = add_scaled(e, source[cell + 4 * inputs], factors)
                f = add_scaled(f, source[cell + 5 * inputs], factors)
            cell = row * outputs + column
            store(out, cell, relu(a))
            store(out, cell + outputs, relu(b))
            store(out, cell + 2 * outputs, relu(c))
            store(out, cell + 3 * outputs, relu(d))
            store(out, cell + 4 * outputs, relu(e))
            store(out, cell + 5 * outputs, relu(f))
    return at + (inputs + 1) * outputs


@inline
def _single(source: Pointer, row: int, width: int, weights: Pointer, at: int) -> float:
    total = weights[at + width]
    for column in range(0, width, LANES):
        total += dot(load(source, row * width + column), load(weights, at + column))
    return total  # type: ignore[no-any-return]


@subroutine
def forward(network: CompiledWeights, room: Activations, moves: Board) -> float:
    """From `room.cells` to `room.logits` at the moves, and the value that is returned."""
    weights, width = address_of(network.values), network.width
    cells, logits = address_of(room.cells), address_of(room.logits)
    spare, rows = address_of(room.rows), address_of(room.other_rows)
    count = pack_move_rows(cells, moves, spare)
    at = _dense(spare, count, MOVE_PLANES, weights, 0, width, rows)
    for _ in range(network.blocks):
        at, spare, rows = _dense(rows, count, width, weights, at, width, spare), rows, spare
    shares, row, highest = 2 * width + LANES, 0, np.float32(-np.inf)
    for move in moves:
        spare[shares + row] = logits[move] = _single(rows, row, width, weights, at)
        row, highest = row + 1, max(highest, logits[move])
    total = 0.0
    for row in range(count):
        # The floor keeps out denormal numbers, which some processors are slow on.
        spare[shares + row] = math.exp(max(spare[shares + row] - highest, np.float32(-40)))
        total += spare[shares + row]
    for column in range(0, width, LANES):
        plain = weighted = zeros()
        for row in range(count):
            features = load(rows, row * width + column)
            plain = add_scaled(plain, 1 / count, features)
            weighted = add_scaled(weighted, spare[shares + row] * (1 / total), features)
        store(spare, column, plain)
        store(spare, width + column, weighted)
    spare[2 * width] = math.log(max(count, 1)) - 2
    at = _dense(spare, 1, 2 * width + 1, weights, at + width + LANES, 2 * width, rows)
    at = _dense(rows, 1, 2 * width, weights, at, width, spare)
    return _single(spare, 0, width, weights, at)


def run_compiled(
    network: CompiledWeights, rules: Rules, positions: Positions
) -> tuple[Floats, NDArray[np.float32]]:
    """Logits by point, which are 0 at the illegal ones, and values."""
    logits = np.zeros((len(positions), rules.points), np.float32)
    values = np.empty(len(positions), np.float32)
    _run(geometry(rules.n), positions, network, new_activations(rules, network), logits, values)
    return logits, values


@kernel
def _run(
    geo: Geometry,
    positions: Positions,
    network: CompiledWeights,
    room: Activations,
    logits: Floats,
    values: Floats,
) -> None:
    backdrop = new_backdrop(geo)
    for row in range(len(positions)):
        clear_backdrop(geo, positions[row], backdrop)
        moves = survey_moves(geo, positions[row], backdrop, address_of(room.cells)).legal
        values[row] = forward(network, room, moves)
        for move in moves:
            logits[row, move] = room.logits[move]
