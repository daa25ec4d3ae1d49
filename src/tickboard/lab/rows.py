"""The arrays of a batch, and the driver that steps them on any game's kernels."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import kernel
from tickboard.core.memory import borrowed
from tickboard.core.pcg import mix
from tickboard.core.records import U64, Bytes, i64
from tickboard.lab import shares, traffic
from tickboard.lab.shares import NO_STOP, Counter, Counters
from tickboard.play.interpreted import INTERPRETED, inliner

NOBODY = -1


class Order(IntEnum):
    """What to do with a row."""

    LEAVE = 0
    LOOK = 1
    """Only fill in what its seats see."""
    START = 2
    RESTART = 3
    """Start with its next seed."""
    WAIT = 4
    """Count a step in which nothing happens."""
    PLAY = 5


class Task(IntEnum):
    CHECK = 0
    """It stops at the flat index of an action that is illegal, or in real time unknown."""
    OBEY = 1
    """It stops at a row that needs more room."""


class Rows(NamedTuple):
    """A game a row. A second axis of views holds the seat to act, or each seat in turn."""

    states: Any
    seeds: NDArray[np.uint64]
    steps: NDArray[np.int64]
    ticks_done: NDArray[np.int32]
    """Of the step under way, so that it can go on once the states have more room."""
    live: NDArray[np.bool_]
    orders: Bytes
    """Each becomes `LEAVE` once it is obeyed."""
    actions: NDArray[np.int64]
    observations: NDArray[Any]
    final_observations: NDArray[Any]
    legal_mask: NDArray[np.bool_]
    to_act: NDArray[Any]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Pace(NamedTuple):
    ticks_per_step: int
    max_steps: int
    autoreset: bool
    turn_based: bool


class Scratch(NamedTuple):
    """One thread's arguments for `Kernels.tick`, and its drafts of a row: see `traffic`."""

    moves: NDArray[np.int32]
    gained: NDArray[np.float32]
    observations: NDArray[Any]
    legal_mask: NDArray[np.bool_]


Driver = Callable[[Rows, Any, Pace, Scratch, Counters, int, int, int, int], int]
"""`(rows, tables, pace, scratch, counters, task, first, stop, count)`: do a task for these rows, in
so many shares, and say where it stopped. With no shares it is a helper, and takes the caller's."""


@kernel
def next_seed(seed: U64) -> U64:
    """The seed of the game that follows the one with this seed."""
    return mix(seed, 0)


@kernel
def first_seeds(seed: U64, seeds: NDArray[np.uint64]) -> None:
    for row in range(len(seeds)):
        seeds[row] = mix(mix(seed, 1), row)


@kernel
def first_seat(acting: int) -> int:
    seat = 0
    while acting >> seat and not acting >> seat & 1:
        seat += 1
    return seat


@cache
def driver(kernels: Kernels, together: bool) -> Driver:
    """With `together` each seat has an action and a view; without, the first seat to act has."""
    start, tick, to_act = kernels.start, kernels.tick, kernels.to_act
    inline = inliner(kernels)
    look, look_back = _lookers(kernels, together)
    fetch_next = (lambda *_: None) if kernels is INTERPRETED else traffic.fetch_next

    @inline
    def play(rows: Rows, tables: Any, pace: Pace, scratch: Scratch, row: int) -> bool:
        state, moves, gained = rows.states[row], scratch.moves, scratch.gained
        while rows.ticks_done[row] < pace.ticks_per_step and to_act(state, tables):
            for seat in range(len(moves)):
                acts = rows.to_act[row, seat] if together else rows.to_act[row, 0] == seat
                action = rows.actions[row, seat if together else 0]
                moves[seat] = action if acts and rows.ticks_done[row] == 0 else IDLE
            if tick(state, tables, moves, gained) == Status.NEEDS_ROOM:
                return False
            for seat in range(len(moves)):
                rows.rewards[row, seat] += gained[seat]
            rows.ticks_done[row] += 1
        return True

    @inline
    def obey(rows: Rows, tables: Any, pace: Pace, scratch: Scratch, order: int, row: int) -> bool:
        """Stopped for lack of room, it can be called again."""
        state, steps, stepping = rows.states[row], rows.steps[row], order >= Order.WAIT
        fetch_next(rows.states, row, 0)
        if rows.ticks_done[row] == 0:
            for seat in range(rows.rewards.shape[1]):
                rows.rewards[row, seat] = 0
        if stepping and rows.live[row]:
            if order == Order.PLAY and not play(rows, tables, pace, scratch, row):
                return False
            steps += 1
        over = stepping and to_act(state, tables) == 0
        cut_short = stepping and not over and steps >= pace.max_steps
        rows.terminated[row], rows.truncated[row] = over, cut_short
        if (over or cut_short) and (rows.live[row] or pace.autoreset):
            look_back(rows, tables, row)
            if pace.autoreset:
                order = Order.RESTART.value
        if Order.START <= order <= Order.RESTART:
            seed = rows.seeds[row] if order == Order.START else next_seed(rows.seeds[row])
            if start(state, tables, seed) == Status.NEEDS_ROOM:
                return False
            rows.seeds[row], steps = seed, 0
        rows.steps[row], rows.ticks_done[row] = steps, 0
        fetch_next(rows.states, row, 1)
        rows.live[row] = look(rows, tables, scratch, row) and steps < pace.max_steps
        return True

    @inline
    def check(rows: Rows, pace: Pace, first: int, stop: int) -> int:
        views, count = i64(rows.actions.shape[1] if together else 1), rows.legal_mask.shape[2]
        for row in range(first, stop):
            for view in range(views):
                action = rows.actions[row, view]
                needed = rows.to_act[row, view] != 0 if together else rows.live[row]
                if not pace.turn_based:
                    if not IDLE <= action < count:
                        return row * views + view
                elif needed and not (0 <= action < count and rows.legal_mask[row, view, action]):
                    return row * views + view
        return NO_STOP

    @inline
    def drive(
        rows: Rows, tables: Any, pace: Pace, scratch: Scratch, task: int, first: int, stop: int
    ) -> int:
        if task == Task.CHECK:
            return check(rows, pace, first, stop)
        for row in range(first, stop):
            order = rows.orders[row]
            if order != Order.LEAVE and not obey(rows, tables, pace, scratch, order, row):
                return row
            rows.orders[row] = Order.LEAVE.value
        return NO_STOP

    @kernel
    def drive_shares(
        rows: Rows,
        tables: Any,
        pace: Pace,
        scratch: Scratch,
        counters: Counters,
        task: int,
        first: int,
        stop: int,
        count: int,
    ) -> int:
        own_rows, own_tables, own_scratch = borrowed(rows), borrowed(tables), borrowed(scratch)
        if count:
            shares.offer(counters, task, first, stop, count)
        while True:
            share = shares.claim(counters, count > 0)
            if share == shares.NO_SHARE:
                return i64(counters[Counter.FIRST_STOP])
            low, high = shares.edge(counters, share), shares.edge(counters, share + 1)
            shared_task = counters[Counter.TASK]
            stopped_at = drive(own_rows, own_tables, pace, own_scratch, shared_task, low, high)
            shares.finish(counters, stopped_at)

    def drive_alone(
        rows: Rows, tables: Any, pace: Pace, scratch: Scratch, _: Counters, *work: int
    ) -> int:
        task, first, stop, _count = work
        return drive(rows, tables, pace, scratch, task, first, stop)

    return drive_alone if kernels is INTERPRETED else drive_shares


def _lookers(kernels: Kernels, together: bool) -> tuple[Callable[..., bool], Callable[..., None]]:
    to_act, legal_mask, observe = kernels.to_act, kernels.legal_mask, kernels.observe
    inline = inliner(kernels)

    @inline
    def look_as_one(rows: Rows, tables: Any, scratch: Scratch, row: int) -> bool:
        """Fill in what the seat to act sees, and say whether there is one."""
        state = rows.states[row]
        acting: int = to_act(state, tables)
        seat = first_seat(acting)
        rows.to_act[row, 0] = seat if acting else NOBODY
        observe(state, tables, seat, rows.observations[row, 0])
        legal_mask(state, tables, seat, rows.legal_mask[row, 0])
        return acting != 0

    @inline
    def show_each(state: Any, tables: Any, observations: Any, masks: Any) -> None:
        for seat in range(len(masks)):
            observe(state, tables, seat, observations[seat])
            legal_mask(state, tables, seat, masks[seat])

    show = kernels.show_all or show_each

    @inline
    def look_as_all(rows: Rows, tables: Any, scratch: Scratch, row: int) -> bool:
        acting: int = to_act(rows.states[row], tables)
        for seat in range(rows.to_act.shape[1]):
            rows.to_act[row, seat] = acting >> seat & 1
        drafted = len(scratch.observations) > 0
        observations = scratch.observations if drafted else rows.observations[row]
        masks = scratch.legal_mask if drafted else rows.legal_mask[row]
        show(rows.states[row], tables, observations, masks)
        if drafted:
            traffic.stream(rows.observations[row], observations)
            traffic.stream(rows.legal_mask[row], masks)
        return acting != 0

    @inline
    def look_back(rows: Rows, tables: Any, row: int) -> None:
        """Keep the end of a game, as those who have just acted see it."""
        for view in range(rows.to_act.shape[1]):
            seat = view if together else max(0, rows.to_act[row, view])
            observe(rows.states[row], tables, seat, rows.final_observations[row, view])

    return look_as_all if together else look_as_one, look_back
