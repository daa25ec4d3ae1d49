"""Simulations: walks down the tree, each played out on a copy of the game."""

import inspect
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import kernel
from tickboard.core.memory import borrowed
from tickboard.core.records import Bytes, u64
from tickboard.play.interpreted import INTERPRETED, inliner
from tickboard.play.search.senses import Work, senses_of
from tickboard.play.search.tree import begin, descend, draw, expand, find, finish, hold, progress

# In place of an action: the walk has been set aside, or has met the leaf of one that was.
_HELD, _BLOCKED = IDLE - 1, IDLE - 2


class Stop(IntEnum):
    """Why the driver came back."""

    PAUSED = 0
    """The simulations are done, or the ticks allowed for one call."""
    EVALUATE = 1
    TREE_FULL = 2
    STATE_FULL = 3
    BROKEN_RULES = 4
    """The game refused an action that it had listed, or listed none for a seat that is to act."""


class Task(NamedTuple):
    seat: int
    simulations: int
    horizon: int
    ticks_per_call: int


Driver = Callable[[Bytes, Any, Any, Work, Task], int]
"""`(tree, root, tables, work, task) -> Stop`"""


@kernel
def _stop_for(no_action: int) -> int:
    if no_action == IDLE:
        return Stop.BROKEN_RULES.value
    return Stop.EVALUATE.value if no_action == _BLOCKED else Stop.PAUSED.value


@cache
def driver(kernels: Kernels) -> Driver:
    tick = kernel.inline(inspect.unwrap(kernels.tick)) if kernels.short_tick else kernels.tick
    to_act, legal_mask, observe = kernels.to_act, kernels.legal_mask, kernels.observe
    deal, sight, pick, judge = senses_of(kernels)
    inline = inliner(kernels)

    @inline
    def choose(tree: Bytes, tables: Any, work: Work, seat: int, root: bool) -> tuple[int, bool]:
        """A seat's action from the tree, and whether the walk leaves the tree with it."""
        node, known, judged = find(tree, seat, u64(0) if root else sight(work, tables, seat))
        if not known:
            legal_mask(work.state, tables, seat, work.mask)
            if not expand(tree, node, seat, work.mask):
                return IDLE, True
        if judged or not len(work.seats):  # nothing is ever held without an evaluator
            return descend(tree, node)
        if known:
            return _BLOCKED, True
        walk = progress(tree)[1]
        work.seats[walk] = seat
        observe(work.state, tables, seat, work.observations[walk])
        for action in range(len(work.mask)):
            work.masks[walk, action] = work.mask[action]
        hold(tree, node)
        return _HELD, True

    @inline
    def simulate(tree: Bytes, tables: Any, work: Work, task: Task, walk: int) -> tuple[int, int]:
        """Play one walk: why to stop, if at all, and the ticks that it took."""
        state, moves, totals, seats = work.state, work.moves, work.totals[walk], len(work.moves)
        for seat in range(seats):
            totals[seat] = 0
        ticks, in_tree = 0, True
        while ticks < task.horizon:
            acting = to_act(state, tables)
            if not acting:
                break
            rolling, seat = not in_tree, task.seat  # the searcher first, so its node is the root
            for _ in range(seats):
                action = IDLE
                if acting >> seat & 1:
                    if rolling:
                        action = pick(work, tables, seat, draw(tree))
                    else:
                        is_root = ticks == 0 and seat == task.seat
                        action, leaves = choose(tree, tables, work, seat, is_root)
                        in_tree = in_tree and not leaves
                    if action < 0:
                        return _stop_for(action), ticks
                moves[seat] = action
                seat = seat + 1 if seat + 1 < seats else 0
            status = tick(state, tables, moves, work.gained)
            if status != Status.OK:
                stop = Stop.STATE_FULL if status == Status.NEEDS_ROOM else Stop.BROKEN_RULES
                return stop.value, ticks
            for seat in range(seats):
                totals[seat] += work.gained[seat]
            ticks += 1
        judge(work, totals)
        finish(tree, totals)
        return Stop.PAUSED.value, ticks

    @inline
    def drive(tree: Bytes, root: Any, tables: Any, work: Work, task: Task) -> int:
        ticks_left = task.ticks_per_call
        while True:
            done, held = progress(tree)
            if held and (held == len(work.seats) or done + held >= task.simulations):
                return Stop.EVALUATE.value
            if done >= task.simulations or ticks_left <= 0:
                return Stop.PAUSED.value
            if not begin(tree, len(work.mask)):
                return Stop.TREE_FULL.value
            deal(work, root, tables, task.seat, draw(tree))
            stop, ticks = simulate(tree, tables, work, task, held)
            if stop != Stop.PAUSED:
                return stop
            ticks_left -= ticks + 1

    @kernel
    def enter(tree: Bytes, root: Any, tables: Any, work: Work, task: Task) -> int:
        return drive(borrowed(tree), borrowed(root), borrowed(tables), borrowed(work), task)

    return drive if kernels is INTERPRETED else enter
