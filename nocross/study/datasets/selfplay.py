"""Writing a dataset, and going on with one."""

import hashlib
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
from nocross.game.rule_choice import RuleChoice, chosen_rules
from nocross.game.rules import Rules
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_file import read_model
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.study.datasets.folder import Recipe, prepare, require_usable, shard_path, write_recipe
from nocross.study.datasets.load_dataset import load_dataset
from nocross.study.datasets.seen import SeenGames
from nocross.study.datasets.sequence import GameSequence
from nocross.study.datasets.shard import SearchedGame, Shard, damaged, read_shard, write_shard
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.folder_lock import locked_folder
from nocross.support.progress import Interrupted, OnProgress, no_progress
from nocross.support.workers.launch import started_workers
from nocross.support.workers.protocol import Workers

_MOST_REPEATS = 1000  # in a row, before the search for another game is given up


@dataclass(frozen=True)
class SelfPlay:
    """What the folder holds, and what this call added to it. `partial` if it was stopped."""

    folder: Path
    rules: Rules
    games: int
    positions: int
    shards: int
    new_games: int
    repeats: int  # games that this call played and left out
    partial: bool

    def summary(self) -> dict[str, Any]:
        return asdict(self) | {"folder": str(self.folder)}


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
    """Fill the folder `out` up to so many distinct games of `player`, which is `MODEL:N`.

    `out` is a new or empty folder, or a dataset to go on with. `N` runs from 2 to 10,000, and each
    file holds `shard_games`, up to 2,048. The board's size is always the model's. `workers=None`
    uses every core, and up to 256 are kept busy. `settings` are the search's and the starts',
    such as `temperature`. Ctrl-C writes the games so far, and raises `Interrupted`.
    """
    require_count("games", games, 1, MAX_GAMES)
    require_workers(workers)
    network, simulations = _network_and_budget(player)
    chosen = chosen_rules(rules, network.rules)
    search = _checked_settings(simulations, settings)
    network.require_board(chosen)
    folder = Path(out)
    model = shipped_model(network.name) or Path(network.name)
    is_zip = model.suffix.lower() == ".zip"
    digest = hashlib.sha256(model.read_bytes() if is_zip else read_model(model)).hexdigest()
    recipe = Recipe(chosen, model.name, digest, seed, shard_games, asdict(search))
    require_usable(folder, recipe)  # before a lock is left in somebody's own folder
    with (
        locked_folder(folder, "writing a dataset"),
        started_workers(workers, ray) as pool,
        closing(SeenGames(chosen.n)) as seen,
    ):
        writer = _Writer(folder, recipe, GameSequence(network, chosen, search, seed), pool, seen)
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


def _checked_settings(simulations: int, given: dict[str, Any]) -> SelfPlaySettings:
    if "simulations" in given:
        raise NocrossError("the simulations are part of the player, as in alphazero:32")
    names = [field.name for field in fields(SelfPlaySettings) if field.name != "simulations"]
    for name in given.keys() - names:
        raise NocrossError(f"there is no setting {name!r}: the settings are {', '.join(names)}")
    return SelfPlaySettings(simulations, **given)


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
        self._shards = prepare(folder, recipe)
        self._coming: Iterator[SearchedGame] = iter(())
        self._next_number = self._new_games = self._repeats = 0

    def fill(self, total: int, on_progress: OnProgress) -> None:
        size = self._recipe.shard_games
        on_progress("Games", 0, total)
        for index, before in enumerate(range(0, total, size)):
            path = shard_path(self._folder, index)
            games = self._stored(path) if path.exists() else []
            stored = len(games)
            end = min(before + size, total)
            # Playing ahead is of no use where the next shard is there already.
            goal = end if shard_path(self._folder, index + 1).exists() else total
            try:
                while (done := before + len(games)) < end:
                    games.append(self._next_distinct(goal - done))
                    on_progress("Games", done + 1, total)
                self._save(index, games, stored)
            except BaseException:  # whatever stops the work or the saving, the games are kept
                self._save(index, games, stored)
                raise
            on_progress("Games", end, total)

    def _save(self, index: int, games: list[SearchedGame], stored: int) -> None:
        if len(games) > stored:
            write_shard(shard_path(self._folder, index), Shard.of(games))
        if games and index >= self._shards:  # so that a loss of the last ones shows too
            write_recipe(self._folder, self._recipe, index + 1)
        self._new_games += len(games) - stored

    def _stored(self, path: Path) -> list[SearchedGame]:
        games = read_shard(path, self._recipe.rules, self._recipe.shard_games).split()
        if not all(self._seen.add(game.moves) for game in games):
            raise damaged(path, "it repeats an earlier game")
        self._coming = iter(())
        self._next_number = games[-1].number + 1
        return games

    def _next_distinct(self, wanted: int) -> SearchedGame:
        for _ in range(_MOST_REPEATS):
            if (game := next(self._coming, None)) is None:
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
        data = load_dataset(self._folder, allow_missing=True)
        sizes = data.games, data.positions, len(data.shards)
        return SelfPlay(self._folder, data.rules, *sizes, self._new_games, self._repeats, partial)
