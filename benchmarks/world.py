"""Grid loops beside C, NumPy and Taichi; threads; snapshots; rollback; and the slower paths.

Name sections to run only those: peers, threads, snapshots, rollback, other.
"""

import importlib.util
import itertools
import sys
import time

import numpy as np
from harness import SHARED, heading, seconds_per_call, show
from xxhash import xxh3_64_intdigest

import tickboard
from tickboard.core.threads import map_threads
from tickboard.core.usercode import import_file
from tickboard.world import (
    Grid2,
    Grid3,
    Mut,
    World,
    component,
    float2,
    int3,
    parallel,
    singleton,
    system,
)
from tickboard.world.demos import sand

TICKS = 200
LARGE = 4096


def ms_per_tick(start, ticks, runs=5):
    """The best of several runs. `start` gives two functions: to tick, and to get the cells."""
    times = []
    for _ in range(runs):
        tick, result = start()
        began = time.perf_counter()
        for number in range(ticks):
            tick(number)
        cells = result()
        times.append((time.perf_counter() - began) * 1000 / ticks)
    return min(times), cells


def in_world(rule, owner, cells, threads=1):
    def start():
        world = World([rule], threads=threads)
        grid = world[owner].cells
        world[owner].cells = type(grid)(*cells.shape[::-1])
        grid.load_numpy(cells)
        world.tick()
        world = world.restarted(0) if cells.size < LARGE**2 else world
        return (lambda _: world.tick()), (lambda: world[owner].cells)

    return start


def in_numpy(name, cells):
    def start():
        padded = np.pad(cells, 1)
        inner = padded[1:-1, 1:-1]

        def heat(_):
            near = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
            inner[:] = (inner * 4 + near) >> 3

        def life(_):
            rows = padded[:-2] + padded[1:-1] + padded[2:]
            near = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
            inner[:] = (near == 3) | (near == 4) & (inner == 1)

        def fall(tick):
            blocks = inner[1:-1, 1:-1] if tick % 2 else inner
            for top, low in (0, 0), (1, 1), (0, 1), (1, 0):
                source, target = blocks[1::2, top::2], blocks[::2, low::2]
                moves = (source == 1) & (target == 0)
                source -= moves
                target += moves

        return {"heat": heat, "life": life, "sand": fall}[name], lambda: inner

    return start


def peers(check):
    heading("1024 x 1024 on one thread, ms a tick")
    baseline, starts = check.c_baseline(), check.starts()
    engines = {"NumPy": in_numpy}
    if importlib.util.find_spec("taichi"):
        engines["Taichi"] = importlib.import_module("world_taichi").in_taichi
    else:
        show("Taichi", "not installed", "see requirements/peers/world.txt")
    for name, (rule, owner) in rules_of(check).items():
        show(f"{name}: C", f"{baseline[name]['ms']:.3f}")
        runs = {"Tickboard": in_world(rule, owner, starts[name])}
        runs |= {engine: make(name, starts[name]) for engine, make in engines.items()}
        for engine, start in runs.items():
            ms, cells = ms_per_tick(start, TICKS, 5 if engine == "Tickboard" else 3)
            flat = (cells.to_numpy() if engine == "Tickboard" else cells).astype(np.uint64).ravel()
            assert flat @ np.arange(1, flat.size + 1, dtype=np.uint64) == baseline[name]["checksum"]
            show(f"{name}: {engine}", f"{ms:.3f}", f"{ms / baseline[name]['ms']:.1f}x C")


def rules_of(check):
    pairs = (check.spread, check.Heat), (check.live, check.Life), (check.fall, check.Field)
    return dict(zip(("heat", "life", "sand"), pairs, strict=True))


def threads(check):
    """Two worlds that tick side by side show how much of a second core the machine is giving."""
    heading("4096 x 4096, ms a tick")
    for name, (rule, owner) in rules_of(check).items():
        cells = np.tile(check.starts()[name], (4, 4))
        single, twin, shared = (in_world(rule, owner, cells, count)()[0] for count in (1, 1, 2))
        runs = [
            [ms_side_by_side(ticks) for ticks in ([single], [shared], [single, twin])]
            for _ in range(9)
        ]
        one, two, pair = np.min(runs, axis=0)
        note = f"{one / two:.2f}x; two worlds side by side {2 * one / pair:.2f}x"
        show(f"{name}: one thread; two", f"{one:.2f}; {two:.2f}", note)


def ms_side_by_side(ticks, count=30):
    began = time.perf_counter()
    map_threads(lambda tick: [tick(number) for number in range(count)], ticks, len(ticks))
    return (time.perf_counter() - began) * 1000 / count


def snapshots(check):
    heading("4096 x 4096 ints")
    dense = np.tile(check.starts()["heat"], (4, 4))
    world = World(singletons=[check.Heat(Grid2(LARGE, LARGE))])
    grid, values, kept = world[check.Heat].cells, itertools.count(), [None]
    grid.load_numpy(dense)

    def ours():
        for n in range(10):
            grid[n * 401, n * 397] = next(values)
        kept[0] = world.snapshot()
        world.state_hash()

    ours_s, dense_s = map(seconds_per_call, (ours, lambda: xxh3_64_intdigest(dense.copy())))
    show("copy and hash the dense array", f"{dense_s * 1e6:,.0f} µs")
    show("change ten cells, snapshot, hash", f"{ours_s * 1e6:.0f} µs", f"{ours_s / dense_s:.2%}")


def rollback(_):
    heading("The sand world at 1024 x 1024, half full and all moving")
    world = sand.Sand(width=1024, height=1024, threads=1)
    world[sand.Field].cells.load_numpy(
        np.random.default_rng(0).choice([0, 0, 1, 2], (1022, 1022)), (1, 1)
    )
    snapshot, brush = world.snapshot(), world.random_action(0, tickboard.Rng())

    def eight_ticks():
        world.restore(snapshot)
        kept = []
        for _ in range(8):
            world.tick([brush])
            kept.append((world.snapshot(), world.state_hash()))

    show(
        "restore, then 8 x (tick, snapshot, hash)", f"{seconds_per_call(eight_ticks) * 1e3:.2f} ms"
    )


@singleton
class Cube:
    cells: Grid3[int]


@system
def diffuse(cube: Mut[Cube]):
    for at in parallel(cube.cells):
        axes = int3(1, 0, 0), int3(0, 1, 0), int3(0, 0, 1)
        near = sum(cube.cells[at + axis] + cube.cells[at - axis] for axis in axes)
        cube.cells[at] = (cube.cells[at] * 2 + near) // 8


@singleton
class Torus:
    cells: Grid2[int]


@system
def wrap_around(torus: Mut[Torus]):
    for at in parallel(torus.cells):
        near = sum(torus.cells[(at + step) % 1024] for step in ((1, 0), (-1, 0), (0, 1), (0, -1)))
        torus.cells[at] = (torus.cells[at] * 4 + near) // 8


@component
class Mote:
    position: float2
    velocity: float2 = float2(1, 2)


@system
def drift(mote: Mut[Mote]):
    mote.position += mote.velocity


def other(check):
    heading("Other paths on one thread, ms a tick")
    starts = check.starts()
    for what, rule, owner, cells in [
        ("3-D heat, 128 x 128 x 64", diffuse, Cube, starts["heat"].reshape(64, 128, 128)),
        ("heat on a torus: reads at computed positions", wrap_around, Torus, starts["heat"]),
        ("an ordered count of 1024 x 1024 bytes", check.count, check.Field, starts["sand"]),
    ]:
        show(what, f"{ms_per_tick(in_world(rule, owner, cells), 20)[0]:.3f}")
    world = World([drift])
    for _ in range(100_000):
        world.spawn(Mote())
    show("moving 100,000 entities", f"{seconds_per_call(world.tick) * 1e3:.3f}")
    show("a tick with nothing to do", f"{seconds_per_call(World([drift]).tick) * 1e3:.4f}")


def main():
    if not (SHARED / "world").is_dir():
        sys.exit("This benchmark takes its rules and its C baseline from ../shared/world.")
    check = import_file(SHARED / "world" / "check.py")
    for section in (peers, threads, snapshots, rollback, other):
        if section.__name__ in sys.argv or not sys.argv[1:]:
            section(check)


if __name__ == "__main__":
    main()
