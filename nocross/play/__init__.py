"""A person against an agent, in a window or in the terminal."""

from nocross.play.play import play

__all__ = ["play"]
