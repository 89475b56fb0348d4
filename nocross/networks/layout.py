"""What an observation space tells a network, and where the observations show it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from gymnasium import spaces
from torch import Tensor

from nocross.encoding import flat, relative
from nocross.encoding.features import MAX_VALUE
from nocross.encoding.rows import BOARDS
from nocross.game.rules import MAX_SIDE
from nocross.support.errors import NocrossError

Part = TypeVar("Part")
Observation = Tensor | Mapping[str, Tensor]

_MASK_KEYS = ("action_mask", "mask")
_NAMES_BY_PLANES = {board.planes: name for name, board in BOARDS.items()}
_FLAT_SIDES = {flat.flat_size(n): n for n in range(2, MAX_SIDE + 1)}
_CHECKED_FOR_SCALING = 4  # observations of a batch


def unpacked(obs: Part | Mapping[str, Part]) -> tuple[Part, Part | None]:
    """Return the observation itself, and its mask if it came in a `dict_obs`.

    It takes an observation space apart in the same way.
    """
    if not isinstance(obs, Mapping):
        return obs, None
    masks = [obs[key] for key in obs if key in _MASK_KEYS]
    others = [obs[key] for key in obs if key not in _MASK_KEYS]
    if len(masks) != 1 or len(others) != 1:
        raise NocrossError(f"expected an observation and its action mask, not the keys {[*obs]}")
    return others[0], masks[0]


def _own_planes(box: spaces.Space[Any]) -> int:
    """Count the planes of a user's features, which their bounds tell from the encoding's."""
    if not isinstance(box, spaces.Box) or box.low.ndim != 3:
        return 0
    lowest_by_plane = box.low[0, 0]
    return int((lowest_by_plane == -MAX_VALUE).sum())


@dataclass(frozen=True)
class Layout:
    """The encoding and the number of actions that go with an observation space."""

    encoding: str
    actions: int  # their number
    own_planes: int = 0  # those of a user's `features`

    @property
    def n(self) -> int:
        """The board's side, where actions are points."""
        return math.isqrt(self.actions)

    @classmethod
    def of(cls, observation_space: spaces.Space[Any]) -> Self:
        """Recognise the encoding of an observation space from its shape and bounds."""
        if not isinstance(observation_space, spaces.Space):
            raise TypeError(f"expected an env's observation space, not {observation_space!r}")
        box, _ = unpacked(observation_space)
        highest = box.high.max() if isinstance(box, spaces.Box) else None
        own_planes = _own_planes(box)
        match box.shape:
            case (n, height, depth) if n == height and depth - own_planes in _NAMES_BY_PLANES:
                return cls(_NAMES_BY_PLANES[depth - own_planes], n * n, own_planes)
            case (size,) if highest == relative.DECISIVE:
                return cls("relative", (size - relative.SUMMARY) // relative.PER_STEP)
            case (size,) if size in _FLAT_SIDES:
                return cls("flat", _FLAT_SIDES[size] ** 2)
        raise NocrossError(
            f"no nocross encoding has the observation space {observation_space}; "
            "give that of a single env, with no wrapper that reshapes it"
        )

    def inputs(self, obs: Observation, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the observation itself, and the given mask or else the best one that it holds."""
        box, packed_mask = unpacked(obs)
        if mask is None:
            mask = packed_mask
        if mask is None:
            return box, self._possible_actions(box)
        return box, mask.bool()

    def _possible_actions(self, obs: Tensor) -> Tensor:
        """Return the actions that the observation does not show to be illegal."""
        if self.encoding in BOARDS:
            return obs[..., BOARDS[self.encoding].legal].flatten(1) > 0
        if self.encoding == "flat":  # which shows only that the line's own vertices are taken
            start = flat.VERTICES * self.actions
            return obs[:, start : start + self.actions] == 0
        # On `relative`, only a legal step has a scarcity. Before the start, every action is legal.
        first_scarcity = relative.SUMMARY + relative.SCARCITY
        scarcity = obs[:, first_scarcity :: relative.PER_STEP]
        is_start = obs[:, relative.START, None]
        return scarcity + is_start > 0

    def require_unscaled(self, obs: Observation) -> None:
        """Refuse observations that a wrapper has rescaled.

        The networks find the pen and the moves by flags, which must be 0 or 1.
        """
        batch, _ = unpacked(obs)
        box = batch[:_CHECKED_FOR_SCALING]
        if self.encoding in BOARDS:
            flags = box[..., BOARDS[self.encoding].legal]
        elif self.encoding == "flat":
            flags = box[:, : flat.SEGMENTS * self.actions]
        else:
            flags = box[:, [relative.START, relative.CAN_KILL]]
        if ((flags != 0) & (flags != 1)).any():
            raise NocrossError(
                "the two-branch network reads observations as the env gives them, and these are "
                "rescaled; leave that wrapper out, or give VecNormalize norm_obs=False"
            )
