"""`nocross.grade`: a player's answers in solved positions, and its won games against `perfect`."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.protocol import Agent, checked_move, model_of
from nocross.arena import critical
from nocross.arena.calibration import Beliefs, ValueScore, ask_value
from nocross.arena.critical import CriticalPosition
from nocross.arena.game_file import GameFile
from nocross.arena.games import MatchResult, PlayedGame
from nocross.arena.marking import Answer, Marks, Score, mark_answers, won_games
from nocross.game.record import Record
from nocross.game.rules import RuleChoice, Rules, require_as_chosen
from nocross.game.sampling import derived_seeds
from nocross.support.errors import NocrossError, require_count
from nocross.support.files import PathLike
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress, handing_over, no_progress
from nocross.support.tables import Table, html_report, span

DEFAULT_POSITIONS = 300


@dataclass(frozen=True)
class Grade(Marks):
    """A player's grade: how often it picked a winning move, and how good its value is.

    The scores `overall` and `by_depth` have a `share`, its `interval`, and the share by `chance`.
    """

    player: str  # the player's name
    rules: Rules  # the rules of the positions
    seed: int  # the seed of the positions, the player and the games
    positions: list[CriticalPosition] = field(repr=False)  # those that it answered
    left_out: dict[str, int]  # how many of a file's positions were not asked, for each reason
    won_games: MatchResult | None = None  # against `perfect`, on boards that are solved at once
    saved_to: Path | None = None  # where `save=` put the positions
    partial: bool = False  # whether the call was stopped before its end
    value_kind: str | None = None  # "result" or "shaped", for a player that has a network
    value: ValueScore | None = None  # its score, where the kind is "result" and so gives a chance
    value_by_depth: dict[int, ValueScore] = field(default_factory=dict, repr=False)  # by depth

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write the positions to a file, one record a line.

        Args:
            path: The file, whose name ends in .jsonl.
            overwrite: Whether a file of that name may be replaced.

        Returns:
            The path of the file.

        Raises:
            NocrossError: If the name is wrong or taken, or the file cannot be written.
        """
        records = (Record.of(position.game) for position in self.positions)
        return GameFile(path, overwrite).add(*records)

    def report(self) -> list[Table | str]:
        """Return the lines and the table that the command prints, and that a notebook shows."""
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
        if match := self.won_games:
            lost = len(match.games) - match.wins
            parts.append(f"Won games lost to perfect: {lost}; it wins {match}")
        return parts

    def _table(self) -> Table:
        header = ["depth", "positions", "correct", "95%", "by chance"]
        if self.value:
            header.append("value's Brier")
        rows = [
            self._row(str(depth), score, self.value_by_depth.get(depth))
            for depth, score in self.by_depth.items()
        ]
        rows.append(self._row("all", self.overall, self.value))
        return Table(header, rows)

    def _row(self, name: str, score: Score, value: ValueScore | None) -> list[str]:
        share = f"{score.share:.1%}"
        chance = f"{score.chance:.1%}"
        row = [name, f"{score.positions:,}", share, span(score.interval), chance]
        if self.value:
            row.append(f"{value.brier:.3f}" if value else "-")
        return row

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def summary(self) -> dict[str, Any]:
        """Return what `nocross grade --json` prints."""
        return {
            **WRITTEN_BY,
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
) -> Grade:
    """Count how often the player picks a winning move where some moves win and some lose.

    The exact solver labels each position. A network's value is scored too, on a won and a lost
    position that follow from each of them.

    Args:
        player: A spec, a model's path, a function from a game to an action, or an agent.
        positions: How many positions to generate, or a file of game records to read them from.
        games: On boards up to 5×5, how many games it then plays against `perfect`, from the seat
            that can force the win.
        seed: The seed of the positions, of the games and of a player that is given as a spec.
        rules: A `Rules`, or a dict of some. Those left out are the file's or the model's, else the
            defaults.
        threads: The cores for a player that searches with a model.
        save: A .jsonl file that takes the positions as they are graded.
        overwrite: Whether `save` may replace a file.
        on_progress: Called with the stage's name, the amount done and its total.

    Returns:
        The share of right answers, over all and by the depth of the win, and the other scores.

    Raises:
        NocrossError: If an argument is out of range, a file cannot be read or written, there is no
            position to grade, or the player cannot be loaded or makes an illegal move.
        Interrupted: At Ctrl-C, with the grade so far as its `result`. Any other error has that as
            its `partial_result`.

    Examples:
        >>> import nocross
        >>> result = nocross.grade("perfect", positions=5, games=0, rules={"n": 3})
        >>> result.overall.share
        1.0
    """
    require_count("games", games, 0)
    require_count("seed", seed, 0)
    file = GameFile(save, overwrite) if save else None
    agent_seed, positions_seed, games_seed = derived_seeds(3, seed)
    agent = as_agent(player, agent_seed, threads)
    questions = _questions(positions, rules, agent, positions_seed)
    require_board(questions.rules, agent)

    grader = _Grader(agent, player_name(player), questions.rules, seed, file)
    with handing_over(grader.partial_result):
        grader.ask(questions, np.random.default_rng(positions_seed), on_progress)
        if not grader.answers:
            reasons = _reasons_text(grader.left_out)
            raise NocrossError(f"{positions} has no position to grade: {reasons}")
        if games and questions.rules.n <= critical.SMALL_BOARD:
            grader.play_perfect(games, games_seed, on_progress)
    return grader.result(partial=False)


class _Questions(NamedTuple):
    """The positions to ask about, which the solver labels as they are needed."""

    labels: Iterator[CriticalPosition | str]  # text is the reason for leaving a position out
    total: int
    rules: Rules


def _questions(positions: int | PathLike, rules: RuleChoice, agent: Agent, seed: int) -> _Questions:
    """Read the positions from a file, whose rules then hold, or generate so many."""
    usual_rules = rules_for(rules, agent)
    if isinstance(positions, str | os.PathLike):
        games = critical.read_games(Path(positions), usual_rules)
        file_rules = games[0].rules
        require_as_chosen(rules, file_rules, positions)
        return _Questions(critical.label_games(games), len(games), file_rules)
    require_count("positions", positions, 1, critical.MAX_POSITIONS)
    generated = critical.critical_positions(usual_rules, seed)
    return _Questions(islice(generated, positions), positions, usual_rules)


class _Grader:
    """What one player has answered and played so far."""

    def __init__(
        self, agent: Agent, name: str, rules: Rules, seed: int, file: GameFile | None
    ) -> None:
        self._agent = agent
        self._model = model_of(agent)
        self._name = name
        self._rules = rules
        self._seed = seed
        self._file = file
        self._beliefs: dict[int, list[Beliefs]] = {}  # by the critical position's depth
        self._won_games: list[PlayedGame] = []
        self.answers: list[Answer] = []
        self.left_out = dict.fromkeys(critical.REASONS, 0)

    def ask(self, questions: _Questions, rng: np.random.Generator, on_progress: OnProgress) -> None:
        """Ask for a move in each position, and ask the network's value about what follows."""
        on_progress("Grading", 0, questions.total)
        for done, label in enumerate(questions.labels, 1):
            if isinstance(label, str):
                self.left_out[label] += 1
            else:
                self._ask_about(label, rng)
            on_progress("Grading", done, questions.total)

    def _ask_about(self, position: CriticalPosition, rng: np.random.Generator) -> None:
        move = checked_move(self._agent, position.game, self._name)
        self.answers.append(Answer(position, move))
        if self._model and self._model.value_kind == "result":
            beliefs = ask_value(self._model, position, rng)
            if beliefs is not None:
                self._beliefs.setdefault(position.depth, []).append(beliefs)
        if self._file:
            self._file.add(Record.of(position.game))

    def play_perfect(self, games: int, seed: int, on_progress: OnProgress) -> None:
        """Play games against `perfect` from the seat that can force the win."""
        on_progress("Playing perfect", 0, games)
        with closing(won_games(self._agent, games, self._rules, seed, self._name)) as batches:
            for batch in batches:
                self._won_games += batch
                on_progress("Playing perfect", len(self._won_games), games)

    def result(self, partial: bool) -> Grade:
        """Mark the answers so far, of which there must be some."""
        marks = mark_answers(self.answers)
        all_beliefs = list(chain.from_iterable(self._beliefs.values()))
        by_depth = {depth: ValueScore(self._beliefs[depth]) for depth in sorted(self._beliefs)}
        return Grade(
            overall=marks.overall,
            by_depth=marks.by_depth,
            player=self._name,
            rules=self._rules,
            seed=self._seed,
            positions=[answer.position for answer in self.answers],
            left_out=self.left_out,
            won_games=MatchResult(tuple(self._won_games)) if self._won_games else None,
            saved_to=self._file.path if self._file else None,
            partial=partial,
            value_kind=self._model.value_kind if self._model else None,
            value=ValueScore(all_beliefs) if all_beliefs else None,
            value_by_depth=by_depth,
        )

    def partial_result(self) -> Grade | None:
        """Return the result so far, or None before the first answer."""
        return self.result(partial=True) if self.answers else None


def _reasons_text(left_out: dict[str, int]) -> str:
    """Write the counts as in `1 repeated, 2 not critical`."""
    counts = [f"{count} {reason}" for reason, count in left_out.items() if count]
    return ", ".join(counts).replace("_", " ")
