"""The manual's Python examples run, its links lead somewhere, and it names every setting."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from nocross.envs.options import EnvOptions
from nocross.train.settings import TrainConfig

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    examples = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("examples/*.py"))
    known_lines, names = {line.strip() for line in examples.splitlines()}, {}
    for marker, code in re.findall(r"```python( excerpt)?\n(.*?)```", text, re.DOTALL):
        if marker:  # of an example, which `make test-integrations` runs
            assert {line.strip() for line in code.splitlines()} <= known_lines
        else:
            exec(compile(code, page.name, "exec"), names)


def test_every_setting_and_env_option_is_documented():
    for pages, names in {
        ("training.md", "alphazero.md"): TrainConfig.model_fields,
        ("environment.md",): [field.name for field in fields(EnvOptions)],
    }.items():
        text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
        assert [name for name in names if f"`{name}`" not in text] == []
