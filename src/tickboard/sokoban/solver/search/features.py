"""Scoring every macro move of a position by the features of the position it leads to."""

from typing import Annotated

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I32, I64, U8, U16, Array, i64, layout
from tickboard.sokoban.model.tessellation import COLUMNS
from tickboard.sokoban.solver.board import (
    BLOCKED,
    MAX_BOXES,
    REACHED,
    RETIRED,
    WALL,
    Board,
    CellBytes,
    CellWords,
    beside,
    clear,
    is_free,
    manned_sides,
    shoved,
)
from tickboard.sokoban.solver.deadlocks.freeze import freezes
from tickboard.sokoban.solver.deadlocks.workspace import Workspace
from tickboard.sokoban.solver.macros import find_cuts, list_macro_moves, trace_back, worth_reached
from tickboard.sokoban.solver.search.strategy import Packing, StepWords, Strategy, Team

MAX_HOTSPOT_CELLS = 1024
_MOST_LONG_MOVES = 20_000  # past that only single pushes are listed, which lose no solution
MAX_OPTIONS = _MOST_LONG_MOVES + MAX_BOXES * COLUMNS


class Option:
    """A move, and the features after it."""

    rank: I64
    packed: I32
    regions: I32
    out_of_plan: I32
    doorways: I32
    """Boxes that stand in the links between rooms."""
    hotspots: I32
    """Pairs of boxes in which one keeps the other from every goal."""
    access: I32
    """Pushes that the pusher can get at; for a planner, the starting cells that the box can."""
    distance: I32
    box: U16
    target: U16
    side: U8
    dropped: U8
    weight: U8
    """What the move adds to a node's cost."""
    is_long: U8
    """Whether it has several pushes."""


class Features:
    now: Option
    count: I64
    doorway: CellBytes
    x: CellWords
    y: CellWords
    heat: CellWords
    """For each cell, the hotspot pairs that a box there would be part of."""
    late: StepWords
    """For each step, the boxes whose deadline is no later."""
    completes: CellWords
    """The steps achieved if the box in hand came to this cell, where that is a gain."""
    options: Annotated[Array[Option], MAX_OPTIONS]
    hinders: Annotated[Array[U8], MAX_HOTSPOT_CELLS**2]


FEATURES = layout(Features)


@nowrap_kernel.inner
def find_hotspots(board: Board, features: Features) -> None:
    cells = board.cells
    clear(board)
    for blocker in range(1, cells):
        if board.live[blocker] == 0 or board.goal_kind[blocker]:
            continue
        board.occupant[blocker] = BLOCKED
        find_cuts(board, WALL)
        trace_back(board, board.goals, 0, board.boxes)
        board.occupant[blocker] = 0
        for index in range(board.stop_count):
            board.region[board.stops[index].cell] = blocker
        for cell in range(1, cells):
            if board.live[cell] and board.region[cell] != blocker and cell != blocker:
                features.hinders[blocker * cells + cell] += 1
                features.hinders[cell * cells + blocker] += 1


@nowrap_kernel.inline
def _hinders(board: Board, features: Features, first: int, second: int) -> int:
    if board.cells > MAX_HOTSPOT_CELLS:
        return 0
    return i64(features.hinders[first * board.cells + second])


@nowrap_kernel.inner
def _steps_achieved(board: Board, packing: Packing, features: Features) -> int:
    """The last step whose cells all hold boxes. It also fills in `completes`."""
    for cell in range(board.cells):
        features.completes[cell] = 0
    achieved, missing, missing_cell = 0, 0, WALL
    for step in range(packing.steps):
        filled, cleared = i64(packing.fills[step]), i64(packing.clears[step])
        missing += i64(is_free(board, filled)) - i64(is_free(board, cleared))
        missing_cell ^= filled * is_free(board, filled) ^ cleared * is_free(board, cleared)
        if missing == 0:
            achieved = step + 1
        elif missing == 1:  # so the exclusive-or of the missing cells is that one
            features.completes[missing_cell] = step + 1
    return achieved


@nowrap_kernel.inline
def _out_of_plan(packing: Packing, features: Features, steps: int, origin: int, target: int) -> int:
    horizon = packing.horizon[steps]
    change = i64(packing.deadline[target] <= horizon) - i64(packing.deadline[origin] <= horizon)
    return i64(features.late[horizon]) - i64(packing.excused[steps]) + change


@nowrap_kernel.inner
def _measure(work: Workspace, strategy: Strategy, features: Features) -> int:
    """The features of the position itself. Returns the packing order's share of `packed`."""
    board, packing, now = work.board, strategy.packing, features.now
    for cell in range(board.cells):
        features.heat[cell] = board.worth[cell] = 0
    for step in range(packing.steps + 2):
        features.late[step] = 0
    now.packed = now.doorways = now.hotspots = now.access = now.distance = 0
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if cell & RETIRED:
            now.packed += 1
            continue
        now.packed += packing.bonus[cell]
        now.doorways += features.doorway[cell]
        now.hotspots += features.heat[cell]
        now.distance += strategy.leave[cell]
        features.late[packing.deadline[cell]] += 1
        for other in range(board.cells):
            features.heat[other] += _hinders(board, features, cell, other)
        for side in range(board.sides):
            if _is_playable(work, cell, side):
                board.worth[beside(board, cell, side)] += 1
                now.access += board.region[beside(board, cell, side)] == REACHED
    for step in range(packing.steps + 1):
        features.late[step + 1] += features.late[step]
    steps = _steps_achieved(board, packing, features)
    now.packed += steps
    now.regions, now.out_of_plan = work.regions, _out_of_plan(packing, features, steps, WALL, WALL)
    return steps


@nowrap_kernel.inline
def _is_playable(work: Workspace, cell: int, side: int) -> bool:
    """Whether a pusher who got to that side could move the box, and not to a dead cell."""
    board = work.board
    live = work.distances.live[shoved(board, cell, side, board.pulling != 0)]
    return is_free(board, beside(board, cell, side)) and live >> side & 1 != 0


@nowrap_kernel.inner
def _list_options(
    work: Workspace, strategy: Strategy, features: Features, box: int, steps_now: int
) -> None:
    """Score the stops of one box."""
    board, packing, now = work.board, strategy.packing, features.now
    origin = i64(board.pieces[box])
    board.occupant[origin] = 0
    steps_without = _steps_achieved(board, packing, features)
    board.occupant[origin] = board.kinds[box]
    first = features.count
    for index in range(1, board.stop_count):
        stop = board.stops[index]
        target = i64(stop.cell)
        if stop.pushes > 1 and features.count >= _MOST_LONG_MOVES:
            break
        if not board.pulling and freezes(board, work.frozen, origin, target):
            continue
        option = features.options[features.count]
        features.count += 1
        steps = max(steps_without, i64(features.completes[target]))
        option.box, option.target, option.side = box, target, stop.side
        option.dropped = False
        option.is_long = stop.pushes > 1
        option.packed = now.packed - steps_now + steps
        option.packed += i64(packing.bonus[target]) - i64(packing.bonus[origin])
        option.regions = now.regions + i64(board.cuts.parts[target]) - i64(board.cuts.parts[origin])
        option.out_of_plan = _out_of_plan(packing, features, steps, origin, target)
        option.doorways = now.doorways + i64(features.doorway[target])
        option.doorways -= features.doorway[origin]
        option.hotspots = now.hotspots + i64(features.heat[target]) - i64(features.heat[origin])
        option.hotspots -= _hinders(board, features, origin, target)
        option.access = worth_reached(board, origin, target, stop.side)
        option.distance = now.distance + strategy.arrive[target] - strategy.leave[origin]
    if strategy.team == Team.PLANNER:
        _offer_exits(board, features, first, origin)
    board.effort += 5 * board.stop_count


@nowrap_kernel.inner
def _offer_exits(board: Board, features: Features, first: int, origin: int) -> None:
    """A planner's box leaves the board at a starting cell, unless another has left from there."""
    exits = 0
    for index in range(first, features.count):
        option = features.options[index]
        if board.goal_kind[option.target] and option.target != origin:
            exits += 1
            option.regions -= i64(board.cuts.parts[option.target]) - 1
            option.target |= RETIRED
            for box in range(board.boxes):
                option.dropped |= board.pieces[box] == option.target
    for index in range(first, features.count):
        features.options[index].access = exits


@nowrap_kernel.inner
def list_options(work: Workspace, strategy: Strategy, features: Features) -> None:
    """Fill `options` for the position that was just examined."""
    board = work.board
    steps = _measure(work, strategy, features)
    features.count = 0
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if cell & RETIRED or not work.corrals.urgent[box]:
            continue
        manned, playable = manned_sides(board, cell), False
        for side in range(board.sides):
            playable |= manned >> side & 1 != 0 and _is_playable(work, cell, side)
        if playable:
            list_macro_moves(board, cell, manned, work.distances.live)
            _list_options(work, strategy, features, box, steps)
