"""What crabs and gulls have in common: being created, and getting from tile to tile."""

from typing import Any

import numpy as np

from tickboard.beach.kinds import LATEST_TAKEOFF, SOONEST_TAKEOFF, TILE_STEPS, Tempo, Terrain
from tickboard.beach.rules.grid import DX, DY, is_open, settled, tile_at, turned, wrapped
from tickboard.beach.rules.state import NOWHERE, Beach, Creature, Head, Tile, draw, open_slot
from tickboard.core.kernel import kernel

RING: Any = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1)])
"""The tiles around a castle, in the order in which crabs spill and gulls attack."""
RING_SIZE = len(RING)


@kernel.inner
def sand_beside(beach: Beach, castle: int, place: int) -> int:
    """The tile at a place of the ring, if it is sand on the board; otherwise NOWHERE."""
    head = beach.head
    x, y = castle % head.width + RING[place, 0], castle // head.width + RING[place, 1]
    index = tile_at(head, x, y)
    return index if index != NOWHERE and beach.tiles[index].terrain == Terrain.SAND else NOWHERE


@kernel.inner
def put(beach: Beach, slot: int, tile: int, direction: int) -> Creature:
    open_slot(beach, slot)
    beach.head.creature_count += 1
    creature = beach.slots[slot]
    creature.tile, creature.dir = tile, direction
    creature.x, creature.y = tile % beach.head.width, tile // beach.head.width
    return creature


@kernel.inline
def draw_hand(head: Head) -> int:
    return draw(head) & 1


@kernel.inline
def draw_takeoff(head: Head) -> int:
    return SOONEST_TAKEOFF + draw(head) % (LATEST_TAKEOFF - SOONEST_TAKEOFF + 1)


@kernel.inline
def settle_crab(beach: Beach, crab: Creature) -> None:
    crab.dir = settled(beach.tiles[crab.tile].crab_exits, crab.dir, crab.hand)


@kernel.inline
def settle_gull(beach: Beach, gull: Creature) -> None:
    gull.dir = settled(beach.tiles[gull.tile].gull_exits, gull.dir, gull.hand)


@kernel.inner
def add_crab(beach: Beach, tile: int, direction: int, hand: int, kind: int) -> None:
    head = beach.head
    crab = put(beach, head.crab_count, tile, direction)
    crab.id, crab.hand, crab.kind = head.spawned, hand, kind
    head.crab_count += 1
    head.spawned += 1
    settle_crab(beach, crab)


@kernel.inline
def hatch(beach: Beach, gull: Creature) -> None:
    gull.hand = draw_hand(beach.head)
    gull.timer = draw_takeoff(beach.head)
    settle_gull(beach, gull)


@kernel.inner
def add_gull(beach: Beach, tile: int, direction: int) -> None:
    head = beach.head
    gull = put(beach, head.creature_count, tile, direction)
    gull.id = head.gulls_spawned
    head.gulls_spawned += 1
    hatch(beach, gull)


@kernel.inline
def at_tempo(tempo: int, speed: int) -> int:
    return speed * 2 if tempo == Tempo.FAST else speed // 2 if tempo == Tempo.SLOW else speed


@kernel.inline
def advance(creature: Creature, stride: int) -> bool:
    """Move within the tile, and say whether that reaches the next one."""
    progress = creature.progress + stride
    creature.progress = progress % TILE_STEPS
    return progress >= TILE_STEPS


@kernel.inline
def step_onward(head: Head, creature: Creature) -> None:
    x = wrapped(creature.x + DX[creature.dir], head.width)
    y = wrapped(creature.y + DY[creature.dir], head.height)
    creature.x, creature.y, creature.tile = x, y, y * head.width + x


@kernel.inline
def walk(head: Head, creature: Creature, tile: Tile, exits: int, speed: int) -> bool:
    """Walk for one tick, and say whether the creature arrived on a new tile."""
    if not is_open(exits, creature.dir):
        return False
    stride = at_tempo(head.tempo, speed)
    if not advance(creature, stride // 2 if tile.terrain == Terrain.POOL else stride):
        return False
    step_onward(head, creature)
    return True


@kernel.inline
def pass_turnstile(tile: Tile, creature: Creature) -> None:
    creature.dir = turned(creature.dir, tile.detail)
    tile.detail ^= 1
