"""A set of lattice points as one SIMD value, for use inside compiled functions.

Bit `y*n + x` stands for a point. Boards support `&`, `|`, `^`, `~`, shifts by 0 to 63, `len`, `in`,
truth and iteration in ascending order. Their width comes from the type of the table that they are
loaded from: rows of shape (4,) give 256 bits and rows of shape (3, 4) give 768, so numba compiles
each kernel once for boards up to 16×16 and once for larger ones. Rows of shape (2, 2, 4) give 1,024
bits, for a set of an enclosure's segments.

The functions marked `@intrinsic` extend numba. Each is called at compile time with the types of its
arguments, after a `typing` context that its callers do not pass. It returns its signature, written
`result(arguments)`, and a function `generate` that emits its LLVM instructions from the values.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from nocross.support.jit import inline
from nocross.support.llvm import BYTE, LANE, WORD, call, intrinsic, lanes, splat
from nocross.support.numba_internals import cgutils, iterator_step, struct_value

Table = NDArray[np.uint64]  # a board in each row

WORD_BITS = 64
_WORD_SHIFT = 6  # shifting a point right by this gives the index of its word
_WORDS_BY_TABLE_DIMENSIONS = {2: 4, 3: 12, 4: 16}


class Board(Protocol):
    """A set of points, as the type checker sees it. Only compiled code can hold one."""

    def __and__(self, other: "Board") -> "Board": ...
    def __or__(self, other: "Board") -> "Board": ...
    def __xor__(self, other: "Board") -> "Board": ...
    def __invert__(self) -> "Board": ...
    def __lshift__(self, count: int) -> "Board": ...
    def __rshift__(self, count: int) -> "Board": ...
    def __len__(self) -> int: ...
    def __contains__(self, point: int) -> bool: ...
    def __iter__(self) -> Iterator[int]: ...


class Boards(Protocol):
    """A pointer to several boards, as `scratch` gives one."""

    def __getitem__(self, index: int) -> Board: ...
    def __setitem__(self, index: int, board: Board) -> None: ...


class _BoardType(types.IterableType):  # type: ignore[misc]
    """Numba's type for a board of so many 64-bit words."""

    def __init__(self, words: int) -> None:
        self.words = words
        super().__init__(f"Board{words}")

    @property
    def iterator_type(self) -> "_PointsType":
        return _PointsType(self)


class _PointsType(types.SimpleIteratorType):  # type: ignore[misc]
    """Numba's type for an iterator over a board's points."""

    def __init__(self, board: _BoardType) -> None:
        self.board = board
        super().__init__(f"Points{board.words}", types.int64)


@extending.register_model(_BoardType)
class _BoardModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, board: _BoardType) -> None:
        super().__init__(manager, board, ir.VectorType(WORD, board.words))


@extending.register_model(_PointsType)
class _PointsModel(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, points: _PointsType) -> None:
        pointer = types.EphemeralPointer(types.int64)
        members = [
            ("words", pointer),  # a copy of the board, from which each point is cleared in turn
            ("unfinished", pointer),  # a bit for each word that still has a point
        ]
        super().__init__(manager, points, members)


def _board_of(table: Any) -> _BoardType:
    """Return the type of the boards in a table of this type."""
    return _BoardType(_WORDS_BY_TABLE_DIMENSIONS[table.ndim])


def _spill(builder: Any, board: Any) -> Any:
    """Copy the board to the stack, and return a pointer to its words."""
    return builder.bitcast(cgutils.alloca_once_value(builder, board), WORD.as_pointer())


def _row_address(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    """Return a pointer to the board in a row of a table."""
    data = context.make_array(table_type)(context, builder, table).data
    vector = context.get_value_type(_board_of(table_type))
    address = builder.gep(data, [builder.mul(row, WORD(vector.count))])
    return builder.bitcast(address, vector.as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    """Return the board in a row of a table."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table_value, row_value = args
        address = _row_address(context, builder, table, table_value, row_value)
        return builder.load(address, align=8)

    return _board_of(table)(table, types.int64), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, board: Any) -> Any:
    """Write a board into a row of a table."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table_value, row_value, board_value = args
        address = _row_address(context, builder, table, table_value, row_value)
        builder.store(board_value, address, align=8)
        return context.get_dummy_value()

    return types.none(table, types.int64, _board_of(table)), generate


@intrinsic
def capacity(typing: Any, table: Any) -> Any:
    """Return the number of bits in each of the table's boards, as a compile-time constant."""
    return types.int64(table), lambda *_: WORD(WORD_BITS * _board_of(table).words)


@inline
def word_count(table: Table) -> int:
    """Return the number of words in each of the table's boards."""
    return int(capacity(table) >> _WORD_SHIFT)


@intrinsic
def word(typing: Any, board: Any, index: Any) -> Any:
    """Return bits `64*index` to `64*index + 63` of the board."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        board_value, index_value = args
        return builder.load(builder.gep(_spill(builder, board_value), [index_value]))

    return types.int64(board, types.int64), generate


@intrinsic
def unpack(typing: Any, board: Any, out: Any) -> Any:
    """Write the board's first `len(out)` bits as bytes, into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        board_value, out_value = args
        size = WORD_BITS * board.words
        array = context.make_array(out)(context, builder, out_value)
        bits = builder.bitcast(board_value, ir.VectorType(ir.IntType(1), size))
        flags = cgutils.alloca_once_value(builder, builder.zext(bits, ir.VectorType(BYTE, size)))
        cgutils.raw_memcpy(builder, array.data, flags, array.nitems, 1)
        return context.get_dummy_value()

    return types.none(board, out), generate


@intrinsic
def prefetch(typing: Any, record: Any, offset: Any) -> Any:
    """Start fetching the cache line at a byte offset into a record."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        record_value, offset_value = args
        address = builder.gep(builder.bitcast(record_value, BYTE.as_pointer()), [offset_value])
        for_reading = LANE(0)
        into_every_cache = LANE(3)
        as_data = LANE(1)
        hints = (for_reading, into_every_cache, as_data)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)
        return context.get_dummy_value()

    return types.none(record, types.int64), generate


@intrinsic
def digest(typing: Any, board: Any) -> Any:
    """Return a quick hash: salt each word, multiply its two halves, and add up the products."""
    salts = np.random.default_rng(0).integers(2**63, size=board.words).tolist()

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (board_value,) = args
        vector = board_value.type
        salted = builder.xor(board_value, vector([WORD(salt) for salt in salts]))
        low = builder.and_(salted, splat(builder, WORD(2**32 - 1), vector))
        high = builder.lshr(salted, splat(builder, WORD(32), vector))
        products = builder.mul(low, high)
        return call(builder, f"llvm.vector.reduce.add.v{board.words}i64", WORD, products)

    return types.int64(board), generate


@intrinsic
def popcount(typing: Any, bits: Any) -> Any:
    """Count the set bits of an integer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(*args)

    return types.int64(types.int64), generate


@intrinsic
def either(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Return `chosen if condition else otherwise` with no branch, which could be mispredicted."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def only_if(typing: Any, condition: Any, board: Any) -> Any:
    """Return the board if the condition holds and else the empty one, with no branch."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        condition_value, board_value = args
        all_or_none = builder.sext(condition_value, WORD)
        return builder.and_(board_value, splat(builder, all_or_none, board_value.type))

    return board(types.boolean, board), generate


@intrinsic
def scratch(typing: Any, like: Any, size: Any) -> Any:
    """Return a pointer to uninitialised stack memory for `size` values of the type of `like`.

    `size` must be a constant. The memory lasts until the calling function returns.
    """
    if not isinstance(size, types.IntegerLiteral):
        return None  # numba then asks again, with the constant's value
    item = types.unliteral(like)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(item), size=size.literal_value)

    return types.CPointer(item)(like, size), generate


def _define(*operations: Any) -> Callable[[Any], None]:
    """Return a decorator that gives Python's `operations` a meaning where a board comes first.

    The decorated function takes the operands' types. It returns the signature, and a function of a
    builder and the operands' values that emits the instructions.
    """

    def register(definition: Any) -> None:
        operand_count = definition.__code__.co_argcount

        def signature_for(first: Any, *others: Any) -> Any:
            if not isinstance(first, _BoardType):
                return None
            signature, _ = definition(first, *others)
            return signature

        def typer(context: Any) -> Any:
            # Numba reads the number of operands from the parameters.
            if operand_count == 1:
                return lambda a: signature_for(a)
            return lambda a, b: signature_for(a, b)

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            _, generate = definition(*signature.args)
            return generate(builder, *args)

        other_operands = [types.Any] * (operand_count - 1)
        for operation in operations:
            extending.type_callable(operation)(typer)
            extending.lower_builtin(operation, _BoardType, *other_operands)(lower)

    return register


@_define(operator.and_, operator.iand)
def _intersection(board: Any, other: Any) -> Any:
    return board(board, board), lambda builder, a, b: builder.and_(a, b)


@_define(operator.or_, operator.ior)
def _union(board: Any, other: Any) -> Any:
    return board(board, board), lambda builder, a, b: builder.or_(a, b)


@_define(operator.xor)
def _symmetric_difference(board: Any, other: Any) -> Any:
    return board(board, board), lambda builder, a, b: builder.xor(a, b)


@_define(operator.invert)
def _complement(board: Any) -> Any:
    return board(board), lambda builder, a: builder.not_(a)


@_define(operator.lshift)
def _shift_up(board: Any, count: Any) -> Any:
    def generate(builder: Any, a: Any, by: Any) -> Any:
        # Each word takes in the top bits of the word below. Lane `board.words` is a zero word.
        zeros = a.type(None)
        below = builder.shuffle_vector(a, zeros, lanes([board.words, *range(board.words - 1)]))
        name = f"llvm.fshl.v{board.words}i64"
        return call(builder, name, a.type, a, below, splat(builder, by, a.type))

    return board(board, types.int64), generate


@_define(operator.rshift)
def _shift_down(board: Any, count: Any) -> Any:
    def generate(builder: Any, a: Any, by: Any) -> Any:
        # Each word takes in the low bits of the word above.
        zeros = a.type(None)
        above = builder.shuffle_vector(a, zeros, lanes(range(1, board.words + 1)))
        name = f"llvm.fshr.v{board.words}i64"
        return call(builder, name, a.type, above, a, splat(builder, by, a.type))

    return board(board, types.int64), generate


@_define(len)
def _size(board: Any) -> Any:
    def generate(builder: Any, a: Any) -> Any:
        counts = call(builder, f"llvm.ctpop.v{board.words}i64", a.type, a)
        return call(builder, f"llvm.vector.reduce.add.v{board.words}i64", WORD, counts)

    return types.int64(board), generate


@_define(bool)
def _any(board: Any) -> Any:
    def generate(builder: Any, a: Any) -> Any:
        merged = call(builder, f"llvm.vector.reduce.or.v{board.words}i64", WORD, a)
        return builder.icmp_unsigned("!=", merged, WORD(0))

    return types.boolean(board), generate


@_define(operator.contains)
def _contains(board: Any, point: Any) -> Any:
    def generate(builder: Any, a: Any, index: Any) -> Any:
        words = _spill(builder, a)
        bits = builder.load(builder.gep(words, [builder.lshr(index, WORD(_WORD_SHIFT))]))
        place = builder.and_(index, WORD(WORD_BITS - 1))
        return builder.trunc(builder.lshr(bits, place), ir.IntType(1))

    return types.boolean(board, types.int64), generate


def _start_iteration(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit `iter(board)`."""
    (board,) = args
    points = context.make_helper(builder, signature.return_type)
    points.words = _spill(builder, board)
    has_points = builder.icmp_unsigned("!=", board, board.type(None))
    flags = builder.bitcast(has_points, ir.IntType(board.type.count))
    points.unfinished = cgutils.alloca_once_value(builder, builder.zext(flags, WORD))
    return struct_value(points)


def _next_point(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    """Emit `next(points)`, which clears and yields the lowest bit of the lowest unfinished word.

    The loop's end is its only branch: one at each word's end would often be mispredicted.
    """
    points = context.make_helper(builder, signature.args[0], args[0])
    never_zero = ir.IntType(1)(1)  # a promise about the operand of `cttz`
    unfinished = builder.load(points.unfinished)
    result.set_exhausted()
    with builder.if_then(builder.icmp_unsigned("!=", unfinished, WORD(0))):
        index = builder.cttz(unfinished, never_zero)
        address = builder.gep(points.words, [index])
        bits = builder.load(address)
        rest = builder.and_(bits, builder.sub(bits, WORD(1)))
        builder.store(rest, address)
        is_finished = builder.zext(builder.icmp_unsigned("==", rest, WORD(0)), WORD)
        builder.store(builder.xor(unfinished, builder.shl(is_finished, index)), points.unfinished)
        result.set_valid()
        first_of_word = builder.shl(index, WORD(_WORD_SHIFT))
        result.yield_(builder.add(first_of_word, builder.cttz(bits, never_zero)))


extending.lower_builtin("getiter", _BoardType)(_start_iteration)
extending.lower_builtin("iternext", _PointsType)(iterator_step(_next_point))
