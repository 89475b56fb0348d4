"""A person against an agent, in a window or in the terminal."""

from nocross.play.session import play

__all__ = ["play"]
