"""The kernels that play a level: the ones `BeachGame` hands over, and `Board.tick` uses too.

Their tables are a `Setup`, followed by the bytes of the level's board as its text describes it.
"""

import numpy as np

from tickboard.beach.kinds import MAX_SEATS, OPS_PER_TILE, REMOVE, Outcome
from tickboard.beach.rules import scan
from tickboard.beach.rules import tick as rules
from tickboard.beach.rules.clock import outcome, round_over
from tickboard.beach.rules.creatures import hatch, settle_crab
from tickboard.beach.rules.grid import set_wrap
from tickboard.beach.rules.signposts import is_free, is_spent
from tickboard.beach.rules.state import Beach, Head, open_beach, reseed
from tickboard.beach.values import Goal
from tickboard.core.compiled import IDLE, Status
from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_items, records_at
from tickboard.core.records import I32, I64, U8, U32, U64, Array, Bytes, layout, u64


class Setup:
    seats: I32
    stop_at_goal: I32
    goal: I32
    goal_count: U32


class TimedAction:
    step: I64
    seat: I32
    action: I32


class TileOps:
    """A tile's part of a mask."""

    place: U32  # a bool for each direction
    remove: U8


SETUP, TIMED_ACTION, _TILE_OPS = layout(Setup), layout(TimedAction), layout(TileOps)
_EVERY_DIRECTION = 0x01010101
_SETUP_BYTES = SETUP.itemsize


def make_tables(seats: int, stop_at_goal: bool, goal: Goal, plan: Bytes) -> Bytes:
    setup = np.array([(seats, stop_at_goal, goal.kind, goal.count)], SETUP)
    return np.concatenate((setup.view(np.uint8), plan))


FREE_PLAY = make_tables(MAX_SEATS, False, Goal(), np.empty(0, np.uint8))
"""The tables of a bare board, which only the end of its round stops."""


@kernel.inline
def open_setup(tables: Bytes) -> Setup:
    setup: Setup = records_at(tables, 0, 1, SETUP)[0]
    return setup


@kernel.inline
def has_ended(head: Head, setup: Setup) -> bool:
    if setup.stop_at_goal and head.tick > 0:
        return outcome(head, setup.goal, setup.goal_count) != Outcome.RUNNING
    return round_over(head)


@kernel.inline
def play_tick(beach: Beach, setup: Setup, actions: Array[int]) -> bool:
    """Tick, and note what each seat gained. False if there is no room, and nothing changed."""
    head, ended = beach.head, has_ended(beach.head, setup)
    if not ended and not rules.has_room(beach):
        return False
    for seat in range(MAX_SEATS):
        head.gained[seat] = head.scores[seat]
    if not ended:
        rules.tick(beach, actions)
    for seat in range(MAX_SEATS):
        head.gained[seat] = head.scores[seat] - head.gained[seat]
    return True


@kernel
def start(state: Bytes, tables: Bytes, seed: U64) -> int:
    size = len(tables) - _SETUP_BYTES
    if len(state) < size:
        return Status.NEEDS_ROOM
    copy_items(state, tables[_SETUP_BYTES:])
    state[size:] = 0
    beach = open_beach(state)
    head, wrap = beach.head, beach.head.wrap != 0
    reseed(head, seed)
    set_wrap(beach, False)  # creatures settle against a walled rim, even in a level that wraps
    for slot in range(head.crab_count):
        settle_crab(beach, beach.slots[slot])
    for slot in range(head.crab_count, head.creature_count):
        hatch(beach, beach.slots[slot])
    if wrap:
        set_wrap(beach, True)
    return Status.OK


@kernel
def tick(state: Bytes, tables: Bytes, actions: Array[int], rewards: Array[float]) -> int:
    beach = open_beach(state)
    if not play_tick(beach, open_setup(tables), actions):
        return Status.NEEDS_ROOM
    for seat in range(len(rewards)):
        rewards[seat] = beach.head.gained[seat]
    return Status.OK


@kernel
def advance(state: Bytes, tables: Bytes, schedule: Array[TimedAction], step: int, stop: int) -> int:
    """Play steps up to `stop`, and say how far that got before the room ran out."""
    beach, setup, upcoming = open_beach(state), open_setup(tables), 0
    actions = np.empty(MAX_SEATS, np.int32)
    while step < stop:
        actions[:] = IDLE
        while upcoming < len(schedule) and schedule[upcoming].step == step:
            actions[schedule[upcoming].seat] = schedule[upcoming].action
            upcoming += 1
        if not play_tick(beach, setup, actions):
            break
        step += 1
    return step


@kernel
def to_act(state: Bytes, tables: Bytes) -> int:
    setup = open_setup(tables)
    return 0 if has_ended(open_beach(state).head, setup) else (1 << setup.seats) - 1


@kernel.inner
def mask_placings(beach: Beach, playing: bool, seat: int, mask: Array[bool]) -> None:
    """Fill in a mask, with every removal left false."""
    placing = _EVERY_DIRECTION * (playing and not is_spent(beach.head, seat))
    each_tile = records_at(mask, 0, len(beach.tiles), _TILE_OPS)
    for index in range(len(beach.tiles)):
        ops = each_tile[u64(index)]
        ops.place, ops.remove = placing * is_free(beach.tiles[u64(index)]), False
    mask[OPS_PER_TILE * len(beach.tiles)] = playing


@kernel
def legal_mask(state: Bytes, tables: Bytes, seat: int, mask: Array[bool]) -> None:
    beach = open_beach(state)
    playing = not has_ended(beach.head, open_setup(tables))
    mask_placings(beach, playing, seat, mask)
    for first in range(0, len(beach.tiles), scan.RUN):
        own = scan.posts_of(beach, first, seat)
        for _ in range(scan.count(own)):
            index, own = scan.pop(own, first)
            mask[OPS_PER_TILE * index + REMOVE] = playing
