"""Reading and writing games: JSON, JSON Lines and typed text."""

from nocross.game.records.files import COLLECTION_SUFFIX, read_records, write_records
from nocross.game.records.selection import load_game
from nocross.game.records.typed_text import parse_moves

__all__ = ["COLLECTION_SUFFIX", "load_game", "parse_moves", "read_records", "write_records"]
