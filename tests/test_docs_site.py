"""The site that `make docs` builds can be searched, and its links lead somewhere."""

import importlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nocross.cli.main import COMMANDS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent


def build(root, site):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", site]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    built = build(ROOT, folder)
    assert built.returncode == 0, built.stderr
    return folder


def read(path):
    return path.read_text(encoding="utf-8")


def test_search_finds_every_public_name_and_command(site):
    entries = json.loads(read(site / "search/search_index.json"))["docs"]
    texts = {entry["location"]: entry["text"] for entry in entries}
    for suffix in ("", ".export", ".networks", ".play", ".sb3", ".train", ".viz"):
        module = importlib.import_module(f"nocross{suffix}")
        for name in module.__all__:
            anchor = f"{module.__name__}{name}".replace(".", "").lower()
            assert f"api/#{anchor}" in texts
    listed = re.findall(r"nocross ([a-z]+)", texts["api/#commands"])
    assert {command.__name__ for command in COMMANDS} <= set(listed)


def test_links_stay_in_the_site_and_nothing_loads_from_elsewhere(site):
    for page in site.glob("**/index.html"):
        for tag, link in re.findall(r'<(\w+)\s[^>]*?(?:href|src)="([^"#]+)', read(page)):
            if re.match(r"\w+:|//", link):  # another host
                assert tag == "a", (page, link)
            else:
                assert (page.parent / link).exists(), (page, link)
    assert "SelfPlayPPO" in read(site / "repository/examples/quickstart.py/index.html")


def test_a_broken_link_fails_the_build(tmp_path):
    shutil.copytree(ROOT / "docs/hooks", tmp_path / "docs/hooks")
    config = re.sub(r"^nav:\n(  .*\n)+", "", read(ROOT / "mkdocs.yml"), flags=re.MULTILINE)
    (tmp_path / "mkdocs.yml").write_text(config)
    (tmp_path / "README.md").write_text("[a](docs/page.md#nowhere)")
    (tmp_path / "docs/page.md").write_text("[b](../examples/gone.py)")
    built = build(tmp_path, tmp_path / "site")
    assert built.returncode == 1
    assert "#nowhere" in built.stderr
    assert "gone.py" in built.stderr
