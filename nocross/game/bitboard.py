"""A set of lattice points as one SIMD value, for use inside compiled functions.

Bit `y*n + x` stands for a point. Boards support `&`, `|`, `^`, `~`, shifts by 0 to 63, `len`, `in`,
truth and iteration in ascending order. Their width comes from the type of the table that they are
loaded from: rows of shape (4,) give 256 bits and rows of shape (3, 4) give 768, so numba compiles
each kernel once for boards up to 16×16 and once for larger ones. Rows of shape (2, 2, 4) give 1,024
bits, for a set of an enclosure's segments.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from nocross.support.llvm import BYTE, LANE, WORD, call, intrinsic, lanes, splat
from nocross.support.numba_internals import cgutils, iterator_step, struct_value

Table = NDArray[np.uint64]


class Board(Protocol):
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
    """What `scratch` gives for a board."""

    def __getitem__(self, index: int) -> Board: ...
    def __setitem__(self, index: int, board: Board) -> None: ...


class _BoardType(types.IterableType):  # type: ignore[misc]
    def __init__(self, words: int) -> None:
        self.words = words
        super().__init__(f"Board{words}")

    @property
    def iterator_type(self) -> "_PointsType":
        return _PointsType(self)


class _PointsType(types.SimpleIteratorType):  # type: ignore[misc]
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
            ("words", pointer),
            ("unfinished", pointer),
        ]  # the second has a bit for each word
        super().__init__(manager, points, members)


def _board_of(table: Any) -> _BoardType:
    return _BoardType({2: 4, 3: 12, 4: 16}[table.ndim])


def _spill(builder: Any, board: Any) -> Any:
    """A pointer to a copy of the board's words."""
    return builder.bitcast(cgutils.alloca_once_value(builder, board), WORD.as_pointer())


def _row(context: Any, builder: Any, table: Any, args: Any) -> Any:
    data = context.make_array(table)(context, builder, args[0]).data
    vector = context.get_value_type(_board_of(table))
    address = builder.gep(data, [builder.mul(args[1], WORD(vector.count))])
    return builder.bitcast(address, vector.as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    """The board in a row of a table."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, table, args), align=8)

    return _board_of(table)(table, types.int64), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, board: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row(context, builder, table, args), align=8)
        return context.get_dummy_value()

    return types.none(table, types.int64, _board_of(table)), generate


@intrinsic
def capacity(typing: Any, table: Any) -> Any:
    """The bits in one of the table's boards, as a compile-time constant."""
    return types.int64(table), lambda *_: WORD(64 * _board_of(table).words)


@intrinsic
def word(typing: Any, board: Any, index: Any) -> Any:
    """Bits `64*index` to `64*index + 63`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.gep(_spill(builder, args[0]), [args[1]]))

    return types.int64(board, types.int64), generate


@intrinsic
def unpack(typing: Any, board: Any, out: Any) -> Any:
    """Write the board's first `len(out)` bits as bytes, into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size, array = 64 * board.words, context.make_array(out)(context, builder, args[1])
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), size))
        flags = cgutils.alloca_once_value(builder, builder.zext(bits, ir.VectorType(BYTE, size)))
        cgutils.raw_memcpy(builder, array.data, flags, array.nitems, 1)
        return context.get_dummy_value()

    return types.none(board, out), generate


@intrinsic
def prefetch(typing: Any, record: Any, offset: Any) -> Any:
    """Start fetching the cache line at a byte offset into a record."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.gep(builder.bitcast(args[0], BYTE.as_pointer()), [args[1]])
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, LANE(0), LANE(3), LANE(1))
        return context.get_dummy_value()

    return types.none(record, types.int64), generate


@intrinsic
def digest(typing: Any, board: Any) -> Any:
    """A quick hash: the sum of the products of each salted word's two halves."""
    salts = np.random.default_rng(0).integers(2**63, size=board.words).tolist()

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        salted = builder.xor(args[0], vector([WORD(salt) for salt in salts]))
        low = builder.and_(salted, splat(builder, WORD(2**32 - 1), vector))
        products = builder.mul(low, builder.lshr(salted, splat(builder, WORD(32), vector)))
        return call(builder, f"llvm.vector.reduce.add.v{board.words}i64", WORD, products)

    return types.int64(board), generate


@intrinsic
def popcount(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def either(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen if condition else otherwise`, without a branch: for coin-toss conditions."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def only_if(typing: Any, condition: Any, board: Any) -> Any:
    """The board or else the empty one, without a branch."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(args[1], splat(builder, builder.sext(args[0], WORD), args[1].type))

    return board(types.boolean, board), generate


@intrinsic
def scratch(typing: Any, like: Any, size: Any) -> Any:
    """Uninitialised stack room for a constant number of values of the type of `like`."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    item = types.unliteral(like)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(item), size=size.literal_value)

    return types.CPointer(item)(like, size), generate


def _define(*operations: Any) -> Callable[[Any], None]:
    """Make an intrinsic the meaning of Python operators whose first operand is a board."""

    def register(definition: Any) -> None:
        for operation in operations:

            def typer(context: Any) -> Any:
                def unary(a: Any) -> Any:
                    return definition(a)[0] if isinstance(a, _BoardType) else None

                def binary(a: Any, b: Any) -> Any:
                    return definition(a, b)[0] if isinstance(a, _BoardType) else None

                return unary if definition.__code__.co_argcount == 1 else binary

            def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
                return definition(*signature.args)[1](builder, *args)

            extending.type_callable(operation)(typer)
            others = [types.Any] * (definition.__code__.co_argcount - 1)
            extending.lower_builtin(operation, _BoardType, *others)(lower)

    return register


@_define(operator.and_, operator.iand)
def _intersection(board: Any, other: Any) -> Any:
    return board(board, board), lambda builder, a, b: builder.and_(a, b)


@_define(operator.or_, operator.ior)
def _union(board: Any, other: Any) -> Any:
    return board(board, board), lambda builder, a, b: builder.or_(a, b)


@_define(operator.xor)
def _difference(board: Any, other: Any) -> Any:
    return board(board, board), lambda builder, a, b: builder.xor(a, b)


@_define(operator.invert)
def _complement(board: Any) -> Any:
    return board(board), lambda builder, a: builder.not_(a)


@_define(operator.lshift)
def _shift_up(board: Any, count: Any) -> Any:
    def generate(builder: Any, a: Any, by: Any) -> Any:
        below = builder.shuffle_vector(
            a, a.type(None), lanes([board.words, *range(board.words - 1)])
        )
        name = f"llvm.fshl.v{board.words}i64"
        return call(builder, name, a.type, a, below, splat(builder, by, a.type))

    return board(board, types.int64), generate


@_define(operator.rshift)
def _shift_down(board: Any, count: Any) -> Any:
    def generate(builder: Any, a: Any, by: Any) -> Any:
        above = builder.shuffle_vector(a, a.type(None), lanes(range(1, board.words + 1)))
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
        bits = builder.load(builder.gep(_spill(builder, a), [builder.lshr(index, WORD(6))]))
        return builder.trunc(builder.lshr(bits, builder.and_(index, WORD(63))), ir.IntType(1))

    return types.boolean(board, types.int64), generate


def _start_iteration(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    points = context.make_helper(builder, signature.return_type)
    points.words = _spill(builder, args[0])
    has_points = builder.icmp_unsigned("!=", args[0], args[0].type(None))
    flags = builder.bitcast(has_points, ir.IntType(args[0].type.count))
    points.unfinished = cgutils.alloca_once_value(builder, builder.zext(flags, WORD))
    return struct_value(points)


def _next_point(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    """The loop's end is its only branch: one at each word's end would often be mispredicted."""
    points, never_zero = context.make_helper(builder, signature.args[0], args[0]), ir.IntType(1)(1)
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
        result.yield_(builder.add(builder.shl(index, WORD(6)), builder.cttz(bits, never_zero)))


extending.lower_builtin("getiter", _BoardType)(_start_iteration)
extending.lower_builtin("iternext", _PointsType)(iterator_step(_next_point))
