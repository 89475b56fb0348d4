"""`nocross.grade`: a player's answers in solved positions, and its won games against `perfect`."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.protocol import checked_move, model_of
from nocross.arena import critical
from nocross.arena.calibration import Beliefs, ValueScore, ask_value
from nocross.arena.critical import CriticalPosition
from nocross.arena.game_file import GameFile
from nocross.arena.games import MatchResult, PlayedGame
from nocross.arena.marking import Answer, Grade, Score, mark_answers, won_games
from nocross.game.record import Record
from nocross.game.rule_choice import RuleChoice, require_as_chosen
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.progress import OnProgress, handing_over, no_progress
from nocross.support.tables import Table, html_report, span

DEFAULT_POSITIONS = 300


@dataclass(frozen=True)
class Exam(Grade):
    """The scores `overall` and `by_depth` have a `share`, its `interval`, and that by `chance`."""

    player: str
    rules: Rules
    seed: int
    positions: list[CriticalPosition] = field(repr=False)
    left_out: dict[str, int]  # how many of a file's positions, for each reason
    won_games: MatchResult | None = None  # played only on boards that are solved in a moment
    saved_to: Path | None = None  # where `save=` put them
    partial: bool = False
    value_kind: str | None = None  # "result" or "shaped", for a player that has a network
    value: ValueScore | None = None  # where that is "result", so that the value is a chance
    value_by_depth: dict[int, ValueScore] = field(default_factory=dict, repr=False)

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write the positions to a .jsonl file, a record a line."""
        return GameFile(path, overwrite).add(*(Record.of(item.game) for item in self.positions))

    def report(self) -> list[Table | str]:
        """What `nocross grade` prints."""
        title = f"{self.player} on solver-labelled critical positions ({self.rules})"
        parts: list[Table | str] = [title, self._table()]
        if any(self.left_out.values()):
            parts.append(f"Left out: {_reasons_text(self.left_out)}")
        if value := self.value:
            low, high = value.interval
            parts.append(
                f"Its value's Brier score is {value.brier:.3f} (95%: {low:.3f} to {high:.3f}) "
                f"on {value.positions:,} positions, "
                f"against {value.even_brier:.3f} for always saying 50%."
            )
        elif self.value_kind == "shaped":
            parts.append("Its value is not scored, since it is a shaped return and not a chance.")
        if won := self.won_games:
            parts.append(f"Won games lost to perfect: {len(won.games) - won.wins}; it wins {won}")
        return parts

    def _table(self) -> Table:
        header = ["depth", "positions", "correct", "95%", "by chance"]
        rows = [_row(str(depth), score) for depth, score in self.by_depth.items()]
        rows.append(_row("all", self.overall))
        if self.value:
            header.append("value's Brier")
            values = [*map(self.value_by_depth.get, self.by_depth), self.value]
            for row, value in zip(rows, values, strict=True):
                row.append(f"{value.brier:.3f}" if value else "-")
        return Table(header, rows)

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def summary(self) -> dict[str, Any]:
        """What `nocross grade --json` prints."""
        return {
            "agent": self.player,
            "rules": asdict(self.rules),
            "seed": self.seed,
            **super().summary(),
            "left_out": self.left_out,
            "won_games": self.won_games.summary() if self.won_games else None,
            "value": self.value.summary() if self.value else None,
            "brier_by_depth": [
                {"depth": depth, "brier": score.brier}
                for depth, score in self.value_by_depth.items()
            ],
            "partial": self.partial,
        }


def grade(
    player: Player,
    positions: int | PathLike = DEFAULT_POSITIONS,
    *,
    games: int = 100,
    seed: int = 0,
    rules: RuleChoice = None,
    threads: int = 1,
    save: PathLike | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = no_progress,
) -> Exam:
    """Count how often the player picks a winning move where some moves win and some lose.

    `positions` is how many to generate, or a file of game records. Up to 5×5, `games` won games
    against `perfect` follow. `save` is a .jsonl file that takes the positions as they are graded.
    A network's value is scored too, on a won and a lost position that follow from each of them.
    A stop is as for `match`.
    """
    require_count("games", games, 0)
    require_count("seed", seed, 0)
    file = GameFile(save, overwrite) if save else None
    agent_seed, positions_seed, games_seed = derived_seeds(3, seed)
    agent = as_agent(player, agent_seed, threads)
    name = player_name(player)
    played_under = rules_for(rules, agent)
    labels: Iterator[CriticalPosition | str]
    if isinstance(positions, str | os.PathLike):
        read = critical.read_games(Path(positions), played_under)
        played_under = read[0].rules
        total = len(read)
        labels = critical.label_games(read)
        require_as_chosen(rules, played_under, positions)
    else:
        require_count("positions", positions, 1, critical.MAX_POSITIONS)
        total = positions
        labels = islice(critical.critical_positions(played_under, positions_seed), total)
    require_board(played_under, agent)
    answers: list[Answer] = []
    played: list[PlayedGame] = []
    left_out = dict.fromkeys(critical.REASONS, 0)
    model = model_of(agent)
    forecaster = model if model and model.value_kind == "result" else None
    beliefs: dict[int, list[Beliefs]] = {}  # by the critical position's depth
    rng = np.random.default_rng(positions_seed)

    def result(partial: bool = True) -> Exam:
        marks = mark_answers(answers)
        return Exam(
            overall=marks.overall,
            by_depth=marks.by_depth,
            player=name,
            rules=played_under,
            seed=seed,
            positions=[position for position, _ in answers],
            left_out=left_out,
            won_games=MatchResult(tuple(played)) if played else None,
            saved_to=file.path if file else None,
            partial=partial,
            value_kind=model.value_kind if model else None,
            value=ValueScore(list(chain(*beliefs.values()))) if beliefs else None,
            value_by_depth={depth: ValueScore(beliefs[depth]) for depth in sorted(beliefs)},
        )

    with handing_over(lambda: result() if answers else None):
        on_progress("Grading", 0, total)
        for done, label in enumerate(labels, 1):
            if isinstance(label, str):
                left_out[label] += 1
            else:
                answers.append((label, checked_move(agent, label.game, name)))
                if forecaster and (pair := ask_value(forecaster, label, rng)):
                    beliefs.setdefault(label.depth, []).append(pair)
                if file:
                    file.add(Record.of(label.game))
            on_progress("Grading", done, total)
        if not answers:
            raise NocrossError(f"{positions} has no position to grade: {_reasons_text(left_out)}")
        if games and played_under.n <= critical.SMALL_BOARD:
            on_progress("Playing perfect", 0, games)
            with closing(won_games(agent, games, played_under, games_seed, name)) as batches:
                for batch in batches:
                    played += batch
                    on_progress("Playing perfect", len(played), games)
    return result(partial=False)


def _row(name: str, score: Score) -> list[str]:
    share = f"{score.share:.1%}"
    chance = f"{score.chance:.1%}"
    return [name, f"{score.positions:,}", share, span(score.interval), chance]


def _reasons_text(left_out: dict[str, int]) -> str:
    return ", ".join(f"{count} {why.replace('_', ' ')}" for why, count in left_out.items() if count)
