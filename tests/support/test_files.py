"""Reading within a limit, refusing an output before the work, and writing it whole."""

import os
import string
import threading
import tracemalloc
from pathlib import Path

import pytest

from nocross.support import files
from nocross.support.errors import NocrossError
from nocross.support.files import read_bytes, read_text, remove_file, require_writable, write_text

from systems import IS_WINDOWS, needs_posix, needs_windows

TOO_LONG = "" if IS_WINDOWS else "name too long"  # Windows gives one of several reasons


@pytest.mark.parametrize("write", [require_writable, lambda path: write_text(path, "")])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("x" * 300, TOO_LONG),
        ("new/" + "x" * 300, TOO_LONG),
        ("new/" + "x" * 300 + "/game.json", TOO_LONG),
        ("file/new/game.json", "" if IS_WINDOWS else "Not a directory"),
        (".", "it is a folder"),
        pytest.param("pipe", "not an ordinary file", marks=needs_posix("named pipes")),
    ],
    ids=lambda text: text[:20],
)
def test_a_path_that_cannot_be_written_is_refused(tmp_path, write, name, cause):
    (tmp_path / "file").touch()
    if name == "pipe":
        os.mkfifo(tmp_path / "pipe")
    with pytest.raises(NocrossError, match=f"cannot write .*{cause}"):
        write(tmp_path / name)


def test_the_check_leaves_nothing_behind_and_tells_of_a_file_to_be_replaced(tmp_path):
    path = tmp_path / "new" / ("x" * 255)
    assert require_writable(path) is False
    assert list(tmp_path.iterdir()) == []
    write_text(path, "kept")
    assert require_writable(path) is True
    assert [file.read_text() for file in path.parent.iterdir()] == ["kept"]


def test_reading_takes_the_memory_of_the_file_and_not_of_its_limit(tmp_path):
    short, long = tmp_path / "short", tmp_path / "long"
    short.write_bytes(content := os.urandom(3 * 2**20))
    with long.open("wb") as file:
        file.truncate(2**30 + 1)
    tracemalloc.start()
    try:
        assert read_bytes(short, 2**30) == read_bytes(short, len(content)) == content
        with pytest.raises(NocrossError, match="larger than the limit of 1024 MiB"):
            read_bytes(long, 2**30)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


@needs_posix("/dev/zero")
def test_a_stream_with_no_end_is_refused():
    with pytest.raises(NocrossError, match="larger than the limit of 2 MiB"):
        read_bytes(Path("/dev/zero"), 2**21)


@pytest.mark.parametrize("data", ["g7".encode("utf-16-le"), "g7".encode("utf-16")[:-1], b"PK\0"])
def test_what_cannot_be_decoded_is_refused_with_the_fix(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(NocrossError, match="no byte-order mark; save it as UTF-8"):
        read_text(tmp_path / "file", 100)


@pytest.mark.parametrize("text", ["new", None])
def test_a_file_that_a_reader_holds_open_for_a_while_is_replaced_or_removed(tmp_path, text):
    path = tmp_path / "policy.onnx"
    path.write_text("old")
    closing = threading.Timer(0.3, path.open().close)
    closing.start()
    if text:
        write_text(path, text)
    else:
        remove_file(path)
    closing.join()
    assert [file.read_text() for file in tmp_path.iterdir()] == ([text] if text else [])


@needs_windows
def test_a_file_that_is_never_let_go_is_named_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PATIENCE_SECONDS", 0.1)
    path = tmp_path / "policy.onnx"
    path.write_text("old")
    with path.open(), pytest.raises(NocrossError, match="another program keeps it open"):
        write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@needs_windows
def test_a_missing_drive_is_named():
    drives = (f"{letter}:" for letter in string.ascii_uppercase[3:])
    missing = next(drive for drive in drives if not Path(f"{drive}/").exists())
    with pytest.raises(NocrossError, match=f"there is no drive {missing}"):
        require_writable(Path(f"{missing}/runs/game.json"))
