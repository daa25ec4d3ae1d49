"""The loop that every search runs, and best-first search over single pushes."""

from enum import IntEnum

from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.memory import prefetch
from tickboard.core.records import U64, Array, i64, u64
from tickboard.sokoban.solver.board import (
    RETIRED,
    WALL,
    Board,
    beside,
    is_packed,
    move_box,
    shoved,
    survey_boxes,
)
from tickboard.sokoban.solver.deadlocks.corrals import choose_urgent
from tickboard.sokoban.solver.deadlocks.freeze import roomy_sides
from tickboard.sokoban.solver.deadlocks.matching import (
    IMPOSSIBLE,
    fetch_pairing,
    keep_pairing,
    least_change,
    recall_pairing,
)
from tickboard.sokoban.solver.deadlocks.workspace import (
    Finding,
    Workspace,
    examine,
    has_pattern,
    is_fatal,
)
from tickboard.sokoban.solver.regions import survey_pushers
from tickboard.sokoban.solver.search import fess
from tickboard.sokoban.solver.search.crowd import make_way
from tickboard.sokoban.solver.search.features import Features
from tickboard.sokoban.solver.search.strategy import (
    ROOTS,
    MoveKind,
    Strategy,
    Team,
    dequeue,
    enqueue,
    look_up,
)
from tickboard.sokoban.solver.search.terrain import Terrain
from tickboard.sokoban.solver.search.tree import (
    NONE,
    Move,
    Progress,
    Tree,
    file_node,
    first_slot,
    load_position,
    merge,
    new_move,
    recycle,
    store_position,
)

_TIE_BITS = 20
_EFFORT_A_MOVE = 60


class Visit(IntEnum):
    REFUSED = 0
    """The position is known, or dead."""
    EXPANDED = 1
    SOLVED = 2


@nowrap_kernel.inner
def _queue_pushes(work: Workspace, strategy: Strategy, tree: Tree, move: Move, manned: int) -> None:
    """Rank each push by a lower bound on what it leaves to do. Pushers man the first regions."""
    board, heap = work.board, NONE
    move.kind, move.variant, move.cost = MoveKind.BOX, 0, tree.nodes[move.node].cost + 1
    base = move.cost * strategy.cost_weight + work.regions * strategy.regions_weight
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        sides = 0
        for side in range(board.sides):
            sides |= i64(board.region[beside(board, cell, side)] <= manned) << side
        sides &= roomy_sides(board, cell) & -i64(work.corrals.urgent[box])
        while sides:
            side = trailing_zeros(u64(sides))
            sides &= sides - 1
            target = shoved(board, cell, side, board.pulling != 0)
            if not work.distances.live[target] >> side & 1 or is_fatal(work, cell, target, side):
                continue
            change = least_change(board, work.distances, work.matching, box, target)
            needed = max(0, work.least_pushes + change)
            if needed < IMPOSSIBLE // 2:
                rank = base + needed * strategy.distance_weight
                move.priority = rank << _TIE_BITS | min(needed, (1 << _TIE_BITS) - 1)
                move.box, move.target, move.side = box, target, side
                heap = merge(tree.moves, new_move(tree, move), heap)
                board.effort += _EFFORT_A_MOVE // 6
    board.effort += 3 * board.boxes
    enqueue(strategy, tree, ROOTS, heap)


@nowrap_kernel.inner
def _play(board: Board, strategy: Strategy, tree: Tree, move: Move) -> bool:
    """Make a move on the board, unless the pushers have no room for this variant of it."""
    if board.pushers > 1:
        fits, more = make_way(board, move.box, move.side, move.variant)
        if more:
            move.variant += 1
            enqueue(strategy, tree, ROOTS, new_move(tree, move))
        if not fits:
            return False
    move_box(board, move.box, move.target)
    board.pieces[board.boxes] = beside(board, move.target & ~RETIRED, move.side)
    return True


@nowrap_kernel.inner
def _record(board: Board, strategy: Strategy, tree: Tree, move: Move, key: U64, origin: int) -> int:
    counts = tree.counts[0]
    index = counts.nodes
    counts.nodes += 1
    node = tree.nodes[index]
    node.key, node.parent, node.cost = key, move.node, move.cost
    node.origin, node.target, node.side = origin, move.target, move.side
    node.search, node.team = strategy.number, strategy.team
    store_position(tree, index, board)
    file_node(tree, index)
    return index


@nowrap_kernel.inner
def _visit(
    work: Workspace,
    strategy: Strategy,
    terrain: Terrain,
    features: Features,
    tree: Tree,
    move: Move,
) -> int:
    """Try one move, and give a `Visit`. `move` is used as scratch."""
    board, counts, parent = work.board, tree.counts[0], i64(move.node)
    fetch_pairing(board, work.matching, parent)
    load_position(tree, parent, board)
    is_move = move.kind == MoveKind.BOX or move.kind == MoveKind.LAST
    origin = i64(board.pieces[move.box]) if is_move else WALL
    if is_move and not _play(board, strategy, tree, move):
        return Visit.REFUSED
    key = survey_boxes(board)
    prefetch(tree.table.ctypes.data + u64(first_slot(tree.table, key) * tree.table.itemsize))  # type: ignore[attr-defined]
    if strategy.uses_features and has_pattern(work):
        return Visit.REFUSED
    pushers_key, manned = survey_pushers(board)
    key += pushers_key
    board.effort += _EFFORT_A_MOVE + board.boxes
    if move.kind != MoveKind.REVISIT:
        own, opposite = look_up(tree, key, strategy.number, strategy.team)
        solved = is_move and strategy.team != Team.BACKWARD and is_packed(board)
        is_shorter = own != NONE and strategy.optimal and move.cost < tree.nodes[own].cost
        if own != NONE and not solved and not is_shorter:
            return Visit.REFUSED
        move.node = _record(board, strategy, tree, move, key, origin)
        if solved or opposite != NONE:
            counts.found, counts.met = move.node, NONE if solved else opposite
            counts.expanded += 1
            return Visit.SOLVED
    counts.expanded += 1
    recall_pairing(board, work.matching, parent)
    moved = tree.nodes[move.node].target & ~RETIRED
    if examine(work, manned, moved, strategy.pairs_boxes != 0) != Finding.NOTHING:
        return Visit.REFUSED
    keep_pairing(board, work.matching, move.node)
    choose_urgent(board, work.corrals, work.regions * work.uses_pi_corrals)
    if strategy.uses_features:
        fess.expand(work, strategy, terrain, features, tree, move)
    else:
        _queue_pushes(work, strategy, tree, move, manned)
    return Visit.EXPANDED


@nowrap_kernel
def advance(
    workspace: Array[Workspace],
    strategies: Array[Strategy],
    terrain: Array[Terrain],
    features: Array[Features],
    tree: Tree,
    moves_a_visit: int,
    most_spent: int,
    most_expanded: int,
) -> int:
    """Search until the strategy has spent so much effort, or so many nodes are expanded in all."""
    work, strategy, counts = workspace[0], strategies[0], tree.counts[0]
    while strategy.spent < most_spent and counts.expanded < most_expanded:
        if counts.nodes == len(tree.nodes) or counts.moves + moves_a_visit > len(tree.moves):
            return Progress.NEEDS_ROOM
        bucket, index = dequeue(strategy, tree)
        if index == NONE:
            return Progress.EXHAUSTED
        move, work.board.effort = tree.moves[index], 1
        fallback = i64(move.variant) if strategy.uses_features else NONE
        if move.kind == MoveKind.LAST:
            enqueue(strategy, tree, bucket, fess.siblings_of(strategy, tree, move))
        visit = _visit(work, strategy, terrain[0], features[0], tree, move)
        recycle(tree, index)
        if fallback != NONE and visit == Visit.REFUSED:
            enqueue(strategy, tree, bucket, fallback)
            strategy.favourite = bucket
        else:
            fess.forget_advice(tree, fallback)
        strategy.spent += work.board.effort
        if visit == Visit.SOLVED:
            return Progress.FOUND
    return Progress.PAUSED
