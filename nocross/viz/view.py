"""`nocross.viz.view`: games in the validator's window, in a notebook, or as a picture."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from matplotlib.figure import Figure

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.protocol import model_of
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records import selection
from nocross.game.rules import RuleChoice, require_as_chosen
from nocross.game.sampling import derived_seeds
from nocross.study import game_series
from nocross.study.adviser import Adviser, Advisers
from nocross.study.game_review import review_game
from nocross.study.game_series import Games, GameSeries
from nocross.study.record_check import GameCheck, check_record
from nocross.support.errors import NocrossError, require_count
from nocross.support.progress import OnProgress, no_progress
from nocross.viz import notebook, pictures, window
from nocross.viz.dashboard import Dashboard
from nocross.viz.ending import MAX_PANELS, draw_ending
from nocross.viz.viewer import Viewer

DEFAULT_PLAYER = "lookahead:4"


def view(
    source: Game | Games | None = None,
    number: int = 1,
    *,
    first: Player | None = None,
    second: Player | None = None,
    lost_by: Player | int | None = None,
    seed: int = 0,
    rules: RuleChoice = None,
    threads: int = 1,
    model: Player | None = None,
    judge: Player | None = None,
    move: int | None = None,
    last: int | None = None,
    forced_wins: bool = False,
    review: bool = False,
    autoplay: bool = False,
    save: str | os.PathLike[str] | None = None,
    on_progress: OnProgress = no_progress,
) -> GameCheck:
    """Show a game in the validator, and return its check against the plain rules.

    It opens a window, and returns when that is closed. In a notebook it shows controls that step
    through the game instead, and with `save` it only writes a picture.

    Args:
        source: A game, or else a file, a result of `match` or a list of games. Without one,
            `first` and `second` play a new game.
        number: Which game of the source to show, from 1.
        first: Player 0 of a new game. The default is `lookahead:4`.
        second: Player 1 of a new game, with the same default.
        lost_by: A player or their name, or seat 0 or 1. It shows the deciding mistake of the first
            game from `number` on that this player lost. New games are played until there is one.
        seed: The seed of the new games and of the model.
        rules: The rules of a new game, or of a record that does not state its own.
        threads: How many threads each search may use.
        model: A network whose probabilities and value are drawn. In new games it is normally the
            player `lost_by`.
        judge: The network that guides the review. The default is that of `best`.
        move: The move after which the position is shown. The start point is move 0.
        last: How many final moves to show side by side instead, up to 12.
        forced_wins: Whether to mark the moves that a brief search proves to win.
        review: Whether to show the best moves, the chances and the mistakes.
        autoplay: Whether to start playing through the game at once.
        save: A .png, .svg or .gif file to write.
        on_progress: What to call with a stage's name, the work done and its total.

    Returns:
        The check of the game that was on show at the end. Its `ok` says whether every move is
        legal and the env agrees with the rules.

    Raises:
        NocrossError: If there is no display, no notebook and no `save`; if the source cannot be
            read, or has no such game or move; if the player `lost_by` lost no game; or if
            arguments are out of range or do not go together.

    Examples:
        >>> import nocross
        >>> from nocross.viz import view
        >>> game = nocross.Game.from_moves([90, 119, 107])
        >>> view(game, save="position.png").ok
        True
    """
    if source is not None and (first is not None or second is not None):
        raise NocrossError("--first and --second play a new game: leave them out to view a record")
    is_studied = model is not None or judge is not None or forced_wins or review or autoplay
    if last is not None and is_studied:
        raise NocrossError(
            "--last cannot go with --model, --judge, --forced-wins, --review or --autoplay"
        )
    if source is None:
        selection.require_file_to_pick_from(None, number)
    require_count("number", number, 1)
    if move:
        require_count("move", move, 0)
    if last is not None:
        require_count("last", last, 1, MAX_PANELS)
    path = None if save is None else Path(save)
    if path:
        pictures.require_picture_path(path, may_move=not last)

    loser = _loser_name(lost_by)
    advisers = Advisers(_adviser(model, seed, threads), judge, threads)
    if source is None:
        players = _player_or_default(first), _player_or_default(second)
        games = _new_games(players, loser, rules, advisers, seed)
        if model is None and loser is not None:
            advisers = replace(advisers, model=_losers_adviser(players, loser, seed, threads))
    else:
        games = _recorded_games(source, loser, rules, advisers)
    with _window_if_wanted(path) as figure:
        number = _find_game(games, number, on_progress)
        checked = check_record(games[number])
        index = None
        if move is not None:
            index = len(selection.position_after(checked.game, move).moves)
        showing = _Showing(
            games=games,
            number=number,
            checked=checked,
            index=index,
            advisers=advisers,
            review=review or loser is not None,
            forced_wins=forced_wins,
            autoplay=autoplay,
            on_progress=on_progress,
        )
        if last:
            showing.ending(last, figure, path)
        elif path:
            showing.save(path)
        elif figure:
            checked = showing.in_window(figure)
        else:
            showing.in_notebook()
    result = replace(checked, steps=[])
    if path or figure:
        return result
    return notebook.ShownCheck(**vars(result))


@contextmanager
def _window_if_wanted(path: Path | None) -> Iterator[Figure | None]:
    """Yield None for a picture that is saved, and in a notebook that opens no windows."""
    figure = None if path else window.open_window("nocross view")
    if not (figure or path or notebook.is_in_notebook()):
        raise NocrossError(
            "there is no display (or no Tk or Qt) for a window: pass --save FILE.png, .svg or .gif"
        )
    try:
        yield figure
    finally:
        if figure:
            window.close_window(figure)


def _player_or_default(player: Player | None) -> Player:
    return DEFAULT_PLAYER if player is None else player


def _names(players: tuple[Player, Player]) -> tuple[str, str]:
    first, second = players
    return player_name(first), player_name(second)


def _loser_name(lost_by: Player | int | None) -> str | None:
    if lost_by is None:
        return None
    return str(lost_by) if isinstance(lost_by, int) else player_name(lost_by)


def _adviser(model: Player | None, seed: int, threads: int) -> Adviser | None:
    if model is None:
        return None
    return Adviser(as_agent(model, seed, threads), player_name(model))


def _losers_adviser(
    players: tuple[Player, Player], loser: str, seed: int, threads: int
) -> Adviser | None:
    """Return the player whose losses are wanted as an adviser, if it has a network."""
    seat, *_ = game_series.seats_of(loser, _names(players))
    player = players[seat]
    return _adviser(player, seed, threads) if model_of(as_agent(player)) else None


def _new_games(
    players: tuple[Player, Player],
    loser: str | None,
    rules: RuleChoice,
    advisers: Advisers,
    seed: int,
) -> GameSeries:
    """Return a series of games between the players, each played when it is first asked for."""
    names = _names(players)
    if loser is not None and not game_series.seats_of(loser, names):
        raise game_series.unknown_player(loser, names)
    first_seed, second_seed = derived_seeds(2, seed)
    first = as_agent(players[0], first_seed, advisers.threads)
    second = as_agent(players[1], second_seed, advisers.threads)
    played_under = rules_for(rules, first, second, *advisers.agents())
    require_board(played_under, first, second)
    advisers.require_board(played_under)
    records = game_series.new_games((first, second), names, played_under, seed)
    return GameSeries(records, None, loser)


def _recorded_games(
    source: Game | Games, loser: str | None, rules: RuleChoice, advisers: Advisers
) -> GameSeries:
    """Return the source's games, each checked against the rules when it is first asked for."""
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    elif isinstance(source, Game):
        name = "the game"
    else:
        name = "the list of games"

    def require_fitting(record: Record) -> None:
        require_as_chosen(rules, record.rules, name)
        advisers.require_board(record.rules)

    records = game_series.records_of(source, rules_for(rules, *advisers.agents()))
    return GameSeries(records, name, loser, require_fitting)


def _find_game(games: GameSeries, start: int, on_progress: OnProgress) -> int:
    """Return the number of the first game from `start` on that the series is to show."""
    stage = "Getting the game" if games.lost_by is None else "Looking for a lost game"
    on_progress(stage, 0, 1)
    found = next(number for number in games.search_forward(start) if number is not None)
    on_progress(stage, 1, 1)
    return found


@dataclass(frozen=True)
class _Showing:
    """The game that was found, and the places where it can be shown."""

    games: GameSeries
    number: int
    checked: GameCheck
    index: int | None  # of the step that was asked for
    advisers: Advisers
    review: bool
    forced_wins: bool
    autoplay: bool
    on_progress: OnProgress

    def in_window(self, figure: Figure) -> GameCheck:
        """Run the window, and return the check of the game that is on show when it closes."""
        # A loss opens on its end, and turns to its deciding move once the review has found that.
        seeks = self.games.lost_by is not None and self.index is None and not self.autoplay
        start = len(self.checked.moves) if seeks else (self.index or 0)
        viewer = Viewer(figure, self.checked, start, self.advisers, self.forced_wins)
        viewer.go_through(self.games, self.number, self.review, seeks)
        if self.autoplay:
            viewer.toggle_playing()
        viewer.run()
        return viewer.checked

    def in_notebook(self) -> None:
        """Draw every step, and show them with controls."""
        dashboard = self._dashboard()
        mistakes = [found.number for found in dashboard.review.mistakes] if dashboard.review else []
        frames = self._frames(dashboard, range(len(self.checked.steps)))
        start = self._step_to_show(dashboard) or 0
        notebook.show_steps(frames, start, mistakes, self.autoplay)

    def save(self, path: Path) -> None:
        """Write one step as a picture, or all steps up to it as a GIF."""
        dashboard = self._dashboard()
        end = len(self.checked.moves)
        if path.suffix.lower() == ".gif":
            last = end if self.index is None else self.index
            first = min(1, last)  # the empty board is shown only if there is nothing else
            frames = self._frames(dashboard, range(first, last + 1))
            pictures.save_animation(frames, path)
        else:
            step = self._step_to_show(dashboard)
            figure = dashboard.draw_still(end if step is None else step, self.forced_wins)
            pictures.save_picture(figure, path)

    def ending(self, count: int, window_figure: Figure | None, path: Path | None) -> None:
        """Show the last `count` moves side by side, in a file, a window or a notebook."""
        figure = window_figure or pictures.offscreen_figure()
        steps = self.checked.steps if self.index is None else self.checked.steps[: self.index + 1]
        draw_ending(figure, steps, count, self.checked.record.players)
        if path:
            pictures.save_picture(figure, path)
        elif window_figure:
            window.wait_until_closed(figure)
        else:
            notebook.show_picture(figure)

    def _dashboard(self) -> Dashboard:
        """Return a dashboard that needs no display, with the whole review if that is wanted."""
        figure = pictures.offscreen_figure()
        advisers = self.advisers
        dashboard = Dashboard(
            figure, self.checked, advisers, has_controls=False, wins=self.forced_wins
        )
        if self.games.lost_by is not None or self.number > 1:
            dashboard.caption = self.games.caption(self.number)
        if self.review:
            dashboard.review = review_game(
                self.checked.game,
                advisers.judge,
                threads=advisers.threads,
                on_progress=self.on_progress,
            )
        return dashboard

    def _step_to_show(self, dashboard: Dashboard) -> int | None:
        """Return the step that was asked for, or else that before a lost game's deciding move."""
        if self.index is None and self.games.lost_by is not None and dashboard.review:
            return dashboard.review.deciding_move
        return self.index

    def _frames(self, dashboard: Dashboard, indices: range) -> Iterator[Figure]:
        self.on_progress("Drawing", 0, len(indices))
        for done, index in enumerate(indices, 1):
            yield dashboard.draw_still(index, self.forced_wins)
            self.on_progress("Drawing", done, len(indices))
