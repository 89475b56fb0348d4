"""The examples in the package's docstrings run, and each main public call has one."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest

import nocross

ROOT = Path(__file__).parent.parent
MAIN_CALLS = [
    "Game",
    "NoCrossLinesEnv",
    "analyse",
    "encode",
    "load_game",
    "make_agent",
    "match",
    "solve",
]


def modules_with_examples():
    """Return the names of the modules whose source has a doctest, without importing any."""
    names = []
    for path in sorted(ROOT.glob("nocross/**/*.py")):
        if ">>> " in path.read_text(encoding="utf-8"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            names.append(".".join(parts).removesuffix(".__init__"))
    return names


@pytest.mark.parametrize("module_name", modules_with_examples())
def test_examples_in_docstrings_run(module_name, tmp_path_factory, monkeypatch):
    module = importlib.import_module(module_name)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    report = []
    # With no globals, an example must import what it uses, as it must for a reader who copies it.
    for docstring in doctest.DocTestFinder().find(module, globs={}):
        if docstring.examples:
            monkeypatch.chdir(tmp_path_factory.mktemp("doctest"))
            runner.run(docstring, out=report.append)
    assert runner.tries > 0, "the source has an example that doctest does not find"
    assert runner.failures == 0, "".join(report)


@pytest.mark.parametrize("name", MAIN_CALLS)
def test_a_main_call_has_an_example(name):
    docstring = inspect.getdoc(getattr(nocross, name))
    assert doctest.DocTestParser().get_examples(docstring)
