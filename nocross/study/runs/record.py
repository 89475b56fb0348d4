"""A run's record, `config.json`: the settings that it was given, and the facts behind their names.

Resuming, groups, `compare` and `plot` all read a run through this.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nocross.game.rules import Rules
from nocross.inference.card import card_path
from nocross.old_formats.run_settings import Values, retired_settings, upgraded
from nocross.study.runs.fingerprint import Fingerprint
from nocross.support.errors import NocrossError
from nocross.support.files import read_text, write_text
from nocross.support.formats import Format, NewerFormatError
from nocross.support.run_layout import POLICY, RECORD

FORMAT = Format("nocross-run", 3)
MAX_BYTES = 2**24

_NEEDS_NO_FILE = re.compile(r"random|tactics|perfect|lookahead:\d+|uct:[\d.]+s?")

History = list[Fingerprint]  # what stood in one place in the course of a run, the earliest first


@dataclass(frozen=True)
class Parent:
    """The model that a run fine-tunes."""

    weights: Fingerprint
    path: str | None = None  # of its file, from any working folder
    steps: int | None = None
    policy_sha256: str | None = None  # of the ONNX file that has the same weights
    learnt_against: list[str] = field(default_factory=list)  # its own baselines, and its parents'
    group: Fingerprint | None = None  # where each seed has a parent of its own


@dataclass(frozen=True)
class Opponent:
    """The players that a stage has had as its `baseline`, or as its `strength_opponent`."""

    met: History
    anywhere: str | None = None  # the last one's spec from any working folder, if it names a file


@dataclass(frozen=True)
class Record:
    """What an earlier release did not record is None, or empty."""

    stages: list[Values]  # the settings of each
    opponents: list[dict[str, Opponent]]  # of each stage, by the setting's name
    own_network: Fingerprint | None = None
    functions: dict[str, History] = field(default_factory=dict)  # the user's, by their keywords
    weights: int | None = None
    shapes: dict[str, list[int]] | None = None
    parent: Parent | None = None
    devices: list[str] = field(default_factory=list)
    earlier_budgets: list[Values] = field(default_factory=list)  # each with the step of its change
    restart: list[float] = field(default_factory=list)  # the schedule's progress and level then
    group_seeds: list[int] = field(default_factory=list)  # the first, and how many
    policy_sha256: str | None = None  # of the policy.onnx that the run itself last wrote
    own_code_failed: bool = False  # so that it may be mended
    retired: list[str] = field(default_factory=list)  # settings that it had, and that are gone

    @property
    def settings(self) -> Values:
        """Those of the last stage."""
        return self.stages[-1]

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])

    @property
    def rules(self) -> Rules:
        return Rules(*(self.settings[name] for name in ("n", "m", "alpha", "Emax")))

    @property
    def learnt_against(self) -> list[str]:
        """The names of its baselines in all stages."""
        baselines = [stage["baseline"] for stage in self.opponents if "baseline" in stage]
        return [player.name for baseline in baselines for player in baseline.met]


def opponent_roles(settings: Mapping[str, Any]) -> list[str]:
    """The settings whose players a stage meets."""
    if settings.get("baseline_share"):
        return ["baseline", "strength_opponent"]
    return ["strength_opponent"]


def has_record(folder: Path) -> bool:
    """Whether it is a run of ours. Other programs keep a config.json beside their models too."""
    with suppress(NocrossError):
        return FORMAT.name in read_text(folder / RECORD, MAX_BYTES)
    return False


def write_record(run: Path, record: Record) -> None:
    facts = asdict(record)
    *earlier, last = facts.pop("stages")
    content = FORMAT.header | {"config": last, "earlier_stages": earlier, "facts": facts}
    write_text(run / RECORD, json.dumps(content, indent=2) + "\n")


def read_record(run: Path) -> Record:
    """The record of the run in this folder, in today's terms whichever release wrote it."""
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
            return _from_settings_alone(run, content, stages)
        return _from_facts(content["facts"], stages)
    except NewerFormatError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{path} is damaged, or is not a nocross run's") from None


def _from_facts(facts: Values, stages: list[Values]) -> Record:
    def fingerprint(fields: Values | None) -> Fingerprint | None:
        return None if fields is None else Fingerprint(**fields)

    def history(entries: list[Values]) -> History:
        return [Fingerprint(**fields) for fields in entries]

    def opponents(stage: Values) -> dict[str, Opponent]:
        return {role: Opponent(history(its["met"]), its["anywhere"]) for role, its in stage.items()}

    typed: Values = {
        "opponents": [opponents(its) for its, _ in zip(facts["opponents"], stages, strict=True)],
        "own_network": fingerprint(facts["own_network"]),
        "functions": {keyword: history(its) for keyword, its in facts["functions"].items()},
    }
    if parent := facts["parent"]:
        marks = {name: fingerprint(parent[name]) for name in ("weights", "group")}
        typed["parent"] = Parent(**parent | marks)
    return Record(stages, **facts | typed)


def _from_settings_alone(run: Path, content: Values, stages: list[Values]) -> Record:
    """Formats 1 and 2 have only names. A finished run's card adds a little."""
    own_name = content.get("own_network")
    device = content.get("device")
    init = stages[0]["init"]
    card = _card_of(run)
    return Record(
        stages,
        [{role: _named_opponent(its[role]) for role in opponent_roles(its)} for its in stages],
        own_network=Fingerprint(str(own_name)) if own_name else None,
        weights=card.get("weights"),
        parent=Parent(Fingerprint(str(init))) if init else None,
        devices=[str(device)] if device else [],
        policy_sha256=card.get("sha256"),
        retired=retired_settings(content["config"]),
    )


def _named_opponent(stored: str | Values) -> Opponent:
    if isinstance(stored, dict):
        return Opponent([Fingerprint(stored["own"])])
    spec = stored.strip().lower()
    return Opponent([Fingerprint(stored, spec if _NEEDS_NO_FILE.fullmatch(spec) else None)])


def _card_of(run: Path) -> Values:
    with suppress(TypeError, ValueError, RecursionError):
        return dict(json.loads(read_text(card_path(run / POLICY), MAX_BYTES)))
    return {}
