"""Dijkstra's search among the positions that are near a stretch of a known solution.

A position is the boxes and the pusher's very cell, just after a push. It is near if, for some step
of the stretch, only a few of its boxes stand where none stood at that step. Each cell has a bit
for every step, so that is counted for 64 steps at once.
"""

from typing import Annotated

from tickboard.core.intrinsics import leading_zeros, trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I32, I64, U64, Array, i64, layout, u64
from tickboard.sokoban.solver.board import (
    BLOCKED,
    CAPACITY,
    WALL,
    Board,
    CellWords,
    beside,
    is_packed,
    lay_out,
    mark_obstacles,
    move_box,
    piece_key,
    pusher_of,
    shoved,
    survey_boxes,
)
from tickboard.sokoban.solver.deadlocks.freeze import roomy_sides
from tickboard.sokoban.solver.deadlocks.workspace import Workspace, is_fatal
from tickboard.sokoban.solver.search.tree import (
    LOW_HALF,
    NONE,
    Move,
    Progress,
    Tree,
    file_node,
    first_slot,
    load_position,
    merge,
    new_move,
    next_slot,
    recycle,
    store_position,
)

FIRST = 1 << 32
"""In a cost, the unit of what counts first. What breaks ties counts in ones."""
MOST_STRAYS = 6
ANY = MOST_STRAYS + 1
"""As a number of strays: every position is near."""

_SHORT_WALK = 4
_WORDS = 16
MOST_PUSHES = 64 * _WORDS - 1
"""In one stretch."""


class Vicinity:
    walk_cost: I64
    push_cost: I64
    usual_cost: I64
    """Of a push with its share of the walking."""
    strays: I64
    """How many boxes may differ."""
    slack: I64
    """How far a position's cost may fall behind that of the step that it is most like."""
    is_last: I64
    """Whether the stretch ends the solution, so that any way to finish will do."""
    last_cell: I64
    """Where the pusher must finish; `WALL` for anywhere."""
    pushes: I64
    heap: I64
    gain: I64
    best_node: I64
    best_step: I64
    """The best short cut so far: what it saves, where it ends, and the step that equals that."""
    furthest: I64
    """The last step that has been reached."""
    costs: Annotated[Array[I64], MOST_PUSHES + 1]
    needed: Annotated[Array[I64], MOST_PUSHES + 1]
    keys: Annotated[Array[U64], MOST_PUSHES + 1]
    """Of each step. Step 0 is the start."""
    within: Annotated[Array[U64], (MOST_STRAYS + 3) * _WORDS]
    """Row `k`: the steps from which the position at hand has fewer than `k` strays."""
    nearest: Annotated[Array[I32], CAPACITY]
    """A lone box's pushes to a goal."""
    walks: CellWords
    """The pusher's steps to each cell, from 1."""
    boxed: Annotated[Array[U64], CAPACITY * _WORDS]
    """For each cell, the steps with a box there."""


VICINITY = layout(Vicinity)


@nowrap_kernel.inner
def _walk(board: Board, walks: Array[int], furthest: int) -> None:
    mark_obstacles(board, walks)
    board.queue[0], walks[pusher_of(board)] = pusher_of(board), 1
    done, found = 0, 1
    while done < found and walks[board.queue[done]] <= furthest:
        cell = i64(board.queue[done])
        done += 1
        onward = walks[cell] + 1
        for side in range(board.sides):
            other = beside(board, cell, side)
            mark = walks[other]
            walks[other], board.queue[found] = mark or onward, other
            found += mark == 0
    board.effort += 2 * found


@nowrap_kernel.inline
def _cost_of_walk(vicinity: Vicinity, cell: int) -> int:
    """Negative if there is no way."""
    walks = i64(vicinity.walks[cell])
    return -1 if walks == BLOCKED else (walks - 1) * vicinity.walk_cost


@nowrap_kernel.inline
def _cost_to_finish(vicinity: Vicinity) -> int:
    return 0 if vicinity.last_cell == WALL else _cost_of_walk(vicinity, vicinity.last_cell)


@nowrap_kernel.inline
def _push(board: Board, box: int, side: int) -> None:
    origin = i64(board.pieces[box])
    move_box(board, box, beside(board, origin, side ^ 1))
    board.pieces[board.boxes] = origin


@nowrap_kernel
def chart(
    workspace: Array[Workspace], vicinities: Array[Vicinity], origins: Array[int], sides: Array[int]
) -> None:
    """Play a stretch of pushes from the board's pieces, and note each step."""
    board, vicinity, cost = workspace[0].board, vicinities[0], 0
    vicinity.pushes = len(origins)
    for index in range(board.cells * _WORDS):
        vicinity.boxed[index] = 0
    lay_out(board)
    for step in range(len(origins) + 1):
        _walk(board, vicinity.walks, CAPACITY)
        vicinity.costs[step], vicinity.needed[step] = cost, _pushes_needed(board, vicinity)
        vicinity.keys[step] = survey_boxes(board) + piece_key(0, pusher_of(board))
        moved = -1
        for box in range(board.boxes):
            vicinity.boxed[board.pieces[box] * _WORDS + (step >> 6)] |= u64(1) << u64(step & 63)
            if step < len(origins) and board.pieces[box] == origins[step]:
                moved = box
        if moved >= 0:
            cost += _cost_of_walk(vicinity, beside(board, origins[step], sides[step]))
            cost += vicinity.push_cost
            _push(board, moved, sides[step])
    if vicinity.is_last:
        vicinity.costs[len(origins)] += _cost_to_finish(vicinity)


@nowrap_kernel.inner
def _count_strays(board: Board, vicinity: Vicinity) -> int:
    """Fill in `within`, and return the last of the steps with the fewest strays, or -1."""
    rows, words = 2 if vicinity.strays == ANY else vicinity.strays + 3, (vicinity.pushes >> 6) + 1
    for word in range(words):
        for row in range(1, rows):
            vicinity.within[row * _WORDS + word] = ~u64(0) >> u64(
                max(0, 64 * word + 63 - vicinity.pushes)
            )
    for box in range(board.boxes):
        at = board.pieces[box] * _WORDS
        for row in range(rows - 1, 0, -1):
            for word in range(_WORDS):
                fewer = vicinity.within[(row - 1) * _WORDS + word]
                vicinity.within[row * _WORDS + word] &= vicinity.boxed[at + word] | fewer
    board.effort += board.boxes * rows
    for row in range(1, rows):
        for word in range(words - 1, -1, -1):
            steps = vicinity.within[row * _WORDS + word]
            if steps:
                return 64 * word + 63 - i64(leading_zeros(steps))
    return -1


@nowrap_kernel.inner
def _likest_step(vicinity: Vicinity, origin: int, target: int) -> int:
    """What `_count_strays` would give after a push; -1 if it would leave too many strays."""
    for row in range(0, (vicinity.strays + 1) * _WORDS, _WORDS):
        for word in range(vicinity.pushes >> 6, -1, -1):
            was_stray = ~vicinity.boxed[origin * _WORDS + word]
            is_home = vicinity.boxed[target * _WORDS + word]
            steps = vicinity.within[row + word]
            steps |= vicinity.within[row + _WORDS + word] & (was_stray | is_home)
            steps |= vicinity.within[row + 2 * _WORDS + word] & was_stray & is_home
            if steps:
                return 64 * word + 63 - i64(leading_zeros(steps))
    return -1


@nowrap_kernel.inline
def _leeway(vicinity: Vicinity, step: int, cost: int, needed: int) -> int:
    """The slack that is left to a position which is like a step."""
    lag = cost + vicinity.gain - vicinity.costs[min(step + 1, vicinity.pushes)]
    return vicinity.slack - lag - (needed - vicinity.needed[step]) * vicinity.usual_cost


@nowrap_kernel.inline
def _stays_near(vicinity: Vicinity, origin: int, target: int, cost: int, needed: int) -> bool:
    if vicinity.strays == ANY:
        return True
    step = _likest_step(vicinity, origin, target)
    if step < 0:
        return False
    return _leeway(vicinity, step, cost, needed) >= 0


@nowrap_kernel.inline
def _longest_walk(vicinity: Vicinity, step: int, cost: int, needed: int) -> int:
    """That could leave a position near, or about that."""
    if vicinity.strays == ANY or needed == 0:
        return CAPACITY
    leeway = _leeway(vicinity, min(step + 1, vicinity.pushes), cost, needed - 1)
    return max(_SHORT_WALK, leeway // vicinity.walk_cost)


@nowrap_kernel.inline
def _pushes_needed(board: Board, vicinity: Vicinity) -> int:
    needed = 0
    for box in range(board.boxes):
        needed += vicinity.nearest[board.pieces[box]]
    return needed


@nowrap_kernel.inline
def _note(vicinity: Vicinity, node: int, step: int, cost: int) -> None:
    vicinity.furthest = max(vicinity.furthest, step)
    if vicinity.costs[step] - cost > vicinity.gain:
        vicinity.gain, vicinity.best_node, vicinity.best_step = (
            vicinity.costs[step] - cost,
            node,
            step,
        )


@nowrap_kernel.inner
def _settle(board: Board, tree: Tree, move: Move) -> int:
    """Make a move and record its position, unless that has been reached before: then `NONE`."""
    box, parent, counts = i64(move.box), tree.nodes[move.node], tree.counts[0]
    row = i64(move.node) * (board.boxes + 1)
    origin, pusher = i64(tree.pieces[row + box]), i64(tree.pieces[row + board.boxes])
    key = parent.key + piece_key(board.kinds[box], move.target) + piece_key(0, origin)
    key -= piece_key(board.kinds[box], origin) + piece_key(0, pusher)
    slot = first_slot(tree.table, key)
    while tree.table[slot]:
        if (
            tree.table[slot] ^ key <= LOW_HALF
            and tree.nodes[tree.table[slot] & LOW_HALF].key == key
        ):
            return NONE
        slot = next_slot(tree.table, slot)
    load_position(tree, move.node, board)
    _push(board, box, move.side)
    index = counts.nodes
    counts.nodes += 1
    node = tree.nodes[index]
    node.key, node.parent, node.origin, node.side = key, move.node, origin, move.side
    store_position(tree, index, board)
    file_node(tree, index)
    return index


@nowrap_kernel.inner
def _expand(work: Workspace, vicinity: Vicinity, tree: Tree, move: Move) -> None:
    """Queue the pushes of `move.node`, which is on the board. `move` is used as scratch."""
    board, cost, last = work.board, move.priority, vicinity.pushes
    step, pushed = _count_strays(board, vicinity), tree.nodes[move.node].origin != WALL
    needed, heap = _pushes_needed(board, vicinity), NONE
    _walk(board, vicinity.walks, _longest_walk(vicinity, step, cost, needed))
    if vicinity.is_last and pushed and is_packed(board):
        if _cost_to_finish(vicinity) >= 0:
            _note(vicinity, move.node, last, cost + _cost_to_finish(vicinity))
    elif step > 0 and vicinity.keys[step] == tree.nodes[move.node].key:
        _note(vicinity, move.node, step, cost)
    for box in range(board.boxes):
        origin, sides = i64(board.pieces[box]), 0
        for side in range(board.sides):
            walks = vicinity.walks[beside(board, origin, side)]
            sides |= i64((walks != 0) & (walks != BLOCKED)) << side
        sides = sides and sides & roomy_sides(board, origin)
        while sides:
            side = trailing_zeros(u64(sides))
            sides &= sides - 1
            walk = _cost_of_walk(vicinity, beside(board, origin, side))
            target = shoved(board, origin, side, False)
            left = needed + vicinity.nearest[target] - vicinity.nearest[origin]
            move.priority = cost + walk + vicinity.push_cost
            least = move.priority + left * vicinity.is_last * vicinity.push_cost
            if least >= vicinity.costs[last] - vicinity.gain:
                continue
            if not _stays_near(vicinity, origin, target, move.priority, left):
                continue
            if not is_fatal(work, origin, target, side):
                move.box, move.target, move.side = box, target, side
                heap = merge(tree.moves, heap, new_move(tree, move))
    vicinity.heap = merge(tree.moves, vicinity.heap, heap)
    board.effort += 10 * board.boxes


@nowrap_kernel
def explore(
    workspace: Array[Workspace],
    vicinities: Array[Vicinity],
    tree: Tree,
    moves_a_visit: int,
    effort: int,
    most_expanded: int,
) -> int:
    """Search until so much effort is spent, or so many nodes are expanded in all."""
    work, vicinity, counts = workspace[0], vicinities[0], tree.counts[0]
    board, work.board.effort = work.board, 0
    while board.effort < effort and counts.expanded < most_expanded:
        if counts.nodes == len(tree.nodes) or counts.moves + moves_a_visit > len(tree.moves):
            return Progress.NEEDS_ROOM
        index = vicinity.heap
        if index == NONE:
            return Progress.EXHAUSTED
        move = tree.moves[index]
        vicinity.heap = merge(tree.moves, move.left, move.right)
        if move.target == WALL:  # the root, which isn't filed: a level may end as it began
            load_position(tree, move.node, board)
            tree.nodes[move.node].key = vicinity.keys[0]
        else:
            move.node = _settle(board, tree, move)
        if move.node != NONE:
            counts.expanded += 1
            _expand(work, vicinity, tree, move)
        recycle(tree, index)
        board.effort += 30
    return Progress.PAUSED
