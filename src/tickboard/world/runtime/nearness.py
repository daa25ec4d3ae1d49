"""Finding a query's entities: by their handle, and by their place.

`near` uses a grid whose cells are about as wide as its radius. Each line of cells along x starts at
a hashed place in one table, so that the grid needs no bounds, and a line is read in one go.
"""

import math
from typing import Any, cast

import numpy as np

from tickboard.compiler.prelude.primitives import bits_of_float
from tickboard.core.records import I32, Array
from tickboard.world.runtime.chunks import allocate, lock, unlock
from tickboard.world.runtime.dialect import (
    Counter,
    Structure,
    atomic_store,
    count_below,
    free,
    memcpy,
    memset,
    native,
    size_of,
)
from tickboard.world.runtime.layouts import F32, F64, Ball, Found, Spot

SPARE_HITS = 64
"""`find_near` needs room for twice the entities, and for so many more."""

_WORD, _HIT = 8, 4
_LEAST_LEVEL, _LEVELS = -16, 64
"""A cell's side is two to the power of its level."""
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_FARTHEST_CELL = 2.0**52
_FEW = 16
_ONE: Any = np.int64(1)
_PAST_ROUNDING = 1 + 2.0**-40
_BY_Y, _BY_Z = 0x61C8864680B583EB, 0x3D4D51C2D82B14B1
_RANKED = (32, SPARE_HITS)
_LARGE_BYTE = 0x7F
_DIGITS = 256


class Index(Structure):
    scale: F64
    bits: int
    spots: Array[Spot]
    """By bucket."""
    starts: Array[I32]


@native
def find_row(found: Found, entity: int) -> int:
    """The address of an entity's row, or 0."""
    first, count = 0, found.count
    while count > 1:
        half = count >> 1
        first += half * (found.rows[(first + half) * found.width] <= entity)
        count -= half
    is_there = count != 0 and found.rows[first * found.width] == entity
    return cast(int, found.rows) + first * found.width * _WORD if is_there else 0


@native
def note_places(found: Found) -> None:
    found.spots = cast(Array[Spot], allocate(found.count * size_of(Spot)))
    found.indexes = cast(Array[int], allocate(_LEVELS * _WORD))
    memset(found.indexes, 0, _LEVELS * _WORD)
    for row in range(found.count):
        place, spot = found.rows[(row + 1) * found.width - 1], found.spots[row]
        spot.x, spot.y, spot.row = _part(found, place, 0), _part(found, place, 1), row
        spot.z = _part(found, place, 2) if found.axes > 2 else 0.0


def _part(found: Found, place: int, axis: int) -> F64:
    if found.places_are_floats:
        return cast(Array[F32], place)[axis]
    return cast(Array[I32], place)[axis]


@native
def forget_places(found: Found) -> None:
    for level in range(_LEVELS):
        free(found.indexes[level])
    free(found.indexes)
    free(found.spots)


def _cell(index: Index, position: F64) -> Any:
    return np.int64(np.floor(min(max(position * index.scale, -_FARTHEST_CELL), _FARTHEST_CELL)))


def _bucket(index: Index, x: int, y: int, z: int) -> Any:
    start = cast(int, np.uint64(y * _BY_Y + z * _BY_Z) >> 64 - index.bits)
    return start + x & (_ONE << index.bits) - 1


def _line(y: int, z: int) -> I32:
    return y & 0xFFFF | (z & 0x7FFF) << 16


@native
def new_index(found: Found, level: int) -> Index:
    """A counting sort of the spots by bucket."""
    count, bits = found.count, found.count.bit_length()
    table, spots = ((_ONE << bits) + 2) * _HIT, count * size_of(Spot)
    index = cast(Index, allocate(size_of(Index) + spots + table + count * _HIT))
    index.bits, index.scale = bits, np.float64(0.5) ** level
    index.spots = cast(Array[Spot], cast(int, index) + size_of(Index))
    starts = index.starts = cast(Array[I32], cast(int, index.spots) + spots)
    buckets = cast(Array[I32], cast(int, starts) + table)
    memset(starts, 0, table)
    for row in range(count):
        spot = found.spots[row]
        y, z = _cell(index, spot.y), _cell(index, spot.z)
        buckets[row], spot.line = _bucket(index, _cell(index, spot.x), y, z), _line(y, z)
        starts[buckets[row] + 2] += 1
    for bucket in range(2, table // _HIT):
        starts[bucket] += starts[bucket - 1]
    for row in range(count):
        memcpy(index.spots[starts[buckets[row] + 1]], found.spots[row], size_of(Spot))
        starts[buckets[row] + 1] += 1
    return index


def _index_for(found: Found, level: int) -> Index:
    slot = level - _LEAST_LEVEL
    if not found.indexes[slot]:
        lock(found)
        if not found.indexes[slot]:
            made = cast(int, new_index(found, level))
            atomic_store(cast(Counter, cast(int, found.indexes) + slot * _WORD), made)
        unlock(found)
    return cast(Index, found.indexes[slot])


def _is_in(spot: Spot, x: F64, y: F64, z: F64, square: F64) -> bool:
    return (spot.x - x) ** 2 + (spot.y - y) ** 2 + (spot.z - z) ** 2 <= square


@native
def find_near(found: Found, ball: Ball, hits: Array[I32]) -> int:
    """Write the rows of those within a ball, in order. Gives how many."""
    x, y, z, square, count = ball.x, ball.y, ball.z, ball.radius * ball.radius, 0
    if not ball.radius >= 0:
        return 0
    exponent = cast(int, bits_of_float(abs(ball.radius) * math.sqrt(2)) >> _FRACTION_BITS)
    level = max(exponent - _EXPONENT_BIAS, _LEAST_LEVEL)
    if found.count <= _FEW or level >= _LEAST_LEVEL + _LEVELS:
        for row in range(found.count):
            hits[count] = row
            count += _is_in(found.spots[row], x, y, z, square)
        return count
    index, reach = _index_for(found, level), ball.radius * _PAST_ROUNDING
    spots, starts, size = index.spots, index.starts, _ONE << index.bits
    loose = cast(Array[I32], cast(int, hits) + found.count * _HIT)
    left, depth = _cell(index, x - reach), reach if found.axes > 2 else 0.0
    width = min(_cell(index, x + reach) + 1 - left, size)
    for layer in range(_cell(index, z - depth), _cell(index, z + depth) + 1):
        for row in range(_cell(index, y - reach), _cell(index, y + reach) + 1):
            first, line = _bucket(index, left, row, layer), _line(row, layer)
            end = first + width
            while end > 0:  # twice, if the line runs off the table's end
                for at in range(starts[first], starts[min(end, size)]):
                    spot = spots[at]
                    loose[count] = spot.row
                    count += _is_in(spot, x, y, z, square) & (spot.line == line)
                first, end = 0, end - size
    _sort(loose, hits, count, found.count)
    return count


def _sort(loose: Array[I32], hits: Array[I32], count: int, rows: int) -> None:
    """A few are put straight where they belong, by vector compares with no branch to mispredict."""
    for size in _RANKED:
        if count <= size:
            memset(cast(int, loose) + count * _HIT, _LARGE_BYTE, size * _HIT)
            for at in range(count):
                hits[count_below(loose, size, loose[at])] = loose[at]
            return
    sort_many(loose, hits, count, rows)


@native
def sort_many(loose: Array[I32], hits: Array[I32], count: int, rows: int) -> None:
    """A radix sort."""
    starts = cast(Array[I32], allocate((_DIGITS + 1) * _HIT))
    for shift in range(0, rows.bit_length(), 8):
        memset(starts, 0, (_DIGITS + 1) * _HIT)
        for at in range(count):
            starts[(loose[at] >> shift) % _DIGITS + 1] += 1
        for digit in range(_DIGITS):
            starts[digit + 1] += starts[digit]
        for at in range(count):
            digit = (loose[at] >> shift) % _DIGITS
            hits[starts[digit]] = loose[at]
            starts[digit] += 1
        memcpy(loose, hits, count * _HIT)
    free(starts)
