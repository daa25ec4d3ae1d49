"""Entities, events, scenes, inputs, views, the generator and the schedule."""

from __future__ import annotations

import gc
import math
from typing import Annotated

import pytest

import tickboard
from tickboard import FormatError, InvalidArgument, TickboardError
from tickboard.core import pcg
from tickboard.testing import check_game
from tickboard.world import (
    Bounds,
    Destroyed,
    Entity,
    Grid2,
    Inputs,
    Mut,
    Owner,
    Player,
    PlayerJoined,
    PlayerLeft,
    Previous,
    Random,
    Spawned,
    Time,
    World,
    add,
    chunks_in_use,
    component,
    destroy,
    event,
    handler,
    input_record,
    load_scene,
    local,
    parallel,
    remove,
    scene,
    send,
    singleton,
    spawn,
    system,
    unload_scene,
    view,
)


@component
class Health:
    points: int = 3


@component
class Shield:
    pass


@component
class Hull:
    plates: Grid2[int] = Grid2(4, 4)
    hits: int


@singleton
class Log:
    lines: Grid2[int]
    length: int
    last: Entity

    def note(self, number):
        self.lines[self.length, 0] = number
        self.length += 1


@event
class Hit:
    damage: int


def logged(world):
    return world[Log].lines.to_numpy((0, 0), (world[Log].length, 1))[0].tolist()


@system(without=Shield)
def attack(me: Entity, health: Health):
    send(Hit(health.points - 1), to=me)


@handler
def wound(hit: Hit, me: Entity, health: Mut[Health]):
    health.points -= hit.damage + 1
    if health.points <= 0:
        destroy(me)
        send(Hit(50), to=me)
        add(me, Hull())


@handler
def mourn(_: Destroyed, health: Health, log: Mut[Log]):
    log.note(100 + health.points)
    log.last = spawn(Health(7), Shield, Hull(Grid2(2, 9)))


@handler
def greet(_: Spawned, me: Entity, log: Mut[Log]):
    log.note(me.id)


def test_commands_and_events_share_one_queue_that_drains_at_the_end_of_the_tick():
    gc.collect()
    start, world = chunks_in_use(), World([attack, wound, mourn, greet])
    first, safe = world.spawn(Health(5), Hull()), world.spawn(Health(), Shield())
    world[first, Hull].plates[1, 1] = 1
    world.tick()
    assert logged(world) == [1, 2, 100, 3]
    assert first not in world
    assert world.entities(Health, Shield) == [safe, world[Log].last]
    assert world[world[Log].last, Hull].plates.size == (2, 9)
    assert chunks_in_use() - start == 3  # the log, and the two grids of the opening state
    world.send(Hit(0))
    assert [world[entity, Health].points for entity in world.entities(Health)] == [2, 6]


def test_changes_are_queued_and_apply_in_the_order_recorded():
    @system
    def change(me: Entity, health: Health):
        add(me, Shield())
        add(me, Health(health.points + 1))
        if health.points == 4:
            remove(me, Shield)

    @system(with_=Shield)
    def count(log: Mut[Log]):
        log.length += 1

    world = World([change, count])
    late, early = world.spawn(), world.spawn(Health())
    world.add(late, Health())
    seen = []
    for _ in range(3):
        world.tick()
        seen.append((world[Log].length, (early, Shield) in world))
    assert seen == [(0, True), (2, False), (2, True)]
    assert world.entities(Health) == [late, early]


def test_each_entity_has_its_own_grid_and_records_are_live():
    @system
    def rust(hull: Mut[Hull]):
        for at in parallel(hull.plates):
            hull.plates[at] += hull.hits

    world = World([rust])
    ships = [world.spawn(Hull(hits=n)) for n in range(40)]
    kept, gone = world[ships[30], Hull], world[ships[3], Hull]
    snapshot = world.snapshot()
    world.destroy(ships[3])
    world.tick()
    assert (kept.plates[3, 3], isinstance(kept, Hull)) == (30, True)
    with pytest.raises(InvalidArgument, match="any more"):
        gone.hits = 1
    with pytest.raises(InvalidArgument, match="did you mean 'hits'"):
        kept.hit = 1
    world.restore(snapshot)
    assert (kept.plates.chunk_count, gone.hits) == (0, 3)


def test_an_endless_chain_of_events_is_an_error():
    @handler
    def echo(hit: Hit):
        send(hit)

    with pytest.raises(TickboardError, match=r"keep queueing more \(Hit\)"):
        World([echo]).send(Hit())


@scene
class Main:
    pass


@scene
class Cave:
    floor: Grid2[int]


def test_a_scene_owns_what_is_spawned_for_it_and_for_its_entities():
    @system(with_=Main)
    def menu(me: Entity, clock: Time):
        spawn(Health(1))
        if clock.tick == 2:
            load_scene(Cave())
            unload_scene(me)

    @system
    def breed(health: Health):
        spawn(Health(health.points + 1))

    world = World([menu, breed])
    outsider = world.spawn(Shield())
    world.tick()
    world.tick()
    assert len(world.entities(Health)) == 3
    world.load_state(world.dump_state())
    world.tick()
    (cave,) = world.entities(Cave)
    assert world.entities() == [outsider, cave]
    world.spawn(Shield(), scene=cave)
    world.unload_scene(cave)
    assert world.entities() == [outsider]


@input_record
class Pad:
    push: Annotated[int, Bounds(-5, 5)] = 0
    aim: float = 0.5
    fire: bool = False

    def sanitize(self):
        if self.fire:
            self.push = 0


@component
class Ship:
    x: int
    aim: float
    shots: int


@system
def steer(pad: Pad, before: Previous[Pad], ship: Mut[Ship]):
    ship.x, ship.aim = ship.x + pad.push, pad.aim
    ship.shots += pad.fire and not before.fire


@system
def tally(pads: Inputs[Pad], host: Pad, log: Mut[Log], random: Mut[Random]):
    log.note(sum(pad.push for pad in pads) * 10 + host.push + random.below(1))


@handler
def join(joined: PlayerJoined):
    spawn(Ship(), Owner(joined.player))


@handler
def leave(left: PlayerLeft, me: Entity, owner: Owner):
    if owner.player == left.player:
        destroy(me)


def fleet(seed=0):
    world = World([steer, tally, join, leave], seats=3, seed=seed, name="fleet")
    world.seat_changed(2, True)
    return world


def test_inputs_are_cleaned_and_go_to_their_owners_entities():
    world = fleet()
    world.spawn(Ship())
    world.spawn(Ship(), Owner(Player(9)))
    world.tick([Pad(1), None, {"push": 2**40, "aim": math.inf}])
    for _ in range(2):
        world.tick([Pad(-2, 0.25), None, Pad(4, math.nan, True)])
    ships = [world[entity, Ship] for entity in world.entities(Ship)]
    assert ships == [Ship(5, 0.5, 1), Ship(-3, 0.25, 0), Ship(0, 0.5, 0)]
    assert logged(world) == [61, -22, -22]
    world.seat_changed(2, False)
    assert len(world.entities(Ship)) == 2
    for bad in (3, {"psh": 1}, Pad("x")):
        with pytest.raises(InvalidArgument):
            world.tick([bad])
    with pytest.raises(FormatError):
        world.decode_action(b"short")
    assert world.ticks == 3


@pytest.mark.parametrize("is_made", [False, True], ids=["a function", "a world"])
def test_a_users_world_conforms(is_made):
    check_game(fleet() if is_made else fleet, ticks=20, seeds=[4])


def test_restarting_keeps_what_was_set_up_before_the_first_tick():
    world = fleet()
    tickboard.run(world, ticks=5)
    assert world.restarted(8).state_hash() == fleet(8).state_hash() != fleet(9).state_hash()


@local
class Screen:
    frames: int
    total: int


def test_views_change_only_local_state():
    @view
    def draw(health: Health, screen: Mut[Screen]):
        screen.frames, screen.total = screen.frames + 1, screen.total + health.points

    world = World([draw])
    world.spawn(Health())
    world.tick()
    before, snapshot = world.to_bytes(), world.snapshot()
    world.run_views()
    world.restore(snapshot)
    assert (world[Screen], world.to_bytes()) == (Screen(1, 3), before)


@tickboard.kernel
def fifth_draw(seed: int) -> int:
    state = pcg.pcg_seeded(seed, 0)
    for _ in range(4):
        state = pcg.pcg_advance(state, 0)
    return pcg.pcg_output(state)


def test_the_generator_is_pcg32_in_rules_and_in_python():
    @system
    def roll(random: Mut[Random], log: Mut[Log]):
        log.note(random.between(-(2**31), 2**31 - 1))
        log.note(random.below(10) + random.choice((100, 200)))
        log.note(int(random.uniform() * 2**24))
        log.note(random.bits())

    world, twin = World([roll], seed=77), World(seed=77)[Random]
    world.tick()
    expected = [twin.between(-(2**31), 2**31 - 1), twin.below(10) + twin.choice((100, 200))]
    assert logged(world)[:3] == [*expected, int(twin.uniform() * 2**24)]
    assert logged(world)[3] % 2**32 == twin.bits() == fifth_draw(77)


def test_the_schedule_follows_the_list_and_its_constraints():
    @system(after="dent")
    def report(hull: Hull, log: Mut[Log]):
        log.note(hull.hits)

    @system
    def dent(hull: Mut[Hull]):
        hull.hits += 1
        for at in hull.plates:
            hull.plates[at] += 1

    @system(before=dent)
    def heal(health: Mut[Health]):
        health.points += 1

    @view
    def peek(screen: Mut[Screen]):
        screen.frames += 1

    assert World([report, wound, peek, dent, steer, heal]).schedule().splitlines() == [
        "4 systems, depth 3, 4 can overlap",
        "",
        " 1  steer (per entity)",
        "      reads Pad, Owner",
        "      writes Ship",
        "      can run beside heal, dent, report",
        " 1  heal (per entity)",
        "      writes Health",
        "      can run beside steer",
        " 2  dent (per entity, 1 parallel loop)",
        "      writes Hull",
        "      waits for heal: declared to come first",
        "      can run beside steer",
        " 3  report (per entity)",
        "      reads Hull",
        "      writes Log",
        "      waits for dent: declared to come first; it writes Hull",
        "      can run beside steer",
        "",
        "Views",
        "    peek (once)",
        "      writes Screen",
        "",
        "Handlers of Hit",
        "    wound (per entity)",
        "      reads Hit",
        "      writes Health",
    ]
