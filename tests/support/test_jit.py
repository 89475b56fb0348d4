"""The cache of compiled code, and the parts of numba that it leans on."""

import errno
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from filelock import FileLock

import nocross
from nocross.support import kernel_cache

from systems import needs_posix

PACKAGE = Path(nocross.__file__).parent
CALLER = """
from nocross.support.jit import kernel
from nocross.inner import (  # a bracket in a comment :)
    answer as result,
)

@kernel
def outer():
    return result()
"""
INNER = "from nocross.support.jit import inline\n\n@inline\ndef answer():\n    return {}\n"
REPORT = "from nocross.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


@pytest.mark.slow
def test_cold_workers_compile_once_and_edits_to_inlined_code_are_seen(tmp_path):
    package = tmp_path / "nocross"
    shutil.copytree(PACKAGE / "support", package / "support")
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def outputs(answer, workers):
        (package / "inner.py").write_text(INNER.format(answer))
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
        started = [
            subprocess.Popen([sys.executable, "-Bc", REPORT], **options) for _ in range(workers)
        ]
        return sorted(worker.communicate()[0].strip() for worker in started)

    assert outputs(1, workers=3) == ["1 0", "1 1", "1 1"]
    assert outputs(2, workers=1) == ["2 0"]
    assert not (package / "__pycache__").exists()


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Load a kernel as a new process would, call it, and say whether it came from the cache."""
    source = tmp_path / "double.py"
    source.write_text("from nocross.support.jit import kernel\n@kernel\ndef f(x): return 2 * x\n")
    monkeypatch.setattr(kernel_cache, "_cache_root", lambda: tmp_path / "cache")

    def run():
        spec = importlib.util.spec_from_file_location("double", source)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "double", module)
        spec.loader.exec_module(module)
        assert module.f(21) == 42
        return bool(module.f.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:999] + b"!" + data[1000:]],
)
def test_a_damaged_file_is_compiled_again(start, tmp_path, damage):
    assert not start()
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [start(), start()] == [False, True]


@pytest.mark.parametrize(
    ("call", "code", "cached"),
    [
        pytest.param("fcntl.flock", errno.ENOLCK, True, marks=needs_posix("flock")),
        ("os.fsync", errno.EFBIG, False),
    ],
)
def test_a_failing_file_system_stops_nothing(start, monkeypatch, call, code, cached):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(call, fail)
    assert [start(), start()] == [False, cached]


def test_a_lock_that_is_never_released_is_not_waited_for(start, tmp_path, monkeypatch):
    start()
    (path,) = tmp_path.rglob("*.nbc")
    path.unlink()
    monkeypatch.setattr(kernel_cache, "WAIT_SECONDS", 0.01)
    with FileLock(path.with_suffix(".lock")):
        assert [start(), start()] == [False, True]


def test_an_unusable_cache_folder_falls_back(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert kernel_cache._cache_root.__wrapped__().parent == tmp_path
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "file"))
    assert kernel_cache._cache_root.__wrapped__() is None


def test_the_envs_cache_key_covers_the_engine():
    sources = kernel_cache.imported_sources(PACKAGE / "envs/stepping.py")
    assert {PACKAGE / "game/bitboard.py", PACKAGE / "game/engine.py"} < sources


def test_running_without_the_compiler_is_refused_in_one_line():
    command = [sys.executable, "-m", "nocross", "match", "random", "random"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.fullmatch(r"error: .*unset NUMBA_DISABLE_JIT\n", done.stderr)


def test_numbas_private_names_are_as_we_use_them():
    dispatcher = numba.njit(lambda: 1)
    dispatcher()
    (result,) = dispatcher.overloads.values()
    needed = {
        "Dispatcher._cache.load_overload": (dispatcher._cache, "load_overload"),
        "Dispatcher._cache.save_overload": (dispatcher._cache, "save_overload"),
        "Dispatcher.get_call_template": (dispatcher, "get_call_template"),
        "Codegen.magic_tuple": (dispatcher.targetctx.codegen(), "magic_tuple"),
        "CompileResult._reduce": (result, "_reduce"),
        "CompileResult._rebuild": (result, "_rebuild"),
        "CodeLibrary.has_dynamic_globals": (result.library, "has_dynamic_globals"),
        "CodeLibrary._final_module": (result.library, "_final_module"),
        "CodeLibrary._finalize_final_module": (result.library, "_finalize_final_module"),
        "CodeLibrary._get_module_for_linking": (result.library, "_get_module_for_linking"),
        "CodeLibrary._optimize_final_module": (result.library, "_optimize_final_module"),
        "Codegen._create_empty_module": (dispatcher.targetctx.codegen(), "_create_empty_module"),
    }
    gone = [name for name, place in needed.items() if not hasattr(*place)]
    assert not gone, f"numba {numba.__version__} lacks {gone}: update support/numba_internals.py"


def test_one_module_reaches_into_numba():
    users = [path.name for path in PACKAGE.rglob("*.py") if b"numba.core" in path.read_bytes()]
    assert users == ["numba_internals.py"]
