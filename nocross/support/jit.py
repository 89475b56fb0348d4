"""The decorators for compiled functions.

A kernel is a compiled function that Python calls. A helper is one that only compiled code calls.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from nocross.support.errors import NocrossError
from nocross.support.kernel_cache import KernelCache
from nocross.support.numba_internals import cache_in, kernel_options, share_code

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:
    raise NocrossError("nocross's engine runs only as compiled code: unset NUMBA_DISABLE_JIT")

_INLINE = {"error_model": "numpy", **kernel_options(callable_from_python=False)}
_KERNEL = {"error_model": "numpy", **kernel_options(callable_from_python=True)}


def inline(function: Function) -> Function:
    """Compile a helper that only other compiled functions may call."""
    return cast(Function, _dispatcher(function, {**_INLINE, "forceinline": True}))


def in_callers_frame(function: Function) -> Function:
    """Compile a helper that returns `scratch` memory, which must outlive the helper's own call."""
    return cast(Function, _dispatcher(function, {**_INLINE, "inline": "always"}))


def subroutine(function: Function) -> Function:
    """Compile a large helper with several compiled callers. It is cached, and not inlined."""
    return _cached(function, _INLINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python may call. It releases the GIL and is cached on disk."""
    return _cached(function, {**_KERNEL, "nogil": True})


def exclusive_kernel(function: Function) -> Function:
    """Compile a kernel that keeps the GIL, so that no other thread changes its data half-way."""
    return _cached(function, _KERNEL)


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = _dispatcher(function, options)
    cache_in(KernelCache(Path(function.__code__.co_filename), function.__name__), dispatcher)
    return cast(Function, dispatcher)


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(**options)(function)
    share_code(dispatcher)
    return dispatcher
