"""Giving saved records today's types. Fields are matched by name, and nothing is dropped."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Bounded, Field, Kind, Plain, Struct, Tupled
from tickboard.compiler.types.scalars import Scalar
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError, InvalidArgument
from tickboard.world.declare import initial
from tickboard.world.grids.grid import Grid, new_grid
from tickboard.world.roles import GridKind

Migrate: TypeAlias = Callable[[str, dict[str, Any]], Any]
"""Takes a changed type's name and a record's fields; gives its fields, a record or None."""


def migrated(
    name: str, fields: dict[str, Any], kind: Struct | None, migrate: Migrate | None
) -> Any:
    """A record of one of today's types, or None if `migrate` drops it."""
    result = migrate(name, fields) if migrate else fields
    if not isinstance(result, Mapping):
        return result
    if kind is None:
        raise _misfit(
            f"it holds {quoted(name)}, which this world doesn't know (a type that no rule names "
            "goes in singletons= or components=)"
        )
    return _fitted(kind, result, name, may_round=migrate is not None)


def _misfit(how: str) -> FormatError:
    return FormatError(
        f"it was saved from a world with other types: {how}; give the World a migrate= function "
        "that says what becomes of it"
    )


def _fitted(kind: Kind, value: Any, title: str, may_round: bool) -> Any:
    if isinstance(kind, GridKind):
        return _grid(kind, value, title, may_round)
    assert isinstance(kind, Scalar | Struct)
    if isinstance(kind, Bounded) and isinstance(value, list):
        value = [_fitted(kind.item, item, title, may_round) for item in value]
    elif isinstance(kind, Tupled) and type(value) is tuple and len(value) == len(kind.fields):
        pairs = zip(kind.plain, value, strict=True)
        return tuple(_fitted(inner, part, title, may_round) for (_, inner), part in pairs)
    elif isinstance(kind, Struct) and isinstance(value, Mapping) and not kind.is_vector:
        if lost := [f"{title}.{name}" for name in value if name not in kind.by_name]:
            raise _misfit(f"it holds {', '.join(lost):.300}, for which there is no field any more")
        return kind.python(**{f.name: _field(f, value, title, may_round) for f in kind.fields})
    return _kept(kind, value, title, may_round)


def _field(field: Field, values: Mapping[str, Any], title: str, may_round: bool) -> Any:
    if field.name not in values:
        return initial(field)
    return _fitted(field.kind, values[field.name], f"{title}.{field.name}", may_round)


def _kept(kind: Plain, value: Any, title: str, may_round: bool) -> Any:
    """A value as it will be stored, if that is still the same value."""
    try:
        stored = kind.unpack(kind.pack(value))
    except InvalidArgument as error:
        raise _misfit(f"{title} is now a {kind.name}, and {error.reason}") from None
    old, new = (repr(getattr(each, "value", each)) for each in (value, stored))
    has_floats = any(leaf.is_float for leaf, _ in kinds.leaves(kind))
    is_same = value is None or old == new or getattr(stored, "value", stored) == value
    if not is_same and not (may_round and has_floats):
        raise _misfit(f"{title} is now a {kind.name}, which can't hold {quoted(value)}")
    return stored


def _grid(kind: GridKind, old: Any, title: str, may_round: bool) -> Any:
    if not isinstance(old, Grid) or old.dimensions != kind.dimensions:
        raise _misfit(f"{title} is now a {kind.name}, not {quoted(old)}")
    if (old._kind is None and old._field is None) or old._type == kind:
        return old
    new, cell = new_grid(kind, tuple(old.size)), old._type.cell
    for corner, cells in _chunks(old):
        rows = np.frombuffer(cells.tobytes(), f"V{cell.size}")
        distinct, which = np.unique(rows, return_inverse=True)
        changed = [
            kind.cell.pack(_fitted(kind.cell, cell.unpack(data), title, may_round))
            if any(data := row.tobytes())
            else bytes(kind.cell.size)
            for row in distinct
        ]
        shape = *cells.shape[: kind.dimensions], *kind.cell.dtype.shape
        new.load_numpy(
            np.frombuffer(b"".join(changed), kind.cell.dtype)[which].reshape(shape), corner
        )
    return new


def _chunks(grid: Grid[Any]) -> Iterator[tuple[Any, Any]]:
    return ((corner, grid.to_numpy(corner, grid.chunk_shape)) for corner in grid.chunk_hashes())
