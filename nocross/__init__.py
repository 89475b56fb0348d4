"""No-cross lines: a two-player lattice game and its reinforcement-learning toolkit.

Importing the package registers the Gymnasium environments.
"""

import os

import lazy_loader

from nocross.envs.registry import register_envs
from nocross.support.formats import __version__ as __version__

# The names in __init__.pyi load on first use, so that `nocross --help` does not wait for numba.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("pettingzoo")  # `import *` and `help` must work without that extra


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


# onnxruntime stores a device id and queues events for upload unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
register_envs()
