"""The rules again, with shapely for the geometry and nothing from nocross."""

import math

from shapely import LineString, Point


class Oracle:
    """A game whose legal moves come from intersecting shapes. The mover's energy is refilled."""

    def __init__(self, n, m, alpha, Emax):
        self.n = n
        self.m = m
        self.alpha = alpha
        self.cap = Emax
        self.path = []
        self.energy = [0.0, 0.0]

    @property
    def mover(self):
        return 0 if len(self.path) < 2 else (len(self.path) - 1) % 2

    def push(self, action):
        point = (action % self.n, action // self.n)
        if self.path:
            self.energy[self.mover] -= _length(self.path[-1], point)
        self.path.append(point)
        self.energy[self.mover] = min(self.cap, self.m + self.alpha * self.energy[self.mover])

    def within_reach(self):
        pen = self.path[-1]
        points = [(x, y) for y in range(self.n) for x in range(self.n)]
        reach = self.energy[self.mover] + 1e-9
        return [point for point in points if 0 < _length(pen, point) <= reach]

    def legal(self):
        if not self.path:
            return list(range(self.n**2))
        pen = Point(self.path[-1])
        drawn = LineString(self.path) if len(self.path) > 1 else pen
        return [
            y * self.n + x
            for x, y in self.within_reach()
            if LineString([pen, (x, y)]).intersection(drawn).equals(pen)
        ]


def _length(a, b):
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
