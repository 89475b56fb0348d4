"""`nocross.match`: two players, a seed, and a result that knows how it came about."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.arena.jobs import MAX_GAMES
from nocross.arena.match import MatchResult, PlayedGame, played_games
from nocross.game.record import Record
from nocross.game.records import COLLECTION_SUFFIX, write_records
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError
from nocross.support.files import require_new_file
from nocross.support.progress import Progress, gathered, no_progress

MAX_SAVED_GAMES = 100_000


@dataclass(frozen=True, repr=False)
class Match(MatchResult):
    """Seen from the first-named player."""

    players: tuple[str, str]
    rules: Rules
    seed: int
    opening_plies: int
    partial: bool = False

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the games to a .jsonl file, a record a line."""
        require_collection_path(Path(path), len(self.games), overwrite)
        write_records(Path(path), map(self._record, self.games))

    def _record(self, game: PlayedGame) -> Record:
        (a, b), n = self.players, self.rules.n
        path = tuple((move % n, move // n) for move in game.moves)
        players = (b, a) if game.seat else (a, b)
        if game.forfeit:  # a record's result is the one on the board
            return Record(self.rules, path, players, forfeit=game.forfeit)
        return Record(self.rules, path, players, game.winner)

    def summary(self) -> dict[str, Any]:
        return {
            "a": self.players[0],
            "b": self.players[1],
            "rules": asdict(self.rules),
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            **super().summary(),
            "forfeits": self.forfeits,
            "partial": self.partial,
        }

    def __repr__(self) -> str:
        return f"<Match: {self.players[0]} wins {self} against {self.players[1]}>"


def match(
    a: Player,
    b: Player,
    games: int = 200,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    threads: int = 1,
    opening_plies: int = 0,
    on_progress: Progress = no_progress,
) -> Match:
    """Play two players against each other, each random opening once from each seat.

    Rules that are left out are those of the first model. Ctrl-C raises `Interrupted`.
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    first_seed, second_seed, opening_seed = derived_seeds(3, seed)
    agents = as_agent(a, first_seed, threads), as_agent(b, second_seed, threads)
    names, rules_played = (player_name(a), player_name(b)), rules_for(rules, *agents)
    require_board(rules_played, *agents)

    def conclude(played: list[PlayedGame], partial: bool) -> Match:
        return Match(tuple(played), names, rules_played, seed, opening_plies, partial)

    batches = played_games(agents, games, rules_played, opening_seed, opening_plies, names)
    return gathered(batches, conclude, "Playing", games, on_progress)


def require_collection_path(path: Path, games: int, overwrite: bool) -> None:
    """Refuse a file of games that could not be written, or read again."""
    if path.suffix.lower() != COLLECTION_SUFFIX:
        raise NocrossError(f"cannot save {path}: the name must end in {COLLECTION_SUFFIX}")
    if games > MAX_SAVED_GAMES:
        raise NocrossError(f"cannot save {path}: a file keeps at most {MAX_SAVED_GAMES:,} games")
    require_new_file(path, overwrite)
