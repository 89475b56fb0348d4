"""The samples that both readers of game files are held to."""

import tomllib
from pathlib import Path

from nocross import Rules
from nocross.game.notation import named_pair
from nocross.game.record import Record

_FILE = Path(__file__).parents[1] / "game/records/samples.toml"
_SAMPLES = tomllib.loads(_FILE.read_text("utf-8"))


def _record(game):
    path = tuple(named_pair(name) for name in game["moves"].split())
    return Record(Rules(**game["rules"]), path)


# Each text that must be refused, with a pattern for its message.
REFUSED = dict(_SAMPLES["refused"])
# Each text that must be read, with the record that it gives.
READ = {text: _record(game) for game in _SAMPLES["games"] for text in game["texts"]}
