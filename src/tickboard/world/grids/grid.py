"""Grids, as plain Python uses them between ticks."""

import ctypes
import operator
import sys
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.errors import BadAttribute, RuleError
from tickboard.compiler.reading.source import caller
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.compiler.types.scalars import INT
from tickboard.compiler.types.vectors import int2, int3
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.world.grids import arrays, chunks, loans
from tickboard.world.roles import GridKind, GridType
from tickboard.world.runtime.loader import memory, quick, read_word, slow

T = TypeVar("T")

MAX_ARRAY_BYTES = 1 << 34

_LOWEST, _HIGHEST = INT.low, INT.high


class _OwnField:
    """The field of a grid that is in no world."""

    def __init__(self, directory: int) -> None:
        self._word = ctypes.c_int64(directory)
        self._release = quick.release_directory

    def __call__(self) -> int:
        return ctypes.addressof(self._word)

    def __del__(self) -> None:
        self._release(self._word.value)


class Grid(GridType, Generic[T]):
    """Cells at positions. Unset cells are zero; past the size, so are reads, and writes do nothing.

    A grid is usually a field: `cells: Grid2[int] = Grid2(64, 64)`. `Grid2[int](64, 64)` makes one
    that stands alone.
    """

    _kind: GridKind | None = None
    _field: Callable[[], int] | None = None
    """Gives the address of the word that points to the directory."""
    _table: Any = None
    _size: tuple[int, ...]

    def __class_getitem__(cls, cell: Any) -> Any:
        if isinstance(cell, tuple) and len(cell) != 1:
            raise RuleError(
                f"a grid has one cell type, not {len(cell)}",
                f"write {cls.__name__}[int] = {cls.__name__}(...) with the sizes in the call; for "
                "several numbers a cell, use a vector such as int2, or a @struct",
            ).at(*caller()[:2])
        return super().__class_getitem__(cell)  # type: ignore[misc]

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise BadAttribute(f"a grid's {name} can't be assigned; give its field a new grid")
        super().__setattr__(name, value)

    def _set_size(self, given: tuple[Any, ...], named: dict[str, Any]) -> None:
        axes = ["width", "height", "depth"][: self.dimensions]
        sizes = list(given[0] if len(given) == 1 and isinstance(given[0], tuple) else given)
        fits = len(sizes) <= len(axes) and set(named) <= set(axes[len(sizes) :])
        sizes += [named.get(axis, 0) for axis in axes[len(sizes) :]]
        if not fits or not all(hasattr(n, "__index__") and n <= _HIGHEST for n in sizes):
            raise RuleError(
                f"a Grid{self.dimensions} has at most {self.dimensions} sizes, each a whole number "
                f"up to {_HIGHEST}, not {quoted((*given, *named.values()))}",
                f"write Grid{self.dimensions}({', '.join(axes)}), with 0 for an open axis",
            ).at(*caller()[:2])
        self._size = tuple(max(0, operator.index(size)) for size in sizes)

    @property
    def _type(self) -> GridKind:
        if self._kind is None:
            if not hasattr(self, "__orig_class__"):
                raise RuleError(
                    "this grid has no cell type, as it is in no field",
                    f"create it in a field, or name the type: Grid{self.dimensions}[int](...)",
                )
            self._kind = typing.cast(GridKind, kinds.kind_of(self.__orig_class__))
        return self._kind

    def _address(self) -> int:
        if self._field is None:
            self._field = _OwnField(chunks.new_directory(self._type, self._size))
        return self._field()

    def _directory(self) -> int:
        return read_word(self._address())

    def _settled(self) -> int:
        quick.settle(directory := self._directory())
        return directory

    @property
    def size(self) -> Any:
        """The size as an `int2` or `int3`, with 0 for an axis that has no bounds."""
        sides = self._size if self._field is None else chunks.size_of(self._directory())
        return self._vector(sides)

    @property
    def chunk_shape(self) -> Any:
        """How many cells a chunk has along each axis."""
        return self._vector(self._type.shape)

    @property
    def chunk_count(self) -> int:
        """How many chunks exist, which is those that hold anything but zero."""
        return chunks.count_of(self._settled())

    def _vector(self, parts: Sequence[int]) -> Any:
        return (int2 if self.dimensions == 2 else int3)(*parts[: self.dimensions])

    def _parts(self, at: Any, what: str = "a position") -> list[int]:
        try:
            parts = list(map(operator.index, at))
        except TypeError:
            parts = []
        if len(parts) != self.dimensions:
            axes = ", ".join("xyz"[: self.dimensions])
            raise InvalidArgument(f"{what} in this grid is ({axes}) as ints, not {quoted(at)}")
        return parts if self.dimensions == 3 else [*parts, 0]

    def _position(self, at: Any) -> Sequence[int]:
        if self.dimensions == 2 and isinstance(at, tuple) and len(at) == 2:
            x, y = at
            if type(x) is int is type(y) and _LOWEST <= x <= _HIGHEST and _LOWEST <= y <= _HIGHEST:
                return x, y, 0  # the usual case, at a fraction of the cost
        parts = self._parts(at)
        if min(parts) < _LOWEST or max(parts) > _HIGHEST:
            for axis, side in enumerate(self.size):
                if not side:
                    check_int("a position on an open axis", parts[axis], _LOWEST, _HIGHEST)
            return [min(max(part, _LOWEST), _HIGHEST) for part in parts]  # still past the size
        return parts

    def __getitem__(self, at: Sequence[int]) -> T:
        value = self._cell(at)
        if type(self._type.cell) is Struct:
            loans.lend(value, sys._getframe(1))
        return value

    def _cell(self, at: Sequence[int]) -> T:
        cell = self._type.cell
        address = quick.find_cell(self._directory(), *self._position(at))
        value: T = cell.unpack(memory(address, cell.size))
        return value

    def __setitem__(self, at: Sequence[int], value: T) -> None:
        quick.write_cell(self._address(), *self._position(at), self._type.cell.pack(value))

    def __iter__(self) -> Iterator[Any]:
        """The positions that a rule's `for` would visit, in its order."""
        for at in chunks.positions(self._settled(), self._type):
            yield self._vector(at)

    def clear(self) -> None:
        """Set every cell to zero, and keep the size."""
        quick.clear(self._address())

    def chunk_hashes(self) -> dict[Any, int]:
        """The hash of each chunk that exists, by its lowest corner. Compare two to find changes."""
        chunks.hash_of(directory := self._settled(), self._type)
        listed, shape = chunks.listings(directory), self._type.shape
        corners = (listed["place"] * shape)[:, : self.dimensions].tolist()
        return dict(zip(map(tuple, corners), listed["hash"].tolist(), strict=True))

    def bounds(self) -> tuple[Any, Any]:
        """The origin and size of the box that `to_numpy` gives by default.

        It spans the sized axes, and on open ones the chunks that exist.
        """
        places = chunks.listings(self._settled())["place"]
        origin, size = [], []
        for axis, (side, chunk) in enumerate(zip(self.size, self._type.shape, strict=False)):
            used = places[:, axis].tolist() if not side else []
            origin.append(min(used, default=0) * chunk)
            size.append(side or (max(used, default=-1) + 1) * chunk - origin[-1])
        return tuple(origin), tuple(size)

    def to_numpy(
        self, origin: Sequence[int] | None = None, size: Sequence[int] | None = None
    ) -> NDArray[Any]:
        """A copy of a box of cells, indexed `[y, x]` or `[z, y, x]`.

        `origin` is its lowest corner and `size` its sides, both as `(x, y)` or `(x, y, z)`.
        """
        if size is None:
            corner, whole = self.bounds()
            origin = corner if origin is None else origin
            ends = zip(corner, whole, self._parts(origin, "the origin"), strict=False)
            size = [max(0, start + side - first) for start, side, first in ends]
        sides = self._parts(size, "the size")[: self.dimensions]
        cell = self._type.cell
        if min(sides) < 0 or np.prod(sides, dtype=float) * cell.size > MAX_ARRAY_BYTES:
            raise InvalidArgument(
                f"a box of {' x '.join(map(str, sides))} cells is negative, or over "
                f"{MAX_ARRAY_BYTES >> 30} GiB; give to_numpy the origin and size of a smaller one"
            )
        low = self._corner(origin, sides)
        array = np.empty(sides[::-1], cell.dtype)
        if array.size:
            slow.gather(self._directory(), *self._box(low, array))
        return array

    def load_numpy(self, array: Any, origin: Sequence[int] | None = None) -> None:
        """Set a box of cells from an array that is indexed as `to_numpy` gives it.

        Cells outside the box stay as they are, and what lies past the size is left out.
        """
        cells = arrays.as_cells(array, self._type)
        low = self._corner(origin, cells.shape[: self.dimensions][::-1])
        for axis, side in enumerate(self.size):
            if side:
                kept = slice(max(0, -low[axis]), max(0, side - low[axis]))
                cells = cells[(slice(None),) * (self.dimensions - 1 - axis) + (kept,)]
                low[axis] = max(0, low[axis])
        if cells.size:
            slow.scatter(self._address(), *self._box(low, cells))

    def _corner(self, origin: Sequence[int] | None, sides: Sequence[int]) -> list[int]:
        low = [0, 0, 0] if origin is None else self._parts(origin, "the origin")
        for first, side in zip(low, sides, strict=False):
            check_int("the origin of this box", first, _LOWEST, _HIGHEST + 1 - side)
        return low

    def _box(self, low: list[int], array: NDArray[Any]) -> list[int]:
        """The arguments with which the runtime copies between a box of cells and an array."""
        sides = (*array.shape[: self.dimensions][::-1], 1)
        strides = (*array.strides[: self.dimensions - 1][::-1], 0)
        high = [first + side for first, side in zip(low, sides, strict=False)]
        return [*low, *high, array.ctypes.data, *strides[:2]]

    def _held_as(self, kind: GridKind) -> int:
        """This grid's directory with one more holder, for a field of that kind."""
        typed = self._kind is not None or hasattr(self, "__orig_class__")
        if self.dimensions != kind.dimensions or (typed and self._type != kind):
            raise InvalidArgument(f"the field is a {kind.name}, so it can't take {self!r}")
        if self._field is None:
            return chunks.new_directory(kind, self._size)
        if not isinstance(self._field, _OwnField):
            raise RuleError(
                "a world's grid can't be assigned to another field",
                f"make a new Grid{kind.dimensions}, and copy cells with to_numpy and load_numpy",
            )
        quick.share_directory(directory := self._directory())
        return directory

    def __reduce__(self) -> tuple[Any, ...]:
        raise InvalidArgument("a grid is never copied or pickled alone: use to_numpy, or its world")

    def __repr__(self) -> str:
        name = type(self).__name__ if self._kind is None else self._kind.name
        return f"{name}({', '.join(map(str, self.size))})"


class Grid2(Grid[T]):
    """A grid: `Grid2(width, height)`. An axis that is 0 or left out has no bounds."""

    dimensions = 2

    def __init__(self, *size: Any, **named: int) -> None:
        self._set_size(size, named)


class Grid3(Grid[T]):
    """A grid: `Grid3(width, height, depth)`. An axis that is 0 or left out has no bounds."""

    dimensions = 3

    def __init__(self, *size: Any, **named: int) -> None:
        self._set_size(size, named)


def new_grid(
    kind: GridKind, size: Sequence[int], field: Callable[[], int] | None = None, table: Any = None
) -> Any:
    """A grid that stands alone, or else the one in a field of a table, which it keeps alive."""
    grid: Grid[Any] = object.__new__(Grid2 if kind.dimensions == 2 else Grid3)
    vars(grid).update(_kind=kind, _size=tuple(size), _field=field, _table=table)
    return grid


def shared_grid(kind: GridKind, directory: int) -> Any:
    """A grid that stands alone, and starts with the cells of a directory."""
    quick.share_directory(directory)
    return new_grid(kind, (), _OwnField(directory))


def directory_for(kind: GridKind, value: Any) -> int:
    """The directory that a field gets when a value is assigned to it."""
    if not isinstance(value, Grid):
        raise InvalidArgument(
            f"a grid field takes a new Grid{kind.dimensions}(...), not {quoted(value)}; "
            "load_numpy sets its cells"
        )
    return value._held_as(kind)
