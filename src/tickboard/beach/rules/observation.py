"""What a seat sees, as bytes of shape (height, width, channels).

docs/reference/beach-game.md has the table.
"""

from enum import IntEnum
from typing import Any

from tickboard.beach.kinds import OPS_PER_TILE, REMOVE
from tickboard.beach.rules import scan
from tickboard.beach.rules.clock import remaining_ticks
from tickboard.beach.rules.crabs import POINTS, lure_target
from tickboard.beach.rules.kernels import has_ended, mask_placings, open_setup
from tickboard.beach.rules.signposts import is_spent
from tickboard.beach.rules.state import NOWHERE, UNTIMED, Beach, open_beach
from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_items, records_at
from tickboard.core.records import U8, U64, Bytes, layout, u64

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


class Cell:
    """A tile's channels, in pieces that are quick to write."""

    ground: U64
    creatures: U64
    time_left: U8


CHANNELS = Channel.TIME_LEFT + 1
_CELL, _BYTE = layout(Cell), layout(U8)
_GROUND = scan.word_of(walls=-1, terrain=-1, detail=-1)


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
def observe_ground(beach: Beach, out: Bytes) -> None:
    """What is the same for every seat."""
    head, remaining, count = beach.head, remaining_ticks(beach.head), len(beach.tiles)
    time_left = _FULL if remaining == UNTIMED else _FULL * remaining // max(1, head.round_length)
    words, cells = records_at(beach.tiles, 0, count, scan.WORD), records_at(out, 0, count, _CELL)
    for index in range(count):
        cell = cells[u64(index)]
        cell.ground, cell.creatures, cell.time_left = words[u64(index)] & _GROUND, 0, time_left
    if lure_target(head) != NOWHERE:
        add(out, lure_target(head), Channel.LURE, head.lure_left)
    for slot in range(head.crab_count):
        crab = beach.slots[slot]
        add(out, crab.tile, Channel.CRAB_POINTS.value + crab.dir, POINTS[u64(crab.kind)])
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[u64(slot)]
        add(out, gull.tile, Channel.GULLS.value + gull.dir, 1)


@kernel.inline
def observe_owned(beach: Beach, seats: int, first_seat: int, count: int, out: Bytes) -> None:
    """Add the castles and signposts to the observations of so many seats, which lie in a row."""
    size = len(beach.tiles)
    for first in range(0, size, scan.RUN):
        castles, posts = scan.castles(beach, first), scan.posts(beach, first)
        for _ in range(scan.count(castles)):
            index, castles = scan.pop(castles, first)
            owner = beach.tiles[u64(index)].detail
            score = min(_FULL, beach.head.scores[u64(owner)])
            for row in range(count):
                at = row * size + index
                put(out, at, Channel.DETAIL, rival_number(owner, first_seat + row, seats))
                put(out, at, Channel.CASTLE_SCORE, score)
        for _ in range(scan.count(posts)):
            index, posts = scan.pop(posts, first)
            tile = beach.tiles[u64(index)]
            facing, owner, wear = tile.post_dir, tile.post_owner, tile.post
            for row in range(count):
                at = row * size + index
                put(out, at, Channel.POST_DIR, facing + 1)
                put(out, at, Channel.POST_OWNER, rival_number(owner, first_seat + row, seats) + 1)
                put(out, at, Channel.POST_WEAR, wear)


@kernel
def observe(state: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    beach = open_beach(state)
    observe_ground(beach, out)
    observe_owned(beach, open_setup(tables).seats, seat, 1, out)


@kernel.inline
def mask_all(beach: Beach, playing: bool, masks: Any) -> None:
    for seat in range(len(masks)):
        if seat and is_spent(beach.head, seat) == is_spent(beach.head, 0):
            copy_items(masks[seat], masks[0])
        else:
            mask_placings(beach, playing, seat, masks[seat])
    for first in range(0, len(beach.tiles), scan.RUN):
        posts = scan.posts(beach, first)
        for _ in range(scan.count(posts)):
            index, posts = scan.pop(posts, first)
            owner = beach.tiles[u64(index)].post_owner
            if owner < len(masks):  # an edit can give a signpost to a seat that is not in the game
                masks[u64(owner), u64(OPS_PER_TILE * index + REMOVE)] = playing


@kernel.inner
def show_all(state: Bytes, tables: Bytes, observations: Any, masks: Any) -> None:
    """Seats see much the same, so the others get the first one's rows, corrected."""
    beach, seats = open_beach(state), len(observations)
    observe_ground(beach, observations[0])
    for seat in range(1, seats):
        copy_items(observations[seat], observations[0])
    observe_owned(beach, seats, 0, seats, records_at(observations, 0, observations.size, _BYTE))
    mask_all(beach, not has_ended(beach.head, open_setup(tables)), masks)
