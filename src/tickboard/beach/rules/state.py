"""A board as bytes: a head, the tiles, their timings, and slots for creatures.

The slots hold the crabs, then the gulls, then notes of crabs that the tide banked, then zeros.
Changing the hashed part of this layout changes every hash, so it needs a new `hash_version`.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.beach.kinds import MAX_SEATS
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.pcg import pcg_advance, pcg_output, pcg_seeded
from tickboard.core.records import I8, I16, I32, I64, U8, U16, U32, U64, Array, Bytes, layout, u64

NOWHERE = -1
NOBODY = -1
UNTIMED = -1
NO_EVENT = -1

_RNG_STREAM = u64(0x5EABA55ED)
SCAN_RUN = 128
"""How many tiles a scan reads at once, even where the board ends sooner."""


class Head:
    # These decide nothing, and the hash leaves them out.
    seed: U64
    next_expiry: I64  # no signpost expires before this tick
    gained: Annotated[Array[I64], MAX_SEATS]  # points, in the last tick
    note_count: I64
    # The hash starts here.
    rng: U64
    tick: I64
    round_length: I64
    gull_period: I64
    next_seq: I64
    last_event_tick: I64
    scores: Annotated[Array[U32], MAX_SEATS]
    spawned: U32
    gulls_spawned: U32
    banked: U32
    golden: U32
    crab_count: I32
    creature_count: I32
    width: I32
    height: I32
    post_cap: I16
    lure_left: I16
    lure_cooldown: I16
    mania_left: I16
    tempo_left: I16
    lure_seat: I8
    mania: I8
    tempo: I8
    last_event: I8
    cap_policy: I8
    wrap: I8
    events: I8
    raids: I8
    # These follow from the tiles, and spare each tick a search.
    seats_in_play: I16
    castle_count: I32
    spawner_count: I32
    first_spawner: I32
    homes: Annotated[Array[I32], MAX_SEATS]  # each seat's first castle
    post_counts: Annotated[Array[I16], MAX_SEATS]
    spare: I32  # keeps the tiles aligned


class Tile:
    """One word, so that a board is quick to scan. Observations start with the same three bytes."""

    walls: I8  # a bit for each direction, like the exits
    terrain: I8
    detail: I8  # a castle's owner, a spawner's direction or a turnstile's next side
    crab_exits: I8
    gull_exits: I8
    post: I8
    post_dir: I8
    post_owner: I8


class Timing:
    """The rest of a tile, which few ticks look at."""

    post_placed: I64
    post_seq: I64
    period: U32
    next_spawner: I32


class Creature:
    id: U32
    tile: U16
    timer: I16  # a gull's ticks to takeoff; a note's age
    x: U8
    y: U8
    progress: U8
    dir: I8
    hand: I8
    kind: I8
    flight: I8
    banker: I8  # of a note, or of a spin that waits at the far end of the slots


HEAD, TILE, TIMING, CREATURE = layout(Head), layout(Tile), layout(Timing), layout(Creature)
HEAD_BYTES, SLOT_BYTES = HEAD.itemsize, CREATURE.itemsize
_WORD_BYTES = TILE.itemsize
TILE_BYTES = TILE.itemsize + TIMING.itemsize
# Every state ends in enough slots to hold what a scan reads past the last tile.
_SPARE_SLOTS = max(128, -(-SCAN_RUN * TILE.itemsize // SLOT_BYTES))
_EMPTY_SLOT: Any = np.zeros(1, CREATURE)


class Beach(NamedTuple):
    """A state, as kernels see it."""

    head: Head
    tiles: Array[Tile]
    slots: Array[Creature]


class Fields(NamedTuple):
    """A state, as Python sees it. `head` is a record; the others are arrays of records."""

    head: Any
    tiles: NDArray[Any]
    timings: NDArray[Any]
    slots: NDArray[Any]


def blank(width: int, height: int, creatures: int = 0) -> Bytes:
    """The bytes of a board that is all sand, without walls or a seed, and not yet surveyed."""
    size = HEAD_BYTES + width * height * TILE_BYTES + (creatures + _SPARE_SLOTS) * SLOT_BYTES
    state = np.zeros(size, np.uint8)
    head = state[:HEAD_BYTES].view(HEAD)[0]
    head["width"], head["height"], head["raids"], head["post_cap"] = width, height, True, 3
    head["round_length"], head["last_event"] = UNTIMED, NO_EVENT
    return state


def fields(state: Bytes) -> Fields:
    head = np.frombuffer(state, HEAD, 1)[0]
    tiles = np.frombuffer(state, TILE, int(head["width"] * head["height"]), HEAD_BYTES)
    timings = np.frombuffer(state, TIMING, len(tiles), HEAD_BYTES + tiles.nbytes)
    start = HEAD_BYTES + len(tiles) * TILE_BYTES
    slots = np.frombuffer(state, CREATURE, (len(state) - start) // SLOT_BYTES, start)
    return Fields(head, tiles, timings, slots)


def head_offset(field: str) -> int:
    assert HEAD.fields
    return int(HEAD.fields[field][1])


@kernel.pasted
def open_beach(state: Bytes) -> Beach:
    head = records_at(state, 0, 1, HEAD)[0]
    tile_count = head.width * head.height
    slots_start = HEAD_BYTES + tile_count * TILE_BYTES
    return Beach(
        head,
        records_at(state, HEAD_BYTES, tile_count, TILE),
        records_at(state, slots_start, (len(state) - slots_start) // SLOT_BYTES, CREATURE),
    )


@kernel.inline
def timing(beach: Beach, index: int) -> Timing:
    """Not a field of `Beach`, which every call would then have to pass on."""
    count = len(beach.tiles)
    found: Timing = records_at(beach.tiles, count * _WORD_BYTES, count, TIMING)[u64(index)]
    return found


@kernel.inline
def used_slots(head: Head) -> int:
    return head.creature_count + head.note_count


@kernel.inline
def gull_count(head: Head) -> int:
    return head.creature_count - head.crab_count


@kernel.inline
def clear_slot(beach: Beach, index: int) -> None:
    beach.slots[index] = _EMPTY_SLOT[0]


@kernel.inner
def open_slot(beach: Beach, index: int) -> None:
    """Make an empty slot. The caller has checked that there is room, and then counts it."""
    for later in range(used_slots(beach.head), index, -1):
        beach.slots[later] = beach.slots[later - 1]
    clear_slot(beach, index)


@kernel.inner
def drop_slots(beach: Beach, start: int, stop: int) -> None:
    """Remove a run of crabs, of gulls or of notes."""
    head, count, used = beach.head, stop - start, used_slots(beach.head)
    for index in range(start, used - count):
        beach.slots[index] = beach.slots[index + count]
    for index in range(used - count, used):
        clear_slot(beach, index)
    if start >= head.creature_count:
        head.note_count -= count
        return
    head.creature_count -= count
    if start < head.crab_count:
        head.crab_count -= count


@kernel.inline
def reseed(head: Head, seed: U64) -> None:
    head.seed = seed
    head.rng = pcg_seeded(seed, _RNG_STREAM)


@kernel.inline
def draw(head: Head) -> int:
    before = head.rng
    head.rng = pcg_advance(before, _RNG_STREAM)
    return pcg_output(before)
