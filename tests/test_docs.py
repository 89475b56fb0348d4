"""The manual's examples run, and its links, anchors, excerpts and commands are real."""

import importlib
import inspect
import pkgutil
import re
import textwrap
from dataclasses import fields
from pathlib import Path

import pytest

from nocross.cli.main import COMMANDS
from nocross.envs.options import EnvOptions
from nocross.train.settings import TrainConfig

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
API = ROOT / "docs" / "api.md"
CODE_BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page, *kinds):
    return [code for kind, code in CODE_BLOCK.findall(read(page)) if kind in kinds]


def prose(page):
    return CODE_BLOCK.sub("", read(page))


def anchors(page):
    """The headings' anchors, as GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def is_excerpt(code, source):
    """Whether the code is consecutive lines of the source, whose structure it then shares."""
    length, lines = len(code.splitlines()), source.splitlines(keepends=True)
    runs = ("".join(lines[start : start + length]) for start in range(len(lines)))
    return textwrap.dedent(code) in map(textwrap.dedent, runs)


@pages
def test_links_and_anchors_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_broken_link_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "## `nocross rate`: who's best?\n```sh\n# comment\n```\n"
        "[a](#nocross-rate-whos-best) [b](page.md#gone) [c](#comment) [d](gone.md) [e](page.md)"
    )
    assert broken_links(page) == ["page.md#gone", "#comment", "gone.md"]


@pages
def test_excerpts_come_whole_from_an_example(page):
    """`make test-integrations` runs the examples themselves."""
    examples = [read(path) for path in ROOT.glob("examples/*.py")]
    for code in blocks(page, "python excerpt"):
        assert any(is_excerpt(code, source) for source in examples), code


def test_an_excerpt_with_code_after_a_return_is_noticed():
    source = "def make():\n    return 1\n\n\nif main:\n    run(make)\n"
    assert is_excerpt("def make():\n    return 1\n", source)
    assert is_excerpt("run(make)\n", source)
    assert not is_excerpt("def make():\n    return 1\n\n    run(make)\n", source)


@pages
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


@pages
def test_commands_have_the_flags_shown(page, cli):
    shown = {}
    for name, rest in re.findall(r"(?:^|`|\$ )nocross ([a-z]+)([^`#\n]*)", read(page), re.M):
        shown.setdefault(name, set()).update(re.findall(r"--[a-z-]+", rest))
    for name, flags in shown.items():
        if flags:
            assert flags - set(re.findall(r"--[a-z-]+", cli(name, "--help").out)) == set(), name


@pages
def test_source_files_that_are_named_exist(page):
    for name in re.findall(r"`(?:python )?(\w+/[\w/]+\.(?:py|toml))\b", prose(page)):
        assert (ROOT / name).exists() or (ROOT / "nocross" / name).exists(), name


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


def test_every_setting_and_env_option_is_documented():
    for names, documented_in in (
        (TrainConfig.model_fields, ["training.md", "alphazero.md"]),
        ([field.name for field in fields(EnvOptions)], ["environment.md"]),
    ):
        text = "".join(read(ROOT / "docs" / page) for page in documented_in)
        assert [name for name in names if f"`{name}`" not in text] == []


def test_the_api_page_shows_real_calls_with_their_real_arguments():
    for name, arguments in re.findall(r"`(nocross\.[\w.]+)(?:\((.*?)\))?`", prose(API)):
        call = pkgutil.resolve_name(name)
        if shown := set(re.findall(r"(?<![*\w])\w+", arguments)):
            assert shown <= set(inspect.signature(call).parameters), name


def test_the_api_page_has_every_public_name_and_every_command():
    text = prose(API)
    modules = ["", ".export", ".networks", ".play", ".sb3", ".train", ".viz"]
    for module in (importlib.import_module(f"nocross{name}") for name in modules):
        names = [f"{module.__name__}.{name}" for name in module.__all__]
        assert [name for name in names if not re.search(f"`{name}[`(]", text)] == []
    assert [
        command.__name__ for command in COMMANDS if f"| `{command.__name__}` |" not in text
    ] == []
