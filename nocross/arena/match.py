"""Matches: each random opening is played once from each seat."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from nocross.agents.protocol import Agent, BatchedAgent, model_of, select_moves
from nocross.agents.ugi.agent import Forfeit, UgiAgent
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

Z_95 = 1.959964
_GAMES_AT_ONCE = 256  # for agents that evaluate positions in batches
_OPENING_TRIES = 1000

Names = tuple[str | None, str | None]  # for the message about a wrong answer


@dataclass(frozen=True)
class PlayedGame:
    moves: tuple[int, ...]
    winner: int
    seat: int  # of the match's first-named agent
    forfeit: str | None = None  # what the loser's engine did, if the game was not played out

    @property
    def won(self) -> bool:
        return self.winner == self.seat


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


def random_opening(rules: Rules, plies: int, rng: np.random.Generator) -> Game:
    """A uniformly random start point and `plies` random segments that do not end the game."""
    for _ in range(_OPENING_TRIES):
        game = Game(rules)
        while moves := game.legal_moves():
            if len(game.moves) > plies:
                return game
            game.push(moves[rng.integers(len(moves))])
    raise NocrossError(
        f"random games on {rules.n}×{rules.n} hardly ever last {plies} segments: "
        "use fewer opening plies"
    )


def finish_games(
    agents: tuple[Agent, Agent],
    games: Sequence[Game],
    seats: Sequence[int],
    names: Names = (None, None),
) -> None:
    """Play the games to the end side by side, the first agent sitting at `seats[i]` in game i."""
    running = [(game, seat) for game, seat in zip(games, seats, strict=True) if not game.is_over]
    while running:
        for index, agent in enumerate(agents):
            due = [game for game, seat in running if game.to_move == seat ^ index]
            if due:
                for game, action in zip(due, select_moves(agent, due, names[index]), strict=True):
                    game.push(action)
                running = [(game, seat) for game, seat in running if not game.is_over]


def finished_pairs(games: Sequence[Game], seats: Sequence[int]) -> list[PlayedGame]:
    """The games 2k and 2k + 1, wherever both are over."""
    return [
        PlayedGame(tuple(games[index].moves), 1 - games[index].to_move, seats[index])
        for start in range(0, len(games), 2)
        if all(game.is_over for game in games[start : start + 2])
        for index in range(start, min(start + 2, len(games)))
    ]


def _played_or_forfeited(
    agents: tuple[Agent, Agent], game: Game, seat: int, names: Names
) -> PlayedGame:
    reason = None
    try:
        finish_games(agents, [game], [seat], names)
    except Forfeit as forfeit:
        reason = forfeit.reason
    return PlayedGame(tuple(game.moves), 1 - game.to_move, seat, reason)


def _engine_games(
    agents: tuple[Agent, Agent], openings: Iterator[Game], games: int, names: Names
) -> Iterator[list[PlayedGame]]:
    """One game at a time, as an engine expects. Its program ends with the match."""
    with ExitStack() as engines:
        for agent in agents:
            if isinstance(agent, UgiAgent):
                engines.enter_context(agent)
        for start in range(0, games, 2):
            opening, seats = next(openings), range(min(2, games - start))
            yield [_played_or_forfeited(agents, opening.copy(), seat, names) for seat in seats]


def played_games(
    agents: tuple[Agent, Agent],
    games: int,
    rules: Rules,
    seed: int | None,
    opening_plies: int,
    names: Names = (None, None),
) -> Iterator[list[PlayedGame]]:
    """A match's games in batches. After Ctrl-C, the pairs that were over still come first."""
    rng = np.random.default_rng(seed)
    if any(isinstance(agent, UgiAgent) for agent in agents):
        drawn = (random_opening(rules, opening_plies, rng) for _ in range(games))
        yield from _engine_games(agents, drawn, games, names)
        return
    at_once = _games_at_once(agents)
    for start in range(0, games, at_once):
        count = min(at_once, games - start)
        openings = [random_opening(rules, opening_plies, rng) for _ in range(0, count, 2)]
        boards = [openings[index // 2].copy() for index in range(count)]
        seats = [index % 2 for index in range(count)]
        try:
            finish_games(agents, boards, seats, names)
        except KeyboardInterrupt:
            yield finished_pairs(boards, seats)
            raise
        yield finished_pairs(boards, seats)


def _games_at_once(agents: tuple[Agent, Agent]) -> int:
    """Batches save nothing beside a network's search, and no game would end for an hour."""
    unbatched = [agent for agent in agents if not isinstance(agent, BatchedAgent)]
    if len(unbatched) == 2 or any(model_of(agent) is not None for agent in unbatched):
        return 2
    return _GAMES_AT_ONCE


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
    batches = played_games((first, second), games, rules, seed, opening_plies)
    return MatchResult(tuple(chain.from_iterable(batches)))
