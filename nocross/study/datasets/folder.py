"""A dataset's folder: its shards, and the recipe that decides their games."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nocross.game.rules import Rules
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.support.errors import NocrossError, require_count
from nocross.support.files import PARTIAL_SUFFIX, read_text, remove_file, write_text
from nocross.support.folder_lock import LOCK
from nocross.support.formats import Format, NewerFormatError

FORMAT = Format("nocross-dataset", 1)
MAX_SHARD_GAMES = 2048

_RECIPE = "dataset.json"
_MAX_RECIPE_BYTES = 2**20
_MAX_SHARDS = 10**7
_HALF_WRITTEN = f".*{PARTIAL_SUFFIX}"


@dataclass(frozen=True)
class Recipe:
    """All that decides which games a dataset has, and in which files they lie."""

    rules: Rules
    model: str  # its name, for people: a file may move between runs
    model_sha256: str  # the digest of its file, by which it is known
    seed: int  # from which every game follows
    shard_games: int  # the games in each file
    settings: dict[str, Any]  # those of the search and of the starts

    def differences(self, other: "Recipe") -> list[str]:
        """Return a phrase for each thing that this recipe has and `other` does not."""
        ours = self._choices()
        found = []
        for name, theirs in other._choices().items():
            if ours.get(name) != theirs:
                found.append(f"{name} {ours.get(name)}, not {theirs}")
        if self.model_sha256 != other.model_sha256:
            found.append(f"the model {self.model} with SHA-256 {self.model_sha256:.12}")
        return found

    def _choices(self) -> dict[str, Any]:
        own = {"seed": self.seed, "shard_games": self.shard_games}
        return asdict(self.rules) | self.settings | own


def new_recipe(
    rules: Rules,
    model: str,
    model_sha256: str,
    seed: int,
    shard_games: int,
    settings: SelfPlaySettings,
) -> Recipe:
    """Check the two counts, and make a recipe that JSON can hold."""
    require_count("seed", seed, 0)
    require_count("shard_games", shard_games, 1, MAX_SHARD_GAMES)
    return Recipe(rules, model, model_sha256, int(seed), int(shard_games), asdict(settings))


def shard_path(folder: Path, index: int) -> Path:
    """Return where the shard with this index belongs."""
    return folder / f"shard-{index:07d}.npz"


def shard_paths(folder: Path) -> list[Path]:
    """Return the shards that the folder has, in order."""
    return sorted(folder.glob(f"shard-{'[0-9]' * 7}.npz"))


def read_recipe(folder: Path) -> tuple[Recipe, int]:
    """Return the recipe, and how many shards are known to have been written."""
    path = folder / _RECIPE
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise NocrossError(f"{folder} is not a dataset: it has no {_RECIPE}")
    text = read_text(path, _MAX_RECIPE_BYTES)
    try:
        content = json.loads(text)
        FORMAT.require_readable(content["format"], content["version"], folder)
        shards = content.get("shards", 0)
        require_count("shards", shards, 0, _MAX_SHARDS)
        # A setting that is newer than the dataset gets its default.
        settings = SelfPlaySettings(**content["settings"]).checked()
        recipe = new_recipe(
            Rules(**content["rules"]),
            str(content["model"]),
            str(content["model_sha256"]),
            content["seed"],
            content["shard_games"],
            settings,
        )
    except NewerFormatError:
        raise
    except (KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{path} is damaged, or is not a nocross dataset's") from None
    return recipe, shards


def write_recipe(folder: Path, recipe: Recipe, shards: int) -> None:
    """Write `dataset.json`, with the number of shards that have been written."""
    content = FORMAT.header | asdict(recipe) | {"shards": shards}
    write_text(folder / _RECIPE, json.dumps(content, indent=2) + "\n")


def require_every_shard(folder: Path, paths: list[Path], written: int) -> None:
    """Refuse a folder with a gap among its shards, or with fewer than have been `written`."""
    found = {int(path.stem.removeprefix("shard-")) for path in paths}
    last_found = max(found, default=-1)
    count = max(written, last_found + 1)
    if len(found) < count:
        missing = (index for index in range(count) if index not in found)
        first = shard_path(folder, next(missing))
        raise NocrossError(
            f"{folder} lacks {count - len(found):,} of its {count:,} shards, first {first.name}: "
            "run selfplay as before to write them again, or load the rest with allow_missing=True"
        )


def require_usable(folder: Path, recipe: Recipe) -> None:
    """Refuse a folder that holds anything but the beginning of this dataset."""
    if os.path.exists(folder / _RECIPE):  # noqa: PTH110 (never raises)
        stored, _ = read_recipe(folder)
        differences = stored.differences(recipe)
        if differences and shard_paths(folder):
            raise NocrossError(
                f"{folder} was begun with other settings ({'; '.join(differences)}): "
                "give the same ones to go on, or choose another folder"
            )
    elif os.path.isdir(folder):  # noqa: PTH112 (never raises)
        leftovers = {folder / LOCK, *folder.glob(_HALF_WRITTEN)}
        if set(folder.iterdir()) - leftovers:
            raise NocrossError(f"{folder} is not empty and has no {_RECIPE}: choose another folder")


def prepare(folder: Path, recipe: Recipe) -> int:
    """Make the locked folder ready for shards, and return how many it has had."""
    require_usable(folder, recipe)
    for partial in folder.glob(_HALF_WRITTEN):
        remove_file(partial)
    if not shard_paths(folder):
        write_recipe(folder, recipe, 0)
    _, written = read_recipe(folder)
    return written
