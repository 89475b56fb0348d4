"""Observations and rewards: what a learner sees of a position, and what a move pays it."""
