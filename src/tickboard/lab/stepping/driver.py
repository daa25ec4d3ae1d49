"""The compiled driver, which steps a batch's rows on any game's kernels."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import borrowed
from tickboard.core.records import i64, u64
from tickboard.lab.rows import NO_STOP, NOBODY, Order, Pace, Rows, first_refused, next_seed
from tickboard.lab.stepping import shares, traffic
from tickboard.lab.stepping.shares import Counter, Counters


class Task(IntEnum):
    CHECK = 0
    """It stops at the flat index of an action that is illegal, or in real time unknown."""
    OBEY = 1
    """It stops at a row that needs more room."""


class Scratch(NamedTuple):
    """One thread's arguments for `Kernels.tick`, and its drafts of a row: see `traffic`."""

    moves: NDArray[np.int32]
    gained: NDArray[np.float32]
    observations: NDArray[Any]
    legal_mask: NDArray[np.bool_]


Driver = Callable[[Rows, Pace, Any, Scratch, Counters, int, int, int, int], int]
"""`(rows, pace, tables, scratch, counters, task, first, stop, count)`: do a task for these
rows, in so many shares, and say where it stopped. With no shares it is a helper, and takes the
caller's. After `NOT_YET`, the caller waits on with a count below zero."""


@cache
def driver(kernels: Kernels, together: bool) -> Driver:
    """With `together` each seat has an action and a view; without, the first seat to act has."""
    start, tick, to_act = kernels.start, kernels.tick, kernels.to_act
    look, look_back = _lookers(kernels, together)

    @kernel.pasted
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

    @kernel.pasted
    def obey(rows: Rows, tables: Any, pace: Pace, scratch: Scratch, order: int, row: int) -> bool:
        """Stopped for lack of room, it can be called again."""
        state, steps, stepping = rows.states[row], rows.steps[row], order >= Order.WAIT
        traffic.fetch_next(rows.states, row, 0)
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
            seed = u64(rows.actions[row, 0]) if order == Order.START else next_seed(rows.seeds[row])
            if start(state, tables, seed) == Status.NEEDS_ROOM:
                return False
            rows.seeds[row], steps = seed, 0
        rows.steps[row], rows.ticks_done[row] = steps, 0
        traffic.fetch_next(rows.states, row, 1)
        rows.live[row] = look(rows, tables, scratch, row) and steps < pace.max_steps
        return True

    @kernel.pasted
    def play_plainly(rows: Rows, tables: Any, pace: Pace, scratch: Scratch, row: int) -> bool:
        """Most of what `obey` does is one tick of a game that goes on. This does only that,
        measurably sooner, or else leaves the row for `obey` to finish."""
        state, moves, mover = rows.states[row], scratch.moves, rows.to_act[row, 0]
        for seat in range(len(moves)):
            moves[seat] = IDLE
        moves[mover] = rows.actions[row, 0]
        if tick(state, tables, moves, rows.rewards[row]) == Status.NEEDS_ROOM:
            return False
        steps = rows.steps[row] + 1
        if not to_act(state, tables) or steps >= pace.max_steps:
            rows.ticks_done[row] = 1
            return False
        rows.steps[row], rows.terminated[row], rows.truncated[row] = steps, False, False
        look(rows, tables, scratch, row)
        return True

    @kernel.pasted
    def drive(
        rows: Rows,
        tables: Any,
        pace: Pace,
        scratch: Scratch,
        task: int,
        first: int,
        stop: int,
    ) -> int:
        if task == Task.CHECK:
            asked, masks, turn_based = rows.actions, rows.legal_mask, pace.turn_based
            return first_refused(
                asked, masks, rows.to_act, rows.live, together, turn_based, first, stop
            )
        for row in range(first, stop):
            order = i64(rows.orders[row])
            if not together and order == Order.PLAY and rows.live[row] and not rows.ticks_done[row]:
                traffic.fetch_next(rows.states, row, 0)
                traffic.fetch_next(rows.states, row, 1)
                if play_plainly(rows, tables, pace, scratch, row):
                    order = Order.LEAVE.value
            if order != Order.LEAVE and not obey(rows, tables, pace, scratch, order, row):
                return row
            rows.orders[row] = Order.LEAVE.value
        return NO_STOP

    @kernel
    def drive_shares(
        rows: Rows,
        pace: Pace,
        tables: Any,
        scratch: Scratch,
        counters: Counters,
        task: int,
        first: int,
        stop: int,
        count: int,
    ) -> int:
        own_rows, own_tables, own_scratch = borrowed(rows), borrowed(tables), borrowed(scratch)
        if count > 0:
            shares.offer(counters, task, first, stop, count)
        while True:
            share = shares.claim(counters, count != 0)
            if share == shares.NOT_YET:
                return shares.NOT_YET
            if share == shares.NO_SHARE:
                return i64(counters[Counter.FIRST_STOP])
            low, high = shares.edge(counters, share), shares.edge(counters, share + 1)
            shared_task = counters[Counter.TASK]
            stopped_at = drive(own_rows, own_tables, pace, own_scratch, shared_task, low, high)
            shares.finish(counters, stopped_at)

    return drive_shares


def _lookers(kernels: Kernels, together: bool) -> tuple[Callable[..., bool], Callable[..., None]]:
    to_act, legal_mask, observe = kernels.to_act, kernels.legal_mask, kernels.observe

    @kernel.pasted
    def look_as_one(rows: Rows, tables: Any, scratch: Scratch, row: int) -> bool:
        """Fill in what the seat to act sees, and say whether there is one."""
        state = rows.states[row]
        acting: int = to_act(state, tables)
        seat = trailing_zeros(u64(acting)) if acting else 0
        rows.to_act[row, 0] = seat if acting else NOBODY
        observe(state, tables, seat, rows.observations[row, 0])
        legal_mask(state, tables, seat, rows.legal_mask[row, 0])
        return acting != 0

    @kernel.pasted
    def show_each(state: Any, tables: Any, observations: Any, masks: Any) -> None:
        for seat in range(len(masks)):
            observe(state, tables, seat, observations[seat])
            legal_mask(state, tables, seat, masks[seat])

    show = kernels.show_all or show_each

    @kernel.pasted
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

    @kernel.pasted
    def look_back(rows: Rows, tables: Any, row: int) -> None:
        """Keep the end of a game, as those who have just acted see it."""
        for view in range(rows.to_act.shape[1]):
            seat = view if together else max(0, rows.to_act[row, view])
            observe(rows.states[row], tables, seat, rows.final_observations[row, view])

    return look_as_all if together else look_as_one, look_back
