"""One game's observation."""

from nocross.encoding.observation import Encoding, Observations
from nocross.game.game import Game


def encode(
    game: Game, encoding: str = Encoding.name, version: int = Encoding.version
) -> Observations:
    """Return what an env with this encoding would show in the game's position.

    Args:
        game: Any game, finished or not.
        encoding: One of "flat", "planes", "compact" and "relative".
        version: The encoding's version. A released version never changes.

    Returns:
        A new float32 array. It is a vector for "flat" and "relative", and has the shape
        `[y, x, plane]` for the other two.

    Raises:
        NocrossError: If the encoding or its version is unknown.
        TypeError: If `game` is not a `Game`.

    Examples:
        >>> import nocross
        >>> game = nocross.Game.from_moves([90, 119])
        >>> nocross.encode(game).shape
        (592,)
        >>> nocross.encode(game, "compact").shape
        (14, 14, 20)
    """
    if not isinstance(game, Game):
        raise TypeError(f"encode needs a nocross.Game, not {game!r}")
    observations, _ = Encoding(encoding, version).encode([game])
    observation: Observations = observations[0]
    return observation
