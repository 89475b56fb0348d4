"""Reading a dataset as batches to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.lines import replayed
from nocross.game.rules import Rules
from nocross.game.symmetries import symmetries as board_symmetries
from nocross.search.self_play.experience import Experience
from nocross.study.datasets.folder import Recipe, read_recipe, require_every_shard, shard_paths
from nocross.study.datasets.shard import read_shard, require_no_copies, shard_size
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike

MAX_BATCH = 65_536
_MIXED_SHARDS = 4  # in memory at once, and shuffled together


class Batch(NamedTuple):
    """A row for each position. Actions are the encoding's: points, or steps for `relative`."""

    observations: Observations
    masks: Masks
    policies: NDArray[np.float32]  # each sums to 1, or to 0 where every move is proven to lose
    values: NDArray[np.float32]  # the search's target, from -1 to 1, for the player to move
    actions: NDArray[np.int64]  # the move that was played
    results: NDArray[np.float32]  # 1 if the player to move won the game, else -1


@dataclass(frozen=True)
class Dataset:
    """The shards that a folder held when it was opened. Nothing of them is kept in memory."""

    folder: Path
    recipe: Recipe
    shards: tuple[Path, ...]

    @property
    def rules(self) -> Rules:
        return self.recipe.rules

    @property
    def games(self) -> int:
        return self._size[0]

    @property
    def positions(self) -> int:
        return self._size[1]

    @cached_property
    def _size(self) -> tuple[int, int]:
        sizes = [shard_size(path, self.rules, self.recipe.shard_games) for path in self.shards]
        return sum(games for games, _ in sizes), sum(positions for _, positions in sizes)

    def __repr__(self) -> str:
        return f"<Dataset {self.folder}: {len(self.shards)} shards, {self.rules}>"

    def batches(
        self,
        size: int = 256,
        encoding: str = Encoding.name,
        version: int = Encoding.version,
        *,
        symmetries: bool = True,
        shuffle: bool = True,
        seed: int | None = None,
        shards: slice = slice(None),
    ) -> Iterator[Batch]:
        """Each position of these `shards` once. Only the last batch may be smaller than `size`.

        With `symmetries`, each position comes under a random one of the board's eight, and its
        targets with it. With `shuffle` the shards come in random order, and the positions of four
        at a time are mixed. A `seed` fixes both; without one, each pass is different.

        `shards=slice(1)` and `slice(1, None)` split off whole games for validation, and
        `slice(k, None, count)` is the share of one of several processes, which may be empty.
        """
        require_count("size", size, 1, MAX_BATCH)
        if seed is not None:
            require_count("seed", seed, 0)
        if not isinstance(shards, slice):
            raise TypeError(f"shards must be a slice, such as slice(1, None), not {shards!r}")
        if not self.shards:
            raise NocrossError(f"{self.folder} has no shards yet")
        paths = list(self.shards[shards])
        layout = Encoding(encoding, version)
        rng = np.random.default_rng(seed)
        maps = board_symmetries(self.rules.n).astype(np.int16)[: None if symmetries else 1]
        if shuffle:
            paths = [paths[index] for index in rng.permutation(len(paths))]
        return (
            _encoded(rows, self.rules, layout, maps[rng.integers(len(maps), size=len(rows))])
            for rows in self._rows(paths, size, rng if shuffle else None)
        )

    def _rows(
        self, paths: Sequence[Path], size: int, rng: np.random.Generator | None
    ) -> Iterator[Experience]:
        rest: list[Experience] = []  # too few rows for a batch, which go on to the next shards
        for first in range(0, len(paths), _MIXED_SHARDS):
            pool = Experience.joined([*rest, *map(self._read, paths[first:][:_MIXED_SHARDS])])
            order = rng.permutation(len(pool)) if rng else np.arange(len(pool))
            whole = len(order) - len(order) % size
            for rows in order[:whole].reshape(-1, size):
                yield pool.taken(rows)
            rest = [pool.taken(order[whole:])]
            del pool  # before the next is read
        yield from filter(len, rest)

    def _read(self, path: Path) -> Experience:
        shard = read_shard(path, self.rules, self.recipe.shard_games)
        lengths = shard.plies.astype(np.int64)
        return Experience(shard.moves[shard.games], lengths, shard.policies, shard.values)


def load_dataset(folder: PathLike, *, allow_missing: bool = False) -> Dataset:
    """Open what `selfplay` wrote, or is still writing. A shard is checked each time it is read.

    A folder that lacks some of its shards is refused, unless you `allow_missing`. So is one with a
    copy of a shard under another's name, whose games would count twice.
    """
    folder = Path(folder)
    recipe, written = read_recipe(folder)
    paths = shard_paths(folder)
    require_no_copies(paths, recipe.rules, recipe.shard_games)
    if not allow_missing:
        require_every_shard(folder, paths, written)
    return Dataset(folder, recipe, tuple(paths))


def _encoded(
    rows: Experience, rules: Rules, encoding: Encoding, images: NDArray[np.int16]
) -> Batch:
    # Player 0 acts twice, and then they alternate. Whoever makes the last move wins.
    moves_after = np.count_nonzero(rows.paths >= 0, axis=1) - 1 - np.maximum(rows.lengths, 1)
    results = (1 - 2 * (moves_after % 2)).astype(np.float32)
    rows, every = rows.turned(images), np.arange(len(rows))
    positions = replayed(rules, rows.paths, rows.lengths)
    observations, masks = encoding.observe(rules, positions)
    numbers = np.broadcast_to(np.arange(masks.shape[1], dtype=np.float32), masks.shape)
    action_at = encoding.by_point(rules, positions, numbers).astype(np.int64)
    by_point = rows.policies.astype(np.float32)
    policies = np.zeros(masks.shape, np.float32)
    (row, point) = by_point.nonzero()
    policies[row, action_at[row, point]] = by_point[row, point] / by_point.sum(axis=1)[row]
    actions = action_at[every, rows.paths[every, rows.lengths]]
    return Batch(observations, masks, policies, rows.values, actions, results)
