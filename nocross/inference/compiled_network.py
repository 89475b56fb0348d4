"""A network's program in compiled vector code, on a position's legal moves."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS
from nocross.inference.floats import LANES, add_scaled, at_least, dot, load, store, zeros
from nocross.inference.program import (
    DENSE,
    NOWHERE,
    POOL,
    ROW_TILE,
    Floats,
    Program,
)
from nocross.support.jit import inline, kernel, subroutine
from nocross.support.llvm import address_of, aligned

Pointer = Any  # to float32
Step = Any  # one record of a program


@inline
def _dense(step: Step, rows: int, weights: Pointer, room: Pointer) -> None:
    """ROW_TILE rows with LANES outputs each fill AVX2's registers."""
    inputs, outputs, at, stride = step.inputs, step.outputs, step.weights, step.other_stride
    floor = 0.0 if step.relu else -np.inf
    for row in range(0, rows, ROW_TILE):
        for column in range(0, outputs, LANES):
            a = b = c = d = e = f = load(weights, at + column)
            if step.other != NOWHERE:
                cell = step.other + row * stride + column
                a = add_scaled(a, 1, load(room, cell))
                b = add_scaled(b, 1, load(room, cell + stride))
                c = add_scaled(c, 1, load(room, cell + 2 * stride))
                d = add_scaled(d, 1, load(room, cell + 3 * stride))
                e = add_scaled(e, 1, load(room, cell + 4 * stride))
                f = add_scaled(f, 1, load(room, cell + 5 * stride))
            first = step.source + row * inputs
            for k in range(inputs):
                factors, cell = load(weights, at + (k + 1) * outputs + column), first + k
                a = add_scaled(a, room[cell], factors)
                b = add_scaled(b, room[cell + inputs], factors)
                c = add_scaled(c, room[cell + 2 * inputs], factors)
                d = add_scaled(d, room[cell + 3 * inputs], factors)
                e = add_scaled(e, room[cell + 4 * inputs], factors)
                f = add_scaled(f, room[cell + 5 * inputs], factors)
            cell = step.out + row * outputs + column
            store(room, cell, at_least(a, floor))
            store(room, cell + outputs, at_least(b, floor))
            store(room, cell + 2 * outputs, at_least(c, floor))
            store(room, cell + 3 * outputs, at_least(d, floor))
            store(room, cell + 4 * outputs, at_least(e, floor))
            store(room, cell + 5 * outputs, at_least(f, floor))


@inline
def _dense_with_one_output(step: Step, rows: int, weights: Pointer, room: Pointer) -> None:
    inputs, at = step.inputs, step.weights + 1
    whole = inputs - inputs % LANES
    for row in range(rows):
        total, first = weights[step.weights], step.source + row * inputs
        for column in range(0, whole, LANES):
            total += dot(load(room, first + column), load(weights, at + column))
        for column in range(whole, inputs):
            total += room[first + column] * weights[at + column]
        if step.other != NOWHERE:
            total += room[step.other + row * step.other_stride]
        room[step.out + row] = np.float32(0) if step.relu and total < 0 else total


@inline
def _pool(step: Step, count: int, room: Pointer) -> None:
    shares, highest, total = scratch(np.float32(0), MAX_POINTS), np.float32(-np.inf), np.float32(0)
    for row in range(count):
        shares[row] = 1.0 if step.other == NOWHERE else room[step.other + row]
        if step.number:
            shares[row] = step.number * math.tanh(shares[row] / step.number)
        highest = max(highest, shares[row])
    for row in range(count):
        if step.other != NOWHERE:  # the floor keeps out denormal numbers, which are slow
            shares[row] = math.exp(max(shares[row] - highest, np.float32(-40)))
        total += shares[row]
    for column in range(0, step.outputs, LANES):
        mean, scale = zeros(), np.float32(1) / total
        for row in range(count):
            features = load(room, step.source + row * step.outputs + column)
            mean = add_scaled(mean, shares[row] * scale, features)
        store(room, step.out + column, mean)


@subroutine
def forward(program: Program, room: Pointer, count: int) -> float:
    """From the inputs in the room to `count` moves' scores there, and the value returned."""
    weights = address_of(program.weights)
    for step in program.steps:
        if step.op == DENSE and step.outputs == 1:
            _dense_with_one_output(step, step.rows or count, weights, room)
        elif step.op == DENSE:
            _dense(step, step.rows or count, weights, room)
        elif step.op == POOL:
            _pool(step, count, room)
        else:
            room[step.out] = math.log(max(count + step.number, 1)) - 2
    return room[program.value]  # type: ignore[no-any-return]


def run_program(
    program: Program, counts: NDArray[np.int64], rows: Floats, windows: Floats
) -> tuple[Floats, Floats]:
    """A score for each of the rows, and a value for each position, which has `counts` of them."""
    scores, values = np.empty(len(rows), np.float32), np.empty(len(counts), np.float32)
    flat = windows.reshape(len(counts), math.prod(windows.shape[1:]))
    _run(program, aligned(program.room, np.float32), counts, rows, flat, scores, values)
    return scores, values


@kernel
def _run(
    program: Program,
    room: Floats,
    counts: NDArray[np.int64],
    rows: Floats,
    windows: Floats,
    scores: Floats,
    values: Floats,
) -> None:
    cells, first = address_of(room), 0
    for index in range(len(counts)):
        planes, window = address_of(rows[first:]), address_of(windows[index])
        for cell in range(counts[index] * rows.shape[1]):
            cells[cell] = planes[cell]
        for cell in range(windows.shape[1]):
            cells[program.window + cell] = window[cell]
        values[index] = forward(program, cells, counts[index])
        for row in range(counts[index]):
            scores[first + row] = cells[program.scores + row]
        first += counts[index]
