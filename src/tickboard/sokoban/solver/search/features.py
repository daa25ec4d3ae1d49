"""The features of a position, and of the positions that one box's macro moves lead to."""

from enum import IntEnum
from typing import Annotated

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.pcg import mix
from tickboard.core.records import I32, I64, U8, U16, Array, i64, layout, u64
from tickboard.sokoban.model.tessellation import COLUMNS
from tickboard.sokoban.solver.board import (
    CAPACITY,
    MAX_PIECES,
    REACHED,
    RETIRED,
    WALL,
    Board,
    CellBytes,
    CellWords,
    PieceWords,
    is_free,
    signature_of,
)
from tickboard.sokoban.solver.deadlocks.distances import row_of
from tickboard.sokoban.solver.deadlocks.workspace import Workspace
from tickboard.sokoban.solver.search.strategy import (
    SIGHTING_WORDS,
    Packing,
    StepWords,
    Strategy,
    Team,
)
from tickboard.sokoban.solver.search.terrain import Terrain, row_length

WORST = 1 << 62
MOST_OPTIONS = 4096


class Advisor(IntEnum):
    PACKER = 0
    CONNECTOR = 1
    DOORKEEPER = 2
    COOLER = 3
    """Clears hotspots."""
    EXPLORER = 4
    """Opens a corral, though that closes another."""
    SHEPHERD = 5
    """Brings in boxes that the packing order would cut off."""


class Option:
    """A move that pleases an advisor."""

    rank: I64
    box: U16
    target: U16
    side: U8
    pleased: U8
    """A bit for each such `Advisor`."""
    advised: U16


class Features:
    packed: I32
    steps: I32
    """The packing order's share of `packed`."""
    regions: I32
    out_of_plan: I32
    doorways: I32
    """Boxes that stand in the links between rooms."""
    hotspots: I32
    """Pairs of boxes in which one keeps the other from every goal."""
    access: I32
    """Pushes that the pusher can get at; for a planner, the exits that the box in hand can."""
    distance: I32
    option_count: I64
    movable: PieceWords
    sides: Annotated[Array[U8], MAX_PIECES]
    """The boxes that can move, and the sides from which each box can."""
    is_exit: CellBytes
    """For a planner, the cells where a box may still leave the board."""
    heat: CellWords
    """For each cell, the hotspot pairs that a box there would be part of."""
    late: StepWords
    """For each step, the boxes whose deadline is no later."""
    completes: CellWords
    """The steps achieved if the box in hand came to this cell, where that is a gain."""
    options: Annotated[Array[Option], MOST_OPTIONS + 1]
    ranks: Annotated[Array[I64], CAPACITY * COLUMNS]
    """Of the stops of the box in hand."""


FEATURES = layout(Features)


@nowrap_kernel.inner
def staleness(board: Board, strategy: Strategy, bucket: int, moved: int) -> int:
    """0 if no box has come to this cell in a bucket, 1 if never with some piece as now, else 2."""
    row = i64(mix(u64(bucket << 16), u64(moved << 32)) >> u64(32)) % SIGHTING_WORDS
    first, fresh = ~strategy.sightings[row] & u64(1), u64(0)
    strategy.sightings[row] |= u64(1)
    for box in range(board.boxes + 1):
        cell = i64(board.pieces[box]) & ~RETIRED
        if box == board.boxes:
            cell = board.cells + board.region_start[REACHED]
        fresh |= ~strategy.sightings[row + (cell >> 6)] & signature_of(cell)
        strategy.sightings[row + (cell >> 6)] |= signature_of(cell)
    board.effort += 10 + board.boxes
    return 0 if first else 1 if fresh else 2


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
        achieved = step + 1 if missing == 0 else achieved
        # If one is missing, the exclusive-or of the missing cells is that one.
        features.completes[missing_cell if missing == 1 else WALL] = step + 1
    board.effort += packing.steps
    return achieved


@nowrap_kernel.inline
def _out_of_plan(packing: Packing, features: Features, steps: int, origin: int, target: int) -> int:
    horizon = packing.horizon[steps]
    change = i64(packing.deadline[target] <= horizon) - i64(packing.deadline[origin] <= horizon)
    return max(0, i64(features.late[horizon]) - i64(packing.excused[steps]) + change)


@nowrap_kernel.inner
def measure(work: Workspace, strategy: Strategy, terrain: Terrain, now: Features) -> None:
    """The features of the position that was just examined, but for `access`."""
    board, packing, row = work.board, strategy.packing, row_length(work.board)
    for cell in range(board.cells):
        now.heat[cell], now.is_exit[cell] = 0, packing.exits[cell]
    for step in range(packing.steps + 2):
        now.late[step] = 0
    now.packed = now.doorways = now.hotspots = now.distance = 0
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if cell & RETIRED:
            now.packed += 1
            now.is_exit[cell ^ RETIRED] = False
            continue
        now.packed += packing.bonus[cell]
        now.doorways += terrain.doorway[cell]
        now.hotspots += now.heat[cell]
        now.distance += strategy.leave[cell]
        now.late[packing.deadline[cell]] += 1
        for other in range(row):
            now.heat[other] += terrain.hinders[cell * row + other]
    for step in range(packing.steps + 1):
        now.late[step + 1] += now.late[step]
    now.steps = _steps_achieved(board, packing, now)
    now.packed += now.steps
    now.regions, now.out_of_plan = work.regions, _out_of_plan(packing, now, now.steps, WALL, WALL)
    if strategy.pairs_boxes:
        now.distance = work.least_pushes
    board.effort += board.boxes * (5 + row // 32)


@nowrap_kernel.inline
def _pleased(
    packed: int, late: int, regions: int, doorways: int, hotspots: int, opens: bool
) -> int:
    """The advisors whose own feature a move improves, given each change. None may unpack."""
    modest = i64(doorways < 0) << Advisor.DOORKEEPER | i64(hotspots < 0) << Advisor.COOLER
    modest |= i64(late < 0) << Advisor.SHEPHERD | i64(opens) << Advisor.EXPLORER
    pleased = modest & -i64(regions <= 0) | i64(regions < 0) << Advisor.CONNECTOR
    return (pleased | i64((packed > 0) & (late <= 0)) << Advisor.PACKER) & -i64(packed >= 0)


@nowrap_kernel.inner
def _count_exits(board: Board, now: Features) -> int:
    exits = 0
    for index in range(1, board.stop_count):
        exits += now.is_exit[board.stops[index].cell]
    return exits


@nowrap_kernel.inner
def rank_stops(
    work: Workspace, strategy: Strategy, terrain: Terrain, now: Features, box: int
) -> None:
    """Fill in `ranks` for the stops of one box, and add those that please to `options`."""
    board, packing, origin = work.board, strategy.packing, i64(work.board.pieces[box])
    board.occupant[origin] = 0
    steps_without = _steps_achieved(board, packing, now)
    board.occupant[origin] = board.kinds[box]
    plans, goal = strategy.team == Team.PLANNER, work.matching.goal_of[box]
    row, parts, leave = origin * row_length(board), board.stops[0].parts, strategy.leave[origin]
    if strategy.pairs_boxes:
        leave = work.distances.pool[row_of(board, work.distances, origin) + goal]
    base = (
        now.packed * strategy.packed_weight
        + now.out_of_plan * strategy.out_of_plan_weight
        + now.regions * strategy.regions_weight
        + now.doorways * strategy.doorways_weight
        + now.hotspots * strategy.hotspots_weight
        + now.distance * strategy.distance_weight
        + (_count_exits(board, now) if plans else now.access) * strategy.access_weight
    )
    now.ranks[0] = WORST
    for index in range(1, board.stop_count):
        stop = board.stops[index]
        target = i64(stop.cell)
        leaves = now.is_exit[target] != 0 and target != origin
        steps = max(steps_without, i64(now.completes[target]))
        packed = steps - now.steps + i64(packing.bonus[target]) - i64(packing.bonus[origin])
        late = _out_of_plan(packing, now, steps, origin, target) - now.out_of_plan
        regions = (1 if leaves else stop.parts) - parts
        doorways = i64(terrain.doorway[target]) - i64(terrain.doorway[origin])
        hotspots = i64(now.heat[target]) - i64(now.heat[origin])
        hotspots -= terrain.hinders[row + target if row else 0]
        arrive = i64(strategy.arrive[target])
        if strategy.pairs_boxes:
            arrive = i64(work.distances.pool[row_of(board, work.distances, target) + goal])
            arrive = min(arrive, leave + stop.pushes + 2)  # it may do for another goal
        rank = (
            base
            + packed * strategy.packed_weight
            + late * strategy.out_of_plan_weight
            + regions * strategy.regions_weight
            + doorways * strategy.doorways_weight
            + hotspots * strategy.hotspots_weight
            + (arrive - leave) * strategy.distance_weight
        )
        is_spent = packing.exits[target] > now.is_exit[target]
        now.ranks[index] = WORST if is_spent else rank
        opens = (parts > 1) & (stop.pushes == 1)
        pleased = _pleased(packed, late, regions, doorways, hotspots, opens) & strategy.advisors
        if pleased and not is_spent:
            option = now.options[now.option_count]
            option.rank, option.box, option.pleased = rank, box, pleased
            option.target, option.side, option.advised = target | RETIRED * leaves, stop.side, False
            now.option_count = min(now.option_count + 1, MOST_OPTIONS)
    board.effort += 4 * board.stop_count + 10
