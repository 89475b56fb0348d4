"""Another program's process: lines to and from it within limits, and an end that leaves nothing.

On POSIX the engine shares a process group with a guard, a shell that waits for its input to end.
That happens when this process ends, even by SIGKILL, and the guard then kills the group. Only a
daemon escapes, which has left both its parent and its process group. Windows has no guard, so there
an engine outlives a killed nocross until it sees its own input end.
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
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from queue import Empty, SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, cast

import psutil

from nocross.support.errors import NocrossError

MAX_OUTPUT = 4 * 2**20  # bytes between two of our messages, standard error included
_CHUNK_BYTES = 2**16
_LOOK_SECONDS = 0.1  # between looks at whether it still runs
_EXIT_SECONDS = 1  # for it to exit after closing its output
_QUOTED_CHARACTERS = 200
_END_OF_OUTPUT = b""

# The shell waits for its input to end, has Python ($0) run guard.py ($1), and kills its own group.
_GUARD_SCRIPT = """trap '' HUP INT TERM; read _; "$0" -P "$1"; kill -s KILL 0"""
_GUARD = ("/bin/sh", "-c", _GUARD_SCRIPT, sys.executable, str(Path(__file__).with_name("guard.py")))


class EngineFailure(Exception):
    """An engine has failed. The message says what it did, as in "exited with status 1"."""


def command_words(command: str) -> list[str]:
    """Split a command as a shell would, and find its program. No shell runs it."""
    # On Windows a backslash is part of a path, and escapes nothing.
    escaped = command.replace("\\", "\\\\") if os.name == "nt" else command
    try:
        words = shlex.split(escaped)
    except ValueError as error:
        raise NocrossError(f"cannot read the engine's command {command!r}: {error}") from None
    if not words:
        raise NocrossError("an engine needs a command, as in 'ugi:./engine --fast'")
    name, *arguments = words
    folders = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    program = shutil.which(os.path.expanduser(name), path=folders)  # noqa: PTH111 (keeps ./)
    if program is None:
        cause = f"there is no program {name!r}"
        if os.path.isfile(name):  # noqa: PTH113 (never raises)
            cause = "name the file's interpreter, or make it executable and write it as ./FILE"
        raise NocrossError(f"cannot start the engine {command!r}: {cause}")
    return [str(Path(program).absolute()), *arguments]


class EngineProcess:
    """A running engine. It has a process group of its own, so that Ctrl-C reaches only us."""

    def __init__(self, words: list[str]) -> None:
        self._owner = os.getpid()
        self._guard = None
        if os.name == "posix":
            self._guard = Popen(_GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
        try:
            self._process = Popen(
                words, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=PIPE, **self._own_group()
            )
        except (OSError, ValueError) as error:
            self._kill_group()
            raise NocrossError(f"cannot start the engine {shlex.join(words)}: {error}") from None
        self._input = cast(FileIO, self._process.stdin)
        self._chunks: SimpleQueue[bytes] = SimpleQueue()  # of its output, as they were read
        self._lines: deque[bytes] = deque()  # those that are complete, and not taken yet
        self._unfinished_line = b""
        self._error_tail = b""  # the latest of its standard error
        self._bytes_since_message = 0
        self._has_flooded = False
        threading.Thread(target=self._read_output, daemon=True).start()
        self._error_reader = threading.Thread(target=self._read_errors, daemon=True)
        self._error_reader.start()

    @property
    def is_ours(self) -> bool:
        """Whether this process started it. A forked copy has to leave the engine alone."""
        return self._owner == os.getpid()

    def send(self, *lines: str) -> None:
        """Write the lines to the engine, and start counting its output anew."""
        self._bytes_since_message = 0
        message = "".join(f"{line}\n" for line in lines)
        with suppress(OSError):  # the wait for its answer finds out what became of it
            self._input.write(message.encode())

    def line(self, deadline: float) -> str | None:
        """Return its next line, or None once `time.monotonic()` has passed the deadline.

        Raises:
            EngineFailure: It has ended, or has written more than MAX_OUTPUT.
        """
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
                chunk = _END_OF_OUTPUT  # it is gone, but a child of its own holds the pipe open
            if chunk == _END_OF_OUTPUT and not self._has_flooded:
                raise EngineFailure(self._how_it_ended())
            *lines, self._unfinished_line = (self._unfinished_line + chunk).split(b"\n")
            self._lines.extend(line for line in lines if line)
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

    def _own_group(self) -> dict[str, Any]:
        """Return the options of Popen that keep a console's Ctrl-C from the engine."""
        if sys.platform == "win32":
            return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        return {"process_group": self._guard.pid if self._guard else None}

    def _kill_group(self) -> None:
        if self._guard:
            with suppress(ProcessLookupError, PermissionError):  # macOS, if all are dead already
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()

    def _read_output(self) -> None:
        for chunk in self._chunks_from(cast(FileIO, self._process.stdout)):
            self._chunks.put(chunk)
        self._chunks.put(_END_OF_OUTPUT)

    def _read_errors(self) -> None:
        for chunk in self._chunks_from(cast(FileIO, self._process.stderr)):
            self._error_tail = (self._error_tail + chunk)[-_CHUNK_BYTES:]

    def _chunks_from(self, pipe: FileIO) -> Iterator[bytes]:
        """Yield what comes through a pipe until it ends or the engine floods, and then close it."""
        with pipe:
            while not self._has_flooded and (chunk := pipe.read(_CHUNK_BYTES)):
                self._bytes_since_message += len(chunk)
                if self._bytes_since_message > MAX_OUTPUT:
                    self._has_flooded = True
                yield chunk

    def _how_it_ended(self) -> str:
        """Return why its output ended, with the last line of its standard error."""
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        self._error_reader.join(_LOOK_SECONDS)
        ending = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
        errors = self._error_tail.decode(errors="replace").strip()
        last_line = errors.split("\n")[-1]
        return f"{ending}, saying {quoted(last_line)}" if last_line else ending


def quoted(text: str) -> str:
    """Return another program's words in quotes, short and with no control characters."""
    if len(text) > _QUOTED_CHARACTERS:
        text = f"{text[:_QUOTED_CHARACTERS]}..."
    return repr(text)


def words_of(line: str) -> list[str]:
    """Return the words of a line of UGI, without the byte-order mark that some programs write."""
    return line.lstrip("\ufeff").split()
