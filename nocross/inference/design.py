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
from nocross.old_formats.networks import upgraded_network
from nocross.support.errors import NocrossError, require_count

# The kinds of network. All but the first are torch modules, whose files run on onnxruntime.
LAYERS = "layers"  # a list of layers, on `planes` or `compact`
FLAT = "flat"  # the two branches on `flat`
DENSE = "dense"  # on `flat`, with an output of its own for each point
RELATIVE = "relative"  # the two branches on `relative`
OWN = "own"  # a user's module
KINDS = (LAYERS, FLAT, DENSE, RELATIVE, OWN)
VERSION = 1  # of every kind

# The default size, and the least and the most of each measure.
WIDTH = 64
BLOCKS = 1
FILTERS = 8
SIZES = {"width": (8, 4096), "blocks": (1, 32), "filters": (0, 256)}

SCORE_SCALE = 3  # kills and blunders need logits far from the rest, and need them early


@dataclass(frozen=True)
class Design:
    """All that is needed to build a network, except its weights and the board's size."""

    kind: str  # one of KINDS
    encoding: str
    size: dict[str, int] = field(default_factory=dict)  # by the names in SIZES
    layers: tuple[Layer, ...] = ()  # only for the kind LAYERS
    own: str | None = None  # a user's class, named only for people to read: it is never imported
    features: Features | None = None  # a user's planes, which follow the encoding's

    @property
    def layout(self) -> Encoding:
        """The encoding that the network sees, the user's features included."""
        return with_features(Encoding(self.encoding), self.features)

    @cached_property
    def stack(self) -> Stack:
        """The layers in running order, with their shapes."""
        own_planes = self.features.planes if self.features else 0
        return Stack(self.layers, self.encoding, own_planes)

    def validate(self) -> None:
        """Raise an error if the layers do not fit together."""
        if self.layers:
            self.stack  # noqa: B018 (building it checks each layer)

    def fields(self) -> dict[str, Any]:
        """Return the design as a model file stores it."""
        fields: dict[str, Any] = {"kind": self.kind, "version": VERSION, **self.size}
        if self.layers:
            fields["layers"] = [layer_fields(layer) for layer in self.layers]
        if self.own:
            fields["own"] = self.own
        if self.features:
            fields["features"] = self.features.fields()
        return fields

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any], encoding: str) -> Self:
        """Return the design that a model file of any format stores as these fields.

        Raises:
            NocrossError: If a kind, a version or a layer is unknown, or the layers do not fit.
        """
        try:
            design = cls._from_current_fields(upgraded_network(fields, encoding), encoding)
            design.validate()
        except NocrossError:
            raise
        except (AssertionError, IndexError, KeyError, TypeError, ValueError) as error:
            raise NocrossError(f"its network is described wrongly: {error!r}") from None
        return design

    @classmethod
    def _from_current_fields(cls, fields: Mapping[str, Any], encoding: str) -> Self:
        kind = fields["kind"]
        version = fields["version"]
        if kind not in KINDS:
            raise NocrossError(f"this nocross has no network of the kind {kind!r}")
        if version != VERSION:
            raise NocrossError(f"this nocross has no version {version!r} of the {kind} network")
        size = _checked_size({name: fields[name] for name in SIZES if name in fields})
        layers = tuple(map(layer_from, fields["layers"])) if kind == LAYERS else ()
        own = fields["own"] if kind == OWN else None
        features = Features.from_fields(fields["features"]) if "features" in fields else None
        return cls(kind, encoding, size, layers, own, features)


def new_design(
    encoding: str,
    width: int = WIDTH,
    blocks: int = BLOCKS,
    filters: int | None = None,
    dense_head: bool = False,
) -> Design:
    """Return our network for an encoding. `TwoBranchNetwork` explains the arguments."""
    if dense_head and encoding != "flat":
        raise NocrossError(f"dense_head is for the flat encoding, not {encoding}")
    size = _checked_size({"width": width, "blocks": blocks})
    if encoding not in BOARDS:
        if filters is not None:
            raise NocrossError(f"filters are for planes and compact, not for {encoding}")
        kind = DENSE if dense_head else encoding  # FLAT and RELATIVE have their encodings' names
        return Design(kind, encoding, size)
    if filters is None:
        filters = default_filters(encoding)
    size |= _checked_size({"filters": filters})
    return Design(LAYERS, encoding, size, _two_branches(**size))


def default_filters(encoding: str) -> int:
    """Return the usual size of the CNN branch, which only `planes` has unless it is asked for."""
    return FILTERS if encoding == "planes" else 0


def _checked_size(size: dict[str, int]) -> dict[str, int]:
    for name, value in size.items():
        require_count(name, value, *SIZES[name])
    return {name: int(value) for name, value in size.items()}


def _two_branches(width: int, blocks: int, filters: int) -> tuple[Layer, ...]:
    """List our network's layers, in the order in which their first weights are drawn.

    One branch, the body, is an MLP that scores each move. The other is a CNN on the window round
    the pen, which gives the body a context and the value a second view. The value reads two means
    of the body's rows: that of all moves, and that of the moves which the policy favours.
    """
    # The names are those of an nn.Sequential, whose odd places hold the ReLUs.
    body = [f"body.{2 * index}" for index in range(blocks + 1)]
    layers: list[Layer] = [Dense(body[0], (MOVES,), width), Count("count")]
    summary_inputs = ["mean", "chosen", "count"]
    hint = None
    if filters:
        hint = "hint"
        summary_inputs.append("context")
        layers += [
            Convolution("cnn", side=9, tile=3, units=filters),
            Pool("first_mean", body[0]),
            Dense("context", ("cnn", "first_mean", "count"), width),
            Dense(hint, ("context",), width, relu=False, bias=False),
        ]
    layers.append(Dense(body[1], (body[0],), width, plus=hint))
    layers += [Dense(name, (before,), width) for before, name in pairwise(body[1:])]
    layers += [
        Dense(SCORE, (body[-1],), 1, relu=False, scale=SCORE_SCALE),
        Pool("mean", body[-1]),
        Pool("chosen", body[-1], scores=SCORE),
        Dense("summary.0", tuple(summary_inputs), 2 * width),
        Dense("summary.2", ("summary.0",), width),
        Dense(VALUE, ("summary.2",), 1, relu=False),
    ]
    return tuple(layers)
