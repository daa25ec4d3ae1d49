"""Corrals: free cells that the pusher can't reach, with the boxes that fence them in.

All of this assumes one pusher, untagged boxes, and labelled regions.
"""

from enum import IntEnum
from typing import Annotated

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, U8, U16, U64, Array, i64, u64
from tickboard.sokoban.solver.board import (
    BLOCKED,
    CAPACITY,
    MAX_PIECES,
    REACHED,
    WALL,
    Board,
    CellWords,
    beside,
    clear,
    flood,
    is_free,
    lay_out,
    mark_obstacles,
    piece_key,
    pusher_of,
    shoved,
)
from tickboard.sokoban.solver.deadlocks.freeze import Frozen, freezes

_MOST_BOXES = 15
_BUDGET = 300
"""Positions that one deadlock search may try."""
_STACK = 4096
_VISITED = 2**12
_VERDICTS = 2**20
_NOT_PI = 1 << 30


class Verdict(IntEnum):
    UNTRIED = 0
    DEAD = 1
    OPEN = 2
    """Or not proved dead within the budget."""


class Trial:
    """A position with only a corral's boxes. A box that has been taken away is on `WALL`."""

    pusher: U16
    boxes: Annotated[Array[U16], _MOST_BOXES]


class Corrals:
    stamp: I64
    size: I64
    members: CellWords
    inside: Annotated[Array[I64], CAPACITY]
    """`stamp` on the members."""
    tested: Annotated[Array[I64], CAPACITY]
    urgent: Annotated[Array[U8], MAX_PIECES]
    """The boxes that may move next."""
    reach: CellWords
    depth: I64
    stack: Annotated[Array[Trial], _STACK]
    visited: Annotated[Array[U64], _VISITED]
    verdicts: Annotated[Array[U64], _VERDICTS]
    """A trial's key, with a `Verdict` as its last two bits."""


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
    """Mark the boxes of the PI-corral with the fewest pushes; without one, every box."""
    fewest = _NOT_PI
    for box in range(board.boxes):
        corrals.urgent[box] = True
    for label in range(REACHED + 1, regions + 1):
        pushes = _inward_pushes(board, corrals, board.region_start[label])
        if pushes < fewest:
            fewest = pushes
            for box in range(board.boxes):
                corrals.urgent[box] = _holds(corrals, board.pieces[box])


@nowrap_kernel.inner
def _gather(board: Board, corrals: Corrals, start: int, merged: bool) -> tuple[int, int]:
    """Make the first trial from a corral's fence and the boxes that touch it.

    `merged` takes in the corrals beyond those too. Returns the number of boxes, and an empty goal
    that must be got at, if no box is off its goal.
    """
    _begin(corrals, start)
    trial = corrals.stack[0]
    done, boxes, misplaced, empty_goal = 0, 0, False, WALL
    while done < corrals.size and boxes <= _MOST_BOXES:
        cell = i64(corrals.members[done])
        done += 1
        free, on_fence = is_free(board, cell), merged
        if free and board.goal_kind[cell]:
            empty_goal = cell
        for side in range(board.sides):
            on_fence |= board.region[beside(board, cell, side)] == board.region[start]
        for side in range(board.sides if free or on_fence else 0):
            other = beside(board, cell, side)
            if board.region[other] == BLOCKED or (
                board.region[other] != REACHED and (free or merged)
            ):
                _absorb(corrals, other)
        if not free:
            if boxes < _MOST_BOXES:
                trial.boxes[boxes] = cell
                misplaced |= board.goal_kind[cell] == 0
            boxes += 1
    board.effort += 2 * done
    trial.pusher = pusher_of(board)
    if boxes > _MOST_BOXES or not (misplaced or empty_goal):
        return 0, WALL
    return boxes, WALL if misplaced else empty_goal


@nowrap_kernel.inner
def _set_up(board: Board, corrals: Corrals, boxes: int, empty_goal: int) -> tuple[U64, bool]:
    """Lay out the top trial. Returns its key, and whether it has done what was needed."""
    trial = corrals.stack[corrals.depth]
    clear(board)
    for box in range(boxes):
        board.occupant[trial.boxes[box]] |= 1
    mark_obstacles(board, corrals.reach)
    least = flood(board, corrals.reach, trial.pusher, REACHED)[0]
    key, placed = piece_key(0, least) + piece_key(2, empty_goal), True
    for box in range(boxes):
        cell = i64(trial.boxes[box])
        if cell != WALL:
            key += piece_key(1, cell)
            placed &= board.goal_kind[cell] != 0
    return key >> u64(2) << u64(2), corrals.reach[empty_goal] != 0 if empty_goal else placed


@nowrap_kernel.inner
def _branch(board: Board, corrals: Corrals, frozen: Frozen, boxes: int) -> None:
    """Replace the top trial with its pushes. A box that leaves the corral is taken away."""
    first, parent = corrals.depth, corrals.stack[_STACK - 1]
    corrals.stack[_STACK - 1] = corrals.stack[first]
    for box in range(boxes):
        cell = i64(parent.boxes[box])
        for side in range(board.sides if cell != WALL else 0):
            target = shoved(board, cell, side, False)
            manned = corrals.reach[beside(board, cell, side)] == REACHED
            if not (manned and board.live[target] >> side & 1):
                continue
            if freezes(board, frozen, cell, target):
                continue
            leaves = not _holds(corrals, target)
            if leaves:  # the same position less a box, which is as good as any other child
                corrals.depth = first
            corrals.stack[corrals.depth] = parent
            child = corrals.stack[corrals.depth]
            child.pusher, child.boxes[box] = cell, WALL if leaves else target
            corrals.depth += 1
            if leaves:
                return


@nowrap_kernel.inline
def _verdict_at(key: U64) -> int:
    return i64(key >> u64(32)) % _VERDICTS


@nowrap_kernel.inner
def _try_to_open(board: Board, corrals: Corrals, frozen: Frozen, boxes: int, goal: int) -> bool:
    """Search the first trial, depth first. Taking boxes away only helps, so failure is a proof."""
    corrals.depth = 1
    root, verdict = u64(0), Verdict.DEAD
    for tried in range(_BUDGET + 1):
        if corrals.depth == 0:
            break
        corrals.depth -= 1
        key, done = _set_up(board, corrals, boxes, goal)
        root = root if tried else key
        known = corrals.verdicts[_verdict_at(key)] ^ key
        crowded = corrals.depth + boxes * board.sides >= _STACK - 1
        if done or known == u64(Verdict.OPEN.value) or crowded or tried == _BUDGET:
            verdict = Verdict.OPEN
            break
        visit, at = key + u64(corrals.stamp), i64(key >> u64(16)) % _VISITED
        if known != u64(Verdict.DEAD.value) and corrals.visited[at] != visit:
            corrals.visited[at] = visit
            _branch(board, corrals, frozen, boxes)
    corrals.verdicts[_verdict_at(root)] = root | u64(verdict.value)
    lay_out(board)
    return verdict == Verdict.OPEN


@nowrap_kernel.inner
def _is_dead(board: Board, corrals: Corrals, frozen: Frozen, start: int) -> bool:
    alone = 0
    for merged in (False, True):
        boxes, goal = _gather(board, corrals, start, merged)
        if boxes > alone and not _try_to_open(board, corrals, frozen, boxes, goal):
            return True
        alone = boxes
    return False


@nowrap_kernel.inner
def corral_deadlock(
    board: Board, corrals: Corrals, frozen: Frozen, regions: int, moved: int
) -> bool:
    """Whether a corral near the box on `moved` can't be put right; for `WALL`, any corral."""
    corrals.stamp += 1
    near = corrals.stamp
    for side in range(board.sides):
        cell = beside(board, moved, side)
        for onward in range(board.sides):
            label = board.region[cell if is_free(board, cell) else beside(board, cell, onward)]
            if label != BLOCKED:
                corrals.tested[label] = near
    for label in range(REACHED + 1, regions + 1):
        wanted = moved == WALL or corrals.tested[label] == near
        if wanted and _is_dead(board, corrals, frozen, board.region_start[label]):
            return True
    return False
