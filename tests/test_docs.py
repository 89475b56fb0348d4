"""The manual's examples run, and its links, anchors, excerpts and commands are real."""

import inspect
import pkgutil
import re
import runpy
import textwrap
from ast import literal_eval
from dataclasses import fields
from pathlib import Path

import pytest

from nocross.encoding.rewards import named_weights
from nocross.envs.options import EnvOptions

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES_WITH_EXAMPLES = [  # and ideas.md, which has a slow test of its own
    "../README.md",
    "agents.md",
    "alphazero.md",
    "datasets.md",
    "engines.md",
    "environment.md",
    "experiments.md",
    "integrations.md",
    "original-scripts.md",
    "ratings.md",
    "records.md",
    "rules.md",
    "solver.md",
    "study.md",
    "training.md",
    "validator.md",
    "web.md",
]
CODE_BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page, *kinds):
    return [code for kind, code in CODE_BLOCK.findall(read(page)) if kind in kinds]


def prose(page):
    return CODE_BLOCK.sub("", read(page))


def anchors(page):
    """Return the headings' anchors, as GitHub makes them."""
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
    """Return whether the code is consecutive lines of the source, apart from a shared indent."""
    length = len(code.splitlines())
    lines = source.splitlines(keepends=True)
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


@pytest.mark.parametrize("name", PAGES_WITH_EXAMPLES)
def test_examples_run(name, tmp_path, monkeypatch):
    examples = blocks(ROOT / "docs" / name, "python")
    assert examples, f"{name} has lost its examples"
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    for code in examples:
        exec(compile(code, name, "exec"), names)


def test_no_page_has_examples_that_are_not_run():
    with_examples = {page.name for page in PAGES if blocks(page, "python")}
    assert with_examples == {Path(name).name for name in PAGES_WITH_EXAMPLES} | {"ideas.md"}


@pytest.fixture(scope="module")
def generator():
    """The names in the script that writes the API page and the settings page."""
    return runpy.run_path(str(ROOT / "docs/write_reference.py"))


def test_the_api_page_and_the_settings_page_are_current(generator):
    current = generator["current_pages"]()
    stale = [page.name for page, text in current.items() if read(page) != text]
    assert stale == [], "run `python docs/write_reference.py`"


def test_every_section_of_a_docstring_reaches_the_api_page(generator):
    docstring = """Play a match.

    Args:
        games: How many to play, which
            must be even: each opening is played twice.
        **options: The rest.

    Returns:
        The result: a `Match`.

    Raises:
        NocrossError: If a spec is bad.
        NocrossError: If `games` is odd.

    Examples:
        Two games:

        >>> match(2).games  # doctest: +ELLIPSIS
        2

    Words after the sections."""
    assert generator["docstring_markdown"](inspect.cleandoc(docstring)).split("\n\n") == [
        "Play a match.",
        "**Arguments**",
        "- `games`: How many to play, which must be even: each opening is played twice.\n"
        "- `**options`: The rest.",
        "**Returns:** The result: a `Match`.",
        "**Raises**",
        "- `NocrossError`: If a spec is bad. If `games` is odd.",
        "**Example**",
        "Two games:",
        "```pycon\n>>> match(2).games\n2\n```",
        "Words after the sections.",
    ]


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
        weights = named_weights("shaped", None, both_seats)
        assert {row[0]: float(row[column].replace("−", "-")) for row in rows} == weights


@pages
def test_calls_that_are_named_exist_and_take_the_keywords_shown(page):
    for name, arguments in re.findall(r"`(nocross(?:\.\w+)+)(?:\((.*?)\))?`", prose(page)):
        if name == "nocross.json":  # a file
            continue
        call = pkgutil.resolve_name(name)
        if keywords := re.findall(r"(\w+)=", arguments):
            inspect.signature(call).bind_partial(**dict.fromkeys(keywords))
