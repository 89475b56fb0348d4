"""The cache of compiled code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nocross
from nocross.support import jit, user_cache

CALLER = """
from nocross.support.jit import kernel
from nocross.inner import answer

@kernel
def outer():
    return answer()
"""
INNER = "from nocross.support.jit import inline\n\n@inline\ndef answer():\n    return {}\n"
REPORT = "from nocross.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


def test_cold_workers_compile_once_and_edits_to_inlined_code_are_seen(tmp_path):
    package = tmp_path / "nocross"
    (package / "support").mkdir(parents=True)
    for module in (jit, user_cache):
        shutil.copy(module.__file__, package / "support")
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


def test_an_unusable_cache_folder_falls_back(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert jit._cache_root.__wrapped__().parent == tmp_path
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "file"))
    assert jit._cache_root.__wrapped__() is None


def test_the_envs_cache_key_covers_the_engine():
    package = Path(nocross.__file__).parent
    sources = jit._imported_sources(package / "envs/stepping.py", set())
    assert {package / "game/bitboard.py", package / "game/engine.py"} < sources
