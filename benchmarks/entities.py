"""Queries, arrays and a torus, beside C and esper. Each figure is the best of several turns.

It needs a C compiler, and `pip install -r requirements/peers/entities.txt`.
"""

import ctypes
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import esper
import numpy as np

from tickboard import world as w
from tickboard.world import Mut, Query, float2

RADIUS, AREA_A_BIRD, TICKS = 10.0, 25, 10  # about 13 neighbours each
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


@w.component
class Bird:
    at: Annotated[float2, w.Place]
    velocity: float2


@w.singleton
class Sky:
    side: float


def wrapped(position: float, side: float) -> float:
    return position + side if position < 0 else position - side if position >= side else position


def fly(me: Mut[Bird], birds: Query[Bird], sky: Sky) -> None:
    heading, away, seen = float2(0, 0), float2(0, 0), 0
    for _, other in birds.near(me.at, RADIUS):
        heading += other.velocity
        away += me.at - other.at
        seen += 1
    me.velocity += (heading / seen - me.velocity) * 0.05 + away * 0.002
    x, y = me.at + me.velocity
    me.at = float2(wrapped(x, sky.side), wrapped(y, sky.side))


@dataclass(slots=True)
class PlainBird:
    x: float
    y: float
    vx: float
    vy: float


def esper_tick(side: float) -> None:
    cells = defaultdict(list)
    for _, bird in esper.get_component(PlainBird):
        cells[bird.x // RADIUS, bird.y // RADIUS].append((bird.x, bird.y, bird.vx, bird.vy))
    for _, me in esper.get_component(PlainBird):
        x, y, column, row = me.x, me.y, me.x // RADIUS, me.y // RADIUS
        vx = vy = ax = ay = seen = 0.0
        for cell in [(column + i, row + j) for j in (-1, 0, 1) for i in (-1, 0, 1)]:
            for other_x, other_y, other_vx, other_vy in cells.get(cell, ()):
                dx, dy = x - other_x, y - other_y
                if dx * dx + dy * dy <= RADIUS * RADIUS:
                    seen, vx, vy, ax, ay = seen + 1, vx + other_vx, vy + other_vy, ax + dx, ay + dy
        me.vx += (vx / seen - me.vx) * 0.05 + ax * 0.002
        me.vy += (vy / seen - me.vy) * 0.05 + ay * 0.002
        me.x, me.y = wrapped(x + me.vx, side), wrapped(y + me.vy, side)


def best(jobs: dict[str, tuple[Callable[[], object], int]], turns: int = 7) -> dict[str, float]:
    """Seconds for one of each job's repeats. The jobs take turns, so that noise meets them all."""
    found = dict.fromkeys(jobs, float("inf"))
    for _ in range(turns):
        for name, (job, repeats) in jobs.items():
            started = time.perf_counter()
            job()
            found[name] = min(found[name], (time.perf_counter() - started) / repeats)
    return found


def flock_of(count: int, threads: int = 1) -> tuple[w.World, np.ndarray, float]:
    side, rng = (count * AREA_A_BIRD) ** 0.5, np.random.default_rng(0)
    birds = np.hstack([rng.uniform(0, side, (count, 2)), rng.uniform(-1, 1, (count, 2))])
    world = w.World([fly], singletons=[Sky(side)], threads=threads)
    world.spawn_many({Bird: {"at": birds[:, :2], "velocity": birds[:, 2:]}})
    return world, birds.astype(np.float32), side


def flocks() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("flock.c"), f"{folder}/flock.so"
        subprocess.run(["cc", "-O3", "-march=native", "-shared", "-o", library, source], check=True)
        flock = ctypes.CDLL(library).flock
    flock.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_float, ctypes.c_float, ctypes.c_int]
    (world, birds, side), larger, shared = flock_of(10**4), flock_of(10**5), flock_of(10**4, 2)
    for bird in birds.tolist():
        esper.create_entity(PlainBird(*bird))
    world.tick()
    flock(birds.ctypes.data, len(birds), side, RADIUS, 1)
    assert np.median(abs(world.arrays(Bird)[1]["at"] - birds[:, :2])) < 1e-3
    took = best(
        {
            "ours": (lambda: world.advance(TICKS), TICKS),
            "C": (lambda: flock(birds.ctypes.data, len(birds), side, RADIUS, TICKS), TICKS),
            "esper": (lambda: esper_tick(side), 1),
            "ours, 100,000": (lambda: larger[0].advance(TICKS), TICKS),
            "ours, two threads": (lambda: shared[0].advance(TICKS), TICKS),
        }
    )
    for name, seconds in took.items():
        print(f"flock, {name}: {seconds * 1e3:.2f} ms a tick, {seconds / took['ours']:.2f} of ours")


def reading() -> None:
    world = flock_of(2000)[0]
    took = best(
        {
            "arrays": (lambda: [world.arrays(Bird) for _ in range(100)], 100),
            "each": (lambda: [bird.at for _, bird in world.each(Bird)], 1),
            "live records": (lambda: [world[e, Bird].at for e in world.entities(Bird)], 1),
        }
    )
    for name, seconds in took.items():
        print(f"2,000 entities, {name}: {seconds * 1e6:.1f} µs")


@w.singleton
class Plate:
    heat: w.Grid2[int] = w.Grid2(1024, 1024)


def bounded(plate: Mut[Plate]) -> None:
    for at in w.parallel(plate.heat):
        near = sum(plate.heat[at + step] for step in STEPS)
        plate.heat[at] = (plate.heat[at] * 4 + near) // 8


def torus(plate: Mut[Plate]) -> None:
    for at in w.parallel(plate.heat):
        near = sum(plate.heat[(at + step) % plate.heat.size] for step in STEPS)
        plate.heat[at] = (plate.heat[at] * 4 + near) // 8


def plates() -> None:
    worlds = {rule.__name__: w.World([rule], threads=1) for rule in (bounded, torus)}
    for world in worlds.values():
        world[Plate].heat.load_numpy(np.random.default_rng(0).integers(0, 10**8, (1024, 1024)))
    took = best({name: (lambda x=world: x.advance(20), 20) for name, world in worlds.items()})
    for name, seconds in took.items():
        print(f"heat, {name}: {seconds * 1e3:.3f} ms a tick")


if __name__ == "__main__":
    flocks()
    reading()
    plates()
