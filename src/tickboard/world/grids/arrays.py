"""Checking a user's NumPy array, and giving it the layout of a grid's cells."""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.types.kinds import Bounded, Plain, Struct
from tickboard.compiler.types.scalars import Scalar
from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument
from tickboard.world.roles import GridKind


def as_cells(given: Any, kind: GridKind) -> NDArray[Any]:
    """A contiguous array of cells. Integers wrap, as they do when a rule stores them."""
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InvalidArgument(f"{quoted(given)} is not an array: {error}") from None
    cell, axes = kind.cell, ["z", "y", "x"][-kind.dimensions :]
    if array.dtype == object and array.ndim == kind.dimensions:
        data = b"".join(map(cell.pack, array.flat))
        return np.frombuffer(data, cell.dtype).reshape(*array.shape, *cell.dtype.shape)
    if array.ndim < kind.dimensions or array.shape[kind.dimensions :] != cell.dtype.shape:
        expected = ", ".join([*axes, *map(str, cell.dtype.shape)])
        raise InvalidArgument(
            f"a {kind.name} takes an array of shape ({expected}), not {array.shape}"
        )
    return np.ascontiguousarray(converted(array, cell))


def converted(array: NDArray[Any], kind: Plain) -> NDArray[Any]:
    if isinstance(kind, Bounded):
        return _lists(array, kind)
    if isinstance(kind, Scalar):
        return _numbers(array, kind)
    if kind.is_vector or kind.is_handle:
        return converted(array, kind.plain[0][1])
    if set(array.dtype.names or ()) != set(kind.by_name):
        raise InvalidArgument(
            f"cells of {kind.name} take a structured array with the fields "
            f"{', '.join(kind.by_name)}, not one of {array.dtype}"
        )
    return _structs(array, kind)


def _lists(array: NDArray[Any], kind: Bounded) -> NDArray[Any]:
    if array.dtype != kind.dtype:
        raise InvalidArgument(f"lists take an array of {kind.dtype}, not one of {array.dtype}")
    if ((array["length"] < 0) | (array["length"] > kind.most)).any():
        raise InvalidArgument(kind.too_long())
    lists, used = np.zeros(array.shape, kind.dtype), np.arange(kind.most) < array["length"][:, None]
    lists["length"], lists["items"][used] = (
        array["length"],
        converted(array["items"][used], kind.item),
    )
    return lists


def _structs(array: NDArray[Any], kind: Struct) -> NDArray[Any]:
    cells = np.empty(array.shape, kind.dtype)
    for field, inner in kind.plain:
        if array.dtype[field.name].shape != inner.dtype.shape:
            raise InvalidArgument(f"the field {field.name} must have the shape {inner.dtype.shape}")
        cells[field.name] = converted(array[field.name], inner)
    return cells


def _numbers(array: NDArray[Any], kind: Scalar) -> NDArray[Any]:
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(
            f"cells of {kind.name} can't be loaded from an array of {array.dtype}"
        )
    if kind.is_float:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(np.isnan(array), np.nan, array).astype(kind.dtype, copy=False)
    if array.dtype.kind == "f":
        if not ((array == np.trunc(array)) & (np.abs(array) < 2**63)).all():
            raise InvalidArgument(f"cells of {kind.name} take whole numbers: round the array first")
        array = array.astype(np.int64)
    if kind.members and not issubclass(kind.members, enum.Flag):
        unknown = array[~np.isin(array, [0, *(member.value for member in kind.members)])]
        if unknown.size:
            raise InvalidArgument(f"the array holds {unknown[0]}, which is not a {kind.name}")
    return array != 0 if kind.is_bool else array.astype(kind.dtype, copy=False)
