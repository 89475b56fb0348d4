"""Writing a dataset, and going on with one."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from nocross.agents.guided import GuidedAgent
from nocross.agents.make_agent import make_agent
from nocross.agents.shipped import shipped_model
from nocross.arena.jobs import MAX_GAMES
from nocross.game.rules import RuleChoice, Rules, chosen_rules
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_file import read_model
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.study.datasets.folder import (
    Recipe,
    new_recipe,
    prepare,
    require_usable,
    shard_path,
    write_recipe,
)
from nocross.study.datasets.load_dataset import load_dataset
from nocross.study.datasets.sequence import GameSequence, SeenGames
from nocross.study.datasets.shard import SearchedGame, Shard, damaged, read_shard, write_shard
from nocross.support.errors import NocrossError, require_count, require_workers
from nocross.support.files import PathLike
from nocross.support.folder_lock import locked_folder
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import Interrupted, OnProgress, no_progress
from nocross.support.workers.launch import started_workers
from nocross.support.workers.protocol import Workers

_MOST_REPEATS = 1000  # in a row, before the search for another game is given up


@dataclass(frozen=True)
class SelfPlay:
    """What a dataset's folder holds after a call of `selfplay`, and what that call added."""

    folder: Path  # where the dataset lies
    rules: Rules  # under which its games were played
    games: int  # the games in the whole dataset
    positions: int  # the positions with targets in those games
    shards: int  # the files that hold them
    new_games: int  # the games that this call added
    repeats: int  # the games that this call played and left out
    partial: bool  # whether the call was stopped early

    def summary(self) -> dict[str, Any]:
        """Give the result as plain values.

        Returns:
            The fields by their names, as JSON can hold them.
        """
        return WRITTEN_BY | asdict(self) | {"folder": str(self.folder)}


def selfplay(
    player: str,
    out: PathLike,
    games: int = 1000,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    shard_games: int = 128,
    workers: int | None = None,
    ray: str | None = None,
    on_progress: OnProgress = no_progress,
    **settings: Any,
) -> SelfPlay:
    """Let a model play itself with search, and store the games with the search's targets.

    The same call again goes on with a dataset that was stopped, and a higher `games` enlarges it.

    Args:
        player: A model and its simulations a move, as in `"alphazero:32"` or `"FILE.onnx:32"`.
            The simulations run from 2 to 10,000.
        out: A new or empty folder, or a dataset to go on with.
        games: The distinct games that the folder is to have in the end.
        seed: The seed from which all the games follow.
        rules: Other rules than the model's. The board's size is always the model's.
        shard_games: The games in each file, up to 2,048.
        workers: The processes that play. None uses every core, and up to 256 are kept busy.
        ray: The address of a Ray cluster to play on.
        on_progress: It is called with a stage's name, the games done and the games in all.
        **settings: Those of the search and the starts, such as `temperature` or `random_plies`.

    Returns:
        What the folder now holds, and what this call added.

    Raises:
        NocrossError: If an argument is bad, the folder holds something else or is in use, or no
            more distinct games are to be found.
        Interrupted: At Ctrl-C, once the games so far are written.

    Examples:
        >>> import nocross
        >>> nocross.selfplay("alphazero:4", "games", games=2, workers=1).games
        2
        >>> nocross.selfplay("alphazero:4", "games", games=3, workers=1).new_games
        1
    """
    require_count("games", games, 1, MAX_GAMES)
    require_workers(workers)
    network, simulations = _network_and_budget(player)
    game_rules = chosen_rules(rules, network.rules)
    search = _checked_settings(simulations, settings)
    network.require_board(game_rules)
    folder = Path(out)
    model = shipped_model(network.name) or Path(network.name)
    recipe = new_recipe(game_rules, model.name, _sha256_of(model), seed, shard_games, search)
    require_usable(folder, recipe)  # before a lock is left in somebody's own folder
    with (
        locked_folder(folder, "writing a dataset"),
        started_workers(workers, ray) as pool,
        closing(SeenGames(game_rules.n)) as seen,
    ):
        sequence = GameSequence(network, game_rules, search, seed)
        writer = _Writer(folder, recipe, sequence, pool, seen)
        try:
            writer.fill(games, on_progress)
        except KeyboardInterrupt:
            raise Interrupted(writer.result(partial=True)) from None
        return writer.result(partial=False)


def _network_and_budget(player: str) -> tuple[Evaluator, int]:
    agent = make_agent(player)
    if not (isinstance(agent, GuidedAgent) and agent.limit.simulations):
        raise NocrossError(
            "self-play needs a model and its simulations a move, as in alphazero:32 or "
            f"FILE.onnx:32, not {os.fspath(player)!r}"
        )
    if agent.choice.temperature:
        raise NocrossError("self-play takes its temperature as a setting, and not in the spec")
    return agent.evaluator, agent.limit.simulations


def _sha256_of(model: Path) -> str:
    content = model.read_bytes() if model.suffix.lower() == ".zip" else read_model(model)
    return hashlib.sha256(content).hexdigest()


def _checked_settings(simulations: int, given: dict[str, Any]) -> SelfPlaySettings:
    if "simulations" in given:
        raise NocrossError("the simulations are part of the player, as in alphazero:32")
    names = [field.name for field in fields(SelfPlaySettings) if field.name != "simulations"]
    for name in given:
        if name not in names:
            raise NocrossError(f"there is no setting {name!r}: the settings are {', '.join(names)}")
    return SelfPlaySettings(simulations, **given).checked()


class _Writer:
    """A dataset is the first distinct games of its sequence, however often it was stopped."""

    def __init__(
        self, folder: Path, recipe: Recipe, sequence: GameSequence, pool: Workers, seen: SeenGames
    ) -> None:
        self._folder = folder
        self._recipe = recipe
        self._sequence = sequence
        self._pool = pool
        self._seen = seen
        self._shards_before = prepare(folder, recipe)
        self._coming: Iterator[SearchedGame] = iter(())  # the games that the workers were asked for
        self._next_number = 0  # in the sequence
        self._new_games = 0
        self._repeats = 0

    def fill(self, total: int, on_progress: OnProgress) -> None:
        """Go through the shards in order, and play the games that each one lacks."""
        on_progress("Games", 0, total)
        shard_count = math.ceil(total / self._recipe.shard_games)
        for index in range(shard_count):
            self._fill_shard(index, total, on_progress)

    def _fill_shard(self, index: int, total: int, on_progress: OnProgress) -> None:
        path = shard_path(self._folder, index)
        games = self._read_stored(path) if path.exists() else []
        stored_count = len(games)
        start = index * self._recipe.shard_games
        end = min(start + self._recipe.shard_games, total)
        # Playing ahead is of no use where the next shard is there already.
        goal = end if shard_path(self._folder, index + 1).exists() else total
        try:
            for done in range(start + stored_count, end):
                games.append(self._next_distinct(goal - done))
                on_progress("Games", done + 1, total)
            self._save(index, games, stored_count)
        except BaseException:  # whatever stops the work or the saving, the games are kept
            self._save(index, games, stored_count)
            raise
        on_progress("Games", end, total)

    def _save(self, index: int, games: list[SearchedGame], stored_count: int) -> None:
        if len(games) > stored_count:
            write_shard(shard_path(self._folder, index), Shard.of(games))
        if games and index >= self._shards_before:  # so that a loss of the last shards shows too
            write_recipe(self._folder, self._recipe, index + 1)
        self._new_games += len(games) - stored_count

    def _read_stored(self, path: Path) -> list[SearchedGame]:
        """Read a shard's games, and move on in the sequence to just after them."""
        games = read_shard(path, self._recipe.rules, self._recipe.shard_games).split()
        for game in games:
            if not self._seen.add(game.moves):
                raise damaged(path, "it repeats an earlier game")
        self._coming = iter(())
        self._next_number = games[-1].number + 1
        return games

    def _next_distinct(self, wanted: int) -> SearchedGame:
        """Return the next game that is no repeat. The workers may play `wanted` games ahead."""
        for _ in range(_MOST_REPEATS):
            game = next(self._coming, None)
            if game is None:
                self._coming = self._sequence.games(self._pool, self._next_number, wanted)
                game = next(self._coming)
            self._next_number = game.number + 1
            if self._seen.add(game.moves):
                return game
            self._repeats += 1
        raise NocrossError(
            f"{_MOST_REPEATS:,} games in a row were repeats, so {self._folder} has fewer than you "
            "asked for: more need a larger board, a higher temperature or more random plies"
        )

    def result(self, partial: bool) -> SelfPlay:
        """Count what the folder holds now."""
        dataset = load_dataset(self._folder, allow_missing=True)
        return SelfPlay(
            folder=self._folder,
            rules=dataset.rules,
            games=dataset.games,
            positions=dataset.positions,
            shards=len(dataset.shards),
            new_games=self._new_games,
            repeats=self._repeats,
            partial=partial,
        )
