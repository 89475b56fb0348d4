"""Every use of a name that numba does not promise to keep. Its test shows when one changes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import RefType, iternext_impl
from numba.core.serialize import dumps, loads

__all__ = ["cache_in", "cgutils", "iterator_step", "kernel_options", "share_code", "struct_value"]

iterator_step = iternext_impl(RefType.UNTRACKED)


def kernel_options(*, callable_from_python: bool) -> dict[str, Any]:
    """Return the options of `numba.njit` that all our compiled functions share."""
    return {
        "_nrt": False,  # a kernel then cannot allocate, and pays for no reference counting
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": not callable_from_python,
        "pipeline_class": _Compiler,
    }


class _Compiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        kind = _HelperLibrary if self.state.flags.no_cpython_wrapper else _Library
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Copies its code for its callers before LLVM makes machine code of it, where numba does after.

    That step changes the code: it merges stack variables, and does not write down the alignment of
    the result. A caller compiled from that crashes on an aligned vector store.
    """

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()
        self._final_module = self._module_to_run()
        super()._finalize_final_module()

    def _module_to_run(self) -> Any:
        return self._final_module


class _HelperLibrary(_Library):
    """Each caller optimises and compiles its own copy of a helper, so here neither is needed."""

    def _optimize_final_module(self) -> None:
        pass

    def _module_to_run(self) -> Any:
        variables = self._final_module.global_variables
        needed = [str(variable) for variable in variables if "NumbaEnv" in variable.name]
        empty = self._codegen._create_empty_module(self.name)
        return binding.parse_assembly("\n".join([str(empty), *needed]))


def struct_value(helper: Any) -> Any:
    """Return the LLVM value that one of Numba's struct helpers stands for."""
    return helper._getvalue()


def share_code(dispatcher: Any) -> None:
    """Compile once for all signed integers. Numba would for each width and for each constant."""
    template: Callable[[Any, Any], Any] = dispatcher.get_call_template

    def plain(kind: Any) -> Any:
        kind = types.unliteral(kind)
        return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind

    def plain_template(args: Any, keywords: Any) -> Any:
        return template([plain(kind) for kind in args], keywords)

    dispatcher.get_call_template = plain_template


class CodeStore(Protocol):
    """Holds one function's machine code. A `variant` names the argument types and the processor."""

    def read(self, variant: str) -> bytes | None:
        """Return the stored code, or None if there is none that can be trusted."""

    def write(self, variant: str, code: bytes) -> None:
        """Store the code, if that is possible."""

    def turn_to_compile(self, variant: str) -> AbstractContextManager[None]:
        """Wait while another process compiles this variant."""


def cache_in(store: CodeStore, dispatcher: Any) -> None:
    """Make a compiled function keep its machine code in the store, in place of Numba's cache."""
    cache = _Cache(store, dispatcher.targetctx)
    dispatcher._cache = cache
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
        self._store = store
        self._context = context

    def variant(self, signature: Any) -> str:
        return repr((signature, self._context.codegen().magic_tuple()))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        code = self._store.read(self.variant(signature))
        return None if code is None else CompileResult._rebuild(context, *loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # such code holds this process's addresses
            self._store.write(self.variant(signature), dumps(result._reduce()))
