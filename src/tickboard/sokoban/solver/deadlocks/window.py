"""A small, fast search that proves a few boxes dead, and learns a pattern from them.

It looks at a window of cells round those boxes. All other boxes are taken away, and so is a box
that leaves the window. That only helps, so failure is a proof. No box ever stands outside, so each
outside area counts as one node beside the window's cells, and a set of nodes fits in one word.
"""

from enum import IntEnum
from typing import Annotated

from tickboard.core.intrinsics import popcount, trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.pcg import mix
from tickboard.core.records import I32, I64, U8, U16, U64, Array, i64, u64
from tickboard.sokoban.model.tessellation import COLUMNS
from tickboard.sokoban.solver.board import (
    BLOCKED,
    REACHED,
    WALL,
    Board,
    CellWords,
    beside,
    flood,
    pusher_of,
    room_needed,
)
from tickboard.sokoban.solver.deadlocks.patterns import MOST_BOXES, Patterns, learn

_NODES = 64
_MOST_CELLS = 54
_TRIALS = 2**15
_VISITED = 2**13
_END = 0


class Verdict(IntEnum):
    DEAD = 0
    OPEN = 1
    UNDECIDED = 2


class Shove:
    """Sets of nodes."""

    stand: U64
    room: U64
    """Where there must be no box."""
    target: U64
    """Empty if the box leaves the window."""
    pusher: U64


class Trial:
    boxes: U64
    pusher: U64
    unvisited: U64
    """An empty goal that neither a box nor the pusher has got to yet."""
    next: I64


class Window:
    margin: I64
    """How far from the boxes the window reaches into the pusher's region."""
    boxes: I64
    empty_goal: I64
    cells: Annotated[Array[U16], _NODES]
    """The boxes come first."""
    depths: Annotated[Array[U8], _NODES]
    everywhere: U64
    goals: U64
    adjacent: Annotated[Array[U64], _NODES]
    shove_counts: Annotated[Array[U8], _NODES]
    shoves: Annotated[Array[Shove], _NODES * COLUMNS]
    node: CellWords
    """Of each cell, from 1."""
    stamp: I64
    trial_count: I64
    heads: Annotated[Array[I32], MOST_BOXES + 2]
    tails: Annotated[Array[I32], MOST_BOXES + 2]
    """A queue of trials for each number of boxes."""
    trials: Annotated[Array[Trial], _TRIALS]
    visited: Annotated[Array[U64], _VISITED]


@nowrap_kernel.inline
def _bit(node: int) -> U64:
    return u64(1) << u64(node)


@nowrap_kernel.inline
def _at(window: Window, cell: int) -> U64:
    return u64(cell != WALL) << u64((i64(window.node[cell]) - 1) & (_NODES - 1))


@nowrap_kernel.inline
def _unmark(board: Board, window: Window) -> None:
    for cell in range(board.cells):
        window.node[cell] = 0
    window.node[WALL] = BLOCKED


@nowrap_kernel.inner
def _frame(board: Board, window: Window) -> int:
    """Number the window's cells, and then the areas outside. Returns how many cells it has."""
    _unmark(board, window)
    done, size = 0, window.boxes
    for box in range(size):
        window.node[window.cells[box]], window.depths[box] = box + 1, 0
    while done < size:
        for side in range(board.sides):
            cell = beside(board, window.cells[done], side)
            depth = window.depths[done] + i64(board.region[cell] == REACHED)
            near = depth <= window.margin and board.region[cell] != BLOCKED
            if window.node[cell] == 0 and size < _MOST_CELLS and near:
                window.cells[size], window.depths[size], window.node[cell] = cell, depth, size + 1
                size += 1
        done += 1
    nodes = size
    for cell in range(1, board.cells):
        if window.node[cell] == 0:
            nodes = min(nodes + 1, _NODES)  # areas past the last node share it, which only helps
            flood(board, window.node, cell, nodes)
    window.everywhere = ~u64(0) >> u64(_NODES - nodes)
    return size


@nowrap_kernel.inner
def _connect(board: Board, window: Window, size: int) -> None:
    for node in range(size, _NODES):
        window.adjacent[node] = 0
    inside, window.goals = _bit(size) - u64(1), u64(0)
    for node in range(size):
        cell, adjacent, count = i64(window.cells[node]), u64(0), 0
        window.goals |= u64(board.goal_kind[cell] != 0) << u64(node)
        for side in range(board.sides):
            stand, target, ahead = room_needed(board, cell, side, board.pulling != 0)
            shove = window.shoves[node * COLUMNS + count]
            shove.stand, shove.target = _at(window, stand), _at(window, target) & inside
            shove.room = shove.stand | _at(window, ahead)
            shove.pusher = _at(window, beside(board, target, side))
            count += (stand != WALL) & (ahead != WALL) & (board.live[target] >> side & 1)
            adjacent |= shove.stand
            if shove.stand & ~inside:
                window.adjacent[trailing_zeros(shove.stand)] |= _bit(node)
        window.adjacent[node], window.shove_counts[node] = adjacent, count
    board.effort += 16 * size


@nowrap_kernel.inline
def _reach(window: Window, boxes: U64, pusher: U64) -> U64:
    reach = edge = pusher
    while edge:
        around = u64(0)
        while edge:
            around |= window.adjacent[trailing_zeros(edge)]
            edge &= edge - u64(1)
        edge = around & ~(boxes | reach)
        reach |= edge
    return reach


@nowrap_kernel.inline
def _is_held(window: Window, node: int, held: U64) -> bool:
    for index in range(window.shove_counts[node]):
        if not window.shoves[node * COLUMNS + index].room & held:
            return False
    return True


@nowrap_kernel.inner
def _freezes(window: Window, boxes: U64, moved: U64) -> bool:
    held, before = boxes, u64(0)
    while held != before:
        if not held & ~window.goals or not _is_held(window, trailing_zeros(moved), held):
            return False
        before, left = held, held & ~moved
        while left:
            node = trailing_zeros(left)
            left &= left - u64(1)
            if not _is_held(window, node, held):
                held ^= _bit(node)
    return True


@nowrap_kernel.inline
def _queue(window: Window, boxes: U64, pusher: U64, unvisited: U64) -> None:
    index, count = window.trial_count, popcount(boxes)
    window.trial_count += 1
    trial = window.trials[index]
    trial.boxes, trial.pusher, trial.unvisited, trial.next = boxes, pusher, unvisited, _END
    if window.heads[count] == _END:
        window.heads[count] = index
    else:
        window.trials[window.tails[count]].next = index
    window.tails[count] = index


@nowrap_kernel.inline
def _without_loose(window: Window, boxes: U64, reach: U64) -> U64:
    """Take away the boxes that can leave at once, as no other move could be better."""
    left = boxes
    while left:
        node = trailing_zeros(left)
        left &= left - u64(1)
        for index in range(window.shove_counts[node]):
            shove = window.shoves[node * COLUMNS + index]
            leaves = (shove.target == 0) & (shove.stand & reach != 0) & (shove.room & boxes == 0)
            boxes &= ~(u64(leaves) << u64(node))
    return boxes


@nowrap_kernel.inline
def _branch(window: Window, boxes: U64, reach: U64, unvisited: U64) -> None:
    left = boxes
    while left:
        node = trailing_zeros(left)
        left &= left - u64(1)
        for index in range(window.shove_counts[node]):
            shove = window.shoves[node * COLUMNS + index]
            if (shove.stand & reach != 0) & (shove.room & boxes == 0):
                after = boxes ^ _bit(node) | shove.target
                if not _freezes(window, after, shove.target):
                    _queue(window, after, shove.pusher, unvisited)


@nowrap_kernel.inner
def _search(board: Board, window: Window, boxes: U64, goal: U64, budget: int) -> int:
    """Breadth first, but trials with fewer boxes come before all others."""
    most = fewest = popcount(boxes)
    for count in range(most + 1):
        window.heads[count] = _END
    window.stamp += 1
    window.trial_count = _END + 1
    _queue(window, boxes, _at(window, pusher_of(board)), goal)
    while fewest <= most:
        if window.heads[fewest] == _END:
            fewest += 1
            continue
        trial = window.trials[window.heads[fewest]]
        window.heads[fewest], boxes = trial.next, trial.boxes
        reach = _reach(window, boxes, trial.pusher)
        unvisited = trial.unvisited & ~(reach | boxes)
        board.effort += 8
        if boxes | reach == window.everywhere or not (boxes & ~window.goals | unvisited):
            return Verdict.OPEN
        key = mix(mix(mix(u64(window.stamp), boxes), reach), unvisited)
        at = i64(key >> u64(32)) % _VISITED
        if window.visited[at] == key:
            continue
        window.visited[at] = key
        budget -= 1
        board.effort += 4 * fewest
        if budget < 0 or window.trial_count + MOST_BOXES * COLUMNS > _TRIALS:
            return Verdict.UNDECIDED
        kept = _without_loose(window, boxes, reach)
        if kept == boxes:
            _branch(window, boxes, reach, unvisited)
        else:
            _queue(window, kept, reach | boxes ^ kept, unvisited)
            fewest = popcount(kept)
    return Verdict.DEAD


@nowrap_kernel.inner
def judge(board: Board, window: Window, patterns: Patterns, budget: int) -> int:
    """A `Verdict` on the window's boxes. If dead, those that it takes become a pattern."""
    _connect(board, window, _frame(board, window))
    boxes, goal = _bit(window.boxes) - u64(1), _at(window, window.empty_goal)
    verdict = _search(board, window, boxes, goal, budget)
    if verdict != Verdict.DEAD:
        return verdict
    if goal and _search(board, window, boxes, u64(0), budget) == Verdict.DEAD:
        goal = u64(0)
    for box in range(window.boxes - 1, -1, -1):
        if _search(board, window, boxes ^ _bit(box), goal, budget) == Verdict.DEAD:
            boxes ^= _bit(box)
    _unmark(board, window)
    size = 0
    for box in range(window.boxes):
        if boxes & _bit(box):
            window.cells[size], window.node[window.cells[box]] = window.cells[box], BLOCKED
            size += 1
    zone = flood(board, window.node, pusher_of(board), REACHED)
    learn(board, patterns, window.cells, size, window.empty_goal if goal else WALL, zone)
    return Verdict.DEAD
