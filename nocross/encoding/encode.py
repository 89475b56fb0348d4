"""One game's observation."""

from nocross.encoding.observation import Encoding, Observations
from nocross.game.game import Game


def encode(
    game: Game, encoding: str = Encoding.name, version: int = Encoding.version
) -> Observations:
    """What an env with this encoding would show in the game's position."""
    if not isinstance(game, Game):
        raise TypeError(f"encode needs a nocross.Game, not {game!r}")
    observation: Observations = Encoding(encoding, version).encode([game])[0][0]
    return observation
