"""`nocross.match`: two players against each other, with a result that says how it came about."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.arena.game_file import GameFile
from nocross.arena.games import MatchResult, PlayedGame, from_both_seats, played_games
from nocross.arena.jobs import MAX_GAMES
from nocross.arena.openings import Openings
from nocross.game.rules import RuleChoice, Rules
from nocross.game.sampling import derived_seeds
from nocross.support.errors import require_count
from nocross.support.files import PathLike
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress, gathered, no_progress


@dataclass(frozen=True, repr=False)
class Match(MatchResult):
    """The games of a match and how they came about, seen from the first-named player.

    `win_rate` and `wins` are its share and number of the games, and `interval` is the share's 95%
    one. Each of `games` has its `moves`, its `winner`, that player's `seat` and whether it `won`.
    """

    players: tuple[str, str]  # the names, in the order in which they were given
    rules: Rules  # the rules that the games were played under
    seed: int  # the seed of the openings and of the players
    opening_plies: int  # the random segments of each opening, which may be more than was asked for
    saved_to: Path | None = None  # where `save=` put the games
    partial: bool = False  # whether the call was stopped before its end

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write the games to a file, one record a line.

        Args:
            path: The file, whose name ends in .jsonl.
            overwrite: Whether a file of that name may be replaced.

        Returns:
            The path of the file.

        Raises:
            NocrossError: If the name is wrong or taken, or the file cannot be written.
        """
        records = (game.record(self.rules, self.players) for game in self.games)
        return GameFile(path, overwrite).add(*records)

    def summary(self) -> dict[str, Any]:
        """Return what `nocross match --json` prints."""
        first, second = self.players
        return {
            **WRITTEN_BY,
            "a": first,
            "b": second,
            "rules": asdict(self.rules),
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            **super().summary(),
            "forfeits": self.forfeits,
            "partial": self.partial,
        }

    def __repr__(self) -> str:
        first, second = self.players
        return f"<Match: {first} wins {self} against {second}>"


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

    Unless one of the players is known to vary its play, no two openings are alike, and they are
    made longer where that needs it.

    Args:
        a: The player from whose side the result is seen: a spec, a model's path, a function from a
            game to an action, or an agent.
        b: Its opponent, in any of the same forms.
        games: How many games to play, two for each opening.
        seed: The seed of the openings, and of the players that are given as specs.
        rules: A `Rules`, or a dict of some. Those left out are the models', else the defaults.
        threads: The cores for each player that searches with a model.
        opening_plies: The random segments that follow each opening's random start point.
        save: A .jsonl file that takes each game as it ends.
        overwrite: Whether `save` may replace a file.
        on_progress: Called with the stage's name, the games so far and their total.

    Returns:
        The games, with `a`'s share of the wins and its 95% interval.

    Raises:
        NocrossError: If an argument is out of range, `save` cannot be written, the models disagree
            about a rule that is left out, or a player cannot be loaded or makes an illegal move.
        Interrupted: At Ctrl-C, with the games so far as its `result`. Any other error has them as
            its `partial_result`.

    Examples:
        >>> import nocross
        >>> def first_legal_move(game):
        ...     return game.legal_moves()[0]
        >>> result = nocross.match("lookahead:2", first_legal_move, games=20)
        >>> result.players
        ('lookahead:2', 'first_legal_move')
        >>> result.win_rate > 0.5
        True
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    file = GameFile(save, overwrite) if save else None
    first_seed, second_seed, opening_seed = derived_seeds(3, seed)
    agents = (as_agent(a, first_seed, threads), as_agent(b, second_seed, threads))
    names = (player_name(a), player_name(b))
    played_under = rules_for(rules, *agents)
    require_board(played_under, *agents)
    openings = Openings.between(agents, games // 2, played_under, opening_plies)

    def save_game(game: PlayedGame) -> None:
        if file:
            file.add(game.record(played_under, names))

    def conclude(played: list[PlayedGame], partial: bool) -> Match:
        return Match(
            games=tuple(played),
            players=names,
            rules=played_under,
            seed=seed,
            opening_plies=openings.plies,
            saved_to=file.path if file else None,
            partial=partial,
        )

    starts = from_both_seats(openings.drawn(opening_seed), games)
    batches = played_games(agents, starts, played_under, names, on_game=save_game)
    return gathered(batches, conclude, "Playing", games, on_progress)
