"""Gulls: coming in from the edge, walking, flying, raiding and eating."""

from tickboard.beach.kinds import (
    FEWEST_HOPS,
    MOST_HOPS,
    TILE_STEPS,
    CrabKind,
    Direction,
    Post,
    Terrain,
)
from tickboard.beach.rules.clock import in_surge
from tickboard.beach.rules.creatures import (
    RING,
    RING_SIZE,
    add_crab,
    add_gull,
    advance,
    at_tempo,
    draw_hand,
    draw_takeoff,
    pass_turnstile,
    sand_beside,
    settle_gull,
    step_onward,
    walk,
)
from tickboard.beach.rules.grid import DX, DY, about, gull_may_stand, neighbour, toward
from tickboard.beach.rules.signposts import wear
from tickboard.beach.rules.state import NOWHERE, Beach, Creature, Head, draw, drop_slots, gull_count
from tickboard.core.kernel import kernel
from tickboard.core.records import i64, u64

WALKING_SPEED = 8
_FLYING_SPEED = 16
_MOST_EDGE_GULLS = 6
_REACH = 48
_STRIPE_WIDTH = 64
"""No less than the reach, so that a gull touches three stripes at most."""
_PLUS_STEP, _MINUS_STEP = DX + DY, DX - DY


@kernel.inner
def add_edge_gull(beach: Beach) -> None:
    width, height = i64(beach.head.width), i64(beach.head.height)
    rim = width * height if width == 1 or height == 1 else 2 * width + 2 * height - 4
    place = draw(beach.head) % rim
    if place < width:
        x, y, facing = place, 0, Direction.DOWN
    elif place < 2 * width:
        x, y, facing = place - width, height - 1, Direction.UP
    elif place < 2 * width + height - 2:
        x, y, facing = 0, place - 2 * width + 1, Direction.RIGHT
    else:
        x, y, facing = width - 1, place - 2 * width - height + 3, Direction.LEFT
    if gull_may_stand(beach.tiles[y * width + x]):
        add_gull(beach, y * width + x, facing)


@kernel.inline
def run_edge_spawner(beach: Beach) -> None:
    head = beach.head
    if head.gull_period and gull_count(head) < _MOST_EDGE_GULLS:
        period = max(1, head.gull_period // 2) if in_surge(head) else head.gull_period
        if head.tick % period == 0:
            add_edge_gull(beach)


@kernel.inner
def hop(beach: Beach, gull: Creature) -> bool:
    """Fly on by one tile, and say whether the gull landed there."""
    head = beach.head
    if neighbour(head, gull.tile, gull.dir) == NOWHERE:
        gull.dir = about(gull.dir)
        if neighbour(head, gull.tile, gull.dir) == NOWHERE:
            gull.flight, gull.timer = 0, draw_takeoff(head)
            return False
    step_onward(head, gull)
    if gull.flight > 1 or not gull_may_stand(beach.tiles[gull.tile]):
        gull.flight = max(1, gull.flight - 1)
        return False
    gull.flight, gull.timer = 0, draw_takeoff(head)
    settle_gull(beach, gull)
    return True


@kernel.inline
def move_gull(beach: Beach, gull: Creature) -> bool:
    """Walk or fly for one tick, and say whether the gull set foot on a new tile."""
    head, tile = beach.head, beach.tiles[gull.tile]
    if not gull.flight and not gull.timer:
        gull.flight = FEWEST_HOPS + draw(head) % (MOST_HOPS - FEWEST_HOPS + 1)
    if gull.flight:
        return advance(gull, at_tempo(head.tempo, _FLYING_SPEED)) and hop(beach, gull)
    gull.timer -= 1
    if not walk(head, gull, tile, tile.gull_exits, WALKING_SPEED):
        return False
    tile = beach.tiles[gull.tile]
    if tile.terrain == Terrain.TURNSTILE:
        pass_turnstile(tile, gull)
    elif tile.terrain != Terrain.CASTLE and tile.post != Post.NONE:
        gull.dir = tile.post_dir
        wear(beach, gull.tile)
    settle_gull(beach, gull)
    return True


@kernel.inner
def raid(beach: Beach, castle: int) -> None:
    head, owner = beach.head, beach.tiles[castle].detail
    score = i64(head.scores[owner])
    head.scores[owner] = score // 2
    spilling = score - score // 2
    for place in range(RING_SIZE):
        tile = sand_beside(beach, castle, place)
        if spilling and tile != NOWHERE:
            spilling -= 1
            facing = toward(RING[place, 0], RING[place, 1])
            add_crab(beach, tile, facing, draw_hand(head), CrabKind.COMMON)


@kernel.inline
def move_gulls(beach: Beach) -> None:
    head, moved = beach.head, 0
    while moved < gull_count(head):
        slot = head.crab_count + moved  # a raid adds crabs, which shifts the gulls along
        gull = beach.slots[slot]
        if move_gull(beach, gull) and beach.tiles[gull.tile].terrain == Terrain.CASTLE:
            castle = i64(gull.tile)
            drop_slots(beach, slot, slot + 1)
            if head.raids:
                raid(beach, castle)
        else:
            moved += 1


@kernel.inline
def diagonals(creature: Creature) -> tuple[int, int]:
    """`x + y` and `x - y` of a position. In these, what a gull can reach is a square."""
    heading = u64(creature.dir)
    return (
        TILE_STEPS * (creature.x + creature.y) + _PLUS_STEP[heading] * creature.progress,
        TILE_STEPS * (i64(creature.x) - creature.y) + _MINUS_STEP[heading] * creature.progress,
    )


@kernel.inline
def stripe(diagonal: int) -> int:
    """Which of 64 repeating stripes a diagonal lies in."""
    return diagonal // _STRIPE_WIDTH % 64


@kernel.inline
def stripes_around(diagonal: int) -> int:
    return 1 << stripe(diagonal - _REACH) | 1 << stripe(diagonal) | 1 << stripe(diagonal + _REACH)


@kernel.inline
def is_caught(beach: Beach, head: Head, plus: int, minus: int) -> bool:
    caught = False
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[u64(slot)]
        gull_plus, gull_minus = diagonals(gull)
        distance = max(abs(gull_plus - plus), abs(gull_minus - minus))
        caught |= (gull.flight == 0) & (distance <= _REACH)
    return caught


@kernel.inline
def eat(beach: Beach) -> None:
    head, pluses, minuses, kept = beach.head, 0, 0, 0
    # Mark the stripes that any gull can reach, so that most crabs are cleared by one test.
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[u64(slot)]
        plus, minus = diagonals(gull)
        pluses |= stripes_around(plus) * (gull.flight == 0)
        minuses |= stripes_around(minus) * (gull.flight == 0)
    if not pluses:
        return
    for index in range(head.crab_count):
        plus, minus = diagonals(beach.slots[u64(index)])
        near = pluses >> stripe(plus) & minuses >> stripe(minus) & 1
        if near and is_caught(beach, head, plus, minus):
            continue
        if kept != index:
            beach.slots[kept] = beach.slots[index]
        kept += 1
    if kept != head.crab_count:
        drop_slots(beach, kept, head.crab_count)
