"""Solver-labelled critical positions: those in which some moves win and some lose."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nocross.agents.baselines import LookaheadAgent
from nocross.game.game import Game
from nocross.game.records import read_records
from nocross.game.rules import Rules
from nocross.search.proof.prover import Budget, Prover
from nocross.search.solve import decide_moves, fastest_win
from nocross.support.errors import NocrossError

MAX_POSITIONS = 100_000
FILE_NODES = 1_000_000  # for each position of a file
SMALL_BOARD = 5  # the largest side that is solved in a moment
REASONS = ("repeated", "not_critical", "unsolved")  # to leave out a position of a file
_GENERATED_NODES = 2000
_SMALL_BOARD_NODES = 100_000
_BARREN_GAMES = 1000  # in a row, after which the rules are taken to have no more positions


@dataclass(frozen=True)
class CriticalPosition:
    game: Game
    winning_moves: frozenset[int]
    depth: int  # the fewest plies in which the mover forces the win


class _OutOfNodesError(Exception):
    pass


def _label(prover: Prover, game: Game, nodes: int) -> CriticalPosition | None:
    """None where every move leads to the same result."""
    budget = Budget(nodes)
    outcomes = decide_moves(prover, game, budget)
    if len(outcomes) < len(game.legal_moves()):
        raise _OutOfNodesError
    winning = frozenset(move for move, outcome in outcomes.items() if outcome.wins)
    if not 0 < len(winning) < len(outcomes):
        return None
    depth = fastest_win(prover, game, outcomes, budget)
    if depth is None:
        raise _OutOfNodesError
    return CriticalPosition(game.copy(), winning, depth)


def _from_the_end(prover: Prover, game: Game) -> Iterator[CriticalPosition]:
    """A finished game's critical positions, back to the first one that is too hard to label."""
    nodes = _SMALL_BOARD_NODES if game.rules.n <= SMALL_BOARD else _GENERATED_NODES
    while game.phase > 0:
        game.pop()
        try:
            if position := _label(prover, game, nodes):
                yield position
        except _OutOfNodesError:
            return


def critical_positions(rules: Rules, seed: int = 0) -> Iterator[CriticalPosition]:
    """Distinct positions from games of `lookahead:2`, until they run out.

    A game gives one position, so that they are independent: that of the rarest depth so far.
    """
    player = LookaheadAgent(2, seed)
    prover = Prover(rules)
    found: set[tuple[int, ...]] = set()
    depths: Counter[int] = Counter()
    barren = 0
    while barren < _BARREN_GAMES:
        game = Game(rules)
        while not game.is_over:
            game.push(player.select_move(game))
        new = [item for item in _from_the_end(prover, game) if tuple(item.game.moves) not in found]
        barren = 0 if new else barren + 1
        if new:
            chosen = min(new, key=lambda position: (depths[position.depth], -position.depth))
            found.add(tuple(chosen.game.moves))
            depths[chosen.depth] += 1
            yield chosen
    if not found:
        raise NocrossError(f"found no critical position that the solver can label under {rules}")


def generate_positions(rules: Rules, count: int, seed: int = 0) -> list[CriticalPosition]:
    """Fewer than `count` if they run out."""
    return list(islice(critical_positions(rules, seed), count))


def read_games(path: Path, rules: Rules) -> list[Game]:
    """The position at the end of each record. `rules` serve where a record has none."""
    games: list[Game] = []
    for number, record in enumerate(read_records(path, rules), 1):
        if number > MAX_POSITIONS:
            raise NocrossError(f"{path} has more than the limit of {MAX_POSITIONS:,} positions")
        if games and record.rules != games[0].rules:
            raise NocrossError(
                f"{path}: position {number} has {record.rules}, but the first has {games[0].rules}"
            )
        try:
            games.append(record.game())
        except NocrossError as error:
            raise NocrossError(f"{path}: position {number}: {error}") from None
    return games


def label_games(games: list[Game]) -> Iterator[CriticalPosition | str]:
    """Each game's critical position, or the reason to leave it out. They share their rules."""
    prover = Prover(games[0].rules)
    seen = set()
    for game in games:
        if (moves := tuple(game.moves)) in seen:
            yield "repeated"
            continue
        seen.add(moves)
        try:
            yield _label(prover, game, FILE_NODES) or "not_critical"
        except _OutOfNodesError:
            yield "unsolved"
