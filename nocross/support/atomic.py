"""Atomic operations on a record's int32 fields, for threads that share one search tree."""

from typing import Any

from numba import types

from nocross.support.llvm import LANE, intrinsic
from nocross.support.numba_internals import cgutils

_FIELD_BYTES = 4


def _field(builder: Any, value: Any, record: Any, name: Any) -> Any:
    assert record.typeof(name.literal_value) == types.int32
    return cgutils.get_record_member(builder, value, record.offset(name.literal_value), LANE)


@intrinsic
def fetch_add(typing: Any, record: Any, name: Any, amount: Any) -> Any:
    """Add to the field, and return what it held. Earlier writes are seen before this one."""
    if not isinstance(name, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, _, added = args
        return builder.atomic_rmw("add", _field(builder, address, record, name), added, "acq_rel")

    return types.int32(record, name, types.int32), generate


@intrinsic
def swap_if(typing: Any, record: Any, name: Any, expected: Any, new: Any) -> Any:
    """Set the field if it holds `expected`, and return whether it did."""
    if not isinstance(name, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, _, old_value, new_value = args
        field = _field(builder, address, record, name)
        value_and_success = builder.cmpxchg(field, old_value, new_value, "acq_rel", "acquire")
        return builder.extract_value(value_and_success, 1)

    return types.boolean(record, name, types.int32, types.int32), generate


@intrinsic
def publish(typing: Any, record: Any, name: Any, value: Any) -> Any:
    """Set the field. A thread that reads it with `acquire` sees all earlier writes too."""
    if not isinstance(name, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, _, stored = args
        field = _field(builder, address, record, name)
        builder.store_atomic(stored, field, "release", _FIELD_BYTES)
        return context.get_dummy_value()

    return types.none(record, name, types.int32), generate


@intrinsic
def acquire(typing: Any, record: Any, name: Any) -> Any:
    """Read the field, and with it see all that was written before its `publish`."""
    if not isinstance(name, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_field(builder, args[0], record, name), "acquire", _FIELD_BYTES)

    return types.int32(record, name), generate
