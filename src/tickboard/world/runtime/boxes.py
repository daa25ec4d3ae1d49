"""Copying boxes of cells between chunks and dense memory."""

from collections.abc import Callable
from typing import Any

from tickboard.world.runtime.dialect import memcmp, memcpy, native
from tickboard.world.runtime.directories import (
    cells_at,
    chunk_shape,
    offset_in_chunk,
    open_cells,
    wrapped,
)
from tickboard.world.runtime.layouts import Dense, Directory, GridField, Point

_ROW_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)


def each_piece(
    directory: Directory, low: Point, high: Point, visit: Callable[..., None], subject: Any
) -> None:
    """Call `visit(subject, place, corner, extent)` for the part of a box within each chunk."""
    shifts = directory.shifts
    first, last = low >> shifts, high - 1 >> shifts
    for z in range(first.z, last.z + 1):
        for y in range(first.y, last.y + 1):
            for x in range(first.x, last.x + 1):
                place = Point(x, y, z)
                corner = max(low, place << shifts)
                extent = min(high, place + 1 << shifts) - corner
                visit(subject, wrapped(place, shifts), corner, extent)


def in_chunk(directory: Directory, cells: int, corner: Point) -> Dense:
    shape, row = chunk_shape(directory), directory.cell_bytes << directory.shifts.x
    return Dense(cells + offset_in_chunk(directory, corner), row, row * shape.y)


def moved(cells: Dense, by: Point, cell_bytes: int) -> Dense:
    start = cells.start + by.x * cell_bytes + by.y * cells.row + by.z * cells.plane
    return Dense(start, cells.row, cells.plane)


@native
def copy_box(target: Dense, source: Dense, extent: Point, cell_bytes: int) -> None:
    # A copy of a constant size is a few instructions, where a call of memcpy would dominate.
    size = extent.x * cell_bytes
    for usual in _ROW_SIZES:
        if size == usual:
            _copy_rows(target, source, extent, usual, 0)
            return
        if size < 2 * usual:
            _copy_rows(target, source, extent, usual, size - usual)
            return
    _copy_rows(target, source, extent, size, 0)


def _copy_rows(target: Dense, source: Dense, extent: Point, size: int, overlap_at: int) -> None:
    """Each row is `size` bytes, and as many again from `overlap_at` if that is not zero."""
    for z in range(extent.z):
        to, start = target.start + z * target.plane, source.start + z * source.plane
        for _ in range(extent.y):
            memcpy(to, start, size)
            if overlap_at:
                memcpy(to + overlap_at, start + overlap_at, size)
            to, start = to + target.row, start + source.row


@native
def same_box(first: Dense, second: Dense, extent: Point, cell_bytes: int) -> bool:
    for z in range(extent.z):
        for y in range(extent.y):
            mine, theirs = moved(first, Point(0, y, z), 0), moved(second, Point(0, y, z), 0)
            if memcmp(mine.start, theirs.start, extent.x * cell_bytes):
                return False
    return True


@native
def gather(directory: Directory, low: Point, high: Point, target: Dense) -> None:
    """Copy the cells from `low` up to `high` out of a grid."""
    each_piece(directory, low, high, _gather_piece, (directory, low, target))


def _gather_piece(
    subject: tuple[Directory, Point, Dense], place: Point, corner: Point, extent: Point
) -> None:
    directory, low, target = subject
    source = in_chunk(directory, cells_at(directory, place), corner)
    size = directory.cell_bytes
    copy_box(moved(target, corner - low, size), source, extent, size)


@native
def scatter(grid: GridField, low: Point, high: Point, source: Dense) -> None:
    """Copy cells into a grid, leaving alone the chunks that they would not change."""
    each_piece(grid.directory, low, high, _scatter_piece, (grid, low, source))


def _scatter_piece(
    subject: tuple[GridField, Point, Dense], place: Point, corner: Point, extent: Point
) -> None:
    grid, low, source = subject
    size = grid.directory.cell_bytes
    piece = moved(source, corner - low, size)
    old = in_chunk(grid.directory, cells_at(grid.directory, place), corner)
    if not same_box(old, piece, extent, size):
        cells = open_cells(grid, place)
        copy_box(in_chunk(grid.directory, cells, corner), piece, extent, size)
