"""The samples that both readers of game files are held to."""

import tomllib
from pathlib import Path

from nocross import Rules
from nocross.game.notation import named_pair
from nocross.game.record import Record

_SAMPLES = tomllib.loads(
    (Path(__file__).parents[1] / "game/records/samples.toml").read_text("utf-8")
)

REFUSED = dict(_SAMPLES["refused"])
READ = {
    text: Record(Rules(**game["rules"]), tuple(map(named_pair, game["moves"].split())))
    for game in _SAMPLES["games"]
    for text in game["texts"]
}
