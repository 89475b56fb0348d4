"""What `import nocross` does, and what it leaves for later."""

import os
import re
import subprocess
import sys

import pytest

import nocross

from common import ROOT


@pytest.mark.parametrize(("chosen", "expected"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_telemetry_is_off_before_onnxruntime_starts_unless_the_user_chose(chosen, expected):
    code = (
        "import os, sys, nocross;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    out = subprocess.check_output([sys.executable, "-c", code], env=unset | chosen, text=True)
    assert out.split() == [expected, "False"]


def test_public_names_load_on_first_use_and_need_no_extra():
    code = (
        "import sys; sys.modules['pettingzoo'] = None; import inspect, nocross;"
        "print('numba' in sys.modules); from nocross import *; inspect.getmembers(nocross);"
        "print(Game(Rules(n=3)).rules.points, {'torch', 'matplotlib'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert out.split() == ["False", "9", "set()"]


def test_the_changelog_and_the_citation_have_the_version():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.search(r"^## (.+)", changelog, re.MULTILINE)[1] == nocross.__version__
    assert f"\nversion: {nocross.__version__}\n" in (ROOT / "CITATION.cff").read_text()
