"""The decorators for compiled functions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from nocross.support.errors import NocrossError
from nocross.support.kernel_cache import KernelCache
from nocross.support.numba_internals import cache_in, kernel_options

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:
    raise NocrossError("nocross's engine runs only as compiled code: unset NUMBA_DISABLE_JIT")

_INLINE = {"error_model": "numpy", **kernel_options(callable_from_python=False)}
_KERNEL = {"error_model": "numpy", **kernel_options(callable_from_python=True)}


def inline(function: Function) -> Function:
    """Compile a helper that only other compiled functions may call."""
    return cast(Function, numba.njit(forceinline=True, **_INLINE)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python may call. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_KERNEL)(function)
    cache_in(KernelCache(Path(function.__code__.co_filename), function.__name__), dispatcher)
    return cast(Function, dispatcher)
