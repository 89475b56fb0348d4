"""Every use of a name that numba does not promise to keep. Its test shows when one changes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from numba import types
from numba.core import cgutils
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import RefType, iternext_impl
from numba.core.serialize import dumps, loads

__all__ = ["cache_in", "cgutils", "iterator_step", "kernel_options", "share_code", "struct_value"]

iterator_step = iternext_impl(RefType.UNTRACKED)


def kernel_options(*, callable_from_python: bool) -> dict[str, bool]:
    # Without numba's runtime a kernel cannot allocate, and pays for no reference counting.
    return {"_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": not callable_from_python}


def struct_value(helper: Any) -> Any:
    return helper._getvalue()


def share_code(dispatcher: Any) -> None:
    """Compile once for all signed integers. Numba would for each width and for each constant."""
    template: Callable[[Any, Any], Any] = dispatcher.get_call_template

    def plain(kind: Any) -> Any:
        kind = types.unliteral(kind)
        return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind

    dispatcher.get_call_template = lambda args, keywords: template([*map(plain, args)], keywords)


class CodeStore(Protocol):
    """Holds one function's machine code. A `variant` names the argument types and the processor."""

    def read(self, variant: str) -> bytes | None: ...
    def write(self, variant: str, code: bytes) -> None: ...
    def turn_to_compile(self, variant: str) -> AbstractContextManager[None]: ...


def cache_in(store: CodeStore, dispatcher: Any) -> None:
    cache = dispatcher._cache = _Cache(store, dispatcher.targetctx)
    compile_: Callable[[Any], Any] = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        # Numba's lock first, as in nested calls, so that two threads cannot deadlock.
        with global_compiler_lock, store.turn_to_compile(cache.variant(signature)):
            return compile_(signature)

    dispatcher.compile = compile_in_turn


class _Cache:
    """What a dispatcher asks of its cache."""

    cache_path = None

    def __init__(self, store: CodeStore, context: Any) -> None:
        self._store, self._context = store, context

    def variant(self, signature: Any) -> str:
        return repr((signature, self._context.codegen().magic_tuple()))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        code = self._store.read(self.variant(signature))
        return None if code is None else CompileResult._rebuild(context, *loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # such code holds this process's addresses
            self._store.write(self.variant(signature), dumps(result._reduce()))
