"""Feature-space search (Shoham and Schaeffer, 2020): how it queues a position's moves.

Positions with equal features share a bucket, and buckets take turns. Within one, the move with
the fewest unadvised moves behind it goes first, and better features break ties. Of the hundreds of
moves, only the advised ones and each box's best are stored; the rest are fetched when wanted.
"""

from tickboard.core.intrinsics import popcount
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import i64, u64
from tickboard.sokoban.solver.board import RETIRED, WALL, Board, manned_sides
from tickboard.sokoban.solver.deadlocks.freeze import roomy_sides
from tickboard.sokoban.solver.deadlocks.workspace import Workspace, is_fatal
from tickboard.sokoban.solver.faces import join_faces, part_faces, restore_faces, save_faces
from tickboard.sokoban.solver.macros import list_macro_moves
from tickboard.sokoban.solver.search.features import (
    WORST,
    Advisor,
    Features,
    measure,
    rank_stops,
    staleness,
)
from tickboard.sokoban.solver.search.strategy import MoveKind, Strategy, bucket_for, enqueue
from tickboard.sokoban.solver.search.terrain import Terrain
from tickboard.sokoban.solver.search.tree import NONE, Move, Node, Tree, merge, new_move, recycle

_NEARBY = 3
_SIBLINGS_AT_ONCE = 12
_TRIES_AN_ADVISOR = 3
_ADVISORS = len(Advisor)
MOST_A_VISIT = _SIBLINGS_AT_ONCE + _ADVISORS * _TRIES_AN_ADVISOR + 2
"""Moves that a visit may store, besides those for each box."""


@nowrap_kernel.inline
def _apart(terrain: Terrain, first: int, second: int) -> int:
    across = i64(terrain.x[first]) - i64(terrain.x[second])
    return abs(across) + abs(i64(terrain.y[first]) - i64(terrain.y[second]))


@nowrap_kernel.inline
def _is_distant(terrain: Terrain, node: Node, cell: int) -> bool:
    apart = min(_apart(terrain, cell, node.origin), _apart(terrain, cell, node.target & ~RETIRED))
    return apart > _NEARBY and node.origin != WALL


@nowrap_kernel.inline
def _bucket(board: Board, strategy: Strategy, now: Features) -> int:
    late, doorways = min(now.out_of_plan, 31), min(now.doorways, 8) * strategy.sorts_doorways
    shut_off = board.cells - board.boxes - board.reach
    grade = max(0, shut_off) * strategy.reach_grades // board.cells
    if strategy.distance_step:
        grade += now.distance // strategy.distance_step
    name = (grade * 9 + doorways) * 33 + late
    return bucket_for(strategy, now.packed, min(now.regions, 15), late + doorways + grade, name)


@nowrap_kernel.inner
def _find_movable(work: Workspace, features: Features, only: int) -> int:
    """List the boxes to move, and join the faces at the rest. `only` is one box, or -1."""
    board, count, features.access = work.board, 0, 0
    part_faces(board.faces)
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if cell & RETIRED:
            continue
        features.sides[box] = sides = manned_sides(board, cell)
        sides &= roomy_sides(board, cell)
        features.access += popcount(u64(sides))
        if sides and work.corrals.urgent[box] and (only < 0 or only == box):
            features.movable[count] = box
            count += 1
        else:
            join_faces(board, cell)
    board.effort += 3 * board.boxes
    save_faces(board.faces)
    return count


@nowrap_kernel.inner
def _take_in_hand(work: Workspace, features: Features, turn: int, count: int) -> None:
    """List the stops of each movable box in turn."""
    board, box = work.board, features.movable[turn]
    if turn:
        restore_faces(board.faces)
        join_faces(board, board.pieces[features.movable[turn - 1]])
        save_faces(board.faces)
    for later in range(turn + 1, count):
        join_faces(board, board.pieces[features.movable[later]])
    list_macro_moves(board, board.pieces[box], features.sides[box], work.distances.live)


@nowrap_kernel.inner
def _best_stop(work: Workspace, features: Features) -> int:
    """Of those not taken, and not known to be dead; or 0."""
    board = work.board
    while True:
        best, least = 0, WORST
        for index in range(1, board.stop_count):
            better = features.ranks[index] < least
            best, least = index if better else best, min(least, features.ranks[index])
        board.effort += board.stop_count // 3
        stop, origin = board.stops[best], board.stops[0].cell
        leaves = features.is_exit[stop.cell] and stop.cell != origin
        if best == 0 or leaves or not is_fatal(work, origin, stop.cell, stop.side):
            return best
        features.ranks[best] = WORST


@nowrap_kernel.inner
def _store_stops(
    work: Workspace, strategy: Strategy, features: Features, tree: Tree, like: Move, most: int
) -> int:
    """A heap of the best stops of the box in hand. Each one's rank is added to the priority."""
    heap, board = NONE, work.board
    for stored in range(1, most + 1):
        best = _best_stop(work, features)
        if best == 0:
            break
        stop, index = board.stops[best], new_move(tree, like)
        move, leaves = tree.moves[index], features.is_exit[stop.cell] != 0
        move.target = stop.cell | RETIRED * (leaves and stop.cell != board.stops[0].cell)
        move.side, move.variant = stop.side, NONE
        move.kind = MoveKind.LAST if stored == most and board.stop_count > 2 else MoveKind.BOX
        move.priority += features.ranks[best]
        features.ranks[best] = WORST
        heap = merge(tree.moves, heap, index)
    return heap


@nowrap_kernel.inner
def _pass_over(work: Workspace, features: Features, move: Move) -> int:
    """Take the stops that rank no later than a move's, and return its rank."""
    board, last = work.board, 0
    for index in range(1, board.stop_count):
        stop = board.stops[index]
        if stop.cell == move.target & ~RETIRED and stop.sides >> move.side & 1:
            last = index
    rank = features.ranks[last]
    for index in range(board.stop_count):
        if features.ranks[index] < rank + (index <= last):
            features.ranks[index] = WORST
    return rank if last else 0


@nowrap_kernel.inner
def _advice(work: Workspace, features: Features, tree: Tree, like: Move, advisor: int) -> int:
    """An advisor's best move. The next best hangs from it, in case that leads nowhere new."""
    first = last = NONE
    tries, board = 0, work.board
    while tries < _TRIES_AN_ADVISOR:
        best, least = -1, WORST
        for index in range(features.option_count):
            option = features.options[index]
            rank = option.rank if option.pleased >> advisor & 1 else WORST
            best, least = index if rank < least else best, min(least, rank)
        board.effort += features.option_count // 2
        if best < 0:
            break
        option = features.options[best]
        origin = board.pieces[option.box]
        if not option.target & RETIRED and is_fatal(work, origin, option.target, option.side):
            option.pleased = 0
            continue
        if tries == 0 and option.advised:  # another advisor's best
            break
        option.pleased &= ~(1 << advisor)
        option.advised |= tries == 0
        index = new_move(tree, like)
        move = tree.moves[index]
        move.box, move.target, move.side = option.box, option.target, option.side
        move.kind, move.variant, move.priority = MoveKind.BOX, NONE, like.priority + option.rank
        tree.moves[last].variant = index
        first, last, tries = first or index, index, tries + 1
    return first


@nowrap_kernel.inline
def forget_advice(tree: Tree, index: int) -> None:
    while index != NONE:
        recycle(tree, index)
        index = i64(tree.moves[index].variant)


@nowrap_kernel.inner
def siblings_of(strategy: Strategy, tree: Tree, move: Move) -> int:
    """A move that stands for those of the same box that rank after this one."""
    index = new_move(tree, move)
    siblings = tree.moves[index]
    siblings.kind = MoveKind.REVISIT
    siblings.cost += strategy.sibling_cost
    siblings.priority += strategy.sibling_cost * strategy.cost_weight
    return index


@nowrap_kernel.inner
def expand(
    work: Workspace,
    strategy: Strategy,
    terrain: Terrain,
    features: Features,
    tree: Tree,
    move: Move,
) -> None:
    """Queue the moves of `move.node`, the position just examined. `move` is used as scratch."""
    board, node, is_new = work.board, tree.nodes[move.node], move.kind != MoveKind.REVISIT
    measure(work, strategy, terrain, features)
    bucket = _bucket(board, strategy, features)
    if features.packed > strategy.most_packed:
        strategy.most_packed, strategy.best_node = features.packed, move.node
        strategy.favourite = bucket
    base, heap, features.option_count = strategy.reach_weight * board.reach, NONE, 0
    if is_new and strategy.staleness_weight:
        base += strategy.staleness_weight * staleness(board, strategy, bucket, node.target)
    cost = i64(node.cost)
    if strategy.forgets and strategy.buckets[bucket].visits == 0:
        cost = 0
    count = _find_movable(work, features, -1 if is_new else i64(move.box))
    for turn in range(count):
        _take_in_hand(work, features, turn, count)
        move.box = box = features.movable[turn]
        rank_stops(work, strategy, terrain, features, box)
        if is_new:
            distant = _is_distant(terrain, node, board.pieces[box])
            move.cost = cost + 1 + strategy.distant_cost * distant
            move.priority = base + move.cost * strategy.cost_weight
        else:
            move.priority -= _pass_over(work, features, move)
        most = 1 if is_new else _SIBLINGS_AT_ONCE
        heap = merge(tree.moves, heap, _store_stops(work, strategy, features, tree, move, most))
    move.cost, move.priority = cost, base + cost * strategy.cost_weight
    for advisor in range(_ADVISORS if is_new and features.option_count else 0):
        heap = merge(tree.moves, heap, _advice(work, features, tree, move, advisor))
    enqueue(strategy, tree, bucket, heap)
