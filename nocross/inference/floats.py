"""Sixteen float32 as one value in compiled code. LLVM maps it to the processor's vectors.

Each function is a Numba intrinsic: it returns its signature, and a function that writes its LLVM
instructions. Callers leave out the first argument, `typing`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

from nocross.support.llvm import LANE, call, intrinsic, lanes, splat

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _FloatsType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Floats")


@extending.register_model(_FloatsType)
class _FloatsModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, floats: _FloatsType) -> None:
        super().__init__(manager, floats, _VECTOR)


_FLOATS = _FloatsType()


def _vector_at(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, index: Any) -> Any:
    """Read LANES floats, from `pointer[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, index = args
        return builder.load(_vector_at(builder, pointer, index), align=4)

    return _FLOATS(pointer, types.int64), generate


@intrinsic
def store(typing: Any, pointer: Any, index: Any, floats: Any) -> Any:
    """Write LANES floats, from `pointer[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, index, floats = args
        builder.store(floats, _vector_at(builder, pointer, index), align=4)
        return context.get_dummy_value()

    return types.none(pointer, types.int64, _FLOATS), generate


@intrinsic
def zeros(typing: Any) -> Any:
    """Return a vector of LANES zeros."""
    return _FLOATS(), lambda *_: _VECTOR(None)


@intrinsic
def add_scaled(typing: Any, total: Any, scale: Any, floats: Any) -> Any:
    """Return `total + scale * floats`, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, scale, floats = args
        scales = splat(builder, scale, _VECTOR)
        return call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, scales, floats, total)

    return _FLOATS(_FLOATS, types.float32, _FLOATS), generate


@intrinsic
def at_least(typing: Any, floats: Any, floor: Any) -> Any:
    """Raise each float to the floor. A NaN stays one, so that it is noticed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, floor = args
        floors = splat(builder, floor, _VECTOR)
        is_below = builder.fcmp_ordered("<", floats, floors)
        return builder.select(is_below, floors, floats)

    return _FLOATS(_FLOATS, types.float32), generate


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    """Return the dot product, added up in a fixed order so that every processor agrees."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = builder.fmul(*args)
        count = LANES
        while count > 1:
            half = count // 2
            lower = builder.shuffle_vector(sums, sums, lanes(range(half)))
            upper = builder.shuffle_vector(sums, sums, lanes(range(half, count)))
            sums = builder.fadd(lower, upper)
            count = half
        return builder.extract_element(sums, LANE(0))

    return types.float32(_FLOATS, _FLOATS), generate
