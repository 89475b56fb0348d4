"""SB3 zips of model format 1 name their buffer's class by this path."""

from nocross.sb3.buffer import SignedDictRolloutBuffer, SignedRolloutBuffer

__all__ = ["SignedDictRolloutBuffer", "SignedRolloutBuffer"]
