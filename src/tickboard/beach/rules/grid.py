"""Tiles, walls, and which ways are open."""

from typing import Any

import numpy as np

from tickboard.beach.kinds import MAX_SEATS, SIGNPOST_LIFE, Direction, Handedness, Post, Terrain
from tickboard.beach.rules.state import NOWHERE, Beach, Head, Tile, timing
from tickboard.core.kernel import kernel
from tickboard.core.records import i64

DX: Any = np.array([0, 1, 0, -1])
DY: Any = np.array([-1, 0, 1, 0])
NEVER = 2**63 - 1


@kernel.inline
def about(direction: int) -> int:
    return direction ^ 2


@kernel.inline
def turned(direction: int, side: int) -> int:
    return (direction + (1 if side == Handedness.RIGHT else 3)) & 3


@kernel.inline
def toward(dx: int, dy: int) -> int:
    if abs(dx) >= abs(dy):
        return Direction.RIGHT if dx > 0 else Direction.LEFT
    return Direction.DOWN if dy > 0 else Direction.UP


@kernel.inline
def tile_at(head: Head, x: int, y: int) -> int:
    """The index of a tile, or NOWHERE off the board."""
    return y * head.width + x if 0 <= x < head.width and 0 <= y < head.height else NOWHERE


@kernel.inline
def wrapped(position: int, size: int) -> int:
    """A coordinate at most one step off the board, brought back onto it."""
    return size - 1 if position < 0 else 0 if position == size else position


@kernel.inner
def neighbour(head: Head, tile: int, direction: int) -> int:
    x, y = tile % head.width + DX[direction], tile // head.width + DY[direction]
    if head.wrap:
        return tile_at(head, wrapped(x, head.width), wrapped(y, head.height))
    return tile_at(head, x, y)


@kernel.inline
def crab_may_stand(tile: Tile) -> bool:
    return tile.terrain != Terrain.ROCK


@kernel.inline
def gull_may_stand(tile: Tile) -> bool:
    return crab_may_stand(tile) and tile.terrain != Terrain.KELP


@kernel.inline
def is_open(exits: int, direction: int) -> bool:
    return exits >> direction & 1 != 0


@kernel.inline
def settled(exits: int, direction: int, hand: int) -> int:
    """Where a creature heads that would like to go in `direction`."""
    if is_open(exits, direction):
        return direction
    preferred = turned(direction, hand)
    if is_open(exits, preferred):
        return preferred
    return about(preferred) if is_open(exits, about(preferred)) else about(direction)


@kernel.inner
def find_exits(beach: Beach, index: int) -> None:
    tile = beach.tiles[index]
    tile.crab_exits = tile.gull_exits = 0
    for direction in range(4):
        beyond = neighbour(beach.head, index, direction)
        if beyond != NOWHERE and not tile.walls >> direction & 1:
            tile.crab_exits |= i64(crab_may_stand(beach.tiles[beyond])) << direction
            tile.gull_exits |= i64(gull_may_stand(beach.tiles[beyond])) << direction


@kernel.inner
def find_exits_around(beach: Beach, index: int) -> None:
    find_exits(beach, index)
    for direction in range(4):
        beyond = neighbour(beach.head, index, direction)
        if beyond != NOWHERE:
            find_exits(beach, beyond)


@kernel.inner
def find_landmarks(beach: Beach) -> None:
    """Note where the castles are, and chain the spawners in reading order."""
    head = beach.head
    head.seats_in_play = head.castle_count = head.spawner_count = 0
    head.first_spawner = NOWHERE
    for seat in range(MAX_SEATS):
        head.homes[seat] = NOWHERE
    for index in range(len(beach.tiles) - 1, -1, -1):
        tile, times = beach.tiles[index], timing(beach, index)
        times.next_spawner = 0
        if tile.terrain == Terrain.SPAWNER:
            times.next_spawner, head.first_spawner = head.first_spawner, index
            head.spawner_count += 1
        elif tile.terrain == Terrain.CASTLE:
            head.homes[tile.detail] = index
            head.seats_in_play = max(i64(head.seats_in_play), tile.detail + 1)
            head.castle_count += 1


@kernel.inner
def survey(beach: Beach) -> None:
    """Work out all that follows from the tiles, once Python has filled those in."""
    head = beach.head
    find_landmarks(beach)
    head.next_expiry = NEVER
    for seat in range(MAX_SEATS):
        head.post_counts[seat] = 0
    for index in range(len(beach.tiles)):
        find_exits(beach, index)
        tile = beach.tiles[index]
        if tile.post != Post.NONE:
            head.post_counts[tile.post_owner] += 1
            expiry = timing(beach, index).post_placed + SIGNPOST_LIFE
            head.next_expiry = min(head.next_expiry, expiry)


@kernel.inline
def set_side(tile: Tile, direction: int, present: bool) -> None:
    tile.walls = tile.walls & ~(1 << direction) | i64(present) << direction


@kernel.inner
def set_wrap(beach: Beach, wrap: bool) -> None:
    """Switch wrapping, which clears or raises the whole rim, and survey the board."""
    head = beach.head
    head.wrap = False
    for index in range(len(beach.tiles)):
        for direction in range(4):
            if neighbour(head, index, direction) == NOWHERE:
                set_side(beach.tiles[index], direction, not wrap)
    head.wrap = wrap
    survey(beach)
