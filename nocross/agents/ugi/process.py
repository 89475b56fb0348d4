"""Another program's process: lines to and from it within limits, and an end that leaves nothing.

Only a daemon escapes, which has left both its parent and its process group.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from io import FileIO
from pathlib import Path
from queue import Empty, SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import cast

import psutil

from nocross.support.errors import NocrossError

MAX_OUTPUT = 4 * 2**20  # bytes between two of our messages, standard error included
_CHUNK = 2**16
_LOOK_SECONDS = 0.1
_LAST_WORDS = 200
# Its input ends when this process does, even by SIGKILL. It then kills its process group.
_GUARD = (
    *("/bin/sh", "-c", """trap '' HUP INT TERM; read _; "$0" -P "$1"; kill -s KILL 0"""),
    *(sys.executable, str(Path(__file__).with_name("guard.py"))),
)


class EngineFailure(Exception):
    """The message says what the engine did, as in "exited with status 1"."""


def command_words(command: str) -> list[str]:
    """The command split as a shell would split it, with its program found. No shell runs it."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise NocrossError(f"cannot read the engine's command {command!r}: {error}") from None
    if not words:
        raise NocrossError("an engine needs a command, as in 'ugi:./engine --fast'")
    folders = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    program = shutil.which(os.path.expanduser(words[0]), path=folders)  # noqa: PTH111 (keeps ./)
    if program is None:
        cause = f"there is no program {words[0]!r}"
        if os.path.isfile(words[0]):  # noqa: PTH113 (never raises)
            cause = "name the file's interpreter, or make it executable and write it as ./FILE"
        raise NocrossError(f"cannot start the engine {command!r}: {cause}")
    return [str(Path(program).absolute()), *words[1:]]


class EngineProcess:
    """It runs in a process group of its own, so that Ctrl-C reaches only us."""

    def __init__(self, words: list[str]) -> None:
        self._owner = os.getpid()
        self._guard = None
        if os.name == "posix":
            self._guard = Popen(_GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
        group = self._guard.pid if self._guard else None
        try:
            self._process = Popen(
                words, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=group
            )
        except (OSError, ValueError) as error:
            self._kill_group()
            raise NocrossError(f"cannot start the engine {shlex.join(words)}: {error}") from None
        self._input = cast(FileIO, self._process.stdin)
        self._chunks: SimpleQueue[bytes] = SimpleQueue()  # an empty one is the end
        self._lines: deque[bytes] = deque()
        self._unfinished = self._error_tail = b""
        self._output, self._has_flooded = 0, False
        self._readers = [
            threading.Thread(target=self._read, args=(pipe,), daemon=True)
            for pipe in (self._process.stdout, self._process.stderr)
        ]
        for reader in self._readers:
            reader.start()

    @property
    def is_ours(self) -> bool:
        """False in a forked copy of this process, which has to leave the engine alone."""
        return self._owner == os.getpid()

    def send(self, *lines: str) -> None:
        self._output = 0
        with suppress(OSError):  # the wait for its answer finds out what became of it
            self._input.write("".join(f"{line}\n" for line in lines).encode())

    def line(self, deadline: float) -> str | None:
        """Its next line, or None once `time.monotonic()` has passed the deadline."""
        while not self._lines:
            if self._has_flooded:
                raise EngineFailure(f"flooded its output: over {MAX_OUTPUT // 2**20} MB at once")
            if time.monotonic() > deadline:
                return None
            try:
                chunk = self._chunks.get(timeout=_LOOK_SECONDS)
            except Empty:
                if self._process.poll() is None:
                    continue
                chunk = b""  # it is gone, but a child of its own holds the pipe open
            if not chunk and not self._has_flooded:
                raise EngineFailure(self._how_it_ended())
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            self._lines.extend(filter(None, lines))
        return self._lines.popleft().decode(errors="replace")

    def end(self, patience: float = 0) -> None:
        """Give it so many seconds to quit, then kill it and all that it has started."""
        if not self.is_ours or self._input.closed:
            return
        family = []
        try:
            if self._process.poll() is None:
                with suppress(psutil.Error):  # some may have left the group
                    family = psutil.Process(self._process.pid).children(recursive=True)
            self.send("quit")
            self._input.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
        finally:
            self._kill_group()
            self._process.kill()
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            self._process.wait()

    def _kill_group(self) -> None:
        if self._guard:
            with suppress(ProcessLookupError, PermissionError):  # macOS, if all are dead already
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()

    def _read(self, pipe: FileIO) -> None:
        with pipe:
            while not self._has_flooded and (chunk := pipe.read(_CHUNK)):
                self._output += len(chunk)
                self._has_flooded |= self._output > MAX_OUTPUT
                if pipe is self._process.stdout:
                    self._chunks.put(chunk)
                else:
                    self._error_tail = (self._error_tail + chunk)[-_CHUNK:]
        if pipe is self._process.stdout:
            self._chunks.put(b"")

    def _how_it_ended(self) -> str:
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return "closed its output"
        self._readers[1].join(_LOOK_SECONDS)
        ending = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
        last = self._error_tail.decode(errors="replace").strip().rpartition("\n")[2]
        return f"{ending}, saying {quoted(last)}" if last else ending


def quoted(text: str) -> str:
    """Another program's words, short and with no control characters."""
    return repr(text if len(text) <= _LAST_WORDS else f"{text[:_LAST_WORDS]}...")
