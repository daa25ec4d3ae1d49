"""Queries, against a naive list of entities."""

import math
import random
from typing import Annotated

import numpy as np
import pytest

import tickboard
from tickboard.world import (
    Entity,
    Grid2,
    Mut,
    Place,
    Query,
    RuleError,
    With,
    Without,
    World,
    component,
    destroy,
    event,
    float3,
    handler,
    int2,
    is_doomed,
    parallel,
    send,
    singleton,
    system,
)

BOTH_MODES = pytest.mark.parametrize("debug", [False, True])


@component
class Body:
    at: Annotated[int2, Place]
    reach: float
    seen: int
    target: Entity


@component
class Health:
    points: int = 1000


@component
class Ghost:
    pass


@system
def wander(me: Mut[Body], bodies: Query[Body, Without[Ghost]]) -> None:
    seen = len(bodies)
    for entity, body in bodies.near(me.at, me.reach):
        seen = (seen * 31 + int(entity.id) + body.at.x) % 65521
    other = bodies.get(me.target)
    if other is not None:
        seen += other.seen % 7 + bodies[me.target].at.y % 5 + (me.target in bodies)
    me.seen = seen
    me.at += int2(seen % 3 - 1, seen % 5 - 2)


@system
def bite(me: Body, prey: Query[Mut[Health], With[Body]]) -> None:
    last = None
    for _, health in prey.near(me.at, 3):
        health.points -= 1 + health.points % 3
        last = health
    if last is not None:
        last.points += 7


def naive_tick(things):
    found = {id: dict(thing) for id, thing in things.items() if not thing["ghost"]}
    for me in things.values():
        seen = len(found)
        for id, body in found.items():
            if math.dist(me["at"], body["at"]) <= me["reach"]:
                seen = (seen * 31 + id + body["at"][0]) % 65521
        if other := found.get(me["target"]):
            seen += other["seen"] % 7 + other["at"][1] % 5 + 1
        me["seen"], me["at"] = seen, (me["at"][0] + seen % 3 - 1, me["at"][1] + seen % 5 - 2)
    for me in things.values():
        near = [t for t in things.values() if t["points"] and math.dist(me["at"], t["at"]) <= 3]
        for thing in near:
            thing["points"] -= 1 + thing["points"] % 3
        if near:
            near[-1]["points"] += 7


@pytest.mark.parametrize(
    ("count", "side", "settings"),
    [(5, 4, {}), (300, 12, {"threads": 3}), (300, 90, {"threads": 1}), (40, 9, {"debug": True})],
)
def test_they_see_what_a_naive_list_does(count, side, settings):
    rng, world, things = random.Random(side), World([wander, bite], **settings), {}
    for _ in range(6):
        while len(things) < count:
            at = rng.randint(-side, side), rng.randint(-side, side)
            reach, target = rng.choice([-1, 0, 1, 2.5, 5, 13, 1e9, math.inf]), rng.randrange(count)
            extra = [Ghost()] * (rng.random() < 0.2) + [Health()] * (rng.random() < 0.7)
            entity = world.spawn(Body(at, reach, 0, Entity(target)), *extra)
            things[entity.id] = {"at": at, "reach": reach, "seen": 0, "target": target}
            things[entity.id] |= {"ghost": Ghost() in extra, "points": 1000 * (Health() in extra)}
        snapshot = world.snapshot()
        world.destroy(Entity(min(things)))
        world.tick()
        world.restore(snapshot)
        for id in rng.sample(sorted(things), count // 5):
            world.destroy(Entity(id))
            del things[id]
        world.tick()
        naive_tick(things)
        assert [(e.id, b.at, b.seen) for e, b in world.each(Body)] == [
            (id, thing["at"], thing["seen"]) for id, thing in things.items()
        ]
        ids, healths = world.arrays(Health)
        assert healths["points"].tolist() == [things[id]["points"] for id in ids.tolist()]


@component
class Star:
    at: Annotated[float3, Place]
    others: int
    nearest: Entity


@system
def gaze(entity: Entity, me: Mut[Star], stars: Query[Star]) -> None:
    others = [(e, star.at) for e, star in stars.near(me.at, 0.25) if e != entity]
    me.others = len(others)
    if others:
        me.nearest = min(others, key=lambda other: (other[1] - me.at).length())[0]


def test_places_in_three_dimensions():
    places = np.random.default_rng(1).uniform(-1, 1, (700, 3)).astype(np.float32)
    places[:2] = [[np.nan, 0, 0], [1e30, -np.inf, 0]]
    ids = (world := World([gaze])).spawn_many({Star: {"at": places}})
    world.tick()
    with np.errstate(invalid="ignore"):
        gaps = np.linalg.norm(places[:, None].astype(float) - places[None], axis=2)
    gaps[np.isnan(gaps) | np.eye(700, dtype=bool)] = np.inf
    stars = world.arrays(Star)[1]
    assert stars["others"].tolist() == (gaps <= 0.25).sum(1).tolist()
    assert stars["nearest"].tolist() == (ids[gaps.argmin(1)] * (gaps.min(1) <= 0.25)).tolist()
    assert "queries Query[Star]" in world.schedule()


@event
class Take:
    pass


@singleton
class Purse:
    coins: int


def take_twice(coin: Entity, _: Ghost) -> None:
    send(Take(), coin)
    send(Take(), coin)


@handler
def pay(_: Take, coin: Entity, purse: Mut[Purse]) -> None:
    if not is_doomed(coin):
        purse.coins += 1
        destroy(coin)


@handler
def pay_carelessly(_: Take, coin: Entity, purse: Mut[Purse]) -> None:
    purse.coins += 1
    destroy(coin)


@BOTH_MODES
def test_a_doomed_coin_pays_once(debug):
    world = World([take_twice, pay], debug=debug)
    world.spawn_many({Ghost: Ghost()}, count=50)
    world.tick()
    assert (world[Purse].coins, world.entities()) == (50, [])


def test_debug_mode_warns_of_a_second_payment():
    world = World([take_twice, pay_carelessly], debug=True)
    world.spawn(Ghost())
    with pytest.warns(tickboard.TickboardWarning, match="is_doomed"):
        world.tick()
    assert world[Purse].coins == 2


def changes_what_it_reads(bodies: Query[Body]) -> None:
    for _, body in bodies:
        body.seen = 1


def has_no_place(prey: Query[Health], purse: Mut[Purse]) -> None:
    purse.coins = len(prey.near((0, 0), 1))


def asks_for_a_singleton(purses: Query[Purse]) -> None:
    pass


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        (changes_what_it_reads, r"Mut\[Body\]"),
        (has_no_place, "Place"),
        (asks_for_a_singleton, "comp"),
    ],
)
def test_refusals(rule, remedy):
    with pytest.raises(RuleError, match=f"Instead, .*{remedy}"):
        World([rule])


def test_many_are_spawned_as_one_by_one():
    one, many = World(components=[Body, Health]), World(components=[Body, Health])
    for x in range(5):
        one.spawn(Body((x, -x), x / 3), Health(3))
    many.spawn_many({Body: one.arrays(Body)[1], Health: Health(3)})
    assert many.state_hash() == one.state_hash()
    for wrong in {"at": np.zeros((2, 3))}, {"at": [(0, 0)], "seen": [1, 2]}, {"et": [1]}, 3:
        with pytest.raises(tickboard.InvalidArgument):
            many.spawn_many({Body: wrong})
    assert many.state_hash() == one.state_hash()


@singleton
class Light:
    cells: Grid2[int] = Grid2(4, 1)


def shine(light: Mut[Light], bodies: Query[Body]) -> None:
    for at in parallel(light.cells):
        light.cells[at] = sum(abs(body.at.x - at.x) for _, body in bodies)


def test_a_parallel_step_reads_a_query_anew_in_each_tick():
    lamp = (world := World([shine])).spawn(Body((1, 0)))
    for x in (1, 1, 1, 3):
        world[lamp, Body].at = x, 0
        world.tick()
        assert world[Light].cells.to_numpy().tolist() == [[abs(x - cell) for cell in range(4)]]
