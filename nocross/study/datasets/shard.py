"""One file of a dataset: some whole games, and the targets of each searched position."""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import Positions, legal_moves, mover, new_positions, push
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path
from nocross.support.jit import kernel

_PADDING = -1
_DTYPES = ("i2", "i1", "i8", "i4", "i2", "f2", "f4")  # of Shard's fields
_HEADER_BYTES = 2**16  # more than the arrays' headers take
# What zipfile and NumPy raise for bytes that are not what they should be.
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, MemoryError, OSError, OverflowError),
    *(RuntimeError, SyntaxError, TokenError, TypeError, ValueError),
)


class SearchedGame(NamedTuple):
    number: int  # among all the games played for the dataset, repeated ones included
    moves: NDArray[np.int16]
    winner: int
    plies: NDArray[np.int16]
    policies: NDArray[np.float16]
    values: NDArray[np.float32]


class Shard(NamedTuple):
    # A row for each game:
    moves: NDArray[np.int16]  # [games, n*n]
    winners: NDArray[np.int8]
    numbers: NDArray[np.int64]
    # A row for each searched position, in the order of play:
    games: NDArray[np.int32]
    plies: NDArray[np.int16]  # the position is `moves[game, :ply]`
    policies: NDArray[np.float16]  # [positions, n*n]
    values: NDArray[np.float32]

    @classmethod
    def of(cls, games: Sequence[SearchedGame]) -> Self:
        numbers, lines, winners, plies, policies, values = zip(*games, strict=True)
        moves = np.full((len(games), policies[0].shape[1]), _PADDING, np.int16)
        for row, line in zip(moves, lines, strict=True):
            row[: len(line)] = line
        return cls(
            moves,
            np.array(winners, np.int8),
            np.array(numbers, np.int64),
            np.repeat(np.arange(len(games), dtype=np.int32), list(map(len, plies))),
            np.concatenate(plies),
            np.concatenate(policies),
            np.concatenate(values),
        )

    def split(self) -> list[SearchedGame]:
        cuts = np.searchsorted(self.games, np.arange(1, len(self.moves)))
        lines = (row[row != _PADDING] for row in self.moves)
        targets = (np.split(column, cuts) for column in (self.plies, self.policies, self.values))
        return list(
            map(SearchedGame, self.numbers.tolist(), lines, self.winners.tolist(), *targets)
        )


def write_shard(path: Path, shard: Shard) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **shard._asdict())


def read_shard(path: Path, rules: Rules, most_games: int) -> Shard:
    """The compiled code that replays and encodes games checks nothing, so this checks all."""
    shard = Shard(*_read_arrays(path, Shard._fields, rules, most_games))
    if fault := _fault_of_form(shard, rules) or _fault_of_content(shard, rules):
        raise damaged(path, fault)
    return shard


def shard_size(path: Path, rules: Rules, most_games: int) -> tuple[int, int]:
    """Its games and its positions, without reading the rest."""
    winners, plies = _read_arrays(path, ("winners", "plies"), rules, most_games)
    return winners.size, plies.size


def require_no_copies(paths: Sequence[Path], rules: Rules, most_games: int) -> None:
    """Refuse a shard that has the games of another. Each game's number is in one shard alone."""
    spans = []
    for path in paths:
        # A damaged shard is named when it is read, and the others are of use until then.
        with suppress(NocrossError):
            (numbers,) = _read_arrays(path, ("numbers",), rules, most_games)
            if numbers.size and numbers.dtype.kind == "i":
                spans.append((numbers.min(), numbers.max(), path))
    for (_, last, earlier), (first, _, later) in pairwise(sorted(spans)):
        if first <= last:
            raise NocrossError(
                f"{later} repeats games of {earlier.name}: delete whichever of them is the copy"
            )


def damaged(path: Path, fault: object) -> NocrossError:
    return NocrossError(
        f"{path} is damaged ({fault}): delete it, and run selfplay as before to write it again"
    )


def _read_arrays(
    path: Path, names: Sequence[str], rules: Rules, most_games: int
) -> list[NDArray[Any]]:
    most_bytes = most_games * (rules.points + 1) * (2 * rules.points + 10) + _HEADER_BYTES
    try:
        file = path.open("rb")
    except OSError as error:
        raise NocrossError(f"cannot read {path}: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > most_bytes:
                raise ValueError(f"it is too large for {most_games} games")
            entries = (archive.open(f"{name}.npy") for name in names)
            return [np.lib.format.read_array(entry, allow_pickle=False) for entry in entries]
    except _UNREADABLE as error:
        raise damaged(path, str(error).strip('"') or "it is cut off") from None


def _fault_of_form(shard: Shard, rules: Rules) -> str | None:
    games = shard.winners.size
    rows = shard.plies.size
    points = rules.points
    shapes = [(games, points), (games,), (games,), (rows,), (rows,), (rows, points), (rows,)]
    for name, dtype, shape in zip(Shard._fields, _DTYPES, shapes, strict=True):
        array = getattr(shard, name)
        if (array.dtype, array.shape) != (dtype, shape):
            return f"{name} should be {np.dtype(dtype)} of shape {shape}"
    if not (games and rows):
        return "it is empty"
    ranges = {"moves": (_PADDING, points - 1), "numbers": (0, 2**62), "values": (-1, 1)}
    for name, (low, high) in ranges.items():
        if not low <= getattr(shard, name).min() <= getattr(shard, name).max() <= high:
            return f"{name} should be from {low} to {high}"
    return None


def _fault_of_content(shard: Shard, rules: Rules) -> str | None:
    legal = np.zeros(shard.policies.shape, np.bool_)
    moves = np.ascontiguousarray(shard.moves)
    games, rows = _replay_while_legal(
        geometry(rules.n),
        new_positions(rules),
        *(moves, shard.winners, shard.games, shard.plies),
        legal,
    )
    if games < len(moves):
        return f"row {games} is not a whole game with that winner under {rules}"
    if rows < len(legal):
        return f"position {rows} is out of order, or not in its game"
    shares = shard.policies[legal].astype(np.float32)
    if not ((shares >= 0) & (shares <= 1)).all():
        return "policies should be from 0 to 1"
    if np.count_nonzero(shares) != np.count_nonzero(shard.policies):
        return "a policy has weight on an illegal move"
    return None


@kernel
def _replay_while_legal(
    geo: Geometry,
    positions: Positions,
    moves: NDArray[np.int16],
    winners: NDArray[np.int8],
    games: NDArray[np.int32],
    plies: NDArray[np.int16],
    masks: NDArray[np.bool_],
) -> tuple[int, int]:
    """Mark the searched positions' legal moves. Returns the games and positions found sound."""
    pos = positions[0]
    row = 0
    for game in range(len(moves)):
        pos.length = 0
        for ply in range(moves.shape[1]):
            move = int(moves[game, ply])
            if move == _PADDING:
                continue
            legal = legal_moves(geo, pos)
            if ply != pos.length or move not in legal:
                return game, row
            if row < len(games) and games[row] == game and plies[row] == ply:
                for point in legal:
                    masks[row, point] = True
                row += 1
            push(pos, move)
        if legal_moves(geo, pos) or winners[game] != 1 - mover(pos):
            return game, row
    return len(moves), row
