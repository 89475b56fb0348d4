"""Sixteen float32 as one value in compiled code. LLVM maps it to the processor's vectors."""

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


def _at(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_at(builder, *args), align=4)

    return _FLOATS(pointer, types.int64), generate


@intrinsic
def store(typing: Any, pointer: Any, index: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _at(builder, *args[:2]), align=4)
        return context.get_dummy_value()

    return types.none(pointer, types.int64, _FLOATS), generate


@intrinsic
def zeros(typing: Any) -> Any:
    return _FLOATS(), lambda *_: _VECTOR(None)


@intrinsic
def add_scaled(typing: Any, total: Any, scale: Any, floats: Any) -> Any:
    """`total + scale * floats`, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scales = splat(builder, args[1], _VECTOR)
        return call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, scales, args[2], args[0])

    return _FLOATS(_FLOATS, types.float32, _FLOATS), generate


@intrinsic
def at_least(typing: Any, floats: Any, floor: Any) -> Any:
    """A NaN stays one, so that it is noticed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floors = splat(builder, args[1], _VECTOR)
        return builder.select(builder.fcmp_ordered("<", args[0], floors), floors, args[0])

    return _FLOATS(_FLOATS, types.float32), generate


@intrinsic
def dot(typing: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, count = builder.fmul(*args), LANES
        while count := count // 2:  # a fixed order, so that every processor adds alike
            halves = (range(count), range(count, 2 * count))
            total = builder.fadd(*(builder.shuffle_vector(total, total, lanes(h)) for h in halves))
        return builder.extract_element(total, LANE(0))

    return types.float32(_FLOATS, _FLOATS), generate
