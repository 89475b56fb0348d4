"""`on_illegal="nearest"`: the legal action that lies closest to an illegal one."""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Masks
from nocross.support.jit import kernel


@kernel
def move_to_nearest(masks: Masks, places: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
    """Replace each illegal action by the lowest of the closest legal ones, if there is any."""
    for row in range(len(actions)):
        wanted, least = actions[row], np.inf
        if wanted < 0 or masks[row, wanted]:
            continue
        for action in range(len(places)):
            if masks[row, action]:
                dx = places[action, 0] - places[wanted, 0]
                dy = places[action, 1] - places[wanted, 1]
                if dx * dx + dy * dy < least:
                    actions[row], least = action, dx * dx + dy * dy
