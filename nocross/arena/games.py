"""Playing games between two agents, and what a set of such games shows.

Every measurement in this package is built on these. Games come in pairs: each opening is played
once from each seat, so that the luck of the opening cancels.
"""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, cycle, islice
from typing import Any, NamedTuple

import numpy as np

from nocross.agents.protocol import Agent, BatchedAgent, model_of, select_moves
from nocross.agents.ugi.agent import Forfeit, UgiAgent
from nocross.arena.openings import Opening, Openings
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.rules import Rules

Z_95 = 1.959964  # the standard deviations on each side of a 95% interval
_LARGEST_BATCH = 256  # games, for agents that evaluate many positions at once

Names = tuple[str | None, str | None]  # of the two agents, for the message about a wrong answer


class Start(NamedTuple):
    """How one game begins."""

    opening: Opening
    seat: int  # of the first agent


@dataclass(frozen=True)
class PlayedGame:
    """One game of a match, seen from the first-named player."""

    moves: tuple[int, ...]  # all its actions, from the start point on
    winner: int  # the seat that won, 0 or 1
    seat: int  # the seat of the first-named player
    forfeit: str | None = None  # what the loser's engine did, if the game was not played out

    @property
    def won(self) -> bool:
        """Say whether the first-named player won."""
        return self.winner == self.seat

    def record(self, rules: Rules, players: tuple[str, str]) -> Record:
        """Return the game as a record, which can be saved.

        Args:
            rules: The rules that it was played under.
            players: The names, with the first-named player's first.

        Returns:
            The record. Its result is the one on the board, so a forfeited game has none.
        """
        path = tuple((move % rules.n, move // rules.n) for move in self.moves)
        first, second = players
        by_seat = (first, second) if self.seat == 0 else (second, first)
        winner = None if self.forfeit else self.winner
        return Record(rules, path, by_seat, winner, forfeit=self.forfeit)


OnGame = Callable[[PlayedGame], None]
Batches = Generator[list[PlayedGame], None, None]


@dataclass(frozen=True)
class MatchResult:
    """The games between two players, seen from the first-named one."""

    games: tuple[PlayedGame, ...]  # games 2k and 2k + 1 share an opening

    @property
    def wins(self) -> int:
        """Return how many games the first-named player won."""
        return sum(game.won for game in self.games)

    @property
    def win_rate(self) -> float:
        """Return the share of the games that the first-named player won."""
        return self.wins / len(self.games)

    @property
    def pairs(self) -> Counter[tuple[PlayedGame, ...]]:
        """Return each distinct pair of games, with how often it was played."""
        return Counter(self.games[start : start + 2] for start in range(0, len(self.games), 2))

    @property
    def effective_games(self) -> float:
        """Return how many independent games the match is worth.

        A repeated pair counts once. A pair is worth one game where its two results always agree,
        and at most two where they are independent.
        """
        pairs = self.pairs
        # This is Kish's effective sample size, with each pair weighted by its repeats.
        distinct_pairs = pairs.total() ** 2 / sum(count**2 for count in pairs.values())

        pair_scores = [sum(game.won for game in pair) / len(pair) for pair in pairs.elements()]
        rate = self.win_rate
        game_variance = rate * (1 - rate)
        # The ratio is 1 where a pair's results agree, and 1/2 where they are independent.
        variance_ratio = float(np.var(pair_scores)) / game_variance if game_variance else 1.0
        variance_ratio = min(max(variance_ratio, 0.5), 1.0)
        return min(distinct_pairs / variance_ratio, len(self.games))

    @property
    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of `win_rate`, from the games that the match is worth."""
        return wilson_interval(self.win_rate, self.effective_games)

    @property
    def forfeits(self) -> list[dict[str, Any]]:
        """Return each forfeited game's number from 1, whether "a" or "b" lost it, and why."""
        return [
            {"game": number, "by": "b" if game.won else "a", "reason": game.forfeit}
            for number, game in enumerate(self.games, 1)
            if game.forfeit
        ]

    def summary(self) -> dict[str, Any]:
        """Return the counts and the interval as plain values for JSON."""
        games_by_seat = Counter(game.seat for game in self.games)
        wins_by_seat = Counter(game.seat for game in self.games if game.won)
        return {
            "games": len(self.games),
            "wins": self.wins,
            "win_rate": self.win_rate,
            "interval": list(self.interval),
            "wins_by_seat": [wins_by_seat[0], wins_by_seat[1]],
            "games_by_seat": [games_by_seat[0], games_by_seat[1]],
            "distinct_games": len({game.moves for game in self.games}),
        }

    def __repr__(self) -> str:
        return f"<MatchResult: {self}>"

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.win_rate:.1%} of {len(self.games):,} games (95%: {low:.1%} to {high:.1%})"


def wilson_interval(rate: float, samples: float) -> tuple[float, float]:
    """Return Wilson's 95% score interval of a proportion."""
    pull = Z_95**2 / samples  # how strongly the centre is drawn towards one half
    centre = (rate + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    # Rounding must not leave the rate outside the interval, nor the interval outside 0 to 1.
    low = min(centre - margin, rate)
    high = max(centre + margin, rate)
    return max(0.0, low), min(1.0, high)


def _ignore_game(game: PlayedGame) -> None:
    pass


def finish_games(
    agents: tuple[Agent, Agent],
    games: Sequence[Game],
    seats: Sequence[int],
    names: Names = (None, None),
    on_game: OnGame = _ignore_game,
) -> list[PlayedGame]:
    """Play the games to the end side by side, the first agent sitting at `seats[i]` in game i.

    The agents take turns, and each is asked at once about all the games in which it is to move.
    `on_game` gets the games in order, each as soon as it and all before it are over. At a stop it
    gets the rest of those that are over.
    """
    other_seats = [1 - seat for seat in seats]
    turns = cycle(zip(agents, names, (seats, other_seats), strict=True))
    running = list(range(len(games)))
    finished: dict[int, PlayedGame] = {}
    reported = 0
    try:
        while running:
            agent, name, its_seats = next(turns)
            due = [index for index in running if games[index].to_move == its_seats[index]]
            if not due:
                continue
            actions = select_moves(agent, [games[index] for index in due], name)
            for index, action in zip(due, actions, strict=True):
                game = games[index]
                game.push(action)
                if (winner := game.winner) is not None:
                    finished[index] = PlayedGame(tuple(game.moves), winner, seats[index])
            running = [index for index in running if index not in finished]

            while reported in finished:
                next_in_order = finished[reported]
                reported += 1  # first, so that a game on which `on_game` fails is not sent again
                on_game(next_in_order)
    finally:
        for index in sorted(finished):
            if index >= reported:
                on_game(finished[index])
    return [finished[index] for index in range(len(games))]


def from_both_seats(openings: Iterable[Opening], games: int | None = None) -> Iterator[Start]:
    """Start two games from each opening, one from each seat, and at most `games` in all."""
    starts = (Start(opening, seat) for opening in openings for seat in (0, 1))
    return islice(starts, games)


def played_games(
    agents: tuple[Agent, Agent],
    starts: Iterable[Start],
    rules: Rules,
    names: Names = (None, None),
    on_game: OnGame = _ignore_game,
    least_batch: int = 2,
    singly: bool = False,
) -> Batches:
    """Yield the games in whole batches, so that any first part of them is an unbiased sample.

    Games that run side by side end shortest first, so none counts before its whole batch is over.
    A batch above `least_batch` is at most half of what went before it, which bounds the work that
    a stop leaves uncounted. `on_game` is as for `finish_games`.

    Agents that gain nothing from batches play a pair side by side, or `singly` one game after the
    other. Engines always do the latter, and their programs end with the games.
    """
    engines = [agent for agent in agents if isinstance(agent, UgiAgent)]
    is_batched = _gains_from_batches(agents)
    one_at_a_time = not is_batched and (singly or bool(engines))
    waiting = iter(starts)
    done = 0
    with ExitStack() as running_engines:
        for engine in engines:
            running_engines.enter_context(engine)
        while True:
            size = _batch_size(done, least_batch) if is_batched else 2
            batch = list(islice(waiting, size))
            if not batch:
                return
            games = [Game.from_moves(start.opening, rules) for start in batch]
            seats = [start.seat for start in batch]
            if one_at_a_time:
                yield [
                    _finish_or_forfeit(agents, game, seat, names, on_game)
                    for game, seat in zip(games, seats, strict=True)
                ]
            else:
                yield finish_games(agents, games, seats, names, on_game)
            done += size


def _batch_size(done: int, least: int) -> int:
    """Return half of the games that are done, in whole pairs and within the limits."""
    pairs_done = done // 2
    size = 2 * (pairs_done // 2)
    return min(max(size, least), _LARGEST_BATCH)


def _finish_or_forfeit(
    agents: tuple[Agent, Agent], game: Game, seat: int, names: Names, on_game: OnGame
) -> PlayedGame:
    """Play one game, which an engine loses if it fails on its turn."""
    try:
        (played,) = finish_games(agents, [game], [seat], names, on_game)
    except Forfeit as forfeit:
        winner = 1 - game.to_move
        played = PlayedGame(tuple(game.moves), winner, seat, forfeit.reason)
        on_game(played)
    return played


def _gains_from_batches(agents: tuple[Agent, Agent]) -> bool:
    """Say whether an agent takes batches, and the other does nothing to spoil the gain."""
    unbatched = [agent for agent in agents if not isinstance(agent, BatchedAgent)]
    if len(unbatched) == len(agents):
        return False
    # An engine expects one game at a time, and batches save nothing beside a network's search.
    return not any(isinstance(agent, UgiAgent) or model_of(agent) for agent in unbatched)


def play_all(
    agents: tuple[Agent, Agent], starts: Iterable[Start], rules: Rules, names: Names = (None, None)
) -> MatchResult:
    """Play all the games in the largest batches, for a caller with no use for a part of them."""
    batches = played_games(agents, starts, rules, names, least_batch=_LARGEST_BATCH)
    return MatchResult(tuple(chain.from_iterable(batches)))


def play_match(
    first: Agent,
    second: Agent,
    games: int,
    rules: Rules,
    *,
    seed: int | None = None,
    opening_plies: int = 0,
) -> MatchResult:
    """Play a match between agents that have their seeds already. `seed` is the openings'."""
    agents = (first, second)
    openings = Openings.between(agents, games // 2, rules, opening_plies)
    return play_all(agents, from_both_seats(openings.drawn(seed), games), rules)
