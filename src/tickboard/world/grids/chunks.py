"""What Python reads of a grid's directory: its size, its chunks and its hash."""

import itertools
import struct
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tickboard.world.roles import GridKind
from tickboard.world.runtime.directories import DIGEST_BYTES
from tickboard.world.runtime.layouts import Directory
from tickboard.world.runtime.loader import (
    hashes_at,
    memory,
    offset_of,
    quick,
    read_word,
    write_word,
)

_POINT = struct.Struct("<3q")
_LISTING = np.dtype([("place", "<i8", 3), ("hash", "<u8")])
_SIZE, _COUNT, _HASH = (offset_of(Directory, name) for name in ("size", "count", "hash"))
_DIGESTS = offset_of(Directory, "digests")


def chunks_in_use() -> int:
    """How many chunks all of this process's worlds and snapshots hold between them."""
    return quick.chunks_in_use()


def new_directory(kind: GridKind, size: Sequence[int]) -> int:
    return quick.new_directory(*(*size, 1)[:3], *kind.shifts, kind.cell.size)


def size_of(directory: int) -> tuple[int, ...]:
    """Along three axes: a 2-D grid is one cell deep."""
    return _POINT.unpack(memory(directory + _SIZE, _POINT.size))


def count_of(directory: int) -> int:
    return read_word(directory + _COUNT)


def listings(directory: int) -> NDArray[Any]:
    """The place of each chunk of a settled grid, in order; with its hash, once the grid has one."""
    listed = np.empty(count_of(directory), _LISTING)
    quick.list_chunks(directory, listed.ctypes.data)
    return listed


def hash_of(directory: int, kind: GridKind) -> int:
    """A settled grid's hash, from its size and each chunk's place and hash, in order."""
    known = read_word(directory + _HASH)
    if not known:
        count = count_of(directory)
        found = array("Q", bytes(count * DIGEST_BYTES))
        del found[quick.list_unhashed(directory, found.buffer_info()[0]) :]
        quick.take_hashes(directory, hashes_at(found, kind.chunk_bytes))
        size = xxh3_64_intdigest(memory(directory + _SIZE, _POINT.size))
        digests = memory(read_word(directory + _DIGESTS), count * DIGEST_BYTES)
        write_word(directory + _HASH, known := xxh3_64_intdigest(digests, size))
    return known


def positions(directory: int, kind: GridKind) -> Iterator[tuple[int, int, int]]:
    """The positions that an ordered loop visits."""
    size, shape = size_of(directory), kind.shape
    places = sorted(listings(directory)["place"].tolist(), key=lambda place: place[::-1])
    if all(size):
        return ((x, y, z) for z in range(size[2]) for y in range(size[1]) for x in range(size[0]))

    def cells(axis: int, place: int) -> range:
        end = (place + 1) * shape[axis]
        return range(place * shape[axis], min(end, size[axis]) if size[axis] else end)

    def groups(places: Any, axis: int) -> Iterator[tuple[range, list[Any]]]:
        for place, group in itertools.groupby(places, lambda place: place[axis]):
            yield cells(axis, place), list(group)

    return (
        (x, y, z)
        for zs, layer in groups(places, 2)
        for z in zs
        for ys, row in groups(layer, 1)
        for y in ys
        for place in row
        for x in cells(0, place[0])
    )
