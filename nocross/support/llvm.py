"""Small pieces of LLVM's portable instruction set, for compiled functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import DTypeLike, NDArray

from nocross.support.numba_internals import cgutils

# Numba's extension points are untyped.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic

WORD = ir.IntType(64)
LANE = ir.IntType(32)
BYTE = ir.IntType(8)
_CACHE_LINE_BYTES = 64


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Emit a call of the LLVM function of this name, whose result has the type `result`."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def lanes(indices: Any) -> Any:
    """Return the indices as a constant vector, such as a shuffle takes."""
    constants = [LANE(index) for index in indices]
    return ir.Constant(ir.VectorType(LANE, len(constants)), constants)


def splat(builder: Any, value: Any, vector: Any) -> Any:
    """Emit a value of the type `vector` that has `value` in every lane."""
    first = builder.insert_element(vector(None), value, LANE(0))
    return builder.shuffle_vector(first, first, lanes([0] * vector.count))


@intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """Return a pointer to a contiguous array's first item. Indices never count from the end."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), generate


def aligned(count: int, dtype: DTypeLike, zeroed: bool = True) -> NDArray[Any]:
    """Return an array that begins a cache line, so that no record needlessly straddles two."""
    size = count * np.dtype(dtype).itemsize
    allocate = np.zeros if zeroed else np.empty
    memory = allocate(size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype)
