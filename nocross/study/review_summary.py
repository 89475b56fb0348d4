"""The reviews of many games, summed up for each player."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from nocross.game.rules import Rules
from nocross.render.text import name_text
from nocross.study.faults import DECIDING_MOVE, KINDS, STAGES, Fault, stage_length
from nocross.study.game_review import Review
from nocross.study.game_series import name_key
from nocross.support.formats import WRITTEN_BY
from nocross.support.tables import Table, html_report

DEPTH_BANDS = ("1–3", "4–7", "8–11", "12+", "?")  # the last is for a depth that is not known
_BAND_WIDTH = 4
_EXAMPLES = 3
_LONGEST_NAME = 200


@dataclass(frozen=True)
class ReviewedGame:
    """One of the games, with all that was found in it."""

    number: int  # among the games, from 1
    players: tuple[str, str]  # the names, by seat
    review: Review  # as `review` gives it for a single game
    faults: list[Fault]  # both players', in the order of the moves
    occasions: tuple[Counter[str], Counter[str]]  # of each player, for each kind of fault

    def summary(self) -> dict[str, Any]:
        """Return the players, the winner and the faults as plain values for JSON."""
        return {
            "game": self.number,
            "players": self.players,
            "winner": self.review.game.winner,
            "faults": [asdict(fault) for fault in self.faults],
        }


@dataclass(frozen=True)
class FaultCount:
    """One player's faults of one kind."""

    faults: list[Fault] = field(repr=False)  # the clearest first
    occasions: int  # by the kind: its kills on offer, its proven wins, its games or its moves

    @property
    def count(self) -> int:
        """Return how many faults there are."""
        return len(self.faults)

    @property
    def by_stage(self) -> dict[str, int]:
        """Return the number of faults in each stage of the game."""
        stages = Counter(fault.stage for fault in self.faults)
        return {stage: stages[stage] for stage in STAGES}

    @property
    def by_depth(self) -> dict[int | None, int]:
        """Return the number of faults at each depth, from the shallowest to None for unknown."""
        depths = Counter(fault.depth for fault in self.faults)
        return {depth: depths[depth] for depth in sorted(depths, key=_shallowest_first)}

    @property
    def examples(self) -> list[Fault]:
        """Return the clearest few faults, each from another game."""
        by_game: dict[int, Fault] = {}
        for fault in self.faults:
            by_game.setdefault(fault.game, fault)
        return list(by_game.values())[:_EXAMPLES]

    def by_depth_band(self) -> dict[str, int]:
        """Return the number of faults in each range of depths, such as `4–7`."""
        bands = Counter(_depth_band(fault.depth) for fault in self.faults)
        return {band: bands[band] for band in DEPTH_BANDS}

    def summary(self) -> dict[str, Any]:
        """Return the counts and the examples as plain values for JSON."""
        return {
            "count": self.count,
            "occasions": self.occasions,
            "by_stage": self.by_stage,
            "by_depth": [{"depth": key, "count": count} for key, count in self.by_depth.items()],
            "examples": [{"game": fault.game, "move": fault.move} for fault in self.examples],
        }


@dataclass(frozen=True)
class PlayerSummary:
    """How one player did. Against itself, each game counts once for each seat."""

    games: int  # how many it played
    lost: list[int]  # the numbers of the games that it lost on the board
    faults: dict[str, FaultCount]  # by their kind, as `Fault` lists them

    def summary(self) -> dict[str, Any]:
        """Return the games, the losses and the faults as plain values for JSON."""
        faults = {kind: count.summary() for kind, count in self.faults.items()}
        return {"games": self.games, "lost": self.lost, "faults": faults}


@dataclass(frozen=True)
class ReviewSummary:
    """The reviews of several games, summed up for each player.

    For instance, `players["mine"].faults["thrown_win"].by_depth` counts the proven wins that the
    player `mine` threw away, by how many plies each needed.
    """

    players: dict[str, PlayerSummary]  # by name, in the order in which they first play
    games: list[ReviewedGame]  # each game with its own review
    rules: Rules  # the rules of all the games
    judge: str  # the network that guided the search
    partial: bool = False  # whether the call was stopped before its end

    @property
    def title(self) -> str:
        """Return a heading that gives the number of games, the judge and the rules."""
        count = len(self.games)
        noun = "games" if count > 1 else "game"
        return f"{count:,} {noun} judged by {self.judge} ({self.rules})"

    def stage_moves(self) -> dict[str, str]:
        """Return the numbers of the moves in each stage, such as `0–27`."""
        length = stage_length(self.rules)
        early, middle, late = STAGES
        return {
            early: f"0–{length - 1}",
            middle: f"{length}–{2 * length - 1}",
            late: f"{2 * length}+",
        }

    def report(self) -> list[Table | str]:
        """Return the lines and the tables that `nocross review` prints for several games."""
        parts: list[Table | str] = [self.title]
        for name, player in self.players.items():
            lost = f"lost {len(player.lost):,} of {player.games:,}"
            parts += ["", f"{name_text(name, _LONGEST_NAME)} {lost}", _fault_table(player)]
        stages = ", ".join(f"{stage} {moves}" for stage, moves in self.stage_moves().items())
        parts += ["", f"Stages by move number: {stages}. Depth is the plies that the win needs."]
        return parts

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def __repr__(self) -> str:
        return f"<ReviewSummary: {self.title}>"

    def summary(self) -> dict[str, Any]:
        """Return what `nocross review --json` prints for several games."""
        return {
            **WRITTEN_BY,
            "rules": asdict(self.rules),
            "judge": self.judge,
            "stage_length": stage_length(self.rules),
            "players": {name: player.summary() for name, player in self.players.items()},
            "games": [game.summary() for game in self.games],
            "partial": self.partial,
        }


def kind_text(kind: str) -> str:
    """Write a kind of fault in words and in the plural, as in `thrown wins`."""
    return f"{kind.replace('_', ' ')}s"


def sum_up_players(games: Sequence[ReviewedGame]) -> dict[str, PlayerSummary]:
    """Sum up the games for each player, under the spelling of its name that came first."""
    seats: dict[str, list[tuple[ReviewedGame, int]]] = {}
    first_spellings: dict[str, str] = {}
    for game in games:
        for seat, spelling in enumerate(game.players):
            name = first_spellings.setdefault(name_key(spelling), spelling)
            seats.setdefault(name, []).append((game, seat))
    return {name: _sum_up(taken) for name, taken in seats.items()}


def _sum_up(seats: list[tuple[ReviewedGame, int]]) -> PlayerSummary:
    """Sum up one player, who sat in these seats of these games."""
    faults = [fault for game, seat in seats for fault in game.faults if fault.player == seat]
    deciding = {(fault.game, fault.move) for fault in faults if fault.kind == DECIDING_MOVE}

    def clearest_first(fault: Fault) -> tuple[float, bool, int]:
        """Rank by depth, then put a move that cost its game first, then a small enclosure."""
        is_harmless = (fault.game, fault.move) not in deciding
        return _shallowest_first(fault.depth), is_harmless, fault.reachable

    faults.sort(key=clearest_first)
    counts = {
        kind: FaultCount(
            faults=[fault for fault in faults if fault.kind == kind],
            occasions=sum(game.occasions[seat][kind] for game, seat in seats),
        )
        for kind in KINDS
    }
    lost = [game.number for game, seat in seats if game.review.game.winner == 1 - seat]
    return PlayerSummary(len(seats), lost, counts)


def _fault_table(player: PlayerSummary) -> Table:
    shallowest, *deeper = DEPTH_BANDS
    header = ["", "count", "of", *STAGES, f"depth {shallowest}", *deeper, "see game:move"]
    rows = []
    for kind, count in player.faults.items():
        numbers = [*count.by_stage.values(), *count.by_depth_band().values()]
        cells = [f"{number:,}" if number else "-" for number in numbers]
        examples = " ".join(f"{fault.game}:{fault.move}" for fault in count.examples)
        rows.append([kind_text(kind), f"{count.count:,}", f"{count.occasions:,}", *cells, examples])
    return Table(header, rows)


def _shallowest_first(depth: int | None) -> float:
    return math.inf if depth is None else depth


def _depth_band(depth: int | None) -> str:
    *known, unknown = DEPTH_BANDS
    if depth is None:
        return unknown
    return known[min(depth // _BAND_WIDTH, len(known) - 1)]
