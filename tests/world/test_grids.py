"""Grids: cells of every type, chunks, NumPy, sharing and hashes."""

import copy
import dataclasses
import gc
import math
import warnings

import numpy as np
import pytest

from tickboard import InvalidArgument, TickboardWarning
from tickboard.world import (
    ByteEnum,
    Color,
    Color32,
    Entity,
    Grid2,
    Grid3,
    Mut,
    Player,
    Rect,
    RuleError,
    World,
    chunks_in_use,
    float2,
    float3,
    float3x3,
    float4x4,
    int2,
    int3,
    parallel,
    quaternion,
    singleton,
    struct,
    system,
)

LOWEST, HIGHEST = -(2**31), 2**31 - 1


class Ore(ByteEnum):
    NONE = 0
    GOLD = 200


@dataclasses.dataclass
class Drift:
    speed: float2
    wet: bool


@struct
class Tile:
    ore: Ore
    drift: Drift
    owner: Player
    height: np.int16


CELLS = [
    (bool, True, (64, 64), (16, 16, 16)),
    (Ore, Ore.GOLD, (64, 64), (16, 16, 16)),
    (np.uint32, 2**32 - 1, (64, 64), (16, 16, 16)),
    (float, -0.0, (64, 64), (16, 16, 16)),
    (Player, Player(0), (64, 64), (16, 16, 16)),
    (Color32, Color32(1, 2, 3), (64, 64), (16, 16, 16)),
    (np.float64, 0.1, (64, 32), (16, 16, 8)),
    (Entity, Entity(2**40), (64, 32), (16, 16, 8)),
    (float3, float3(1, 2, 0.1), (32, 32), (16, 8, 8)),
    (quaternion, quaternion.identity(), (32, 32), (16, 8, 8)),
    (Color, Color(0.5, 0, 1), (32, 32), (16, 8, 8)),
    (Rect, Rect(1, 2, 3, 4), (32, 32), (16, 8, 8)),
    (Tile, Tile(Ore.GOLD, Drift(float2(1, 2), True), Player(3), -5), (32, 32), (16, 8, 8)),
    (float3x3, float3x3.identity(), (16, 16), (8, 8, 4)),
    (float4x4, float4x4(*range(16)), (16, 16), (8, 8, 4)),
]


@pytest.mark.parametrize(
    ("cell", "value", "flat", "deep"), CELLS, ids=[c[0].__name__ for c in CELLS]
)
def test_every_type_of_cell(cell, value, flat, deep):
    @singleton
    class Store:
        sheet: Grid2[cell]
        cube: Grid3[cell] = Grid3(5, 0, 20)

    @system
    def move(store: Mut[Store]):
        for at in parallel(store.sheet):
            store.sheet[at] = store.sheet[at - int2(1, 0)]
        store.cube[4, -1, 19] = store.sheet[-1, -1]

    world = World([move])
    sheet, cube = world[Store].sheet, world[Store].cube
    zero, sheet[-2, -1] = sheet[0, 0], value
    world.tick()
    world = world.clone()
    world.load_state(world.dump_state())
    sheet, cube = world[Store].sheet, world[Store].cube
    assert (sheet.chunk_shape, cube.chunk_shape) == (flat, deep)
    assert (sheet[-2, -1], sheet[-1, -1], cube[4, -1, 19]) == (zero, value, value)
    assert type(cube[4, -1, 19]) is type(value)
    assert (sheet.chunk_count, cube.chunk_count) == (1, 1)
    twin = Grid3[cell](5, 0, 20)
    twin.load_numpy(cube.to_numpy(), cube.bounds()[0])
    assert twin.chunk_hashes() == cube.chunk_hashes()
    assert world.picture().size > (0, 0)
    assert world.view()["singletons"]["Store"]["cube"]["chunks"] == 1


def test_chunks_exist_only_while_they_hold_something():
    grid = Grid2[int]()
    grid[5, 5] = 0
    assert grid.chunk_count == 0
    grid[0, -1], grid[10**9, -1] = 1, 2
    assert list(grid.chunk_hashes()) == [(0, -64), (10**9, -64)]
    grid[0, -1] = 0
    assert grid.chunk_count == 1
    with pytest.raises(InvalidArgument, match="origin and size"):
        Grid2[int](HIGHEST, HIGHEST).to_numpy()
    grid.clear()
    assert (grid.chunk_count, grid.to_numpy().shape) == (0, (0, 0))


def test_past_the_size_reads_give_zero_and_writes_do_nothing():
    grid = Grid2[np.uint8](10, -3)
    for at in (10, 0), (-1, 0), (2**32 + 1, 0):
        grid[at] = 1
        assert grid[at] == 0
    grid[9, LOWEST] = 300
    assert (grid.size, grid.chunk_count, grid[int2(9, LOWEST)]) == ((10, 0), 1, 44)


def test_numpy_windows_are_indexed_y_then_x():
    grid, block = Grid3[int](0, 20, 0), np.arange(1, 2 * 30 * 40 + 1).reshape(2, 30, 40)
    grid.load_numpy(block[:, :, ::-1], origin=(-17, -5, -1))
    assert grid[-17, 0, 0] == block[1, 5, 39]
    expected = np.zeros((3, 30, 40), int)
    expected[:2, 5:25] = block[:, 5:25, ::-1]
    assert (grid.to_numpy((-17, -5, -1), (40, 30, 3)) == expected).all()
    assert grid.to_numpy().shape == (32, 20, 64)
    assert next(iter(grid)) == int3(-32, 0, -16)
    assert sum(1 for _ in grid) == 32 * 20 * 64


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Grid2[int]()[1], r"\(x, y\)"),
        (lambda: Grid2[int]()[1.5, 2], r"\(x, y\)"),
        (lambda: Grid2[int]()[2**31, 0], "open axis"),
        (lambda: Grid2[int]().__setitem__((0, 0), 1.5), "type int"),
        (lambda: Grid2[Ore]().__setitem__((0, 0), 7), "Ore"),
        (lambda: Grid2[Tile]().__setitem__((0, 0), "x"), "Tile"),
        (lambda: Grid2[int]().load_numpy([1, 2]), r"shape \(y, x\)"),
        (lambda: Grid2[int]().load_numpy([[0.5]]), "whole"),
        (lambda: Grid2[Ore]().load_numpy([[7]]), "not a Ore"),
        (lambda: Grid2[Color]().load_numpy(np.zeros((2, 2, 3))), r"\(y, x, 4\)"),
        (lambda: Grid2[Tile]().load_numpy([[1]]), "structured"),
        (lambda: Grid2[int]().to_numpy((HIGHEST, 0), (2, 2)), "origin"),
    ],
)
def test_misuse_from_python_is_named(misuse, message):
    with pytest.raises(InvalidArgument, match=message):
        misuse()


@singleton
class Map:
    cells: Grid2[int] = Grid2(256, 256)
    floats: Grid2[float] = Grid2(1, 1)


def test_the_hash_depends_on_contents_alone():
    direct, roundabout = World(singletons=[Map]), World(singletons=[Map])
    direct[Map].cells[200, 3], direct[Map].cells[1, 1] = 5, 6
    for at, value in ((99, 99), 1), ((1, 1), 6), ((200, 3), 4), ((99, 99), 0), ((200, 3), 5):
        roundabout[Map].cells[at] = value
        roundabout.snapshot()
    direct[Map].floats[0, 0], roundabout[Map].floats[0, 0] = math.nan, -math.nan
    hashes = {direct.state_hash(), roundabout.state_hash()}
    assert len(hashes) == 1
    for size in (256, 255), (256, 256):
        direct[Map].cells = Grid2(*size)
        hashes.add(direct.state_hash())
    assert len(hashes) == 3
    with pytest.raises(RuleError, match="another field"):
        direct[Map].cells = roundabout[Map].cells


def test_snapshots_share_what_nothing_changed_and_free_what_they_alone_held():
    @system
    def rewrite(land: Mut[Map]):
        land.cells[200, 200] = 1
        for at in parallel(land.cells, by=2, offset=1):
            land.cells[at] = land.cells[at] + (at == int2(9, 9))

    gc.collect()
    start, world = chunks_in_use(), World([rewrite])
    world.tick()
    world[Map].cells.load_numpy(np.ones((256, 256)))
    snapshots = []
    for _ in range(10):
        snapshots.append(world.snapshot())
        world.tick()
    assert chunks_in_use() - start == 16 + 10
    del snapshots
    assert chunks_in_use() - start == 16
    world[Map].cells.clear()
    assert len(world.to_bytes()) < 1000
    assert chunks_in_use() == start


@singleton
class Plane:
    cells: Grid2[int]


def test_a_loop_over_cells_never_grows_an_open_grid_and_positions_wrap():
    @system
    def pull(plane: Mut[Plane]):
        for at in parallel(plane.cells):
            plane.cells[at] += plane.cells[at - int2(1, 0)]

    world = World([pull])
    cells = world[Plane].cells
    cells[63, 0], cells[HIGHEST, 0], cells[LOWEST, 0] = 1, 2, 30
    world.tick()
    assert (cells[64, 0], cells[LOWEST, 0], cells.chunk_count) == (0, 32, 3)


def test_blocks_grow_an_open_grid_but_stay_within_32_bits():
    @system
    def mark(plane: Mut[Plane]):
        for at in parallel(plane.cells, by=(3, 1), offset=1):
            plane.cells[at] = plane.cells[at + int2(2, 0)] = 7

    world = World([mark])
    cells = world[Plane].cells
    cells[-1, 0] = cells[HIGHEST, 0] = 1
    world.tick()
    assert [cells[x, 0] for x in range(-5, 2)] == [7, 0, 7, 7, 1, 7, 0]
    assert [cells[x, 0] for x in (HIGHEST - 1, HIGHEST, LOWEST)] == [7, 1, 0]


def test_small_and_large_bytes_add_up_alike():
    @singleton
    class Bytes:
        cells: Grid2[np.uint8] = Grid2(200, 130)

    @system
    def blur(data: Mut[Bytes]):
        for x, y in parallel(data.cells):
            near = sum(data.cells[i, j] for i in range(x - 1, x + 2) for j in range(y - 1, y + 2))
            data.cells[x, y] = near // 9

    cells = np.random.default_rng(1).integers(0, 8, (130, 200))
    cells[64, 128], cells[100:, :30] = 8, 255
    world = World([blur])
    world[Bytes].cells.load_numpy(cells)
    world.tick()
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 1), (3, 3))
    assert (world[Bytes].cells.to_numpy() == windows.sum(axis=(2, 3)) // 9).all()


@struct
class Dial:
    turns: int = 0

    def turn(self):
        self.turns += 1


@struct
class Meter:
    reading: float
    dial: Dial


def test_a_change_to_a_cells_copy_is_never_lost_in_silence():
    grid = Grid2[Meter](4, 4)
    with pytest.raises(RuleError, match=r"test_grids.py, line .* in place. Instead, read"):
        grid[0, 0].reading = 3
    with pytest.raises(RuleError, match="in place"):
        grid[0, 0].dial.turns += 1
    with pytest.warns(TickboardWarning, match="test_grids.py, line .* store it back"):
        grid[0, 0].dial.turn()
    with warnings.catch_warnings(record=True, action="always") as caught:
        cell = grid[0, 0]
        cell.reading = math.nan
        cell.dial.turn()
        grid[1, 0] = cell
        cell = grid[1, 0]
        assert (cell.dial.turns, grid[0, 0].dial.turns) == (1, 0)
        del cell
    assert not caught


@singleton
class Panel:
    left: Meter
    right: Meter
    spot: int2
    cells: Grid2[int]


def test_no_edit_of_a_live_record_is_lost_in_silence():
    panel = World(singletons=[Panel])[Panel]
    left = panel.left
    for _ in range(2):
        left.dial.turn()
        panel.left = left
    panel.left, panel.right = copy.copy(panel.right), copy.copy(panel.left)
    assert (panel.left.dial.turns, dataclasses.replace(panel.right).dial.turns) == (0, 2)
    with pytest.raises(InvalidArgument, match=r"take copy\.copy"):
        panel.left, panel.right = panel.right, panel.left
    spot = panel.spot
    with pytest.raises(InvalidArgument, match="new int2"):
        spot.x = 1
    with pytest.raises(InvalidArgument, match="new grid"):
        panel.cells.width = 1
