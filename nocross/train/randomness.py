"""Seeding the user's code, which draws from generators that the whole process shares."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_LENDING = threading.RLock()


@contextmanager
def lent_generators(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch for a block, and then put them back.

    Runs on other threads wait for their turn, so that none draws from another's seed.
    """
    gpus = [device] if device is not None and device.type == "cuda" else []
    with _LENDING, torch.random.fork_rng(gpus):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
