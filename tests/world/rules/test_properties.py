"""Random edits, snapshots, restores and loops, against a dictionary grid."""

import ctypes
import random
import threading
import time
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from world.naive import DictGrid, cells_of, interpreted

from tickboard.world import (
    Grid2,
    Grid3,
    Mut,
    Time,
    World,
    int2,
    int3,
    parallel,
    singleton,
    system,
)


class Wide(NamedTuple):
    """It is so large that chunks are 16 x 16 or 8 x 8 x 4."""

    value: np.int64
    a: np.int64 = 0
    b: np.int64 = 0
    c: np.int64 = 0
    odd: np.uint8 = 0


CELLS = {
    "byte": (np.uint8, 0, lambda n: n % 256, lambda cell: cell),
    "short": (np.int16, 0, lambda n: (n + 2**15) % 2**16 - 2**15, lambda cell: cell),
    "int": (int, 0, lambda n: n, lambda cell: cell),
    "wide": (Wide, Wide(0), lambda n: Wide(n, 0, n, 0, n & 1), lambda cell: cell.value),
}


def rules_for(board_type, dimensions, cell, block):
    """Each rule by name. `make` and `value` turn a number into a cell, and back."""
    value = CELLS[cell][3]
    vector = int2 if dimensions == 2 else int3
    east, south = vector(*(1, 0, 0)[:dimensions]), vector(*(0, -1, 1)[:dimensions])
    by, last = vector(*block[:dimensions]), vector(*block[:dimensions]) - 1

    around = (east, -east, south, south - east, -south + east)

    def make(number):
        return Wide(number, 0, number, 0, number & 1) if is_wide else number

    is_wide = cell == "wide"

    def near(board: Mut[board_type]):
        for at in parallel(board.cells):
            total = 0
            for step in around:
                total += value(board.cells[at + step])
            if total % 3:
                board.cells[at] = make(total % 11)

    def far(board: Mut[board_type]):
        for at in parallel(board.cells):
            own = value(board.cells[at])
            if own == 5:
                continue
            pulled = board.cells[at + east * (own % 4) + south * 3]
            board.cells[at] = make(value(pulled) - value(board.cells[at + east * 70]) % 3)

    def blocks(clock: Time, board: Mut[board_type]):
        for at in parallel(board.cells, by=by, offset=south * clock.tick + clock.tick * 5 - 7):
            board.cells[at] = board.cells[at + last]
            if value(board.cells[at - east]) != 3:
                board.cells[at + last] = board.cells[at]

    def twice(board: Mut[board_type]):
        for at in parallel(board.cells):
            board.cells[at] = make(value(board.cells[at]) // 4)
        for at in parallel(board.cells):
            if at.x % 9 == 0 and at.y % 7 == 0:
                board.cells[at] = make(6)

    def running(board: Mut[board_type]):
        carried = 0
        for at in board.cells:
            own = value(board.cells[at])
            if own:
                carried = (carried * 3 + own) % 7
                board.cells[at + east] = make(carried // 4)

    def own_cell(board: Mut[board_type]):
        for at in board.cells:
            board.cells[at] = make(value(board.cells[at]) * 2 % 13)
            board.cells[at] = make(value(board.cells[at]) * 3 % 7)

    return {rule.__name__: rule for rule in (near, far, blocks, twice, running, own_cell)}


CASES = [
    ("byte", (130, 70), (2, 2), "near blocks"),
    ("byte", (0, 0), (3, 5), "near blocks running"),
    ("short", (70, 0), (64, 1), "far blocks own_cell"),
    ("int", (129, 65), (7, 64), "near far blocks"),
    ("int", (0, 66), (1, 2), "near twice blocks"),
    ("wide", (0, 0), (40, 3), "near far blocks twice running own_cell"),
    ("wide", (50, 33), (4, 4), "near far blocks twice running own_cell"),
    ("byte", (20, 17, 18), (2, 2, 2), "near blocks running"),
    ("int", (0, 5, 0), (3, 1, 2), "near blocks"),
    ("wide", (0, 11, 0), (2, 3, 9), "near far blocks twice running own_cell"),
    ("wide", (17, 9, 10), (5, 2, 4), "near far blocks twice running own_cell"),
]


@pytest.mark.parametrize(
    ("cell", "size", "block", "name"),
    [(*case[:3], name) for case in CASES for name in case[3].split()],
    ids=str,
)
def test_a_world_agrees_with_a_dictionary(cell, size, block, name):
    kind, zero, stored, _ = CELLS[cell]
    grid_type = Grid2 if len(size) == 2 else Grid3

    @singleton
    class Board:
        cells: grid_type[kind] = grid_type(*size)

    rule = system(rules_for(Board, len(size), cell, block)[name])
    worlds = [World([rule], threads=threads) for threads in (1, 3)]
    shape = worlds[0][Board].cells.chunk_shape
    naive = DictGrid(size, shape, zero, (lambda cell: cell) if cell == "wide" else stored)
    rng, saved = random.Random(f"{cell}{size}{name}"), []

    def position():
        edges = [[0, side, chunk] if side else [0] for side, chunk in zip(size, shape, strict=True)]
        return tuple(rng.choice(edge) + rng.randint(-3, 2) for edge in edges)

    for move in [
        "edit",
        "tick",
        "snapshot",
        *rng.choices(["edit", "tick", "snapshot"], k=3),
        "tick",
        "restore",
        "tick",
    ]:
        if move == "edit":
            for _ in range(40):
                at, new = position(), stored(rng.choice([0, 1, 3, 5, 7, 200]))
                for grid in (naive, *(world[Board].cells for world in worlds)):
                    grid[at] = new
        elif move == "tick":
            clock = [SimpleNamespace(tick=worlds[0].ticks)] * (name == "blocks")
            interpreted(rule)(*clock, SimpleNamespace(cells=naive))
            for world in worlds:
                world.tick()
        elif move == "snapshot":
            saved.append((naive.copy(), [w.snapshot() for w in worlds], worlds[0].state_hash()))
        else:
            kept, snapshots, state_hash = rng.choice(saved)
            naive = kept.copy()
            for world, snapshot in zip(worlds, reversed(snapshots), strict=True):
                world.restore(snapshot)
                assert world.state_hash() == state_hash
        naive.end_tick()
        assert cells_of(worlds[1][Board].cells) == naive.cells, move
        assert worlds[0].state_hash() == worlds[1].state_hash(), move


@singleton
class Sheet:
    cells: Grid2[np.uint8] = Grid2(130, 70)


def test_a_wide_stencil_agrees_with_numpy():
    @system
    def blur(sheet: Mut[Sheet]):
        for x, y in parallel(sheet.cells):
            sheet.cells[x, y] = sum(
                sheet.cells[x + n % 15 - 7, y + n // 15 - 7] for n in range(225)
            )

    world, start = World([blur]), np.random.default_rng(0).integers(0, 256, (70, 130))
    world[Sheet].cells.load_numpy(start)
    world.tick()
    boxes = np.lib.stride_tricks.sliding_window_view(np.pad(start, 7), (15, 15))
    assert (world[Sheet].cells.to_numpy() == boxes.sum(axis=(2, 3)) % 256).all()


def test_threads_really_run_steps_and_each_step_runs_once():
    calls, both = [], threading.Event()

    @ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int)
    def note(x, y):
        calls.append((threading.get_ident(), x, y))
        if calls[0][0] != calls[-1][0]:
            both.set()
        both.wait(20)

    @system
    def visit(sheet: Mut[Sheet]):
        for at in parallel(sheet.cells, by=3, offset=1):
            note(at.x, at.y)

    World([visit], threads=2).tick()
    assert len({thread for thread, _, _ in calls}) == 2
    expected = [(x, y) for x in range(1, 128, 3) for y in range(1, 68, 3)]
    assert sorted((x, y) for _, x, y in calls) == expected


@singleton
class Wind:
    strength: int = 0
    gusts: Grid2[np.uint8] = Grid2(200, 200)


def test_settled_chunks_wake_for_whatever_a_step_reads():
    @system
    def blow(clock: Time, wind: Wind, sheet: Mut[Sheet]):
        late = clock.tick >= 40
        for at in parallel(sheet.cells):
            sheet.cells[at] = wind.strength + wind.gusts[at + int2(3, 0)] + late * 100

    def settled():
        for _ in range(5):
            world.tick()
        return world[Sheet].cells[62, 0], world[Sheet].cells[129, 69]

    world = World([blow])
    assert settled() == (0, 0)
    world[Wind].strength = 1
    assert settled() == (1, 1)
    before = world.snapshot()
    world[Wind].gusts[65, 0] = 7
    assert settled() == (8, 1)
    world[Wind].gusts[65, 0] = 9
    assert settled() == (10, 1)
    world.restore(before)
    world[Sheet].cells[129, 69] = 50
    assert [settled() for _ in range(7)] == [(1, 1)] * 6 + [(101, 101)]


def test_clones_that_share_chunks_tick_on_different_threads():
    @system
    def stir(clock: Time, sheet: Mut[Sheet]):
        for at in parallel(sheet.cells, by=2, offset=clock.tick):
            sheet.cells[at] = sheet.cells[at + int2(1, 1)] + (at.x < 70)

    def play(world):
        for _ in range(200):
            snapshot = world.snapshot()
            world.tick()
            world.restore(snapshot)
            world.tick()
            time.sleep(0)

    first = World([stir], threads=2)
    first.tick()
    worlds = [first.clone() for _ in range(3)]
    threads = [threading.Thread(target=play, args=(world,)) for world in worlds]
    for thread in threads:
        thread.start()
    play(first)
    for thread in threads:
        thread.join()
    assert {world.state_hash() for world in worlds} == {first.state_hash()}
