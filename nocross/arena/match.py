"""`nocross.match`: two players, a seed, and a result that knows how it came about."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.arena.game_file import GameFile
from nocross.arena.games import MatchResult, PlayedGame, from_both_seats, played_games
from nocross.arena.jobs import MAX_GAMES
from nocross.arena.openings import Openings
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.counts import require_count
from nocross.support.files import PathLike
from nocross.support.progress import OnProgress, gathered, no_progress


@dataclass(frozen=True, repr=False)
class Match(MatchResult):
    """Seen from the first-named player.

    `win_rate` and `wins` are its share and number of the games, and `interval` is the share's 95%
    one. Each of `games` has its `moves`, its `winner`, that player's `seat` and whether it `won`.
    """

    players: tuple[str, str]
    rules: Rules
    seed: int
    opening_plies: int  # as played, which may be more than was asked for
    saved_to: Path | None = None  # where `save=` put them
    partial: bool = False

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write the games to a .jsonl file, a record a line."""
        records = (game.record(self.rules, self.players) for game in self.games)
        return GameFile(path, overwrite).add(*records)

    def summary(self) -> dict[str, Any]:
        """What `nocross match --json` prints."""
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
    save: PathLike | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = no_progress,
) -> Match:
    """Play two players against each other, each random opening once from each seat.

    An opening is a start point and `opening_plies` segments. Unless one of the players is known to
    vary its play, no two openings are alike, and they are longer where that needs it. `rules` is a
    `Rules` or a dict of some; those left out are the models', which must agree. `save` is a .jsonl
    file that takes each game as it ends.

    Ctrl-C raises `Interrupted`. Any other error has the games so far in its `partial_result`.
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    file = GameFile(save, overwrite) if save else None
    first_seed, second_seed, opening_seed = derived_seeds(3, seed)
    agents = as_agent(a, first_seed, threads), as_agent(b, second_seed, threads)
    names, played_under = (player_name(a), player_name(b)), rules_for(rules, *agents)
    require_board(played_under, *agents)
    openings = Openings.between(agents, games // 2, played_under, opening_plies)

    def keep(game: PlayedGame) -> None:
        if file:
            file.add(game.record(played_under, names))

    def conclude(played: list[PlayedGame], partial: bool) -> Match:
        saved = file.path if file else None
        return Match(tuple(played), names, played_under, seed, openings.plies, saved, partial)

    starts = from_both_seats(openings.drawn(opening_seed), games)
    batches = played_games(agents, starts, played_under, names, keep)
    return gathered(batches, conclude, "Playing", games, on_progress)
