"""Simulations: walks down the trees, each played out on a copy of the game."""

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
from tickboard.play.search.senses import NO_PLAYOUT, STUCK, Work, senses_of
from tickboard.play.search.walks import (
    Leaves,
    begin,
    descend,
    draw,
    expand,
    find,
    finish,
    hold,
    progress,
)

# In place of an action: the walk has been set aside, or has met the leaf of one that was.
_HELD, _BLOCKED = IDLE - 1, IDLE - 2
_NO_LEAF = -1


class Stop(IntEnum):
    """Why the driver came back."""

    PAUSED = 0
    """The ticks allowed for one call are used up."""
    WAITING = 1
    """Each tree is done, or waits for the evaluator."""
    TREE_FULL = 2
    STATE_FULL = 3
    BROKEN_RULES = 4
    """The game refused an action that it had listed, or listed none for a seat that is to act."""


class Task(NamedTuple):
    horizon: int
    ticks_per_call: int
    views: int
    """How many trees each root has."""
    walks: int
    """How many of a tree's can wait for the evaluator; none without one."""
    public: bool
    by_scores: bool


Driver = Callable[[Bytes, Any, Any, Work, Leaves, Task, int, int], tuple[int, int]]
"""`(forest, roots, tables, work, leaves, task, first, stop)`: a `Stop`, and the tree it came at."""


@kernel
def _stop_for(no_action: int) -> int:
    if no_action == IDLE:
        return Stop.BROKEN_RULES.value
    return Stop.WAITING.value if no_action == _BLOCKED else Stop.PAUSED.value


@cache
def driver(kernels: Kernels) -> Driver:
    tick = kernel.inline(inspect.unwrap(kernels.tick)) if kernels.short_tick else kernels.tick
    to_act, legal_mask, observe = kernels.to_act, kernels.legal_mask, kernels.observe
    deal, sight, pick, play_out, score = senses_of(kernels)
    inline = inliner(kernels)

    @inline
    def choose(
        tree: Bytes,
        tables: Any,
        work: Work,
        leaves: Leaves,
        leaf: int,
        seat: int,
        place: tuple[bool, bool, bool],
    ) -> tuple[int, bool]:
        """A seat's action from the tree, and whether the walk leaves the tree with it."""
        is_public, is_root, opens_turn = place
        seen = u64(0) if is_public or is_root else sight(work, tables, seat)
        node, known, judged = find(tree, seat, seen, opens_turn)
        if not known or (is_root and not is_public):
            mask = work.mask if known or leaf == _NO_LEAF else leaves.masks[leaf]
            legal_mask(work.state, tables, seat, mask)
            if not known and not expand(tree, node, seat, mask):
                return IDLE, True
        if judged or leaf == _NO_LEAF:
            action, is_last = descend(tree, node)
            # Only here does a node's key not vouch for its actions, which a tick may trust.
            return action if is_public or not is_root or work.mask[action] else IDLE, is_last
        if known:
            return _BLOCKED, True
        observe(work.state, tables, seat, leaves.observations[leaf])
        for each in range(len(work.totals)):
            leaves.totals[leaf, each] = work.totals[each]
        hold(tree, node)
        return _HELD, True

    @inline
    def simulate(
        tree: Bytes, tables: Any, work: Work, leaves: Leaves, task: Task, leaf: int, searcher: int
    ) -> tuple[int, int]:
        """Play one walk: why to stop, if at all, and the ticks that it took."""
        state, moves, totals, seats = work.state, work.moves, work.totals, len(work.moves)
        for seat in range(seats):
            totals[seat] = 0
        ticks, in_tree = 0, True
        while ticks < task.horizon:
            acting = to_act(state, tables)
            if not acting:
                break
            if not in_tree:
                played = play_out(work, tables, tree, searcher, task.horizon - ticks)
                if played == STUCK:
                    return Stop.BROKEN_RULES.value, ticks
                if played != NO_PLAYOUT:
                    ticks += played
                    break
            rolling, opens_turn, seat = not in_tree, True, searcher  # so its node is the root
            for _ in range(seats):
                action = IDLE
                if acting >> seat & 1:
                    if rolling:
                        action = pick(work, tables, seat, draw(tree))
                    else:
                        place = task.public, ticks == 0 and seat == searcher, opens_turn
                        action, is_last = choose(tree, tables, work, leaves, leaf, seat, place)
                        in_tree, opens_turn = in_tree and not is_last, False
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
        if task.by_scores:  # rewards leave out the points that were scored before the root
            score(state, tables, totals)
        finish(tree, totals)
        return Stop.PAUSED.value, ticks

    @inline
    def drive(
        forest: Bytes,
        roots: Any,
        tables: Any,
        work: Work,
        leaves: Leaves,
        task: Task,
        first: int,
        stop: int,
    ) -> tuple[int, int]:
        ticks_left = task.ticks_per_call
        for index in range(first, stop):
            tree, root = forest[index], roots[index // task.views]
            while True:
                left, held = progress(tree)
                if left <= 0 or (held and held == task.walks):
                    break
                if ticks_left <= 0:
                    return Stop.PAUSED.value, index
                searcher = begin(tree)
                if searcher < 0:
                    return Stop.TREE_FULL.value, index
                deal(work, root, tables, searcher, draw(tree))
                if not to_act(work.state, tables) >> searcher & 1:
                    return Stop.BROKEN_RULES.value, index
                leaf = index * task.walks + held if task.walks else _NO_LEAF
                reason, ticks = simulate(tree, tables, work, leaves, task, leaf, searcher)
                if reason == Stop.WAITING:
                    break
                if reason != Stop.PAUSED:
                    return reason, index
                ticks_left -= ticks + 1
        return Stop.WAITING.value, stop

    @kernel
    def enter(
        forest: Bytes,
        roots: Any,
        tables: Any,
        work: Work,
        leaves: Leaves,
        task: Task,
        first: int,
        stop: int,
    ) -> tuple[int, int]:
        own = borrowed((forest, roots, tables, work, leaves))
        return drive(own[0], own[1], own[2], own[3], own[4], task, first, stop)

    return drive if kernels is INTERPRETED else enter
