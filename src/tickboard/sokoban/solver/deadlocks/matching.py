"""The cheapest pairing of boxes with goals, by the Hungarian method.

A pairing is never made afresh. It starts from an earlier one, best that of the position before,
and redoes only the boxes that differ.
"""

from typing import Annotated, Any, TypeAlias

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.memory import CACHE_LINE, prefetch
from tickboard.core.records import I32, I64, U64, Array, i64, u64
from tickboard.sokoban.solver.board import MAX_BOXES, RETIRED, WALL, Board, PieceWords
from tickboard.sokoban.solver.deadlocks.distances import FAR, Distances, row_of

IMPOSSIBLE = 1 << 50

_KEPT_PAIRS = 2**16
_MOST_KEPT = 2**14
_ENDLESS = 1 << 60

_Numbers: TypeAlias = Annotated[Array[I64], MAX_BOXES]


class Pair:
    """A goal's price, and its box with the cell where that stood: `WALL` if it has none."""

    price: I64
    box: I32
    cell: I32


class Matching:
    setting: U64
    """What the costs were: the table of distances, and whether they were weighed."""
    weighed: I64
    pairs: Annotated[Array[Pair], MAX_BOXES]
    goal_kinds: PieceWords
    goal_of: _Numbers
    slack: _Numbers
    via: _Numbers
    waiting: _Numbers
    kept_settings: Annotated[Array[U64], _MOST_KEPT]
    kept: Annotated[Array[Pair], _KEPT_PAIRS]


@nowrap_kernel.inline
def _cost(board: Board, distances: Distances, matching: Matching, box: int, goal: int) -> int:
    cell = i64(board.pieces[box])
    if cell & RETIRED:
        return 0 if board.goals[goal] == cell ^ RETIRED else IMPOSSIBLE
    pushes = i64(distances.pool[row_of(board, distances, cell) + goal])
    possible = (pushes != FAR) & (matching.goal_kinds[goal] == board.kinds[box])
    return pushes * matching.weighed if possible else IMPOSSIBLE


@nowrap_kernel.inline
def _net(board: Board, distances: Distances, matching: Matching, box: int, goal: int) -> int:
    return _cost(board, distances, matching, box, goal) - matching.pairs[goal].price


@nowrap_kernel.inner
def _assign(board: Board, distances: Distances, matching: Matching, box: int) -> bool:
    """Give a box a goal, along the cheapest chain of exchanges, if there is one."""
    count = left = board.boxes
    for goal in range(count):
        matching.slack[goal], matching.waiting[goal] = _ENDLESS, goal
    holder, base = box, 0
    while True:
        best = _ENDLESS * 4
        for index in range(left):
            goal = matching.waiting[index]
            slack, through = matching.slack[goal], _net(board, distances, matching, holder, goal)
            closer = base + through < slack
            matching.via[goal] = holder if closer else matching.via[goal]
            matching.slack[goal] = slack = min(slack, base + through)
            taken = i64(matching.pairs[goal].cell != WALL)  # a free goal wins a tie, and ends it
            best = min(best, slack << 11 | taken << 10 | index)
        board.effort += left + 2
        index, least, left = best & 1023, best >> 11, left - 1
        if least >= IMPOSSIBLE // 2:
            return False
        goal = matching.waiting[index]
        matching.waiting[index], matching.waiting[left] = matching.waiting[left], goal
        if matching.pairs[goal].cell == WALL:
            break
        holder = i64(matching.pairs[goal].box)
        base = least - _net(board, distances, matching, holder, goal)
    for index in range(left, count):
        passed = matching.waiting[index]
        matching.pairs[passed].price += matching.slack[passed] - least
    while goal >= 0:
        holder, pair = matching.via[goal], matching.pairs[goal]
        pair.box, pair.cell = holder, board.pieces[holder]
        matching.goal_of[holder], goal = goal, matching.goal_of[holder]
    return True


@nowrap_kernel.inner
def _cheapest(board: Board, distances: Distances, matching: Matching, box: int) -> int:
    best = _ENDLESS
    for goal in range(board.boxes):
        best = min(best, _net(board, distances, matching, box, goal))
    board.effort += board.boxes // 3
    return best


@nowrap_kernel.inner
def least_pushes(board: Board, distances: Distances, matching: Matching, weighed: bool) -> int:
    """The cost of the cheapest pairing, or `IMPOSSIBLE`. Unless `weighed`, 0 or that."""
    count, setting = board.boxes, distances.key + u64(weighed)
    same_costs, matching.setting, matching.weighed = matching.setting == setting, setting, weighed
    for box in range(count):
        matching.goal_of[box] = -1
    for goal in range(count):
        pair = matching.pairs[goal]
        box = i64(pair.box)
        holds = pair.cell == board.pieces[box]
        if holds and not same_costs:
            net = _net(board, distances, matching, box, goal)
            holds = net < IMPOSSIBLE // 2 and net == _cheapest(board, distances, matching, box)
        if holds:
            matching.goal_of[box] = goal
        else:
            pair.cell = WALL
    total = 0
    for box in range(count):
        if matching.goal_of[box] < 0 and not _assign(board, distances, matching, box):
            return IMPOSSIBLE
    for box in range(count):
        total += _cost(board, distances, matching, box, matching.goal_of[box])
    board.effort += 2 * count
    return total


@nowrap_kernel.inner
def least_change(board: Board, distances: Distances, matching: Matching, box: int, to: int) -> int:
    """A lower bound on how moving one box changes the last weighed `least_pushes`."""
    before = _net(board, distances, matching, box, matching.goal_of[box])
    origin, board.pieces[box] = board.pieces[box], to
    after = _cheapest(board, distances, matching, box)
    board.pieces[box] = origin
    return after - before


@nowrap_kernel.inline
def _shelf(board: Board, node: int) -> int:
    return node % min(_MOST_KEPT, _KEPT_PAIRS // board.boxes)


@nowrap_kernel.inner
def keep_pairing(board: Board, matching: Matching, node: int) -> None:
    shelf = _shelf(board, node)
    matching.kept_settings[shelf] = matching.setting
    for goal in range(board.boxes):
        matching.kept[shelf * board.boxes + goal] = matching.pairs[goal]


@nowrap_kernel.inline
def fetch_pairing(board: Board, matching: Matching, node: int) -> None:
    """Start to bring a node's pairing into the cache."""
    kept: Any = matching.kept
    first = _shelf(board, node) * board.boxes * kept.itemsize
    for at in range(first, first + board.boxes * kept.itemsize, CACHE_LINE):
        prefetch(kept.ctypes.data + u64(at))


@nowrap_kernel.inner
def recall_pairing(board: Board, matching: Matching, node: int) -> None:
    """A later node's may have taken its place, which is only a worse start."""
    shelf = _shelf(board, node)
    matching.setting = matching.kept_settings[shelf]
    for goal in range(board.boxes):
        matching.pairs[goal] = matching.kept[shelf * board.boxes + goal]
