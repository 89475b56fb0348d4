"""The manual's examples run, and its links, anchors, excerpts and commands are real."""

import inspect
import pkgutil
import re
import textwrap
from ast import literal_eval
from dataclasses import fields
from pathlib import Path

import pytest

from nocross.encoding.rewards import TERMS, term_weights
from nocross.envs.options import EnvOptions

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK_PAGES = [page for page in PAGES if page.name != "ideas.md"]  # it has a test of its own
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


@pytest.mark.parametrize("page", QUICK_PAGES, ids=lambda page: page.name)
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
    for name in re.findall(r"`(?:python )?(\w+/[\w/-]+\.(?:py|toml|js))\b", prose(page)):
        assert any((ROOT / top / name).exists() for top in ("", "nocross", "nocross/web/static"))


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


def test_the_table_of_env_options_gives_each_one_with_its_default():
    table = read(ROOT / "docs/environment.md").partition("## Options")[2].partition("\n## ")[0]
    shown = {}
    for keywords, values in re.findall(r"^\| (`.+?) \| (.+?) \|", table, re.MULTILINE):
        names = re.findall(r"\w+", keywords)
        for name, value in zip(names, values.split("; " if ";" in values else ", "), strict=False):
            shown[name] = value.partition(",")[0].strip("`").replace('"', "'")
    assert shown.keys() == {field.name for field in fields(EnvOptions)}
    del shown["reward_weights"]  # an example
    options = EnvOptions()
    defaults = {name: getattr(options, name) for name in shown} | {"seat": 0}
    assert {name: literal_eval(value) for name, value in shown.items()} == defaults


def test_the_table_of_rewards_gives_the_real_weights():
    rows = re.findall(
        r"^\| `(\w+)` \| `?([−+\d.]+)[^|]*\| `?([−+\d.]+)[^|]*\|",
        read(ROOT / "docs/environment.md").partition("## Rewards")[2],
        re.MULTILINE,
    )
    for column, both_seats in ((1, False), (2, True)):
        weights = dict(zip(TERMS[:-1], term_weights("shaped", None, both_seats), strict=False))
        assert {row[0]: float(row[column].replace("−", "-")) for row in rows} == weights


@pages
def test_calls_that_are_named_exist_and_take_the_keywords_shown(page):
    for name, arguments in re.findall(r"`(nocross(?:\.\w+)+)(?:\((.*?)\))?`", prose(page)):
        if name == "nocross.json":  # a file
            continue
        call = pkgutil.resolve_name(name)
        if keywords := re.findall(r"(\w+)=", arguments):
            inspect.signature(call).bind_partial(**dict.fromkeys(keywords))
