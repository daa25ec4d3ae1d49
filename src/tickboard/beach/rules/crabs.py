"""Crabs: coming out of spawners, following signposts and lures, and being banked."""

from typing import Any

import numpy as np

from tickboard.beach.kinds import EFFECT_TICKS, CrabKind, Mania, Post, Terrain
from tickboard.beach.rules.creatures import (
    add_crab,
    add_gull,
    draw_hand,
    pass_turnstile,
    settle_crab,
    walk,
)
from tickboard.beach.rules.grid import toward
from tickboard.beach.rules.state import (
    NOWHERE,
    Beach,
    Creature,
    Head,
    draw,
    drop_slots,
    gull_count,
    timing,
)
from tickboard.core.kernel import kernel
from tickboard.core.records import i64

_TRAITS = {
    # kind: speed, points, share of spawns in a hundred
    CrabKind.COMMON: (12, 1, 70),
    CrabKind.JUVENILE: (18, 2, 15),
    CrabKind.GIANT: (7, 10, 8),
    CrabKind.MOLTING: (12, 5, 3),
    CrabKind.GOLDEN: (15, 50, 2),
    CrabKind.SPARKLING: (12, 1, 2),
}
SPEED: Any = np.array([speed for speed, _, _ in _TRAITS.values()])
POINTS: Any = np.array([points for _, points, _ in _TRAITS.values()])
_KIND_BY_ROLL: Any = np.repeat(np.array(list(_TRAITS), np.int8), [t[2] for t in _TRAITS.values()])

_MANIA_PERIOD = 8
_MANIA_GULLS = 18
_LEAST_CRAB_LIMIT = 8


@kernel.inner
def emit(beach: Beach, spawner: int) -> None:
    head, direction = beach.head, beach.tiles[spawner].detail
    if head.mania == Mania.GULL:
        if gull_count(head) < _MANIA_GULLS:
            add_gull(beach, spawner, direction)
        return
    limit = max(_LEAST_CRAB_LIMIT, len(beach.tiles) // 3)
    if head.crab_count < (limit * 2 if head.mania == Mania.CRAB else limit):
        hand = draw_hand(head)
        add_crab(beach, spawner, direction, hand, _KIND_BY_ROLL[draw(head) % len(_KIND_BY_ROLL)])


@kernel.inline
def run_spawners(beach: Beach) -> None:
    head, index = beach.head, i64(beach.head.first_spawner)
    while index != NOWHERE:
        spawner = timing(beach, index)
        if head.tick % (i64(spawner.period) if head.mania == Mania.NONE else _MANIA_PERIOD) == 0:
            emit(beach, index)
        index = i64(spawner.next_spawner)


@kernel.inline
def bank(head: Head, crab: Creature, seat: int) -> None:
    head.scores[seat] += POINTS[crab.kind]
    head.banked += 1
    if crab.kind == CrabKind.GOLDEN:
        head.golden += 1


@kernel.inline
def start_lure(head: Head, seat: int) -> None:
    head.lure_seat, head.lure_left = seat, EFFECT_TICKS


@kernel.inline
def lure_target(head: Head) -> int:
    return i64(head.homes[head.lure_seat]) if head.lure_left else NOWHERE


@kernel.inline
def spin_slot(beach: Beach, spin: int) -> int:
    """Spins wait at the far end of the slots, where the tick has kept room for them."""
    return len(beach.slots) - 1 - spin


@kernel.inline
def steer(beach: Beach, crab: Creature) -> None:
    head, tile, target = beach.head, beach.tiles[crab.tile], lure_target(beach.head)
    if tile.terrain == Terrain.TURNSTILE:
        pass_turnstile(tile, crab)
    elif target != NOWHERE:
        crab.dir = toward(target % head.width - crab.x, target // head.width - crab.y)
    elif tile.post != Post.NONE:
        crab.dir = tile.post_dir
    settle_crab(beach, crab)


@kernel.inline
def move_crabs(beach: Beach) -> int:
    """Walk every crab, and say how many spins of the tide wheel now wait."""
    head, kept, spins = beach.head, 0, 0
    for index in range(head.crab_count):
        crab = beach.slots[index]
        tile = beach.tiles[crab.tile]
        if walk(head, crab, tile, tile.crab_exits, SPEED[crab.kind]):
            tile = beach.tiles[crab.tile]
            if tile.terrain == Terrain.CASTLE:
                bank(head, crab, tile.detail)
                if crab.kind == CrabKind.MOLTING and not head.lure_left and not head.lure_cooldown:
                    start_lure(head, tile.detail)
                elif crab.kind == CrabKind.SPARKLING and head.events:
                    beach.slots[spin_slot(beach, spins)].banker = tile.detail
                    spins += 1
                continue
            steer(beach, crab)
        if kept != index:
            beach.slots[kept] = crab
        kept += 1
    if kept != head.crab_count:
        drop_slots(beach, kept, head.crab_count)
    return spins
