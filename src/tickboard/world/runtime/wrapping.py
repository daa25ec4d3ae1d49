"""Windows whose positions wrap around, as on a torus."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tickboard.compiler.types.scalars import INT
from tickboard.world.runtime.boxes import gather, in_chunk, moved
from tickboard.world.runtime.chunks import blank_cells
from tickboard.world.runtime.dialect import native
from tickboard.world.runtime.directories import cells_at, chunk_shape
from tickboard.world.runtime.layouts import Dense, Point, Window


def _runs(low: int, high: int, wraps: int, period: int) -> Iterator[tuple[int, int, int]]:
    while low < high:
        start, length = low, high - low
        if wraps:
            position: Any = np.int64(np.int32(low))
            start = position % period
            length = min(length, max(1, period - start), INT.high + 1 - position)
        yield low, start, length
        low += length


def pieces(window: Window, low: Point, high: Point) -> Iterator[tuple[Point, Point, Point]]:
    """The parts of a box that are unbroken in the grid: each corner, its source and its size."""
    wraps, period = window.wraps, window.period
    for z, from_z, depth in _runs(low.z, high.z, wraps.z, period.z):
        for y, from_y, height in _runs(low.y, high.y, wraps.y, period.y):
            for x, from_x, width in _runs(low.x, high.x, wraps.x, period.x):
                yield Point(x, y, z), Point(from_x, from_y, from_z), Point(width, height, depth)


@native
def gather_wrapped(window: Window, low: Point, high: Point, target: Dense) -> None:
    directory = window.directory
    for corner, source, extent in pieces(window, low, high):
        gather(
            directory, source, source + extent, moved(target, corner - low, directory.cell_bytes)
        )


@native
def wrapped_chunk(window: Window, low: Point, high: Point, spare: int) -> int:
    """A chunk's cells, of which those in a box are right: a real chunk's if any will do."""
    directory = window.directory
    for _, source, extent in pieces(window, low, high):
        if extent == high - low and source - low & chunk_shape(directory) - 1 == Point(0):
            return cells_at(directory, source >> directory.shifts)
        gather_wrapped(window, low, high, in_chunk(directory, spare, low))
        return spare
    return blank_cells()
