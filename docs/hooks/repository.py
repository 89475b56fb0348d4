"""Links that leave docs/ work in the site as they do in the repository.

The README becomes the first page, and every other file or folder that is linked to gets a page.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
CODE_OR_LINK = re.compile(r"^```.*?^```|\]\((?!\w+:)([^)#\s]+)", re.DOTALL | re.MULTILINE)
LANGUAGES = {".py": "python", ".toml": "toml", ".json": "json", ".js": "js", ".txt": "", "": ""}
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"

_sources: dict[str, Path] = {}  # by a page's place in the site, the file that its links start from


def _is_shown(path: Path) -> bool:
    """Return whether the file or folder becomes a page. Any other file is copied as it is."""
    return path.is_dir() or path.suffix in (".md", *LANGUAGES)


def _place(path: Path) -> str:
    """Return where a file or folder of the repository goes in the site."""
    name = path.relative_to(ROOT).as_posix()
    if name.startswith("docs/"):
        return name.removeprefix("docs/")
    if path.suffix == ".md":
        return "index.md" if name == "README.md" else name
    return f"repository/{name}.md" if _is_shown(path) else f"repository/{name}"


def _as_markdown(path: Path) -> str:
    title = f"{UNSEARCHED}# `{path.relative_to(ROOT).as_posix()}`\n\n"
    if path.is_dir():
        names = sorted(child.name for child in path.iterdir() if child.is_file())
        return title + "".join(f"- [`{name}`]({path.name}/{name})\n" for name in names)
    text = path.read_text(encoding="utf-8")
    return text if path.suffix == ".md" else f"{title}````{LANGUAGES[path.suffix]}\n{text}\n````\n"


def _target(link: re.Match[str], source: Path) -> Path | None:
    """Return the linked file, or None for a block of code. MkDocs itself reports a broken link."""
    if link[1] is None:
        return None
    path = (source.parent / link[1]).resolve()
    return path if path.exists() and path.is_relative_to(ROOT) else None


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the README to the site, and every file or folder that a chain of links leads to."""
    _sources.clear()
    waiting = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for path in waiting:
        place = _place(path)
        if place in _sources:
            continue
        _sources[place] = path
        text = _as_markdown(path) if _is_shown(path) else ""
        if place not in files.src_uris:
            files.append(File.generated(config, place, content=text or path.read_bytes()))
        targets = [_target(link, path) for link in CODE_OR_LINK.finditer(text)]
        waiting += [target for target in targets if target is not None]
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Point the page's links at their targets' places in the site."""
    place = page.file.src_uri

    def relinked(link: re.Match[str]) -> str:
        if target := _target(link, _sources[place]):
            return "](" + posixpath.relpath(_place(target), posixpath.dirname(place) or ".")
        return link[0].replace("```python excerpt", "```python")  # the tests' mark

    return CODE_OR_LINK.sub(relinked, markdown)
