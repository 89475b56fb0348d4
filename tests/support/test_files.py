"""Refusing an output before the work, and writing it whole."""

import os

import pytest

from nocross.support.errors import NocrossError
from nocross.support.files import require_writable, write_text


@pytest.mark.parametrize("write", [require_writable, lambda path: write_text(path, "")])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("x" * 300, "name too long"),
        ("new/" + "x" * 300, "name too long"),
        ("new/" + "x" * 300 + "/game.json", "name too long"),
        ("file/new/game.json", "Not a directory"),
        (".", "it is a folder"),
        ("pipe", "not an ordinary file"),
    ],
    ids=lambda text: text[:20],
)
def test_a_path_that_cannot_be_written_is_refused(tmp_path, write, name, cause):
    (tmp_path / "file").touch()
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
