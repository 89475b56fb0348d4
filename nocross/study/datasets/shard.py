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
_HEADER_BYTES = 2**16  # more than the arrays' headers take
# What zipfile and NumPy raise for bytes that are not what they should be.
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


class SearchedGame(NamedTuple):
    """One game. The last three fields have a row for each position that was searched."""

    number: int  # among all the games played for the dataset, repeated ones included
    moves: NDArray[np.int16]
    winner: int
    plies: NDArray[np.int16]
    policies: NDArray[np.float16]
    values: NDArray[np.float32]


class Shard(NamedTuple):
    """The arrays of one file.

    The first three have a row for each game. The others have one for each searched position, in the
    order of play.

    Attributes:
        moves: The game's actions, padded with -1 to the shape `[games, n*n]`.
        winners: The player who won.
        numbers: The game's place among all that were played, repeats included.
        games: The position's game, as a row of `moves`.
        plies: The moves that had been played, so that the position is `moves[game, :ply]`.
        policies: The policy target by point, with the shape `[positions, n*n]`.
        values: The value target, from -1 to 1, for the player to move.
    """

    moves: NDArray[np.int16]
    winners: NDArray[np.int8]
    numbers: NDArray[np.int64]
    games: NDArray[np.int32]
    plies: NDArray[np.int16]
    policies: NDArray[np.float16]
    values: NDArray[np.float32]

    @classmethod
    def of(cls, games: Sequence[SearchedGame]) -> Self:
        """Put one or more games into a shard."""
        points = games[0].policies.shape[1]
        moves = np.full((len(games), points), _PADDING, np.int16)
        for row, game in zip(moves, games, strict=True):
            row[: len(game.moves)] = game.moves
        positions_per_game = [len(game.plies) for game in games]
        return cls(
            moves=moves,
            winners=np.array([game.winner for game in games], np.int8),
            numbers=np.array([game.number for game in games], np.int64),
            games=np.repeat(np.arange(len(games), dtype=np.int32), positions_per_game),
            plies=np.concatenate([game.plies for game in games]),
            policies=np.concatenate([game.policies for game in games]),
            values=np.concatenate([game.values for game in games]),
        )

    def split(self) -> list[SearchedGame]:
        """Take the shard apart into its games, which undoes `of`."""
        bounds = np.searchsorted(self.games, np.arange(len(self.moves) + 1))
        games = []
        for index, padded in enumerate(self.moves):
            rows = slice(bounds[index], bounds[index + 1])
            game = SearchedGame(
                number=int(self.numbers[index]),
                moves=padded[padded != _PADDING],
                winner=int(self.winners[index]),
                plies=self.plies[rows],
                policies=self.policies[rows],
                values=self.values[rows],
            )
            games.append(game)
        return games


class ShardSize(NamedTuple):
    """The games and the searched positions in one shard, or in several."""

    games: int
    positions: int


def write_shard(path: Path, shard: Shard) -> None:
    """Write the file whole or not at all."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **shard._asdict())


def read_shard(path: Path, rules: Rules, most_games: int) -> Shard:
    """Read a shard and check all of it, since the compiled code that replays it checks nothing."""
    shard = Shard(*_read_arrays(path, Shard._fields, rules, most_games))
    if fault := _fault_of_form(shard, rules) or _fault_of_content(shard, rules):
        raise damaged(path, fault)
    return shard


def shard_size(path: Path, rules: Rules, most_games: int) -> ShardSize:
    """Count a shard's games and positions, without reading its large arrays."""
    winners, plies = _read_arrays(path, ("winners", "plies"), rules, most_games)
    return ShardSize(winners.size, plies.size)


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
    """Return the error for a shard with this fault, which names the remedy."""
    return NocrossError(
        f"{path} is damaged ({fault}): delete it, and run selfplay as before to write it again"
    )


def _read_arrays(
    path: Path, names: Sequence[str], rules: Rules, most_games: int
) -> list[NDArray[Any]]:
    """Read these arrays, unless the file would unpack to more than `most_games` can take."""
    # A game takes a row of moves, and a row of targets for each of at most n*n positions.
    rows_per_game = rules.points + 1
    bytes_per_row = 2 * rules.points + 10
    most_bytes = most_games * rows_per_game * bytes_per_row + _HEADER_BYTES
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
    """Say what is wrong with the arrays' types, shapes or ranges, if anything is."""
    games = shard.winners.size
    rows = shard.plies.size
    points = rules.points
    forms = {
        "moves": (np.int16, (games, points)),
        "winners": (np.int8, (games,)),
        "numbers": (np.int64, (games,)),
        "games": (np.int32, (rows,)),
        "plies": (np.int16, (rows,)),
        "policies": (np.float16, (rows, points)),
        "values": (np.float32, (rows,)),
    }
    for name, (dtype, shape) in forms.items():
        array = getattr(shard, name)
        if array.dtype != dtype or array.shape != shape:
            return f"{name} should be {np.dtype(dtype)} of shape {shape}"
    if not (games and rows):
        return "it is empty"
    ranges = {"moves": (_PADDING, points - 1), "numbers": (0, 2**62), "values": (-1, 1)}
    for name, (low, high) in ranges.items():
        array = getattr(shard, name)
        if not low <= array.min() <= array.max() <= high:  # which NaN fails too
            return f"{name} should be from {low} to {high}"
    return None


def _fault_of_content(shard: Shard, rules: Rules) -> str | None:
    """Say where the games break the rules, or the targets do not fit them, if anywhere."""
    legal = np.zeros(shard.policies.shape, np.bool_)
    sound_games, sound_rows = _replay_while_legal(
        geometry(rules.n),
        new_positions(rules),
        np.ascontiguousarray(shard.moves),
        shard.winners,
        shard.games,
        shard.plies,
        legal,
    )
    if sound_games < len(shard.moves):
        return f"row {sound_games} is not a whole game with that winner under {rules}"
    if sound_rows < len(legal):
        return f"position {sound_rows} is out of order, or not in its game"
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
    """Mark each searched position's legal moves in `masks`, and stop at the first faulty game.

    It returns how many games and how many positions were found sound.
    """
    pos = positions[0]
    row = 0
    for game in range(len(moves)):
        pos.length = 0
        for ply in range(moves.shape[1]):
            move = int(moves[game, ply])
            if move == _PADDING:
                continue
            legal = legal_moves(geo, pos)
            follows_padding = ply != pos.length
            if follows_padding or move not in legal:
                return game, row
            was_searched = row < len(games) and games[row] == game and plies[row] == ply
            if was_searched:
                for point in legal:
                    masks[row, point] = True
                row += 1
            push(pos, move)
        last_mover = 1 - mover(pos)
        if legal_moves(geo, pos) or winners[game] != last_mover:
            return game, row
    return len(moves), row
