"""Many entities at once: as NumPy arrays, and as plain values."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.types.kinds import Bounded, Plain, Struct, Tupled
from tickboard.compiler.types.scalars import Scalar
from tickboard.core.checks import check_int, quoted, unknown_name
from tickboard.core.errors import InvalidArgument
from tickboard.world.grids.arrays import converted
from tickboard.world.store.state import State

MOST_SPAWNED = 2**26


def arrays_of(state: State, wanted: tuple[Struct, ...]) -> list[NDArray[Any]]:
    """The ids of the entities that have all these components, and an array of each."""
    found: list[NDArray[Any]] = [ids := state.matching(wanted, ())]
    for kind in wanted:
        rows = (table := state.table(kind)).plain()
        picked = rows.copy() if len(rows) == len(ids) else rows[np.searchsorted(table.ids(), ids)]
        found.append(np.ndarray(len(ids), kind.dtype, picked))
    return found


def values_of(array: NDArray[Any], kind: Plain) -> Iterable[Any]:
    """What `kind.unpack` gives for each item, made a column at a time."""
    if isinstance(kind, Scalar):
        if kind.members is None:
            return (array - kind.bias if kind.bias else array).tolist()  # type: ignore[no-any-return]
        numbers = array.tolist()
        return map({n: kind.unpack(kind.layout.pack(n)) for n in set(numbers)}.get, numbers)
    python = kind.python
    is_made_plainly = dataclasses.is_dataclass(python) and not hasattr(python, "__post_init__")
    if kind.is_handle:
        return map(python, values_of(array, kind.plain[0][1]))
    if isinstance(kind, Bounded) or not (is_made_plainly or issubclass(python, tuple)):
        data = array.tobytes()
        return (kind.unpack(data, index * kind.size) for index in range(len(array)))
    columns = [
        values_of(array[:, at] if kind.is_vector else array[field.name], inner)
        for at, (field, inner) in enumerate(kind.plain)
    ]
    if issubclass(python, tuple):
        rows = zip(*columns, strict=True)
        return rows if isinstance(kind, Tupled) else map(tuple.__new__, repeat(python), rows)
    return map(python, *columns) if columns else (python() for _ in array)


def records_from(parts: Mapping[Struct, Any], count: int | None) -> tuple[int, list[NDArray[Any]]]:
    """How many entities there are to be, and for each type their bytes."""
    given = {kind: _columns(kind, part) for kind, part in parts.items()}
    lengths = {len(column) for columns in given.values() for column in columns.values()}
    lengths |= set() if count is None else {check_int("count", count, 0, MOST_SPAWNED)}
    if len(lengths) != 1:
        found = f"they have {sorted(lengths)}" if lengths else "give count= if there is no array"
        raise InvalidArgument(f"spawn_many needs arrays of one length, but {found}")
    count, tables = lengths.pop(), []
    for kind, columns in given.items():
        model = parts[kind] if isinstance(parts[kind], kind.python) else kind.python()
        rows = np.tile(np.frombuffer(kind.pack(model), np.uint8), (count, 1))
        records = np.ndarray(count, kind.dtype, rows)
        for field, inner in kind.plain:
            if field.name in columns:
                records[field.name] = _column(
                    columns[field.name], inner, f"{kind.name}.{field.name}"
                )
        tables.append(rows)
    return count, tables


def _columns(kind: Struct, part: Any) -> Mapping[str, Any]:
    if kind.opaque:
        raise InvalidArgument(f"{kind.name} has a grid, so spawn its entities one by one")
    if isinstance(part, kind.python):
        return {}
    if isinstance(part, np.ndarray) and part.dtype.names is not None and part.ndim == 1:
        part = {name: part[name] for name in part.dtype.names}
    if not isinstance(part, Mapping) or not all(
        isinstance(column, Sequence) or np.ndim(column) for column in part.values()
    ):
        raise InvalidArgument(
            f"give {kind.name} a structured array, a dict of arrays by field, or one "
            f"{kind.name}(...) for all, not {quoted(part)}"
        )
    for name in part.keys() - kind.by_name.keys():
        raise InvalidArgument(unknown_name(f"field of {kind.name}", name, kind.by_name))
    return part


def _column(given: Any, kind: Plain, title: str) -> NDArray[Any]:
    if not isinstance(given, np.ndarray) or given.dtype == object:
        return np.frombuffer(b"".join(map(kind.pack, given)), kind.dtype)
    if given.shape[1:] != kind.dtype.shape:
        expected = (len(given), *kind.dtype.shape)
        raise InvalidArgument(f"{title} takes an array of shape {expected}, not {given.shape}")
    return converted(given, kind)
