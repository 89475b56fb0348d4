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
from nocross.study.datasets.shard import ShardSize, read_shard, require_no_copies, shard_size
from nocross.support.errors import NocrossError, require_count
from nocross.support.files import PathLike

MAX_BATCH = 65_536
_MIXED_SHARDS = 4  # in memory at once, and shuffled together


class Batch(NamedTuple):
    """A row for each position. Actions are the encoding's: points, or steps for `relative`."""

    observations: Observations  # what an env would show
    masks: Masks  # True for each legal action
    policies: NDArray[np.float32]  # each sums to 1, or to 0 where every move is proven to lose
    values: NDArray[np.float32]  # the search's target, from -1 to 1, for the player to move
    actions: NDArray[np.int64]  # the move that was played
    results: NDArray[np.float32]  # 1 if the player to move won the game, else -1


@dataclass(frozen=True)
class Dataset:
    """The shards that a folder held when it was opened. Nothing of them is kept in memory."""

    folder: Path  # where the dataset lies
    recipe: Recipe  # the model, the seed and the settings that decided its games
    shards: tuple[Path, ...]  # its files of games, in order

    @property
    def rules(self) -> Rules:
        """The rules under which the games were played."""
        return self.recipe.rules

    @property
    def games(self) -> int:
        """The number of games in all the shards."""
        return self._size.games

    @property
    def positions(self) -> int:
        """The number of positions with targets, which is the rows in one pass of `batches`."""
        return self._size.positions

    @cached_property
    def _size(self) -> ShardSize:
        sizes = [shard_size(path, self.rules, self.recipe.shard_games) for path in self.shards]
        games = sum(size.games for size in sizes)
        positions = sum(size.positions for size in sizes)
        return ShardSize(games, positions)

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
        """Make one pass over the positions, in batches.

        Args:
            size: The positions in a batch, up to 65,536. Only the last batch may be smaller.
            encoding: The name of the observations' encoding.
            version: The version of that encoding.
            symmetries: Whether each position comes under a random one of the board's eight
                symmetries, and its targets with it.
            shuffle: Whether the shards come in random order, with the positions of four at a time
                mixed.
            seed: It fixes the order and the symmetries. Without one, each pass is different.
            shards: The shards to read. `slice(1)` and `slice(1, None)` split off whole games for
                validation, and `slice(k, None, count)` is the share of one of several processes,
                which may be empty.

        Returns:
            An iterator that gives each position of those shards once.

        Raises:
            NocrossError: If an argument is out of range, or the dataset has no shards yet. The
                iterator raises it when it comes to a damaged shard.
            TypeError: If `shards` is not a slice.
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
        images = board_symmetries(self.rules.n).astype(np.int16)
        if not symmetries:
            images = images[:1]  # the first leaves the board as it is
        if shuffle:
            paths = [paths[index] for index in rng.permutation(len(paths))]

        def encoded(rows: Experience) -> Batch:
            chosen = rng.integers(len(images), size=len(rows))
            return _encoded(rows, self.rules, layout, images[chosen])

        return (encoded(rows) for rows in self._rows(paths, size, rng if shuffle else None))

    def _rows(
        self, paths: Sequence[Path], size: int, rng: np.random.Generator | None
    ) -> Iterator[Experience]:
        """Yield each batch's rows, which are shuffled if there is a generator."""
        left_over: list[Experience] = []  # too few rows for a batch, which join the next shards
        for first in range(0, len(paths), _MIXED_SHARDS):
            mixed_paths = paths[first : first + _MIXED_SHARDS]
            pool = Experience.joined([*left_over, *map(self._read, mixed_paths)])
            order = rng.permutation(len(pool)) if rng else np.arange(len(pool))
            in_whole_batches = len(order) - len(order) % size
            for rows in order[:in_whole_batches].reshape(-1, size):
                yield pool.taken(rows)
            left_over = [pool.taken(order[in_whole_batches:])]
            del pool  # before the next is read
        for last_batch in left_over:
            if len(last_batch) > 0:
                yield last_batch

    def _read(self, path: Path) -> Experience:
        shard = read_shard(path, self.rules, self.recipe.shard_games)
        lengths = shard.plies.astype(np.int64)
        return Experience(shard.moves[shard.games], lengths, shard.policies, shard.values)


def load_dataset(folder: PathLike, *, allow_missing: bool = False) -> Dataset:
    """Open what `selfplay` wrote, or is still writing. A shard is checked each time it is read.

    Args:
        folder: The dataset's folder.
        allow_missing: Whether to open a folder that lacks some of its shards.

    Returns:
        The dataset, with the shards that the folder has now.

    Raises:
        NocrossError: If the folder is no dataset, is of a newer format or lacks a shard. A copy of
            a shard under another's name is refused too, since its games would count twice.

    Examples:
        >>> import nocross
        >>> written = nocross.selfplay("alphazero:4", "two-games", games=2, workers=1)
        >>> dataset = nocross.load_dataset("two-games")
        >>> batch = next(dataset.batches(8, "compact", seed=0))
        >>> dataset.games, batch.observations.shape
        (2, (8, 14, 14, 20))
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
    """Turn each row by its symmetry in `images`, and encode it."""
    results = _results(rows)
    rows = rows.turned(images)
    positions = replayed(rules, rows.paths, rows.lengths)
    observations, masks = encoding.observe(rules, positions)

    # The targets are stored by point. Sorting the actions' numbers by point gives the way back.
    action_numbers = np.broadcast_to(np.arange(masks.shape[1], dtype=np.float32), masks.shape)
    action_at = encoding.by_point(rules, positions, action_numbers).astype(np.int64)
    shares = rows.policies.astype(np.float32)
    totals = shares.sum(axis=1)  # not quite 1, since they were stored as float16
    row, point = shares.nonzero()
    policies = np.zeros(masks.shape, np.float32)
    policies[row, action_at[row, point]] = shares[row, point] / totals[row]

    every_row = np.arange(len(rows))
    played_points = rows.paths[every_row, rows.lengths]
    actions = action_at[every_row, played_points]
    return Batch(observations, masks, policies, rows.values, actions, results)


def _results(rows: Experience) -> NDArray[np.float32]:
    """Return 1 where the player to move went on to win, and -1 elsewhere."""
    # Player 0 acts at plies 0 and 1, and then they alternate. Whoever makes the last move wins.
    movers_ply = np.maximum(rows.lengths, 1)
    last_ply = np.count_nonzero(rows.paths >= 0, axis=1) - 1
    moves_last = (last_ply - movers_ply) % 2 == 0
    return np.where(moves_last, 1, -1).astype(np.float32)
