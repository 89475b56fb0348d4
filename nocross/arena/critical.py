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
from nocross.search.limit import Limit, Meter
from nocross.search.proof.prover import Prover
from nocross.search.solve import decide_moves, fastest_win, winning_moves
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
    """A position in which the choice of move decides the game.

    Attributes:
        game: The position.
        winning_moves: All the moves that win. Every other legal move loses.
        depth: The fewest plies in which the mover forces the win.
    """

    game: Game
    winning_moves: frozenset[int]
    depth: int


class _OutOfNodesError(Exception):
    """The solver could not label a position within its budget."""


def _label(prover: Prover, game: Game, nodes: int) -> CriticalPosition | None:
    """Return the position with its labels, or None where every move has the same result."""
    meter = Meter(Limit(nodes=nodes))
    proofs = decide_moves(prover, game, meter)
    if len(proofs) < len(game.legal_moves()):
        raise _OutOfNodesError
    winning = frozenset(winning_moves(proofs))
    if not 0 < len(winning) < len(proofs):
        return None
    depth = fastest_win(prover, game, proofs, meter)
    if depth is None:
        raise _OutOfNodesError
    return CriticalPosition(game.copy(), winning, depth)


def _from_the_end(prover: Prover, game: Game) -> Iterator[CriticalPosition]:
    """Take a finished game back and yield its critical positions, until one is too hard."""
    nodes = _SMALL_BOARD_NODES if game.rules.n <= SMALL_BOARD else _GENERATED_NODES
    while game.phase > 0:
        game.pop()
        try:
            if position := _label(prover, game, nodes):
                yield position
        except _OutOfNodesError:
            return


def critical_positions(rules: Rules, seed: int = 0) -> Iterator[CriticalPosition]:
    """Yield distinct positions from games of `lookahead:2`, until they run out.

    A game gives one position, so that they are independent: that of the rarest depth so far.
    """
    player = LookaheadAgent(2, seed)
    prover = Prover(rules)
    found: set[tuple[int, ...]] = set()  # their moves
    count_by_depth: Counter[int] = Counter()
    barren_games = 0
    while barren_games < _BARREN_GAMES:
        game = Game(rules)
        while not game.is_over:
            game.push(player.select_move(game))
        critical = _from_the_end(prover, game)
        new = [position for position in critical if tuple(position.game.moves) not in found]
        if not new:
            barren_games += 1
            continue
        barren_games = 0
        # Of depths that are as rare as each other, the deeper is the harder to come by.
        chosen = min(new, key=lambda position: (count_by_depth[position.depth], -position.depth))
        found.add(tuple(chosen.game.moves))
        count_by_depth[chosen.depth] += 1
        yield chosen
    if not found:
        raise NocrossError(f"found no critical position that the solver can label under {rules}")


def generate_positions(rules: Rules, count: int, seed: int = 0) -> list[CriticalPosition]:
    """Return the first `count` of `critical_positions`, or fewer if they run out."""
    return list(islice(critical_positions(rules, seed), count))


def read_games(path: Path, rules: Rules) -> list[Game]:
    """Return the position at the end of each record. `rules` serve where a record has none."""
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
    """Yield each game's critical position, or one of REASONS. The games share their rules."""
    prover = Prover(games[0].rules)
    seen = set()
    for game in games:
        moves = tuple(game.moves)
        if moves in seen:
            yield "repeated"
            continue
        seen.add(moves)
        try:
            yield _label(prover, game, FILE_NODES) or "not_critical"
        except _OutOfNodesError:
            yield "unsolved"
