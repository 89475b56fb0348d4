"""The sizes that a network may have. The settings check them before torch is loaded."""

from operator import index

from nocross.support.errors import NocrossError

MIN_WIDTH = 8
MAX_WIDTH = 4096
MAX_BLOCKS = 32


def require_possible_size(width: int, blocks: int) -> None:
    if not (MIN_WIDTH <= index(width) <= MAX_WIDTH and 1 <= index(blocks) <= MAX_BLOCKS):
        raise NocrossError(
            f"no network has width {width} and {blocks} blocks: the width runs from {MIN_WIDTH} "
            f"to {MAX_WIDTH}, and blocks from 1 to {MAX_BLOCKS}"
        )
