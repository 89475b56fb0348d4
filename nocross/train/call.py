"""What a call of `train` is given besides settings and folders."""

from dataclasses import dataclass

from nocross.train.own_code import OwnCode
from nocross.train.results import OnProgress


@dataclass(frozen=True)
class Call:
    code: OwnCode
    on_progress: OnProgress | None = None
    verbose: bool = False
    workers: int | None = 1
    ray: str | None = None
    runs_at_once: int = 1  # of a group, which share the machine's cores
