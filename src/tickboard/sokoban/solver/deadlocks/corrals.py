"""Corrals: free cells that the pusher can't reach, with the boxes that fence them in.

All of this assumes one pusher, and labelled regions.
"""

from typing import Annotated

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, U8, U64, Array, i64, u64
from tickboard.sokoban.solver.board import (
    BLOCKED,
    CAPACITY,
    MAX_PIECES,
    REACHED,
    RETIRED,
    WALL,
    Board,
    CellWords,
    beside,
    is_free,
    piece_key,
    pusher_of,
)
from tickboard.sokoban.solver.deadlocks.patterns import MOST_BOXES, Patterns, is_known_dead
from tickboard.sokoban.solver.deadlocks.window import Verdict, Window, judge

_VERDICTS = 2**18
_OFTEN = 0xFF
_LOOKS = (0, 12, 100)
_BUDGETS = (1, 8, 50)
"""A corral that has been met so many times gets a closer look, with so many times the budget."""
_DEAD = -1
_NOT_PI = 1 << 30


class Corrals:
    stamp: I64
    size: I64
    merge_after: I64
    """A corral that is met so often is also judged together with those beyond it."""
    budget: I64
    """Positions that one deadlock search may try."""
    members: CellWords
    inside: Annotated[Array[I64], CAPACITY]
    """`stamp` on the members."""
    tested: Annotated[Array[I64], CAPACITY]
    urgent: Annotated[Array[U8], MAX_PIECES]
    """The boxes that may move next."""
    window: Window
    verdicts: Annotated[Array[U64], _VERDICTS]
    """The keys of corrals not proved dead. The last byte counts meetings."""


@nowrap_kernel.inline
def _begin(corrals: Corrals, cell: int) -> None:
    corrals.stamp += 1
    corrals.size, corrals.inside[WALL] = 0, corrals.stamp
    _absorb(corrals, cell)


@nowrap_kernel.inline
def _holds(corrals: Corrals, cell: int) -> bool:
    """Walls count as members."""
    return corrals.inside[cell] == corrals.stamp


@nowrap_kernel.inline
def _absorb(corrals: Corrals, cell: int) -> None:
    if not _holds(corrals, cell):
        corrals.inside[cell], corrals.members[corrals.size] = corrals.stamp, cell
        corrals.size += 1


@nowrap_kernel.inline
def _must_wait(board: Board, corrals: Corrals, behind: int, ahead: int, side: int) -> bool:
    """Whether a push can't be the first among the corral's boxes in any solution."""
    shut_out = _holds(corrals, behind) or (_holds(corrals, ahead) and not is_free(board, ahead))
    return shut_out or not board.live[ahead] >> side & 1


@nowrap_kernel.inner
def _inward_pushes(board: Board, corrals: Corrals, start: int) -> int:
    """How many ways there are into a PI-corral that needs work; otherwise `_NOT_PI`.

    The corral takes in whatever unreached cell or box spoils the test.
    """
    _begin(corrals, start)
    done, pushes, needs_work = 0, 0, False
    while done < corrals.size:
        cell = i64(corrals.members[done])
        done += 1
        board.effort += 1
        free = is_free(board, cell)
        needs_work |= free == (board.goal_kind[cell] != 0)
        for side in range(board.sides):
            behind, ahead = beside(board, cell, side), beside(board, cell, side ^ 1)
            if free:
                _absorb(corrals, behind)
            elif _must_wait(board, corrals, behind, ahead, side):
                continue
            elif board.region[behind] != REACHED:
                _absorb(corrals, behind)
            elif board.region[ahead] == REACHED:
                return _NOT_PI
            else:
                _absorb(corrals, ahead)
                pushes += is_free(board, ahead)
    return pushes if needs_work else _NOT_PI


@nowrap_kernel.inner
def choose_urgent(board: Board, corrals: Corrals, regions: int) -> None:
    """Mark the boxes of the PI-corral with the fewest pushes; without one, every box.

    This holds for pushes on squares, with untagged boxes.
    """
    fewest = _NOT_PI
    for box in range(board.boxes):
        corrals.urgent[box] = True
    for label in range(REACHED + 1, regions + 1):
        pushes = _inward_pushes(board, corrals, board.region_start[label])
        if pushes < fewest:
            fewest = pushes
            for box in range(board.boxes):
                corrals.urgent[box] = _holds(corrals, board.pieces[box] & ~RETIRED)


@nowrap_kernel.inner
def _gather(board: Board, corrals: Corrals, start: int, merged: bool) -> U64:
    """Put a corral's fence and the boxes that touch it in the window, and return their key.

    `merged` takes in the corrals beyond those too.
    """
    _begin(corrals, start)
    window, label = corrals.window, board.region[start]
    done, boxes, goal, key = 0, 0, WALL, piece_key(0, start)
    while done < corrals.size and boxes < MOST_BOXES:
        cell = i64(corrals.members[done])
        done += 1
        free, on_fence = is_free(board, cell), merged
        if free:
            goal = cell if board.goal_kind[cell] else goal
        else:
            window.cells[boxes] = cell
            boxes += 1
            key += piece_key(1, cell)
            for side in range(board.sides):
                on_fence |= board.region[beside(board, cell, side)] == label
        for side in range(board.sides if free or on_fence else 0):
            other = beside(board, cell, side)
            region = board.region[other]
            wanted = (region == BLOCKED) | (region != REACHED) & (free | merged)
            wanted &= not _holds(corrals, other)
            corrals.members[corrals.size] = other
            corrals.inside[other if wanted else WALL] = corrals.stamp
            corrals.size += wanted
    board.effort += 3 * done
    window.boxes, window.empty_goal = boxes, goal
    return key + piece_key(2, goal)


@nowrap_kernel.inner
def _meet(board: Board, corrals: Corrals, patterns: Patterns, key: U64) -> int:
    """How often what was just gathered has been met before; or `_DEAD`."""
    window, at, key = corrals.window, i64(key >> u64(32)) % _VERDICTS, key << u64(8)
    met = i64(corrals.verdicts[at] ^ key) if corrals.verdicts[at] ^ key <= u64(_OFTEN) else 0
    for look in range(len(_LOOKS)):
        if met != _LOOKS[look]:
            continue
        for box in range(window.boxes):
            if is_known_dead(board, patterns, window.cells[box], pusher_of(board), board.signature):
                return _DEAD
        window.margin = look // 2
        if judge(board, window, patterns, corrals.budget * _BUDGETS[look]) == Verdict.DEAD:
            return _DEAD
    corrals.verdicts[at] = key | u64(min(met + 1, _OFTEN))
    return met


@nowrap_kernel.inner
def corral_deadlock(
    board: Board, corrals: Corrals, patterns: Patterns, regions: int, moved: int
) -> bool:
    """Whether a corral near the box on `moved` can't be put right; for `WALL`, any corral."""
    corrals.stamp += 1
    near = corrals.stamp
    for side in range(board.sides):
        cell = beside(board, moved, side)
        for onward in range(board.sides):
            label = board.region[cell if is_free(board, cell) else beside(board, cell, onward)]
            corrals.tested[0 if label == BLOCKED else label] = near
    for label in range(REACHED + 1, regions + 1):
        if moved != WALL and corrals.tested[label] != near:
            continue
        start = board.region_start[label]
        met = _meet(board, corrals, patterns, _gather(board, corrals, start, False))
        if met >= corrals.merge_after:
            alone, key = corrals.window.boxes, _gather(board, corrals, start, True)
            met = _meet(board, corrals, patterns, key) if corrals.window.boxes > alone else met
        if met == _DEAD:
            return True
    return False
