"""The sizes that a network may have. The settings check them before torch is loaded."""

MIN_WIDTH = 8
MAX_WIDTH = 4096
MAX_BLOCKS = 32
