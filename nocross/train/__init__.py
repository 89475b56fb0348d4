"""Training by self-play: `train`, its settings and its results."""

from nocross.support.errors import require_extra

try:
    from nocross.train.call import GroupResult, Progress, TrainResult
    from nocross.train.settings import AlphaZeroConfig, PpoConfig
    from nocross.train.train import train
except ModuleNotFoundError:
    require_extra("train")
    raise

__all__ = ["AlphaZeroConfig", "GroupResult", "PpoConfig", "Progress", "TrainResult", "train"]
