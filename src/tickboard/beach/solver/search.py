"""The puzzle solver's kernel: a depth-first search for at most so many signposts.

A signpost stands from tick 0, but changes nothing until a creature first reads it. So the search
plays the level once, and whenever a creature is about to reach a free tile, it branches from that
moment for each direction that would make a difference there.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tickboard.beach.kinds import (
    SIGNPOST_LIFE,
    TILE_STEPS,
    CapPolicy,
    CrabKind,
    GoalKind,
    Outcome,
    Post,
    Terrain,
)
from tickboard.beach.rules import tick as rules
from tickboard.beach.rules.clock import outcome
from tickboard.beach.rules.crabs import SPEED
from tickboard.beach.rules.grid import is_open, neighbour, settled
from tickboard.beach.rules.gulls import WALKING_SPEED
from tickboard.beach.rules.kernels import Setup, open_setup
from tickboard.beach.rules.signposts import is_free, put_up
from tickboard.beach.rules.state import Beach, Creature, Tile, gull_count, open_beach
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_items, records_at
from tickboard.core.records import I64, Array, Bytes, i64, layout

ALL_DIRECTIONS = 0b1111
_NO_CHOICE = -1
_STRANDED_CHECK_PERIOD = 128
_ACTION = np.dtype(np.int32)


class Stop(IntEnum):
    PAUSED = 0
    WON = 1
    EXHAUSTED = 2
    NEEDS_ROOM = 3
    CHOICE = 4
    SPENT = 5


class Search:
    depth: I64
    branches: I64
    most_branches: I64
    ticks: I64
    pause_at: I64
    choice: I64
    cut_short: I64  # whether one more signpost would have given more to try


SEARCH = layout(Search)


@kernel.inner
def turning_directions(tile: Tile, heading: int, hand: int) -> int:
    """A bit for each signpost here that would send a crab another way than it goes anyway."""
    anyway, directions = settled(tile.crab_exits, heading, hand), 0
    for direction in range(4):
        directions |= i64(settled(tile.crab_exits, direction, hand) != anyway) << direction
    return directions


@kernel.inline
def choice_ahead(beach: Beach, creature: Creature, gull: bool, untried: Bytes) -> int:
    """`4 * tile + direction` of an untried signpost that this creature may obey next tick."""
    speed = WALKING_SPEED if gull else SPEED[creature.kind]
    if creature.progress + 2 * speed < TILE_STEPS or creature.flight:  # tempo may double it
        return _NO_CHOICE
    here = beach.tiles[creature.tile]
    if not is_open(here.gull_exits if gull else here.crab_exits, creature.dir):
        return _NO_CHOICE
    ahead = neighbour(beach.head, creature.tile, creature.dir)
    tile, directions = beach.tiles[ahead], i64(untried[ahead])
    if not is_free(tile):
        return _NO_CHOICE
    if not gull:  # a gull wears even a signpost that it would not notice
        directions &= turning_directions(tile, creature.dir, creature.hand)
    return 4 * ahead + i64(trailing_zeros(directions)) if directions else _NO_CHOICE


@kernel.inner
def next_choice(beach: Beach, untried: Bytes) -> int:
    head = beach.head
    if head.cap_policy == CapPolicy.EVICT and head.tick >= SIGNPOST_LIFE:
        return _NO_CHOICE
    for slot in range(head.creature_count):
        choice = choice_ahead(beach, beach.slots[slot], slot >= head.crab_count, untried)
        if choice != _NO_CHOICE:
            return choice
    return _NO_CHOICE


@kernel.inner
def circles_for_ever(beach: Beach, crab: Creature, untried: Bytes, posts_last: bool) -> bool:
    """Whether a crab's path comes round to itself, past nothing that can change. Brent's method."""
    tile, heading = i64(crab.tile), i64(crab.dir)
    landmark, walked, leg = -1, 0, 1
    while is_open(beach.tiles[tile].crab_exits, heading) and 4 * tile + heading != landmark:
        walked += 1
        if walked == leg:
            landmark, leg = 4 * tile + heading, 2 * leg
        tile = neighbour(beach.head, tile, heading)
        reached = beach.tiles[tile]
        if reached.terrain == Terrain.CASTLE or reached.terrain == Terrain.TURNSTILE:
            return False
        if reached.post != Post.NONE:
            if not posts_last:
                return False
            heading = i64(reached.post_dir)
        elif len(untried) and untried[tile] & turning_directions(reached, heading, crab.hand):
            return False
        heading = settled(reached.crab_exits, heading, crab.hand)
    return True


@kernel.inner
def is_hopeless(beach: Beach, setup: Setup, untried: Bytes) -> bool:
    """Whether a crab that must be banked never will be. `untried` is empty with none to place."""
    head = beach.head
    if setup.goal != GoalKind.ALL or head.events or head.spawner_count or head.lure_left:
        return False
    for slot in range(head.crab_count):
        if beach.slots[slot].kind == CrabKind.MOLTING:
            return False
    no_gulls = not gull_count(head) and not head.gull_period
    posts_last = no_gulls and head.cap_policy == CapPolicy.REJECT
    for slot in range(head.crab_count):
        if circles_for_ever(beach, beach.slots[slot], untried, posts_last):
            return True
    return False


@kernel.inner
def play_line(state: Bytes, untried: Bytes, setup: Setup, at: Search, last: bool) -> int:
    """Play on until something needs deciding. For `Stop.CHOICE`, it is in `at.choice`."""
    beach, played = open_beach(state), 0
    nobody_acts = records_at(state, 0, 0, _ACTION)
    still_open = untried[: 0 if last and at.cut_short else len(untried)]
    while at.ticks < at.pause_at:
        if not (last and at.cut_short):
            at.choice = next_choice(beach, untried)
            if at.choice != _NO_CHOICE and not last:
                return Stop.CHOICE
            at.cut_short |= at.choice != _NO_CHOICE
        if played % _STRANDED_CHECK_PERIOD == 0 and is_hopeless(beach, setup, still_open):
            return Stop.EXHAUSTED
        if not rules.has_room(beach):
            return Stop.NEEDS_ROOM
        rules.tick(beach, nobody_acts)
        at.ticks += 1
        played += 1
        result = outcome(beach.head, setup.goal, setup.goal_count)
        if result != Outcome.RUNNING:
            return Stop.WON if result == Outcome.WON else Stop.EXHAUSTED
    return Stop.PAUSED


@kernel
def search(
    states: NDArray[np.uint8],
    untried: NDArray[np.uint8],
    chosen: Array[int],
    tables: Bytes,
    progress: Array[Search],
) -> int:
    """Go on until a `Stop`. Row n of `states` and `untried` is the line with n signposts chosen.

    `untried` has a bit for each direction of each tile.
    """
    at, setup = progress[0], open_setup(tables)
    while at.depth >= 0:
        depth = at.depth
        stop = play_line(states[depth], untried[depth], setup, at, depth == len(chosen))
        if stop == Stop.EXHAUSTED:
            at.depth -= 1
            continue
        if stop != Stop.CHOICE:
            return stop
        if at.branches == at.most_branches:
            return Stop.SPENT
        chosen[depth], tile, direction = at.choice, at.choice // 4, at.choice % 4
        untried[depth, tile] &= ~(1 << direction)
        copy_items(states[depth + 1], states[depth])
        copy_items(untried[depth + 1], untried[depth])
        untried[depth + 1, tile] = 0
        beach = open_beach(states[depth + 1])
        put_up(beach, 0, tile, direction, 0)
        at.depth += 1
        at.branches += 1
    return Stop.EXHAUSTED
