"""Write the generated parts of docs/api.md and docs/settings.md.

Run `python docs/write_reference.py` after changing a public docstring, a signature or a setting.
Each page keeps its own text down to the comment in `MARK`, and everything below is replaced.
"""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import griffe

from nocross.cli.main import COMMANDS
from nocross.train import AlphaZeroConfig, PpoConfig

ROOT = Path(__file__).parents[1]
MARK = "<!-- `python docs/write_reference.py` writes the rest of this page from the source. -->"
LINE_LENGTH = 100

# Public are the names of nocross/__init__.pyi, those that these packages export, OTHER_NAMES, and
# the types of all their results.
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
OPAQUE = ("EnvState", "NativeVecEnv", "Settings", "Step", "Table")  # results with internal parts
EXPORTED_RESULTS = ("Analysis", "Exported", "GroupResult", "Progress", "TrainResult")
INTERNAL_METHODS = (  # which other parts of nocross, Gymnasium or SB3 call
    "NoCrossLinesVectorEnv.close_extras",
    "Recipe.differences",
    "SelfPlayPPO.collect_rollouts",
    "SelfPlayPPO.dump_logs",
    "SelfPlayPPO.train",
    "TwoBranchNetwork.features",
    "TwoBranchNetwork.gather",
    "TwoBranchNetwork.on_moves",
)
CHAPTERS = {  # a name goes by the layer that defines it
    "Games": ("game", "render"),
    "Environments": ("envs", "encoding", "pettingzoo"),
    "Training and exporting": ("train", "export", "networks", "inference", "sb3"),
    "Playing and measuring": ("agents", "arena", "experiments", "openspiel"),
    "Studying games": ("study", "search"),
    "Pictures, windows and the browser": ("viz", "play", "web"),
    "Errors": ("support",),
}

# A Google-style section is a title on a line of its own, and the indented lines after it.
SECTION = re.compile(r"^([A-Z]\w+(?: Args)?):\n((?: +.*\n|\n)+)", re.MULTILINE)
LIST_TITLES = {"Args": "Arguments", "Keyword Args": "Keywords", "Raises": "Raises"}
EXAMPLE = re.compile(r"^>>>.*\n(?:.+\n)*(?:\n+>>>.*\n(?:.+\n)*)*", re.MULTILINE)
DOCTEST_FLAGS = re.compile(r" +# doctest:.*")

Definition = Any  # a module, class, function or attribute, as griffe has read it from the source


class FieldComments(griffe.Extension):
    """Takes the comment beside a field as its docstring."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        """Give the field its comment as a sentence, unless it has a docstring."""
        comment = re.search(r"  # (?!noqa|type:)(.+)", attr.source)
        if comment and not attr.docstring:
            sentence = comment[1].removesuffix(".")
            attr.docstring = griffe.Docstring(f"{sentence[0].upper()}{sentence[1:]}.")


def read_source() -> griffe.Module:
    """Return the package's definitions, with their signatures and docstrings."""
    extensions = griffe.load_extensions(FieldComments)
    return griffe.load(
        "nocross", search_paths=[ROOT], extensions=extensions, allow_inspection=False
    )


def _find(package: griffe.Module, path: str) -> Definition:
    """Return what a path below `nocross` stands for, wherever that is defined."""
    found = package[path.removeprefix("nocross.")]
    if found.is_module and found.name in found.members:  # a call in the file of its name
        found = found[found.name]
    return found.final_target if found.is_alias else found


def _docstring(item: Definition) -> str:
    return item.docstring.value if item.docstring else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        _one_line(text),
        LINE_LENGTH,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = []
    for row in [header, ["---"] * len(header), *rows]:
        cells = [cell.replace("|", r"\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _named_list(title: str, entries: dict[str, str]) -> str:
    lines = [f"**{title}**", ""]
    for name, text in entries.items():
        entry = f"- `{name}`: {text}" if text else f"- `{name}`"
        lines.append(_wrapped(entry, indent="  "))
    return "\n".join(lines)


# Docstrings


def _parts(docstring: str) -> Iterator[tuple[str, str]]:
    """Yield each part's title and text, in order. Plain prose has an empty title."""
    prose, *rest = SECTION.split(f"{docstring}\n")
    yield "", prose
    for title, body, prose in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield title, textwrap.dedent(body)
        yield "", prose


def _entries(section: str) -> dict[str, str]:
    """Return the `name: text` entries of a section. A repeated name gets all of its texts."""
    entries: dict[str, str] = {}
    for entry in re.split(r"\n(?=\S)", section.strip()):
        name, _, text = entry.partition(":")
        earlier = entries.get(name, "")
        entries[name] = _one_line(f"{earlier} {text}")
    return entries


def _fenced(example: re.Match[str]) -> str:
    code = DOCTEST_FLAGS.sub("", example[0])
    return f"```pycon\n{code}```\n"


def docstring_markdown(docstring: str) -> str:
    """Return a Google-style docstring as Markdown, less its `Attributes`, which join the fields."""
    blocks = []
    for title, text in _parts(docstring):
        if not title:
            blocks.append(text)
        elif title in LIST_TITLES:
            blocks.append(_named_list(LIST_TITLES[title], _entries(text)))
        elif title in ("Example", "Examples"):
            blocks += ["**Example**", EXAMPLE.sub(_fenced, text)]
        elif title != "Attributes":
            blocks.append(_wrapped(f"**{title}:** {text}"))
    return "\n\n".join(block.strip() for block in blocks if block.strip())


# Signatures


def _default_text(default: Any) -> str:
    """Return a default as it is written, but with a plain constant's value in place of its name."""
    text = str(default)
    is_name = isinstance(default, griffe.ExprName | griffe.ExprAttribute)
    if is_name and default.canonical_path.startswith("nocross."):
        value = pkgutil.resolve_name(default.canonical_path)
        if isinstance(value, int | float | str):
            text = repr(value)
    return text.replace("'", '"')


def _parameter_texts(item: Definition) -> list[str]:
    kinds = griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}
    texts = []
    takes_positional = True
    for parameter in item.parameters:
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is kinds.keyword_only and takes_positional:
            texts.append("*")
        if parameter.kind in (kinds.keyword_only, kinds.var_positional):
            takes_positional = False
        text = stars.get(parameter.kind, "") + parameter.name
        if parameter.annotation is not None:
            text += f": {parameter.annotation}"
        if parameter.default is not None and parameter.kind not in stars:
            text += f" = {_default_text(parameter.default)}"
        texts.append(text)
    return texts


def _signature(name: str, item: Definition) -> str:
    parameters = _parameter_texts(item)
    result = f" -> {item.returns}" if item.is_function else ""
    text = f"{name}({', '.join(parameters)}){result}"
    if len(text) > LINE_LENGTH:
        lines = "".join(f"    {parameter},\n" for parameter in parameters)
        text = f"{name}(\n{lines}){result}"
    return f"```py\n{text}\n```"  # not `python`, which marks the examples that the tests run


# The API page


def _public_names(package: griffe.Module) -> list[str]:
    stub = (ROOT / "nocross/__init__.pyi").read_text(encoding="utf-8")
    names = re.findall(r"^from \.\w\S* import (\w+)", stub, re.MULTILINE)
    for subpackage in PACKAGES:
        names += [f"{subpackage}.{name}" for name in package[subpackage].exports]
    return [f"nocross.{name}" for name in [*names, *OTHER_NAMES]]


def _is_config(item: Definition) -> bool:
    """Return whether this is a class of training settings, which have a page of their own."""
    return item.name in (PpoConfig.__name__, AlphaZeroConfig.__name__)


def _is_record(item: Definition) -> bool:
    return "dataclass" in item.labels or "NamedTuple" in map(str, item.bases)


def _members(item: Definition) -> list[Definition]:
    """Return a class's public fields, its properties, and its other members that are explained."""
    if not item.is_class or _is_config(item):
        return []
    members = []
    for name, member in item.members.items():
        if name.startswith("_") or member.is_alias or f"{item.name}.{name}" in INTERNAL_METHODS:
            continue
        is_field = _is_record(item) and member.is_attribute
        if is_field or member.docstring or "property" in member.labels:
            members.append(member)
    return members


def _result_types(package: griffe.Module, item: Definition) -> Iterator[Definition]:
    """Yield the package's classes that a call returns, or that a class holds or returns."""
    for part in [item, *_members(item)]:
        annotation = getattr(part, "annotation", None)
        if not isinstance(annotation, griffe.Expr):
            continue
        for name in annotation.iterate(flat=True):
            path = getattr(name, "canonical_path", "")
            if not path.startswith("nocross."):
                continue
            found = _find(package, path)
            if found.is_class and found.name not in OPAQUE:
                yield found


def _fields(item: Definition) -> dict[str, str]:
    """Return the explanation of each field and property by its name and type, inherited or not."""
    explained: dict[str, str] = {}
    for title, text in _parts(_docstring(item)):
        if title == "Attributes":
            explained |= _entries(text)
    fields: dict[str, str] = {}
    if item.is_class and _is_record(item):
        for base in item.resolved_bases:
            fields |= _fields(base)
    for member in _members(item):
        if member.is_attribute:
            label = f"{member.name}: {member.annotation}" if member.annotation else member.name
            fields[label] = explained.pop(member.name, "") or _one_line(_docstring(member))
    return explained | fields


def _entry(name: str, item: Definition, is_result: bool) -> list[str]:
    """Return the blocks of Markdown that describe one call or class."""
    blocks = [f"### `{name}`"]
    is_made_by_users = not is_result and not _is_config(item) and "__init__" in item.members
    if item.is_function or is_made_by_users:
        blocks.append(_signature(name, item))
    blocks.append(docstring_markdown(_docstring(item)))
    if is_made_by_users:
        blocks.append(docstring_markdown(_docstring(item["__init__"])))
    if _is_config(item):
        blocks.append("Its keywords are [the training settings](settings.md).")
    elif fields := _fields(item):
        blocks.append(_named_list("Fields", fields))
    for method in _members(item):
        if method.is_function:
            blocks.append(f"#### `{item.name}.{method.name}`")
            blocks.append(_signature(method.name, method))
            blocks.append(docstring_markdown(_docstring(method)))
    return [block for block in blocks if block]


def _commands_table() -> str:
    rows = []
    for command in COMMANDS:
        summary = inspect.getdoc(command).partition("\n\n")[0]
        rows.append([f"`nocross {command.__name__}`", _one_line(summary)])
    return _table(["Command", "What it does"], rows)


def api_blocks(package: griffe.Module) -> list[str]:
    """Return the table of commands, and an entry for each public name followed by its results."""
    public = {name: _find(package, name) for name in _public_names(package)}
    known_paths = {item.path for item in public.values()}
    chapter_of = {layer: title for title, layers in CHAPTERS.items() for layer in layers}
    chapters: dict[str, list[str]] = {title: [] for title in CHAPTERS}

    def add(name: str, item: Definition, chapter: list[str]) -> None:
        is_result = name not in public or item.name in EXPORTED_RESULTS
        chapter += _entry(name, item, is_result)
        for result in _result_types(package, item):
            if result.path not in known_paths:
                known_paths.add(result.path)
                add(result.name, result, chapter)

    for name, item in public.items():
        layer = item.path.split(".")[1]
        add(name, item, chapters[chapter_of[layer]])
    blocks = ["## Commands", _commands_table()]
    for title, chapter in chapters.items():
        blocks += [f"## {title}", *chapter]
    return blocks


# The settings page


def _setting_docstring(package: griffe.Module, schema: type, name: str) -> str:
    """Return the docstring beneath the field, in the class or else in its nearest base."""
    member = _find(package, f"{schema.__module__}.{schema.__name__}").members.get(name)
    if member is not None and member.docstring:
        return _one_line(member.docstring.value)
    if name not in getattr(schema.__base__, "model_fields", ()):
        raise ValueError(f"the setting {schema.__name__}.{name} has no docstring")
    return _setting_docstring(package, schema.__base__, name)


def _choices(schemas: Sequence[Any], name: str) -> list[str]:
    choices = []
    for schema in schemas:
        annotation = schema.model_fields[name].annotation
        if get_origin(annotation) is Literal:
            choices += [f"`{choice}`" for choice in get_args(annotation)]
    return list(dict.fromkeys(choices))


def _setting_row(package: griffe.Module, configs: Sequence[Any], name: str) -> list[str]:
    """Return the setting's name, its value in each of the configs, and its meaning."""
    schemas = [type(config) for config in configs]
    meaning = _setting_docstring(package, schemas[0], name)
    alphazero_meaning = _setting_docstring(package, schemas[-1], name)
    differs = alphazero_meaning != meaning
    if choices := _choices(schemas, name):
        meaning += f" The choices are {', '.join(choices)}."
    if differs:
        meaning += f" With AlphaZero: {alphazero_meaning}"
    defaults = [f"`{getattr(config, name)!r}`".replace("'", '"') for config in configs]
    return [f"`{name}`", *defaults, meaning]


def settings_blocks(package: griffe.Module) -> list[str]:
    """Return a table of the settings that both algorithms have, and one of each algorithm's own."""
    configs = {"PPO": PpoConfig(), "AlphaZero": AlphaZeroConfig()}
    shared = [name for name in PpoConfig.model_fields if name in AlphaZeroConfig.model_fields]
    rows = [_setting_row(package, list(configs.values()), name) for name in shared]
    blocks = ["## Both algorithms", _table(["Setting", *configs, "Meaning"], rows)]
    for title, config in configs.items():
        own = [name for name in type(config).model_fields if name not in shared]
        rows = [_setting_row(package, [config], name) for name in own]
        blocks += [f"## {title}", _table(["Setting", "Default", "Meaning"], rows)]
    return blocks


def current_pages() -> dict[Path, str]:
    """Return the text that each generated page should have."""
    package = read_source()
    pages = {}
    for name, blocks in (("api", api_blocks(package)), ("settings", settings_blocks(package))):
        path = ROOT / "docs" / f"{name}.md"
        introduction = path.read_text(encoding="utf-8").partition(MARK)[0]
        pages[path] = "\n\n".join([introduction.rstrip(), MARK, *blocks]) + "\n"
    return pages


if __name__ == "__main__":
    for path, text in current_pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
