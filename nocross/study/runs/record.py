"""A run's record, `config.json`: the settings that it was given, and the facts behind their names.

Resuming, groups, `compare` and `plot` all read a run through this.
"""

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nocross.game.rules import Rules
from nocross.inference.card import card_path
from nocross.old_formats.run_facts import facts_from_settings
from nocross.old_formats.run_settings import Values, upgraded
from nocross.study.runs.fingerprint import Fingerprint
from nocross.support.errors import NocrossError
from nocross.support.files import read_text, write_text
from nocross.support.formats import Format, NewerFormatError
from nocross.support.run_layout import POLICY, RECORD

FORMAT = Format("nocross-run", 3)
MAX_BYTES = 2**24

History = list[Fingerprint]  # what stood in one place in the course of a run, the earliest first


@dataclass(frozen=True)
class Parent:
    """The model that a run fine-tunes.

    Attributes:
        weights: The name that the user gave, with the digest of the model's weights.
        path: The model's file, as a path that works from any working folder.
        steps: The steps that the model had been trained for.
        policy_sha256: The digest of the ONNX file that has the same weights.
        learnt_against: The specs of its own baselines, and of its parents'.
        group: The group that it is a run of, where each seed has a parent of its own.
    """

    weights: Fingerprint
    path: str | None = None
    steps: int | None = None
    policy_sha256: str | None = None
    learnt_against: list[str] = field(default_factory=list)
    group: Fingerprint | None = None


@dataclass(frozen=True)
class Opponent:
    """The players that a stage has had as its `baseline`, or as its `strength_opponent`."""

    met: History
    anywhere: str | None = None  # the last one's spec from any working folder, if it names a file


@dataclass(frozen=True)
class Record:
    """All that a run records of itself. What an earlier release did not record is None or empty.

    Attributes:
        stages: The settings of each stage.
        opponents: Each stage's opponents, by the name of the setting that holds them.
        own_network: The user's own network, if the run has one.
        functions: The user's functions, by their keywords of `train`.
        weights: The number of the network's weights.
        shapes: The shape of each of its parameters, by name.
        parent: The model that the first stage fine-tunes.
        devices: The kinds of device that it has trained on, in order.
        earlier_budgets: The budgets that were replaced, each with the step of its change.
        restart: The schedule's progress and level at the last such change.
        group_seeds: In a group, the first seed and the number of seeds.
        policy_sha256: The digest of the `policy.onnx` that the run itself last wrote.
        own_code_failed: Whether the user's code may have ended the run, and so may be replaced.
        retired: The settings that the run had changed, and that no longer exist.
    """

    stages: list[Values]
    opponents: list[dict[str, Opponent]]
    own_network: Fingerprint | None = None
    functions: dict[str, History] = field(default_factory=dict)
    weights: int | None = None
    shapes: dict[str, list[int]] | None = None
    parent: Parent | None = None
    devices: list[str] = field(default_factory=list)
    earlier_budgets: list[Values] = field(default_factory=list)
    restart: list[float] = field(default_factory=list)
    group_seeds: list[int] = field(default_factory=list)
    policy_sha256: str | None = None
    own_code_failed: bool = False
    retired: list[str] = field(default_factory=list)

    @property
    def settings(self) -> Values:
        """The settings of the last stage, which trains in the run's own folder."""
        return self.stages[-1]

    @property
    def seed(self) -> int:
        """The seed of the last stage, by which a group knows the run."""
        return int(self.settings["seed"])

    @property
    def rules(self) -> Rules:
        """The rules of the last stage, which the run's policy plays by."""
        settings = self.settings
        return Rules(settings["n"], settings["m"], settings["alpha"], settings["Emax"])

    @property
    def learnt_against(self) -> list[str]:
        """The names of its baselines in all stages."""
        names: list[str] = []
        for opponents in self.opponents:
            if "baseline" in opponents:
                names.extend(player.name for player in opponents["baseline"].met)
        return names


def count_weights(shapes: Iterable[Sequence[int]]) -> int:
    """Return the number of weights in a network whose parameters have these shapes."""
    return sum(math.prod(shape) for shape in shapes)


def opponent_roles(settings: Mapping[str, Any]) -> list[str]:
    """Return the names of the settings whose players a stage really meets."""
    if settings.get("baseline_share"):
        return ["baseline", "strength_opponent"]
    return ["strength_opponent"]


def has_record(folder: Path) -> bool:
    """Tell whether the folder is a run of ours, since other programs write a config.json too."""
    with suppress(NocrossError):
        return FORMAT.name in read_text(folder / RECORD, MAX_BYTES)
    return False


def write_record(run: Path, record: Record) -> None:
    """Write the record into the run's folder, in today's format."""
    facts = asdict(record)
    *earlier, last = facts.pop("stages")
    content = FORMAT.header | {"config": last, "earlier_stages": earlier, "facts": facts}
    write_text(run / RECORD, json.dumps(content, indent=2) + "\n")


def read_record(run: Path) -> Record:
    """Read the record of the run in this folder, in today's terms whichever release wrote it."""
    path = run / RECORD
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a long name)
        raise NocrossError(f"{run} is not a run folder: it has no {RECORD}")
    text = read_text(path, MAX_BYTES)
    try:
        content = json.loads(text)
        version = content["version"]
        FORMAT.require_readable(content["format"], version, run)
        stored = [*content.get("earlier_stages", []), content["config"]]
        stages = [upgraded(dict(values), version) for values in stored]
        if version < 3:
            facts = facts_from_settings(content, stages, card_path(run / POLICY))
        else:
            facts = content["facts"]
        return _from_facts(facts, stages)
    except NewerFormatError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{path} is damaged, or is not a nocross run's") from None


def _from_facts(facts: Values, stages: list[Values]) -> Record:
    """Make the record from its JSON. Anything that does not fit raises an error."""
    if len(facts["opponents"]) != len(stages):
        raise ValueError("each stage must have its opponents")
    typed = dict(facts)
    typed["opponents"] = [_opponents_from(stage) for stage in facts["opponents"]]
    typed["own_network"] = _fingerprint_from(facts["own_network"])
    typed["functions"] = {
        keyword: _history_from(entries) for keyword, entries in facts["functions"].items()
    }
    if facts["parent"]:
        typed["parent"] = _parent_from(facts["parent"])
    return Record(stages, **typed)


def _opponents_from(stage: Values) -> dict[str, Opponent]:
    return {
        role: Opponent(_history_from(fields["met"]), fields["anywhere"])
        for role, fields in stage.items()
    }


def _parent_from(fields: Values) -> Parent:
    typed = dict(fields)
    typed["weights"] = _fingerprint_from(fields["weights"])
    typed["group"] = _fingerprint_from(fields["group"])
    return Parent(**typed)


def _history_from(entries: list[Values]) -> History:
    return [Fingerprint(**fields) for fields in entries]


def _fingerprint_from(fields: Values | None) -> Fingerprint | None:
    return None if fields is None else Fingerprint(**fields)
