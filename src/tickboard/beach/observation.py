"""What a seat sees, as bytes of shape (height, width, channels). docs/beach.md has the table."""

from enum import IntEnum
from typing import Any

from tickboard.beach.kernels import has_ended, legal_mask, open_setup
from tickboard.beach.kinds import OPS_PER_TILE, REMOVE, Post, Terrain
from tickboard.beach.rules.clock import remaining_ticks
from tickboard.beach.rules.crabs import POINTS, lure_target
from tickboard.beach.rules.signposts import is_spent, owns_post
from tickboard.beach.state import NOWHERE, UNTIMED, Beach, Head, Tile, open_beach
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.records import U64, Bytes, u64

_FULL = 255
_RUN = 64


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
def observe_owners(out: Bytes, index: int, tile: Tile, seat: int, seats: int) -> None:
    """All that differs from seat to seat."""
    if tile.terrain == Terrain.CASTLE:
        put(out, index, Channel.DETAIL, rival_number(tile.detail, seat, seats))
    if tile.post != Post.NONE:
        put(out, index, Channel.POST_OWNER, rival_number(tile.post_owner, seat, seats) + 1)


@kernel.inline
def owned_tiles(beach: Beach, first: int) -> U64:
    """A bit for each castle and signpost in a run of tiles. A branch on each would mispredict."""
    owned = u64(0)
    for offset in range(min(_RUN, len(beach.tiles) - first)):
        tile = beach.tiles[u64(first + offset)]
        owned |= u64((tile.terrain == Terrain.CASTLE) | (tile.post != Post.NONE)) << u64(offset)
    return owned


@kernel.inline
def observe_owned(out: Bytes, index: int, tile: Tile, head: Head) -> None:
    if tile.terrain == Terrain.CASTLE:
        add(out, index, Channel.CASTLE_SCORE, head.scores[tile.detail])
    if tile.post != Post.NONE:
        put(out, index, Channel.POST_DIR, tile.post_dir + 1)
        put(out, index, Channel.POST_WEAR, tile.post)


@kernel.inline
def observe_ground(beach: Beach, out: Bytes) -> None:
    """All but the castles and signposts."""
    head, remaining = beach.head, remaining_ticks(beach.head)
    time_left = _FULL if remaining == UNTIMED else _FULL * remaining // max(1, head.round_length)
    out[:] = 0
    for index in range(len(beach.tiles)):
        tile = beach.tiles[u64(index)]
        put(out, index, Channel.WALLS, tile.walls)
        put(out, index, Channel.TERRAIN, tile.terrain)
        put(out, index, Channel.DETAIL, tile.detail)
        put(out, index, Channel.TIME_LEFT, time_left)
    if lure_target(head) != NOWHERE:
        add(out, lure_target(head), Channel.LURE, head.lure_left)
    for slot in range(head.crab_count):
        crab = beach.slots[slot]
        add(out, crab.tile, Channel.CRAB_POINTS.value + crab.dir, POINTS[crab.kind])
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[slot]
        add(out, gull.tile, Channel.GULLS.value + gull.dir, 1)


@kernel
def observe(state: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    beach, seats = open_beach(state), open_setup(tables).seats
    observe_ground(beach, out)
    for first in range(0, len(beach.tiles), _RUN):
        owned = owned_tiles(beach, first)
        while owned:
            index, owned = first + trailing_zeros(owned), owned & owned - u64(1)
            observe_owned(out, index, beach.tiles[u64(index)], beach.head)
            observe_owners(out, index, beach.tiles[u64(index)], seat, seats)


@kernel.inline
def copy_first_row(rows: Any, row: int) -> None:
    source, target = rows[0], rows[row]
    for index in range(len(source)):
        target[u64(index)] = source[u64(index)]


@kernel.inner
def show_all(state: Bytes, tables: Bytes, observations: Any, masks: Any) -> None:
    """Seats see much the same, so the others get the first one's rows, corrected."""
    beach, setup = open_beach(state), open_setup(tables)
    observe(state, tables, 0, observations[0])
    legal_mask(state, tables, 0, masks[0])
    for seat in range(1, setup.seats):
        copy_first_row(observations, seat)
        if is_spent(beach.head, seat) == is_spent(beach.head, 0):
            copy_first_row(masks, seat)
        else:
            legal_mask(state, tables, seat, masks[seat])
    playing = not has_ended(beach.head, setup)
    for first in range(0, len(beach.tiles), _RUN):
        owned = owned_tiles(beach, first)
        while owned:
            index, owned = first + trailing_zeros(owned), owned & owned - u64(1)
            tile, removal = beach.tiles[u64(index)], u64(OPS_PER_TILE * index + REMOVE)
            for seat in range(1, setup.seats):
                observe_owners(observations[u64(seat)], index, tile, seat, setup.seats)
                masks[u64(seat), removal] = playing & owns_post(seat, tile)
