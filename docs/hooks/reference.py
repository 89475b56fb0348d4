"""The generated parts of the manual: the commands, the Python API and the training settings.

They are read from the source, which is never imported. Whatever lacks a docstring fails the build.
"""

import logging
import re
from ast import literal_eval
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).parents[2]

# What these packages export is public, and so are these names and the types of all their results.
PACKAGES = ("train", "export", "networks", "sb3", "viz", "play")
OTHER_NAMES = (
    "game.records.parse_moves",
    "game.records.read_records",
    "game.records.write_records",
    "game.record.Record",
    "render.svg.board_svg",
    "envs.vector.NoCrossLinesVectorEnv",
    "encoding.steps.legal_steps",
    "pettingzoo.env",
    "openspiel.as_bot",
    "openspiel.BotAgent",
    "openspiel.to_game",
    "openspiel.to_state",
    "web.site.make_site",
    "web.folder.write_site",
    "web.server.SiteServer",
)
OPAQUE = ("EnvState", "NativeVecEnv", "Settings", "Step")  # results whose parts are internal
SECTIONS = {  # a name goes by the layer that defines it
    "Games": ("game", "render"),
    "Environments": ("envs", "encoding", "pettingzoo"),
    "Training and exporting": ("train", "export", "networks", "inference", "sb3"),
    "Playing and measuring": ("agents", "arena", "experiments", "openspiel"),
    "Studying games": ("study", "search"),
    "Pictures, windows and the browser": ("viz", "play", "web"),
    "Errors": ("support",),
}

log = logging.getLogger("mkdocs.hooks.reference")


class FieldComments(griffe.Extension):
    """The comment beside a field is its docstring."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        comment = re.search(r"  # (?!noqa|type:)(.+)", attr.source)
        if comment and not attr.docstring:
            attr.docstring = griffe.Docstring(f"{comment[1][0].upper()}{comment[1][1:]}.")


def _explanation(item: Any) -> str:
    if not item.docstring:
        log.warning("%s is public and has no docstring", item.path)
    return item.docstring.value.replace("\n", " ") if item.docstring else ""


def _table(rows: list[list[str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def commands(package: griffe.Module) -> str:
    rows = [["Command", "What it does"]]
    for name in literal_eval(str(package["cli.main._NAMES"].value)).split():
        summary = _explanation(package[f"cli.{name}.{name}"]).partition("  ")[0]
        rows.append([f"`nocross {name}`", summary])
    return f"## Commands\n\n{_table(rows)}"


def _public(package: griffe.Module) -> Iterator[Any]:
    stub = (ROOT / "nocross/__init__.pyi").read_text(encoding="utf-8")
    names = re.findall(r"^from \.\w\S* import (\w+)", stub, re.MULTILINE)
    names += [f"{module}.{name}" for module in PACKAGES for name in package[module].exports]
    return (package[name] for name in [*names, *OTHER_NAMES])


def _fields(item: Any) -> list[Any]:
    """A result's fields, the properties, and whatever else of a class is explained."""
    if not item.is_class or "Settings" in map(str, item.bases):  # those have a page of their own
        return []
    is_result = "dataclass" in item.labels or "NamedTuple" in map(str, item.bases)
    return [
        member
        for name, member in item.members.items()
        if name[0] != "_"
        and (
            member.docstring or (member.is_attribute if is_result else "property" in member.labels)
        )
    ]


def _result_types(package: griffe.Module, item: Any) -> Iterator[Any]:
    parts = [item, *_fields(item)]
    for annotation in (getattr(part, "annotation", None) for part in parts):
        for name in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
            path = getattr(name, "canonical_path", "")
            if path.startswith("nocross.") and package[path.removeprefix("nocross.")].is_class:
                yield package[path.removeprefix("nocross.")]


def reference(package: griffe.Module) -> str:
    public = {item.canonical_path: item for item in _public(package)}
    entries: dict[str, Any] = {}

    def add(item: Any) -> None:
        entries[item.canonical_path] = item
        for result in _result_types(package, item):
            is_known = result.canonical_path in public or result.canonical_path in entries
            if not is_known and result.name not in OPAQUE:
                add(result)

    for item in public.values():
        _explanation(item)
        add(item)
    text = {title: f"\n## {title}\n\n" for title in SECTIONS}
    titles = {layer: title for title, layers in SECTIONS.items() for layer in layers}
    for path, item in entries.items():
        options = {
            "members": [field.name for field in _fields(item)] or False,
            "show_root_full_path": path in public,
            "merge_init_into_class": path in public,
        }
        text[titles[path.split(".")[1]]] += f"::: {item.path}\n    options: {options}\n\n"
    return "".join(text.values())


def settings(package: griffe.Module) -> str:
    shared, ppo, alphazero = (
        package[f"train.settings.{name}"] for name in ("Settings", "PpoConfig", "AlphaZeroConfig")
    )

    def names(schema: Any) -> list[str]:
        fields = schema.attributes.items()
        return [name for name, field in fields if field.annotation and field.value is not None]

    def default(name: str, schema: Any) -> str:
        value = schema.all_members[name].value
        if isinstance(value, griffe.ExprAttribute):  # such as Rules.n
            value = package[value.canonical_path.removeprefix("nocross.")].value
        return f"`{value}`".replace("'", '"')

    def meaning(name: str, schema: Any) -> str:
        text = _explanation(field := schema[name])
        if choices := re.fullmatch(r"Literal\[(.+)\]", str(field.annotation)):
            text += " One of " + choices[1].replace("'", "`") + "."
        if schema is shared and name in alphazero.members and alphazero[name].docstring:
            text += f" AlphaZero: {_explanation(alphazero[name])}"
        return text

    rows = [["Setting", "PPO", "AlphaZero", "Meaning"]]
    for name in names(shared):
        rows.append([f"`{name}`", default(name, ppo), default(name, alphazero)])
        rows[-1].append(meaning(name, shared))
    text = (
        "## Both algorithms\n\nThe defaults are those of the presets `quick` and `alphazero` at "
        "their own budgets. [A larger budget](training.md#the-budget) changes some.\n\n"
    )
    text += _table(rows)
    for title, schema in (("PPO", ppo), ("AlphaZero", alphazero)):
        own = [name for name in names(schema) if name not in shared.members]
        rows = [[f"`{name}`", default(name, schema), meaning(name, schema)] for name in own]
        text += f"\n## {title}\n\n{_table([['Setting', 'Default', 'Meaning'], *rows])}"
    return text


def on_page_markdown(markdown: str, **_: object) -> str:
    parts = {f"<!-- {part.__name__} -->": part for part in (commands, reference, settings)}
    if marks := [mark for mark in parts if mark in markdown]:
        package = griffe.load("nocross", search_paths=[ROOT], allow_inspection=False)
        for mark in marks:
            markdown = markdown.replace(mark, parts[mark](package))
    return markdown
