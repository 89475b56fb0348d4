"""What went wrong in a reviewed game, in kinds that can be counted over many games."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.proof.prover import Prover
from nocross.search.proof.region import open_points
from nocross.study.game_review import Review, mover_of
from nocross.study.verdicts import win_depth

MISSED_KILL = "missed_kill"
BLUNDER = "blunder"
THROWN_WIN = "thrown_win"
ESTIMATED_MISTAKE = "estimated_mistake"
DECIDING_MOVE = "deciding_move"
KINDS = (MISSED_KILL, BLUNDER, THROWN_WIN, ESTIMATED_MISTAKE, DECIDING_MOVE)
STAGES = ("early", "middle", "late")

_DEPTH_NODES = 100_000  # for finding one fault's depth
_POINTS_PER_STAGE_MOVE = 7  # which makes a stage 28 moves long on 14×14


@dataclass(frozen=True)
class Fault:
    """One bad move of one game. A move that is a fault of several kinds is listed for each.

    - A `missed_kill` could have ended the game, and did not.
    - A `blunder` lets the opponent end the game, where another move would not have.
    - A `thrown_win` turns a proven win into a proven loss.
    - An `estimated_mistake` is any other mistake that the review names.
    - A `deciding_move` is the one from which the game's loser never recovered.

    The `depth` is the fewest plies in which a win can be forced: the player's own win for a missed
    kill or a thrown win, and the opponent's after a blunder or a deciding move.
    """

    kind: str  # one of those above
    game: int  # its number among the games, from 1
    move: int  # its number in the game, where the start point is move 0
    player: int  # the seat that made the move
    stage: str  # "early", "middle" or "late"
    depth: int | None  # None for an estimated mistake, and beyond the solver's reach
    reachable: int  # the points that play could still reach before the move


def stage_length(rules: Rules) -> int:
    """Return the moves in the early stage, and in the middle one. The late stage has the rest."""
    return max(rules.points // _POINTS_PER_STAGE_MOVE, 1)


def stage_of(number: int, rules: Rules) -> str:
    """Name the stage of the game to which the move of this number belongs."""
    stages_passed = number // stage_length(rules)
    return STAGES[min(stages_passed, len(STAGES) - 1)]


def find_faults(review: Review, game_number: int) -> list[Fault]:
    """Return the game's faults, in the order of its moves."""
    rules = review.game.rules
    prover = Prover(rules)
    faults = []
    for number, before, after in _turns(review.game):
        depths = _depths_by_kind(review, number, before, after, prover)
        faults += [
            Fault(
                kind=kind,
                game=game_number,
                move=number,
                player=before.to_move,
                stage=stage_of(number, rules),
                depth=depth,
                reachable=open_points(before),
            )
            for kind, depth in depths.items()
        ]
    return faults


def count_occasions(review: Review) -> tuple[Counter[str], Counter[str]]:
    """Count, for each seat and kind of fault, how often there was an occasion for one."""
    occasions = (Counter[str](), Counter[str]())
    for counts in occasions:
        counts[DECIDING_MOVE] = 1  # each game is one occasion
    for number, before, _ in _turns(review.game):
        player = mover_of(number)
        counts = occasions[player]
        counts[BLUNDER] += 1
        counts[ESTIMATED_MISTAKE] += 1
        if _can_kill(before):
            counts[MISSED_KILL] += 1
        if review.winners[number] == player:
            counts[THROWN_WIN] += 1
    return occasions


def _turns(game: Game) -> Iterator[tuple[int, Game, Game]]:
    """Yield each move's number, with the positions before and after it."""
    before = Game(game.rules)
    for number, move in enumerate(game.moves):
        after = _after(before, move)
        yield number, before, after
        before = after


def _depths_by_kind(
    review: Review, number: int, before: Game, after: Game, prover: Prover
) -> dict[str, int | None]:
    """Return the kinds of fault that one move is, each with its depth."""
    depths: dict[str, int | None] = {}
    if _can_kill(before) and not after.is_over:
        depths[MISSED_KILL] = 1
    if _gives_kill(before, after) and _has_safe_move(before):
        depths[BLUNDER] = 1
    if mistake := review.mistake_at(number):
        if mistake.proven:
            depths[THROWN_WIN] = win_depth(prover, before, _DEPTH_NODES)
        else:
            depths[ESTIMATED_MISTAKE] = None
    if review.game.is_over and number == review.deciding_move:
        depths[DECIDING_MOVE] = _loss_depth(prover, before.to_move, after)
    return depths


def _loss_depth(prover: Prover, loser: int, game: Game) -> int | None:
    """Return the fewest plies in which the winner forces the win, from its next turn on."""
    if game.to_move != loser:
        return win_depth(prover, game, _DEPTH_NODES)
    # After the start point the loser moves again, and holds out as long as it can.
    replies = [_after(game, move) for move in game.legal_moves()]
    depths = [win_depth(prover, reply, _DEPTH_NODES) for reply in replies]
    known = [depth for depth in depths if depth is not None]
    return max(known) if len(known) == len(depths) else None


def _has_safe_move(game: Game) -> bool:
    """Say whether some move does not let the opponent end the game."""
    return any(not _gives_kill(game, _after(game, move)) for move in game.legal_moves())


def _gives_kill(before: Game, after: Game) -> bool:
    """Say whether the move between the two positions lets the opponent end the game."""
    return after.to_move != before.to_move and _can_kill(after)


def _can_kill(game: Game) -> bool:
    return any(_after(game, move).is_over for move in game.legal_moves())


def _after(game: Game, move: int) -> Game:
    after = game.copy()
    after.push(move)
    return after
