"""A seat's action: checking it, and turning it into an input record's bytes and back."""

import enum
import math
from collections.abc import Mapping
from typing import Any

from tickboard.compiler.types.kinds import Plain, Struct
from tickboard.compiler.types.scalars import Scalar
from tickboard.core.checks import quoted, unknown_name
from tickboard.core.container import as_bytes
from tickboard.core.errors import FormatError, InvalidArgument, reading
from tickboard.core.rng import Rng
from tickboard.world.declare import initial
from tickboard.world.roles import Bounds, bounds_of


def encode(kind: Struct, action: Any) -> bytes:
    """NaN and infinity become the field's default, and then its bounds apply."""
    if isinstance(action, Mapping):
        for name in action.keys() - kind.by_name.keys():
            raise InvalidArgument(unknown_name(f"field of {kind.name}", name, kind.by_name))
        action = kind.python(**action)
    if not isinstance(action, kind.python):
        raise InvalidArgument(f"an action here is a {kind.name} or None, not {quoted(action)}")
    return b"".join(
        _cleaned(inner, getattr(action, field.name), initial(field), bounds_of(field))
        for field, inner in kind.plain
    )


def _cleaned(kind: Plain, value: Any, default: Any, bounds: Bounds | None) -> bytes:
    if isinstance(kind, Struct):
        value = kind.unpack(kind.pack(value))
        return b"".join(
            _cleaned(
                inner, getattr(value, f.name), getattr(default, f.name), bounds_of(f) or bounds
            )
            for f, inner in kind.plain
        )
    stored = kind.coerce(value)
    if kind.is_float and not math.isfinite(stored):
        value = default
    if bounds is not None and not kind.members:
        value = min(max(value, bounds.low), bounds.high)
    return kind.pack(value)


def decode(kind: Struct, data: bytes) -> Any:
    if len(data := as_bytes("an action", data)) != kind.size:
        raise FormatError(f"{quoted(data)} is not a {kind.name}, which takes {kind.size} bytes")
    with reading():
        return kind.unpack(encode(kind, kind.unpack(data)))


def at_random(kind: Struct, rng: Rng) -> Any:
    """An input whose bools, enums and bounded numbers are random."""
    values = {field.name: initial(field) for field in kind.fields}
    for field, inner in kind.plain:
        if isinstance(inner, Scalar) and (inner.is_bool or inner.members or bounds_of(field)):
            values[field.name] = _random_number(inner, bounds_of(field) or Bounds(0, 1), rng)
    return kind.python(**values)


def _random_number(kind: Scalar, bounds: Bounds, rng: Rng) -> Any:
    if kind.members:
        members: list[enum.Enum] = list(kind.members)
        return rng.choice(members)
    if kind.is_float:
        return kind.round(bounds.low + (bounds.high - bounds.low) * rng.bits() / 2**64)
    return kind.coerce(rng.between(math.ceil(bounds.low), math.floor(bounds.high)))
