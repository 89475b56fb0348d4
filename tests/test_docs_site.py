"""The site that `make docs` builds, whose generated parts are read from the source unimported."""

import importlib
import json
import re
import shutil
import subprocess
import sys
from ast import literal_eval
from html import unescape
from pathlib import Path

import pytest

from nocross.cli.main import COMMANDS
from nocross.train import AlphaZeroConfig, PpoConfig

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent


def build(root, site):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", site]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    built = build(ROOT, folder := tmp_path_factory.mktemp("site"))
    assert built.returncode == 0, built.stderr
    return folder


def read(path):
    return path.read_text(encoding="utf-8")


def test_search_finds_every_public_name_and_command(site):
    entries = json.loads(read(site / "search/search_index.json"))["docs"]
    texts = {entry["location"]: entry["text"] for entry in entries}
    for suffix in ("", ".export", ".networks", ".play", ".sb3", ".train", ".viz"):
        module = importlib.import_module(f"nocross{suffix}")
        assert {f"api/#{module.__name__}.{name}" for name in module.__all__} <= texts.keys()
    listed = re.findall(r"nocross ([a-z]+)", texts["api/#commands"])
    assert {command.__name__ for command in COMMANDS} <= set(listed)


def test_the_settings_page_gives_the_values_that_a_run_gets(site):
    shared, *own = (
        re.findall(r"<tr>\n((?:<td><code>[^<]+</code></td>\n)+)", table)
        for table in read(site / "settings/index.html").split("<tbody>")[1:]
    )
    for column, schema in enumerate((PpoConfig, AlphaZeroConfig)):
        shown = {}
        for row in shared + own[column]:
            name, *values = re.findall("<code>(.+?)</code>", unescape(row))
            shown[name] = literal_eval(values[column % len(values)])
        assert shown == dict(schema())


def test_links_stay_in_the_site_and_nothing_loads_from_elsewhere(site):
    for page in site.glob("**/index.html"):
        for tag, link in re.findall(r'<(\w+)\s[^>]*?(?:href|src)="([^"#]+)', read(page)):
            is_outside = re.match(r"\w+:|//", link)
            assert tag == "a" if is_outside else (page.parent / link).exists(), (page, link)
    assert "SelfPlayPPO" in read(site / "repository/examples/quickstart.py/index.html")


def test_a_broken_link_or_a_missing_docstring_fails_the_build(tmp_path):
    for name in ("docs/hooks", "nocross"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("static"))
    config = re.sub(r"^nav:\n(  .*\n)+", "", read(ROOT / "mkdocs.yml"), flags=re.MULTILINE)
    (tmp_path / "mkdocs.yml").write_text(config)
    (tmp_path / "README.md").write_text("[a](docs/page.md#nowhere)")
    (tmp_path / "docs/page.md").write_text("[b](../examples/gone.py)\n\n<!-- settings -->")
    settings = tmp_path / "nocross/train/settings.py"
    settings.write_text(read(settings).replace('"""The discount."""', ""), encoding="utf-8")
    built = build(tmp_path, tmp_path / "site")
    assert built.returncode == 1
    for fault in ("#nowhere", "gone.py", "PpoConfig.gamma"):
        assert fault in built.stderr
