"""What a seat sees, as bytes of shape (height, width, channels). docs/beach.md has the table."""

from enum import IntEnum

from tickboard.beach.kernels import open_setup
from tickboard.beach.kinds import Post, Terrain
from tickboard.beach.rules.clock import remaining_ticks
from tickboard.beach.rules.crabs import POINTS, lure_target
from tickboard.beach.state import NOWHERE, UNTIMED, Head, Tile, open_beach
from tickboard.core.kernel import kernel
from tickboard.core.records import Bytes, u64

_FULL = 255


class Channel(IntEnum):
    WALLS = 0
    TERRAIN = 1
    DETAIL = 2
    CASTLE_SCORE = 3
    LURE = 4
    POST_DIR = 5
    POST_OWNER = 6
    POST_WEAR = 7
    CRAB_POINTS = 8
    """Four channels, by heading."""
    GULLS = 12
    """Four channels, by heading."""
    TIME_LEFT = 16


CHANNELS = Channel.TIME_LEFT + 1


@kernel.inline
def rival_number(owner: int, seat: int, seats: int) -> int:
    """0 for the seat itself, 1 for the next, and so on."""
    return owner - seat if owner >= seat else owner - seat + seats


@kernel.inline
def add(out: Bytes, tile: int, channel: int, amount: int) -> None:
    at = u64(tile * CHANNELS + channel)
    out[at] = min(_FULL, out[at] + amount)


@kernel.inline
def put(out: Bytes, tile: int, channel: int, value: int) -> None:
    out[u64(tile * CHANNELS + channel)] = value


@kernel.inline
def observe_tile(out: Bytes, index: int, tile: Tile, head: Head, seat: int, seats: int) -> None:
    put(out, index, Channel.WALLS, tile.walls)
    put(out, index, Channel.TERRAIN, tile.terrain)
    put(out, index, Channel.DETAIL, tile.detail)
    if tile.terrain == Terrain.CASTLE:
        put(out, index, Channel.DETAIL, rival_number(tile.detail, seat, seats))
        add(out, index, Channel.CASTLE_SCORE, head.scores[tile.detail])
    if tile.post != Post.NONE:
        put(out, index, Channel.POST_DIR, tile.post_dir + 1)
        put(out, index, Channel.POST_OWNER, rival_number(tile.post_owner, seat, seats) + 1)
        put(out, index, Channel.POST_WEAR, tile.post)


@kernel
def observe(state: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    beach, seats = open_beach(state), open_setup(tables).seats
    head, remaining = beach.head, remaining_ticks(beach.head)
    time_left = _FULL if remaining == UNTIMED else _FULL * remaining // max(1, head.round_length)
    out[:] = 0
    for index in range(len(beach.tiles)):
        observe_tile(out, index, beach.tiles[index], head, seat, seats)
        put(out, index, Channel.TIME_LEFT, time_left)
    if lure_target(head) != NOWHERE:
        add(out, lure_target(head), Channel.LURE, head.lure_left)
    for slot in range(head.crab_count):
        crab = beach.slots[slot]
        add(out, crab.tile, Channel.CRAB_POINTS.value + crab.dir, POINTS[crab.kind])
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[slot]
        add(out, gull.tile, Channel.GULLS.value + gull.dir, 1)
