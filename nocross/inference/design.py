"""What a model file says that its network is: a kind, a version, a size and the layers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from nocross.encoding.features import Features, with_features
from nocross.encoding.observation import Encoding
from nocross.encoding.rows import BOARDS
from nocross.inference.layers import (
    MOVES,
    SCORE,
    VALUE,
    Convolution,
    Count,
    Dense,
    Layer,
    Pool,
    Stack,
    layer_fields,
    layer_from,
)
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError

# Only the first kind has layers. The others are torch modules, which run on onnxruntime.
LAYERS, FLAT, DENSE, RELATIVE, OWN = KINDS = ("layers", "flat", "dense", "relative", "own")
VERSION = 1  # of every kind

WIDTH, BLOCKS, FILTERS = 64, 1, 8
SIZES = {"width": (8, 4096), "blocks": (1, 32), "filters": (0, 256)}
SCORE_SCALE = 3  # kills and blunders need logits far from the rest, and need them early


@dataclass(frozen=True)
class Design:
    kind: str
    encoding: str
    size: dict[str, int] = field(default_factory=dict)
    layers: tuple[Layer, ...] = ()
    own: str | None = None  # a user's class, named only for people to read: it is never imported
    features: Features | None = None  # a user's planes, which follow the encoding's

    @property
    def layout(self) -> Encoding:
        """What the network sees, the features included."""
        return with_features(Encoding(self.encoding), self.features)

    @cached_property
    def stack(self) -> Stack:
        return Stack(self.layers, self.encoding, self.features.planes if self.features else 0)

    def fields(self) -> dict[str, Any]:
        """For JSON."""
        rest: dict[str, Any] = {"layers": [*map(layer_fields, self.layers)], "own": self.own}
        rest["features"] = self.features.fields() if self.features else None
        return {"kind": self.kind, "version": VERSION, **self.size} | {
            key: value for key, value in rest.items() if value
        }

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any], encoding: str) -> Self:
        """Raises a NocrossError that names what is unknown or does not fit."""
        try:
            if "kind" not in fields:
                fields = _from_version_1(fields, encoding).fields()
            kind, version = fields["kind"], fields["version"]
            if kind not in KINDS:
                raise NocrossError(f"this nocross has no network of the kind {kind!r}")
            if version != VERSION:
                raise NocrossError(f"this nocross has no version {version!r} of the {kind} network")
            size = _checked({key: fields[key] for key in SIZES if key in fields})
            layers = tuple(map(layer_from, fields["layers"])) if kind == LAYERS else ()
            own = fields["own"] if kind == OWN else None
            features = Features.from_fields(fields["features"]) if "features" in fields else None
            design = cls(kind, encoding, size, layers, own, features)
            _ = layers and design.stack
        except NocrossError:
            raise
        except (AssertionError, IndexError, KeyError, TypeError, ValueError) as error:
            raise NocrossError(f"its network is described wrongly: {error!r}") from None
        return design


def new_design(
    encoding: str,
    width: int = WIDTH,
    blocks: int = BLOCKS,
    filters: int | None = None,
    dense_head: bool = False,
) -> Design:
    """Our network for an encoding. Unless `filters` says otherwise, only `planes` has a CNN."""
    if dense_head and encoding != "flat":
        raise NocrossError(f"dense_head is for the flat encoding, not {encoding}")
    size = _checked({"width": width, "blocks": blocks})
    if encoding not in BOARDS:
        if filters is not None:
            raise NocrossError(f"filters are for planes and compact, not for {encoding}")
        return Design(DENSE if dense_head else encoding, encoding, size)
    size |= _checked({"filters": default_filters(encoding) if filters is None else filters})
    return Design(LAYERS, encoding, size, _two_branches(**size))


def default_filters(encoding: str) -> int:
    return FILTERS if encoding == "planes" else 0


def _checked(size: dict[str, int]) -> dict[str, int]:
    for name, value in size.items():
        require_count(name, value, *SIZES[name])
    return {name: int(value) for name, value in size.items()}


def _two_branches(width: int, blocks: int, filters: int) -> tuple[Layer, ...]:
    """An MLP scores each move. The CNN branch gives it a context, and the value a second view."""
    rows = [f"body.{2 * index}" for index in range(blocks + 1)]
    branch: list[Layer] = [
        Convolution("cnn", 9, 3, filters),
        Pool("first_mean", rows[0]),
        Dense("context", ("cnn", "first_mean", "count"), width),
        Dense("hint", ("context",), width, relu=False, bias=False),
    ]
    hint, seen = ("hint", ("context",)) if filters else (None, ())
    return (
        Dense(rows[0], (MOVES,), width),
        Count("count"),
        *(branch if filters else []),
        Dense(rows[1], (rows[0],), width, plus=hint),
        *(Dense(name, (before,), width) for before, name in pairwise(rows[1:])),
        Dense(SCORE, (rows[-1],), 1, relu=False, scale=SCORE_SCALE),
        Pool("mean", rows[-1]),
        Pool("chosen", rows[-1], SCORE),
        Dense("summary.0", ("mean", "chosen", "count", *seen), 2 * width),
        Dense("summary.2", ("summary.0",), width),
        Dense(VALUE, ("summary.2",), 1, relu=False),
    )


def _from_version_1(fields: Mapping[str, Any], encoding: str) -> Design:
    """Such a file gives only sizes. The first `flat` ones, which all had a dense head, no more."""
    if OWN in fields:
        return Design(OWN, encoding, own=fields[OWN])
    dense_head = encoding == "flat" and fields.get("dense_head", True)
    return first_design(encoding, fields["width"], fields["blocks"], dense_head)


def first_design(
    encoding: str, width: int = WIDTH, blocks: int = BLOCKS, dense_head: bool = False
) -> Design:
    """The network that version 1 of the model file meant. Only that on `planes` was another."""
    design = new_design(encoding, width, blocks, dense_head=dense_head)
    if encoding != "planes":
        return design
    rows = ["embed.0", *(f"blocks.{index}.outer" for index in range(blocks))]
    layers: list[Layer] = [  # in the order of the weights in a stored optimizer
        Convolution("cnn.1", 15, 3, 16),
        Dense("cnn.4.0", ("cnn.1",), width),
        Dense(rows[0], (MOVES,), width),
        Count("count", extra=1),
    ]
    for pool, read in (("first_pool", rows[0]), ("last_pool", rows[-1])):
        layers += Dense(f"{pool}.score", (read,), 1, False), Pool(pool, read, f"{pool}.score", 8)
    layers.append(Dense("context.0", ("cnn.4.0", "first_pool", "count"), width))
    for index, before in enumerate(rows[:-1]):
        inner, hint = f"blocks.{index}.inner", f"blocks.{index}.context"
        layers += (
            Dense(inner, (before,), width, plus=hint),
            Dense(hint, ("context.0",), width, relu=False, bias=False),
            Dense(rows[index + 1], (inner,), width, relu=False, plus=before),
        )
    layers += (
        Dense(SCORE, (rows[-1],), 1, relu=False, scale=SCORE_SCALE),
        Dense("summary.0", ("context.0", "last_pool"), width),
        Dense(VALUE, ("summary.0",), 1, relu=False),
    )
    return Design(LAYERS, encoding, design.size | {"filters": 16}, tuple(layers))
