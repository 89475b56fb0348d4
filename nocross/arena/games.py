"""Matches: each random opening is played once from each seat."""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from nocross.agents.protocol import Agent, BatchedAgent, model_of, select_moves
from nocross.agents.ugi.agent import Forfeit, UgiAgent
from nocross.arena.openings import Opening, Openings
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.rules import Rules

Z_95 = 1.959964
GAMES_AT_ONCE = 256  # for agents that evaluate positions in batches

Names = tuple[str | None, str | None]  # for the message about a wrong answer
Start = tuple[Opening, int]  # and the first agent's seat


@dataclass(frozen=True)
class PlayedGame:
    moves: tuple[int, ...]
    winner: int
    seat: int  # of the match's first-named agent
    forfeit: str | None = None  # what the loser's engine did, if the game was not played out

    @property
    def won(self) -> bool:
        return self.winner == self.seat

    def record(self, rules: Rules, players: tuple[str, str]) -> Record:
        """A record's result is the one on the board, so a forfeited game has none."""
        path = tuple((move % rules.n, move // rules.n) for move in self.moves)
        seated = players[self.seat], players[1 - self.seat]
        winner = None if self.forfeit else self.winner
        return Record(rules, path, seated, winner, forfeit=self.forfeit)


OnGame = Callable[[PlayedGame], None]
Batches = Generator[list[PlayedGame], None, None]


@dataclass(frozen=True)
class MatchResult:
    """Seen from the first-named agent. Games 2k and 2k + 1 share an opening."""

    games: tuple[PlayedGame, ...]

    @property
    def wins(self) -> int:
        return sum(game.won for game in self.games)

    @property
    def win_rate(self) -> float:
        return self.wins / len(self.games)

    @property
    def pairs(self) -> Counter[tuple[PlayedGame, ...]]:
        """Each distinct pair of games, and how often it was played."""
        return Counter(self.games[start : start + 2] for start in range(0, len(self.games), 2))

    @property
    def effective_games(self) -> float:
        """How many independent games the match is worth.

        A repeated pair counts once. A pair is worth one game where its two results always agree,
        and at most two where they are independent.
        """
        pairs, rate = self.pairs, self.win_rate
        distinct = pairs.total() ** 2 / sum(count**2 for count in pairs.values())
        scores = [sum(game.won for game in pair) / len(pair) for pair in pairs.elements()]
        spread = rate * (1 - rate)
        correlation = float(np.var(scores)) / spread if spread else 1.0
        return min(distinct / min(max(correlation, 0.5), 1.0), len(self.games))

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.win_rate, self.effective_games)

    @property
    def forfeits(self) -> list[dict[str, Any]]:
        """Each forfeited game's number from 1, whether "a" or "b" lost it, and why."""
        return [
            {"game": number, "by": "b" if game.won else "a", "reason": game.forfeit}
            for number, game in enumerate(self.games, 1)
            if game.forfeit
        ]

    def summary(self) -> dict[str, Any]:
        by_seat = [[game.won for game in self.games if game.seat == seat] for seat in (0, 1)]
        return {
            "games": len(self.games),
            "wins": self.wins,
            "win_rate": self.win_rate,
            "interval": list(self.interval),
            "wins_by_seat": [sum(results) for results in by_seat],
            "games_by_seat": [len(results) for results in by_seat],
            "distinct_games": len({game.moves for game in self.games}),
        }

    def __repr__(self) -> str:
        return f"<MatchResult: {self}>"

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.win_rate:.1%} of {len(self.games):,} games (95%: {low:.1%} to {high:.1%})"


def wilson_interval(rate: float, samples: float) -> tuple[float, float]:
    """The 95% score interval of a proportion."""
    pull = Z_95**2 / samples
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    return max(0.0, min(centre - half, rate)), min(1.0, max(centre + half, rate))


def finish_games(
    agents: tuple[Agent, Agent],
    games: Sequence[Game],
    seats: Sequence[int],
    names: Names = (None, None),
    on_game: OnGame = lambda game: None,
) -> list[PlayedGame]:
    """Play the games to the end side by side, the first agent sitting at `seats[i]` in game i.

    `on_game` gets them in order, each as soon as it can. At a stop it gets the rest that are over.
    """
    played: dict[int, PlayedGame] = {}
    running, told, turns = list(enumerate(games)), 0, cycle(enumerate(agents))
    try:
        while running:
            side, agent = next(turns)
            if due := [pair for pair in running if pair[1].to_move == seats[pair[0]] ^ side]:
                actions = select_moves(agent, [game for _, game in due], names[side])
                for (index, game), action in zip(due, actions, strict=True):
                    game.push(action)
                    if (winner := game.winner) is not None:
                        played[index] = PlayedGame(tuple(game.moves), winner, seats[index])
                running = [pair for pair in running if pair[0] not in played]
            while told in played:
                told += 1
                on_game(played[told - 1])
    finally:
        for index in sorted(played)[told:]:
            on_game(played[index])
    return [played[index] for index in range(len(games))]


def from_both_seats(openings: Iterable[Opening], games: int | None = None) -> Iterator[Start]:
    return islice(((opening, seat) for opening in openings for seat in (0, 1)), games)


def played_games(
    agents: tuple[Agent, Agent],
    starts: Iterable[Start],
    rules: Rules,
    names: Names = (None, None),
    on_game: OnGame = lambda game: None,
    least_batch: int = 2,
    singly: bool = False,
) -> Batches:
    """The games in whole batches, so that any first part of them is an unbiased sample.

    Games that run side by side end shortest first, so none counts before its whole batch is over.
    A batch is at most half of what went before it, which bounds the work that a stop leaves
    uncounted. `on_game` is as for `finish_games`.

    Agents that gain nothing from batches play a pair side by side, or `singly` one game after the
    other. Engines always do the latter, and their programs end with the games.
    """
    starts, done, is_batched = iter(starts), 0, _gains_from_batches(agents)
    with ExitStack() as engines:
        for agent in agents:
            if isinstance(agent, UgiAgent):
                engines.enter_context(agent)
                singly = True
        while True:
            size = min(max(done // 4 * 2, least_batch), GAMES_AT_ONCE) if is_batched else 2
            if not (batch := list(islice(starts, size))):
                return
            games = [Game.from_moves(opening, rules) for opening, _ in batch]
            seats, done = [seat for _, seat in batch], done + size
            if is_batched or not singly:
                yield finish_games(agents, games, seats, names, on_game)
            else:
                boards = zip(games, seats, strict=True)
                yield [_played_or_forfeited(agents, *board, names, on_game) for board in boards]


def _played_or_forfeited(
    agents: tuple[Agent, Agent], game: Game, seat: int, names: Names, on_game: OnGame
) -> PlayedGame:
    try:
        return finish_games(agents, [game], [seat], names, on_game)[0]
    except Forfeit as forfeit:
        on_game(lost := PlayedGame(tuple(game.moves), 1 - game.to_move, seat, forfeit.reason))
        return lost


def _gains_from_batches(agents: tuple[Agent, Agent]) -> bool:
    """An engine expects one game at a time, and batches save nothing beside a network's search."""
    others = [agent for agent in agents if not isinstance(agent, BatchedAgent)]
    return len(others) < 2 and not any(isinstance(a, UgiAgent) or model_of(a) for a in others)


def play_all(
    agents: tuple[Agent, Agent], starts: Iterable[Start], rules: Rules, names: Names = (None, None)
) -> MatchResult:
    """In the largest batches, for a caller that has no use for a part of the games."""
    batches = played_games(agents, starts, rules, names, least_batch=GAMES_AT_ONCE)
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
    """A match between agents that have their seeds already. `seed` is the openings'."""
    openings = Openings.between((first, second), games // 2, rules, opening_plies)
    return play_all((first, second), from_both_seats(openings.drawn(seed), games), rules)
