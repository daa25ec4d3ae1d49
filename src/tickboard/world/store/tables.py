"""Records of one type, each for one entity, side by side in the order of their entities."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.types.kinds import Field, Struct
from tickboard.world.grids import chunks
from tickboard.world.roles import GridKind
from tickboard.world.runtime.loader import memory, quick, read_word

_REPLACEMENTS_KEPT = 16


def each_grid_column(call: Callable[..., int], kind: Struct, rows: int | bytes, count: int) -> None:
    for field in kind.opaque:
        call(rows, field.offset, kind.size, count)


class Rows:
    """A table's contents, frozen. It holds the grids that its records point to."""

    __slots__ = ("_release", "data", "ids", "kind")

    def __init__(self, kind: Struct, ids: bytes, data: bytes) -> None:
        self.kind, self.ids, self.data = kind, ids, data
        self._release = quick.release_column

    @property
    def count(self) -> int:
        return len(self.ids) // array("q").itemsize

    def __del__(self) -> None:
        for field in self.kind.opaque if hasattr(self, "_release") else ():  # or Ctrl-C came first
            self._release(self.data, field.offset, self.kind.size, len(self.data) // self.kind.size)


class Table:
    """Adding and removing take constant time, and `tidy` puts the rows back in order."""

    def __init__(self, kind: Struct) -> None:
        self.kind = kind
        self.version = 0
        """Raised whenever a record may have moved."""
        self.replacements = 0
        self.replaced: deque[tuple[int, int, int, int]] = deque(maxlen=_REPLACEMENTS_KEPT)
        """The last structs that Python assigned whole: the count, the entity and the bytes."""
        self._title = kind.description.encode()
        self._release = quick.release_column
        self._ids = array("q")
        self._ordered = 0
        self._late: dict[int, int] = {}
        """The rows past the first `_ordered`, by entity."""
        self._gone: set[int] = set()
        self._take(np.zeros((1, kind.size), np.uint8))

    def _take(self, rows: NDArray[np.uint8]) -> None:
        self._rows, self._start = rows, rows.ctypes.data
        self.version += 1

    def __len__(self) -> int:
        return len(self._ids) - len(self._gone)

    def _row_of(self, entity: int) -> int | None:
        row = self._late.get(entity)
        if row is None:
            row = bisect_left(self._ids, entity, 0, self._ordered)
            if row == self._ordered or self._ids[row] != entity:
                return None
        return None if row in self._gone else row

    def find(self, entity: int) -> int:
        """The address of an entity's record, or 0. It holds until `version` changes."""
        row = self._row_of(entity)
        return 0 if row is None else self._start + row * self.kind.size

    def put(self, entity: int, record: bytes) -> None:
        """Add or replace a record, and take over its hold on its grids."""
        if address := self.find(entity):
            each_grid_column(self._release, self.kind, address, 1)
        else:
            row = len(self._ids)
            if row == len(self._rows):
                self._take(np.concatenate([self._rows, self._rows]))
            if row == self._ordered and (not row or entity > self._ids[-1]):
                self._ordered += 1
            else:
                self._late[entity] = row
            self._ids.append(entity)
            self.version += 1
            address = self._start + row * self.kind.size
        memory(address, len(record))[:] = record

    def remove(self, entity: int) -> None:
        row = self._row_of(entity)
        if row is not None:
            self._gone.add(row)
            self.version += 1
            each_grid_column(self._release, self.kind, self._start + row * self.kind.size, 1)

    def tidy(self) -> None:
        if self._gone or self._late:
            ids = np.array(self._ids)
            order = np.delete(np.arange(len(ids)), list(self._gone))
            order = order[np.argsort(ids[order], kind="stable")]
            self._rows[: len(order)] = self._rows[order]
            self._set_ids(ids[order].tobytes())

    def _set_ids(self, ids: bytes) -> None:
        self._ids = array("q", ids)
        self._ordered, self._late, self._gone = len(self._ids), {}, set()
        self.version += 1

    def ids(self) -> NDArray[np.int64]:
        self.tidy()
        return np.array(self._ids, np.int64)

    def addresses(self, entities: NDArray[np.int64]) -> NDArray[np.int64]:
        """`find`, for many."""
        ids = np.append(self.ids(), np.iinfo(np.int64).max)
        rows = np.searchsorted(ids, entities)
        return np.where(ids[rows] == entities, self._start + rows * self.kind.size, 0)

    def has_same_entities(self, other: "Table") -> bool:
        self.tidy()
        other.tidy()
        return self._ids.tobytes() == other._ids.tobytes()

    def rows(self) -> NDArray[np.uint8]:
        """Each record's bytes, where they lie."""
        self.tidy()
        return self._rows[: len(self._ids)]

    def plain(self) -> NDArray[np.uint8]:
        """Each record's bytes, without its grids."""
        return self.rows()[:, : self.kind.plain_size]

    def extend(self, entities: NDArray[np.int64], records: NDArray[np.uint8]) -> None:
        """Add records without grids, for entities that are newer than all others."""
        used = len(old := self.rows())
        if (needed := used + len(records)) > len(self._rows):
            self._take(np.concatenate([old, np.zeros((needed, self.kind.size), np.uint8)]))
        self._rows[used:needed] = records
        self._set_ids(self._ids.tobytes() + entities.tobytes())

    def settle(self) -> None:
        if self.kind.opaque:
            self.tidy()
            each_grid_column(quick.settle_column, self.kind, self._start, len(self._ids))

    def directories(self) -> Iterator[tuple[Field, GridKind, int]]:
        """Every grid, settled, record by record."""
        self.settle()
        for row in range(len(self._ids) if self.kind.opaque else 0):
            for field in self.kind.opaque:
                assert isinstance(field.kind, GridKind)
                yield (
                    field,
                    field.kind,
                    read_word(self._start + row * self.kind.size + field.offset),
                )

    def add_to_hash(self, digest: Any) -> None:
        self.tidy()
        count, kind = len(self._ids), self.kind
        digest.update(self._title + count.to_bytes(8, "little") + self._ids)
        if not kind.opaque:
            digest.update(memory(self._start, count * kind.size))
            return
        digest.update(self.plain().tobytes())
        for _, grid, directory in self.directories():
            digest.update(chunks.hash_of(directory, grid).to_bytes(8, "little"))

    def freeze(self) -> Rows:
        self.tidy()
        count = len(self._ids)
        each_grid_column(quick.share_column, self.kind, self._start, count)
        return Rows(
            self.kind, self._ids.tobytes(), memory(self._start, count * self.kind.size).tobytes()
        )

    def thaw(self, rows: Rows | None) -> None:
        """Become a copy of frozen rows, or empty."""
        self.tidy()
        ids, data, count = (rows.ids, rows.data, rows.count) if rows else (b"", b"", 0)
        each_grid_column(quick.share_column, self.kind, data, count)
        each_grid_column(self._release, self.kind, self._start, len(self._ids))
        if count > len(self._rows):
            self._take(np.zeros((count, self.kind.size), np.uint8))
        memory(self._start, len(data))[:] = data
        if ids != self._ids.tobytes():
            self._set_ids(ids)

    def __del__(self) -> None:
        size = self.kind.size
        for field in self.kind.opaque:
            for row in range(len(self._ids)):
                if row not in self._gone:
                    self._release(self._start + row * size, field.offset, size, 1)
