"""Running a network's program in compiled vector code, on a position's legal moves.

program.py explains the steps, the memory and its places.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS
from nocross.inference.floats import LANES, add_scaled, at_least, dot, load, store, zeros
from nocross.inference.layers import COUNT_SHIFT
from nocross.inference.program import (
    COUNT,
    DENSE,
    EACH_MOVE,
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

_LEAST_EXPONENT = -40  # keeps denormal numbers, which are slow, out of a softmax


@inline
def _dense(step: Step, rows: int, weights: Pointer, memory: Pointer) -> None:
    """Multiply the source's rows by the weights, in tiles of ROW_TILE rows and LANES outputs.

    A tile's six sums are written out one by one, so that they stay in registers, where they fill
    those of AVX2. Each vector of weights is then loaded once for six rows. The last tile may run
    past the rows in use, into those that the regions have to spare.
    """
    inputs = step.inputs
    outputs = step.outputs
    biases = step.weights
    other_stride = step.other_stride
    floor = 0.0 if step.relu else -np.inf
    for row in range(0, rows, ROW_TILE):
        for column in range(0, outputs, LANES):
            sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = load(weights, biases + column)
            if step.other != NOWHERE:
                added = step.other + row * other_stride + column
                sum0 = add_scaled(sum0, 1, load(memory, added))
                sum1 = add_scaled(sum1, 1, load(memory, added + other_stride))
                sum2 = add_scaled(sum2, 1, load(memory, added + 2 * other_stride))
                sum3 = add_scaled(sum3, 1, load(memory, added + 3 * other_stride))
                sum4 = add_scaled(sum4, 1, load(memory, added + 4 * other_stride))
                sum5 = add_scaled(sum5, 1, load(memory, added + 5 * other_stride))
            row_start = step.source + row * inputs
            for index in range(inputs):
                factors = load(weights, biases + (index + 1) * outputs + column)
                source = row_start + index
                sum0 = add_scaled(sum0, memory[source], factors)
                sum1 = add_scaled(sum1, memory[source + inputs], factors)
                sum2 = add_scaled(sum2, memory[source + 2 * inputs], factors)
                sum3 = add_scaled(sum3, memory[source + 3 * inputs], factors)
                sum4 = add_scaled(sum4, memory[source + 4 * inputs], factors)
                sum5 = add_scaled(sum5, memory[source + 5 * inputs], factors)
            out = step.out + row * outputs + column
            store(memory, out, at_least(sum0, floor))
            store(memory, out + outputs, at_least(sum1, floor))
            store(memory, out + 2 * outputs, at_least(sum2, floor))
            store(memory, out + 3 * outputs, at_least(sum3, floor))
            store(memory, out + 4 * outputs, at_least(sum4, floor))
            store(memory, out + 5 * outputs, at_least(sum5, floor))


@inline
def _dense_with_one_output(step: Step, rows: int, weights: Pointer, memory: Pointer) -> None:
    """Take a dot product for each row, with the vectors along the inputs."""
    inputs = step.inputs
    factors = step.weights + 1  # they follow the one bias
    vectors_end = inputs - inputs % LANES
    for row in range(rows):
        total = weights[step.weights]
        row_start = step.source + row * inputs
        for column in range(0, vectors_end, LANES):
            total += dot(load(memory, row_start + column), load(weights, factors + column))
        for column in range(vectors_end, inputs):
            total += memory[row_start + column] * weights[factors + column]
        if step.other != NOWHERE:
            total += memory[step.other + row * step.other_stride]
        memory[step.out + row] = np.float32(0) if step.relu and total < 0 else total


@inline
def _pool(step: Step, count: int, memory: Pointer) -> None:
    """Average the rows of `count` moves, under the softmax of their scores if they have any."""
    shares = scratch(np.float32(0), MAX_POINTS)
    has_scores = step.other != NOWHERE
    cap = step.number

    highest = np.float32(-np.inf)
    for row in range(count):
        shares[row] = memory[step.other + row] if has_scores else 1.0
        if cap:
            shares[row] = cap * math.tanh(shares[row] / cap)
        highest = max(highest, shares[row])

    total = np.float32(0)
    for row in range(count):
        if has_scores:
            shares[row] = math.exp(max(shares[row] - highest, np.float32(_LEAST_EXPONENT)))
        total += shares[row]

    scale = np.float32(1) / total
    for column in range(0, step.outputs, LANES):
        mean = zeros()
        for row in range(count):
            features = load(memory, step.source + row * step.outputs + column)
            mean = add_scaled(mean, shares[row] * scale, features)
        store(memory, step.out + column, mean)


@subroutine
def forward(program: Program, memory: Pointer, count: int) -> float:
    """Run the program on one position with `count` moves, and return its value.

    The inputs must be in the memory already. The moves' scores are left there, at `program.scores`.
    """
    weights = address_of(program.weights)
    for step in program.steps:
        if step.op == DENSE:
            rows = count if step.rows == EACH_MOVE else step.rows
            if step.outputs == 1:
                _dense_with_one_output(step, rows, weights, memory)
            else:
                _dense(step, rows, weights, memory)
        elif step.op == POOL:
            _pool(step, count, memory)
        elif step.op == COUNT:
            memory[step.out] = math.log(max(count + step.number, 1)) - COUNT_SHIFT
        else:
            raise NotImplementedError("the compiled pass has no case for a step's operation")
    return memory[program.value]  # type: ignore[no-any-return]


def run_program(
    program: Program, counts: NDArray[np.int64], rows: Floats, windows: Floats
) -> tuple[Floats, Floats]:
    """Run the program on a batch of positions.

    Args:
        program: The network.
        counts: The number of moves in each position.
        rows: The planes of each move, position after position.
        windows: Each position's window round the pen.

    Returns:
        A score for each row, and a value for each position.
    """
    scores = np.empty(len(rows), np.float32)
    values = np.empty(len(counts), np.float32)
    window_size = math.prod(windows.shape[1:])
    flat_windows = windows.reshape(len(counts), window_size)
    memory = aligned(program.memory_size, np.float32)
    _run(program, memory, counts, rows, flat_windows, scores, values)
    return scores, values


@kernel
def _run(
    program: Program,
    memory: Floats,
    counts: NDArray[np.int64],
    rows: Floats,
    windows: Floats,
    scores: Floats,
    values: Floats,
) -> None:
    cells = address_of(memory)
    first_row = 0
    for index in range(len(counts)):
        count = counts[index]
        planes = address_of(rows[first_row:])
        for cell in range(count * rows.shape[1]):
            cells[cell] = planes[cell]
        window = address_of(windows[index])
        for cell in range(windows.shape[1]):
            cells[program.window + cell] = window[cell]

        values[index] = forward(program, cells, count)

        for row in range(count):
            scores[first_row + row] = cells[program.scores + row]
        first_row += count
