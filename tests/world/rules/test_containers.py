"""Lists and tuples as fields, and containers in rules: compiled, in debug mode, and as Python."""

import copy
import heapq
import os
import random
import subprocess
import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import pytest
from support import EXAMPLES

import tickboard
from tickboard import lab
from tickboard.core.usercode import import_file
from tickboard.testing import check_game
from tickboard.world import (
    Grid2,
    Most,
    Mut,
    RuleError,
    Time,
    World,
    component,
    int2,
    parallel,
    singleton,
    spawn,
)

BOTH_MODES = pytest.mark.parametrize("debug", [False, True])


@singleton
class Bag:
    items: Annotated[list[int], Most(12)]
    others: Annotated[list[int], Most(12)]
    pairs: Annotated[list[tuple[int, bool]], Most(40)]
    last: tuple[int, int2]
    move: int
    number: int


@dataclass
class PlainBag:
    items: list = field(default_factory=list)
    others: list = field(default_factory=list)
    pairs: list = field(default_factory=list)
    last: tuple = (0, (0, 0))


@component
class Copy:
    items: Annotated[list[int], Most(14)]


def shuffle(bag: Mut[Bag]) -> None:
    n, items = bag.number, bag.items
    if len(items) > 9:
        del items[2:6]
    if bag.move == 0:
        items.append(n)
    elif bag.move == 1:
        items.insert(n % 9 - 4, n)
    elif bag.move == 2 and items:
        bag.last = items.pop(n % len(items) - 1), int2(len(items), sum(items))
    elif bag.move == 3:
        items.sort(key=lambda item: item % 5)
    elif bag.move == 4:
        bag.items, bag.others = bag.others, bag.items
    elif bag.move == 5:
        bag.items = [item + 1 for item in reversed(bag.items) if item % 4] + [n]
    elif bag.move == 6 and n in items:
        items.remove(n)
    elif bag.move == 7:
        heapq.heappush(bag.pairs, (n, items == bag.others))
        if len(bag.pairs) > 9:
            bag.others.extend([heapq.heappop(bag.pairs)[0]] * (len(bag.others) < 9))
    elif items:
        items[-1] += items.count(n) + max(items) % 3


def copy_bag(bag: Bag) -> None:
    spawn(Copy(bag.items))


@pytest.mark.parametrize("mode", ["compiled", "debug", "by hand"])
def test_list_fields_are_pythons_lists(mode):
    rules = [] if mode == "by hand" else [shuffle, copy_bag]
    world, plain = World(rules, singletons=[Bag], debug=mode == "debug"), PlainBag()
    bag, rng = world[Bag], random.Random(2)
    for _ in range(300):
        bag.move, bag.number = plain.move, plain.number = rng.randrange(9), rng.randrange(12)
        if mode == "by hand" and plain.move in (4, 7):
            continue
        world.tick() if rules else shuffle(bag)
        shuffle(plain)
        assert (bag.items, bag.others, bag.pairs) == (plain.items, plain.others, plain.pairs)
        assert bag.last == plain.last
    assert not rules or [*world.each(Copy)][-1][1].items == plain.items
    (twin := world.clone())[Bag] = copy.copy(bag)
    twin.load_state(twin.dump_state())
    assert twin.state_hash() == world.state_hash()


def overfill(bag: Mut[Bag]) -> None:
    bag.items.append(1)


@BOTH_MODES
def test_a_list_past_its_most_raises(debug):
    with pytest.raises(tickboard.InvalidArgument, match=r"Most\(12\)"):
        (world := World([overfill], debug=debug)).advance(13)
    assert world[Bag].items == [1] * 12


@singleton
class Maze:
    walls: Grid2[bool] = Grid2(1024, 1024)
    goal: int2
    by_breadth: int
    by_a_star: int


STEPS = [int2(1, 0), int2(0, 1), int2(-1, 0), int2(0, -1)]


def breadth_first(maze: Mut[Maze]) -> None:
    distance, queue = [-1] * (1024 * 1024), deque([(0, 0)])
    distance[0] = 0
    while queue:
        x, y = queue.popleft()
        for dx, dy in STEPS:
            nx, ny = x + dx, y + dy
            if (
                0 <= nx < 40
                and 0 <= ny < 40
                and not maze.walls[nx, ny]
                and distance[ny * 1024 + nx] < 0
            ):
                distance[ny * 1024 + nx] = distance[y * 1024 + x] + 1
                queue.append((nx, ny))
    maze.by_breadth = distance[maze.goal.y * 1024 + maze.goal.x]


def a_star(maze: Mut[Maze]) -> None:
    frontier, costs, done = [(0, int2(0, 0))], {int2(0, 0): 0}, set()
    while frontier:
        _, at = heapq.heappop(frontier)
        if at == maze.goal:
            break
        done.add(at)
        for step in STEPS:
            ahead, cost = at + step, costs[at] + 1
            if not (0 <= ahead.x < 40 and 0 <= ahead.y < 40) or maze.walls[ahead] or ahead in done:
                continue
            if cost < costs.get(ahead, 9999):
                costs[ahead] = cost
                heapq.heappush(frontier, (cost + sum(abs(maze.goal - ahead)), ahead))
    maze.by_a_star = costs.get(maze.goal, -1)


def test_textbook_searches():
    found = []
    for seed in range(6):
        world, plain = World([breadth_first, a_star]), Maze(goal=int2(30 + seed, 39 - seed))
        walls = np.random.default_rng(seed).random((40, 40)) < 0.25
        world[Maze].goal = plain.goal
        for maze in world[Maze], plain:
            maze.walls.load_numpy(walls)
        world.tick()
        breadth_first(plain)
        assert world[Maze].by_breadth == world[Maze].by_a_star == plain.by_breadth
        found.append(plain.by_breadth)
    assert max(found) >= 69


@singleton
class Match:
    points: int2
    speed: float = 0.5


def talk(clock: Time, match: Mut[Match], bag: Mut[Bag]) -> None:
    match.points[clock.tick % 2] += 1
    bag.items.append(clock.tick)
    print("tick", clock.tick, match.points, f"{match.speed:.2f} {bag.items}", None, sep="|")
    assert clock.tick < 1, f"late at {match.points.x}"


@BOTH_MODES
def test_print_and_assert(debug, capsys):
    world = World([talk], debug=debug)
    world.tick()
    assert capsys.readouterr().out == "tick|0|int2(1, 0)|0.50 [0]|None\n"
    with pytest.raises(AssertionError, match=r"(?s)late at 1.*in tick 1"):
        world.tick()


def test_a_vectors_part_can_be_assigned_through_its_record():
    match = World(singletons=[Match])[Match]
    match.points[1] += 4
    match.points.x = 2
    kept = match.points
    with pytest.raises(AttributeError, match="can't be changed"):
        kept.x = 9
    assert kept == match.points == (2, 4)


def stops(bag: Mut[Bag]) -> None:
    breakpoint()
    bag.move = [1, 2][bag.number]


def test_debug_mode_has_the_debugger_and_raises_for_a_bad_index(monkeypatch):
    with pytest.raises(RuleError, match="debug=True"):
        World([stops])
    stopped, world = [], World([stops], debug=True)
    monkeypatch.setattr(sys, "breakpointhook", lambda: stopped.append(sys._getframe(1).f_lineno))
    world[Bag].number = 2
    with pytest.raises(IndexError):
        world.tick()
    assert stopped == [stops.__code__.co_firstlineno + 1]


@pytest.mark.parametrize("name", ["sand", "life", "heat"])
def test_debug_mode_gives_the_built_in_worlds_hashes(name):
    game = tickboard.new(name, 3, width=14, height=10)
    settings = {"seats": game.seats}
    twin = World(game._plan.functions, debug=True, **settings)
    twin.load_state(game.dump_state())
    for tick in range(8):
        actions = [game.random_action(0, tickboard.Rng(tick))]
        game.tick(actions)
        twin.tick(actions)
        assert twin.state_hash() == game.state_hash()


@singleton
class Torus:
    heat: Grid2[int]
    alive: Grid2[np.uint8]
    period: int2


def on_a_torus(torus: Mut[Torus]) -> None:
    for at in parallel(torus.heat):
        near = sum(torus.heat[(at + step) % torus.period] for step in STEPS)
        torus.heat[at] = (torus.heat[at] * 4 + near) // 8
    for x, y in parallel(torus.alive):
        width, height = torus.alive.size
        box = [
            torus.alive[(x + i) % width, (y + j) % height] for i in (-1, 0, 1) for j in (-1, 0, 1)
        ]
        torus.alive[x, y] = sum(box) == 3 or (sum(box) == 4 and box[4] == 1)


@pytest.mark.parametrize(
    ("size", "period"),
    [
        ((128, 192), None),
        ((200, 70), None),
        ((3, 1), None),
        ((90, 90), (50, 64)),
        ((9, 9), (0, -4)),
    ],
)
def test_a_torus(size, period):
    torus, rng = (world := World([on_a_torus]))[Torus], np.random.default_rng(0)
    torus.heat, torus.alive, torus.period = Grid2(*size), Grid2(*size), period or size
    heat, alive = np.zeros(size[::-1], int), np.zeros(size[::-1], int)
    heat[:4, :4], alive[:9, :9] = 900_000, rng.integers(0, 2, alive[:9, :9].shape)
    torus.heat.load_numpy(heat)
    torus.alive.load_numpy(alive)
    for _ in range(40):
        world.tick()
        padded, (y, x), (across, down) = np.pad(heat, (0, 9)), np.indices(heat.shape), torus.period
        near = sum(padded[(y + j) % down, (x + i) % across if across else 0] for i, j in STEPS)
        box = sum(np.roll(alive, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1))
        heat, alive = (heat * 4 + near) // 8, (box == 3) | (box == 4) & (alive == 1)
        alive = alive.astype(int)
        assert (torus.heat.to_numpy() == heat).all()
        assert (torus.alive.to_numpy() == alive).all()


ENDLESS = """
import signal, threading
from tickboard.world import *

@singleton
class Field:
    cells: Grid2[int] = Grid2(256, 256)
    way: int

@component
class Thing:
    stuck: int

def spin(clock: Time, field: Mut[Field]):
    while field.way == 1:
        pass
    for at in parallel(field.cells):
        n = 0
        while field.way == 2 and at.y == 255:
            n += 1
        field.cells[at] = n * clock.tick

def dwell(thing: Thing, things: Query[Thing]):
    while thing.stuck and things:
        pass

world = World([spin, dwell], threads=2)
last = [world.spawn(Thing()) for _ in range(99)][-1]
for way in 1, 2, 3, 4:
    world[Field].way, world[last, Thing].stuck = way, way == 4
    world[Field].cells = Grid2(2**30, 2**30) if way == 3 else Grid2(256, 256)
    threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    try:
        world.tick()
    except KeyboardInterrupt:
        print(way, chunks_in_use())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT to send")
def test_ctrl_c_stops_a_tick_that_never_ends():
    done = subprocess.run([sys.executable, "-c", ENDLESS], capture_output=True, timeout=200)
    assert done.stdout.split() == b"1 0 2 0 3 0 4 0".split(), done.stderr


def test_the_arena():
    arena = import_file(EXAMPLES / "arena.py")
    world, twin = arena.ArenaWorld(1), arena.ArenaWorld(1, debug=True)
    for tick in range(25):
        actions = [world.random_action(seat, tickboard.Rng(tick, seat)) for seat in range(2)]
        world.tick(actions)
        twin.tick(actions)
        assert twin.state_hash() == world.state_hash()
    world.advance(1500)
    assert min(world.scores()) < 0  # the enemies have found their way
    check_game(arena.ArenaGame, ticks=20, seeds=[1])
    game = arena.ArenaGame()
    assert [game.action_of(game.input_of(a)) for a in range(18)] == game.legal_actions(0)
    assert (game.action_name(0), game.action_name(10)) == ("idle", "dx=-1 fire")
    batch = lab.Batch(arena.ArenaGame, 2)
    batch.step(np.ones(batch.legal_mask.shape[:-1], int))
    assert batch.observations.shape[-2:] == (30, 40)


def test_the_arena_in_a_match_and_in_its_window(cli):
    name = f"{EXAMPLES / 'arena.py'}:ArenaGame"
    assert cli("match", name, "--bots", "random,random", "--games", 2).code == 0
    (table := lab.pettingzoo_parallel_env(name)).reset(seed=0)
    assert len(table.step(dict.fromkeys(table.agents, 1))[1]) == 2
    pytest.importorskip("pygame")
    script = (
        "import pygame, arena; pygame.display.init(); pygame.time.set_timer(pygame.QUIT, 2000); "
        "arena.main()"
    )
    screen = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    subprocess.run([sys.executable, "-c", script], cwd=EXAMPLES, env=screen, check=True, timeout=99)
