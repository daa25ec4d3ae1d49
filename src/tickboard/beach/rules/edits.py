"""The kernels behind `Board`'s questions and edits between ticks. It checks their arguments."""

from tickboard.beach.kinds import Terrain
from tickboard.beach.rules import clock, crabs, creatures, grid, signposts, tide
from tickboard.beach.rules.state import NOWHERE, drop_slots, open_beach, reseed, timing, used_slots
from tickboard.core.compiled import Status
from tickboard.core.kernel import kernel
from tickboard.core.records import U64, Bytes


@kernel
def survey(state: Bytes) -> None:
    grid.survey(open_beach(state))


@kernel
def set_seed(state: Bytes, seed: U64) -> None:
    reseed(open_beach(state).head, seed)


@kernel
def set_wrap(state: Bytes, wrap: bool) -> None:
    grid.set_wrap(open_beach(state), wrap)


@kernel
def set_wall(state: Bytes, index: int, direction: int, present: bool) -> None:
    beach = open_beach(state)
    grid.set_side(beach.tiles[index], direction, present)
    beyond = grid.neighbour(beach.head, index, direction)
    if beyond != NOWHERE:
        grid.set_side(beach.tiles[beyond], grid.about(direction), present)
    grid.find_exits_around(beach, index)


@kernel.inline
def is_landmark(terrain: int) -> bool:
    return terrain in (Terrain.CASTLE.value, Terrain.SPAWNER.value)


@kernel
def set_tile(state: Bytes, index: int, terrain: int, detail: int, period: int) -> None:
    beach = open_beach(state)
    tile = beach.tiles[index]
    landmarks_change = is_landmark(tile.terrain) or is_landmark(terrain)
    tile.terrain, tile.detail, timing(beach, index).period = terrain, detail, period
    grid.find_exits_around(beach, index)
    if landmarks_change:
        grid.find_landmarks(beach)


@kernel
def neighbour(state: Bytes, index: int, direction: int) -> int:
    return grid.neighbour(open_beach(state).head, index, direction)


@kernel
def may_stand(state: Bytes, index: int, gull: bool) -> bool:
    tile = open_beach(state).tiles[index]
    return grid.gull_may_stand(tile) if gull else grid.crab_may_stand(tile)


@kernel
def add_creature(state: Bytes, index: int, direction: int, gull: bool, hand: int, kind: int) -> int:
    beach = open_beach(state)
    if used_slots(beach.head) == len(beach.slots):
        return Status.NEEDS_ROOM
    if gull:
        creatures.add_gull(beach, index, direction)
    else:
        creatures.add_crab(beach, index, direction, hand, kind)
    return Status.OK


@kernel
def remove_creatures(state: Bytes, index: int, gulls: bool) -> None:
    beach = open_beach(state)
    head = beach.head
    kept = first = head.crab_count if gulls else 0
    stop = head.creature_count if gulls else head.crab_count
    for slot in range(first, stop):
        if beach.slots[slot].tile != index:
            beach.slots[kept] = beach.slots[slot]
            kept += 1
    drop_slots(beach, kept, stop)


@kernel
def act(state: Bytes, seat: int, action: int) -> bool:
    return signposts.act(open_beach(state), seat, action)


@kernel
def placing(state: Bytes, seat: int, index: int) -> tuple[bool, bool]:
    """Whether a signpost could go here, and whether the tile at least is free for one."""
    beach = open_beach(state)
    tile = beach.tiles[index]
    return signposts.may_place(beach.head, seat, tile), signposts.is_free(tile)


@kernel
def newest_post(state: Bytes, seat: int) -> int:
    return signposts.find_post(open_beach(state), seat, True)


@kernel
def start_lure(state: Bytes, seat: int) -> None:
    crabs.start_lure(open_beach(state).head, seat)


@kernel
def fire_event(state: Bytes, event: int, banker: int) -> int:
    beach = open_beach(state)
    if len(beach.slots) - used_slots(beach.head) < tide.room_to_fire(beach.head):
        return Status.NEEDS_ROOM
    tide.fire(beach, event, banker)
    return Status.OK


@kernel
def round_clock(state: Bytes) -> tuple[int, bool]:
    """The ticks that remain, and whether the surge is on."""
    head = open_beach(state).head
    return clock.remaining_ticks(head), clock.in_surge(head)


@kernel
def outcome(state: Bytes, goal: int, count: int) -> int:
    return clock.outcome(open_beach(state).head, goal, count)
