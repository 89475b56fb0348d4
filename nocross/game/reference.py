"""The rules once more, plain and slow, for checking the engine against.

This shares no geometry, energy or reward code with the engine, and must not come to. It needs no
table and no compiling, so `nocross engine` also follows a game with it while those are under way.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, product

from nocross.game.rules import Rules

Point = tuple[int, int]

_LENGTH_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Reference:
    """A position under the plain rules. It never changes: `after` gives the next one.

    Attributes:
        rules: The game's parameters.
        path: The line's vertices, from the start point on.
        energies: Player 0's energy and player 1's. The mover's is already refilled.
        to_move: The player who acts next.
    """

    rules: Rules
    path: tuple[Point, ...] = ()
    energies: tuple[float, float] = (0.0, 0.0)
    to_move: int = 0

    def after(self, point: Point) -> "Reference":
        """Return the position after a move, which is taken to be legal."""
        energies = list(self.energies)
        mover = self.to_move
        if self.path:  # whoever picks the start point also draws the first segment
            energies[mover] -= _length(self.path[-1], point)
            mover = 1 - mover
        energies[mover] = min(self.rules.Emax, self.rules.m + self.rules.alpha * energies[mover])
        return Reference(self.rules, (*self.path, point), (energies[0], energies[1]), mover)

    def within_reach(self) -> Iterator[Point]:
        """Yield the points that the mover can afford, nearest first and the pen aside."""
        return _within(self.path[-1], self.energies[self.to_move], self.rules.n)

    @cached_property
    def legal(self) -> list[Point]:
        """The points that the mover may play."""
        if not self.path:
            return [(x, y) for y in range(self.rules.n) for x in range(self.rules.n)]
        return [point for point in self.within_reach() if self._is_clear(point)]

    def allows(self, point: Point) -> bool:
        """Tell whether this point of the board is a legal move."""
        return not self.path or (point in self.within_reach() and self._is_clear(point))

    def nearest_move(self) -> Point | None:
        """Return the end of a shortest legal segment, if any, or the centre of the empty board."""
        if not self.path:
            return self.rules.n // 2, self.rules.n // 2
        return next(filter(self._is_clear, self.within_reach()), None)

    def is_stuck(self) -> bool:
        """Tell whether the mover has no legal move, and so has lost."""
        return self.nearest_move() is None

    def _is_clear(self, end: Point) -> bool:
        """Tell whether a segment from the pen shares only the pen with the line."""
        if len(self.path) < 2:
            return True
        before, pen = self.path[-2:]
        doubles_back = _lies_on(end, pen, before) or _lies_on(before, pen, end)
        if doubles_back:
            return False
        # The latest come first, since they are the likeliest to be in the way.
        earlier_segments = pairwise(reversed(self.path[:-1]))
        return not any(_meet(pen, end, a, b) for a, b in earlier_segments)

    @cached_property
    def can_kill(self) -> bool:
        """Whether the mover can end the game with one move."""
        return any(self.after(move).is_stuck() for move in self.legal)

    def reward_terms(self, before: "Reference") -> dict[str, float]:
        """Return what the move from `before` pays, with the shaped weights for both seats."""
        terms = dict.fromkeys(("pressure", "blunder", "kill", "win", "missed_kill"), 0.0)
        if len(self.path) < 2:
            return terms
        freedom = len(self.legal) / len(list(self.within_reach())) if self.legal else 0.0
        terms["pressure"] = 0.1 * (1 - freedom)
        if self.can_kill:
            terms["blunder"] = -3.0
        if not self.legal:
            terms["kill"] = 3.0
            terms["win"] = 1.0
        elif before.can_kill:
            terms["missed_kill"] = -10.0
        return terms

    def segment_plane(self) -> list[list[float]]:
        """Return the `flat` observation's picture of the segments, indexed `[y][x]`."""
        plane = [[0.0] * self.rules.n for _ in range(self.rules.n)]
        for (xa, ya), (xb, yb) in pairwise(self.path):
            steps = max(abs(xb - xa), abs(yb - ya))
            for step in range(steps + 1):
                t = step / steps
                x, y = round(xa + t * (xb - xa)), round(ya + t * (yb - ya))
                plane[y][x] = min(1.0, plane[y][x] + 0.8 * (1 - t))
        return plane

    def reachable(self) -> set[Point]:
        """Return the legal points, and those that hops no longer than Emax lead to from there.

        The hops avoid the line as it stands, so play can reach no point outside this set.
        """
        segments = list(pairwise(self.path))
        reached = set(self.legal)
        frontier = list(self.legal)
        all_points = set(Reference(self.rules).legal)
        remaining = all_points - reached - set(self.path)
        while frontier:
            start = frontier.pop()
            found = [
                end
                for end in remaining
                if _length(start, end) <= self.rules.Emax + _LENGTH_TOLERANCE
                and not any(_meet(start, end, a, b) for a, b in segments)
            ]
            reached.update(found)
            remaining.difference_update(found)
            frontier += found
        return reached


def _length(a: Point, b: Point) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


@cache
def _offsets_by_length(n: int) -> list[tuple[float, int, int]]:
    """Return the length, dx and dy of every segment that fits on the board, shortest first."""
    offsets = [offset for offset in product(range(1 - n, n), repeat=2) if offset != (0, 0)]
    return sorted((_length((0, 0), (dx, dy)), dx, dy) for dx, dy in offsets)


def _within(centre: Point, energy: float, n: int) -> Iterator[Point]:
    for length, dx, dy in _offsets_by_length(n):
        if length > energy + _LENGTH_TOLERANCE:
            return
        x, y = centre[0] + dx, centre[1] + dy
        if 0 <= x < n and 0 <= y < n:
            yield x, y


def _side(point: Point, a: Point, b: Point) -> int:
    """Return a number that is positive left of the line from `a` to `b`, and zero on it."""
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _lies_on(point: Point, a: Point, b: Point) -> bool:
    """Tell whether a point lies on the segment a-b. Tuples order the points along any line."""
    return _side(point, a, b) == 0 and min(a, b) <= point <= max(a, b)


def _meet(a: Point, b: Point, c: Point, d: Point) -> bool:
    """Tell whether the closed segments a-b and c-d have a point in common."""
    side_c = _side(c, a, b)
    side_d = _side(d, a, b)
    if side_c == side_d == 0:  # they lie on one line, and meet if their spans overlap
        return max(min(a, b), min(c, d)) <= min(max(a, b), max(c, d))
    return side_c * side_d <= 0 and _side(a, c, d) * _side(b, c, d) <= 0
