"""The loop that every search runs, and best-first search over single pushes."""

from enum import IntEnum

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import U64, Array, i64
from tickboard.sokoban.solver.board import (
    RETIRED,
    WALL,
    Board,
    beside,
    is_packed,
    move_box,
    shoved,
    survey,
)
from tickboard.sokoban.solver.deadlocks.corrals import choose_urgent
from tickboard.sokoban.solver.deadlocks.freeze import freezes
from tickboard.sokoban.solver.deadlocks.matching import IMPOSSIBLE, least_change
from tickboard.sokoban.solver.deadlocks.workspace import Finding, Workspace, examine
from tickboard.sokoban.solver.search import fess
from tickboard.sokoban.solver.search.crowd import make_way
from tickboard.sokoban.solver.search.features import Features
from tickboard.sokoban.solver.search.strategy import (
    MoveKind,
    Strategy,
    Team,
    dequeue,
    enqueue,
    look_up,
)
from tickboard.sokoban.solver.search.tree import (
    NONE,
    Move,
    Tree,
    file_node,
    load_position,
    recycle,
    store_position,
)

_TIE_BITS = 24
_EFFORT_A_MOVE = 60


class Progress(IntEnum):
    PAUSED = 0
    FOUND = 1
    EXHAUSTED = 2
    NEEDS_ROOM = 3


@nowrap_kernel.inner
def _queue_pushes(work: Workspace, strategy: Strategy, tree: Tree, move: Move, manned: int) -> None:
    """Rank each push by a lower bound on what it leaves to do. Pushers man the first regions."""
    board = work.board
    move.kind, move.variant, move.cost = MoveKind.BOX, 0, tree.nodes[move.node].cost + 1
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        for side in range(board.sides if work.corrals.urgent[box] else 0):
            target = shoved(board, cell, side, board.pulling != 0)
            if board.region[beside(board, cell, side)] > manned:
                continue
            if not work.distances.live[target] >> side & 1:
                continue
            if not board.pulling and freezes(board, work.frozen, cell, target):
                continue
            change = least_change(board, work.distances, work.matching, box, target)
            needed = max(0, work.least_pushes + change)
            if needed < IMPOSSIBLE // 2:
                rank = move.cost * strategy.push_weight + needed * strategy.estimate_weight
                move.priority = rank << _TIE_BITS | min(needed, (1 << _TIE_BITS) - 1)
                move.box, move.target, move.side = box, target, side
                enqueue(strategy, tree, 0, move)
                board.effort += _EFFORT_A_MOVE // 4


@nowrap_kernel.inner
def _play(board: Board, strategy: Strategy, tree: Tree, move: Move) -> bool:
    """Make a move on the board, unless the pushers have no room for this variant of it."""
    if board.pushers > 1:
        fits, more = make_way(board, move.box, move.side, move.variant)
        if more:
            move.variant += 1
            enqueue(strategy, tree, 0, move)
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
def _visit(work: Workspace, strategy: Strategy, features: Features, tree: Tree, move: Move) -> bool:
    """Try one move, and tell whether that ends the search."""
    board, counts = work.board, tree.counts[0]
    load_position(tree, move.node, board)
    origin = i64(board.pieces[move.box]) if move.kind == MoveKind.BOX else WALL
    if origin != WALL and not _play(board, strategy, tree, move):
        return False
    key, manned = survey(board)
    if move.kind != MoveKind.REVISIT:
        own, opposite = look_up(strategy, tree, key)
        solved = origin != WALL and strategy.team != Team.BACKWARD and is_packed(board)
        if (
            own != NONE
            and not solved
            and not (strategy.optimal and move.cost < tree.nodes[own].cost)
        ):
            return False
        move.node = _record(board, strategy, tree, move, key, origin)
        if solved or opposite != NONE:
            counts.found, counts.met = move.node, NONE if solved else opposite
            return True
    counts.expanded += 1
    moved = tree.nodes[move.node].target & ~RETIRED
    if examine(work, manned, moved, not strategy.uses_features) == Finding.NOTHING:
        choose_urgent(board, work.corrals, work.regions if work.uses_corrals else 0)
        if strategy.uses_features:
            fess.expand(work, strategy, features, tree, move)
        else:
            _queue_pushes(work, strategy, tree, move, manned)
    return False


@nowrap_kernel
def advance(
    workspace: Array[Workspace],
    strategies: Array[Strategy],
    features: Array[Features],
    tree: Tree,
    moves_a_visit: int,
    effort: int,
    most_expanded: int,
) -> int:
    """Search until so much effort is spent, or so many nodes are expanded in all."""
    work, strategy, counts = workspace[0], strategies[0], tree.counts[0]
    limit = work.board.effort + effort
    while work.board.effort < limit and counts.expanded < most_expanded:
        if counts.nodes == len(tree.nodes) or counts.moves + moves_a_visit > len(tree.moves):
            return Progress.NEEDS_ROOM
        index = dequeue(strategy, tree)
        if index == NONE:
            return Progress.EXHAUSTED
        ended = _visit(work, strategy, features[0], tree, tree.moves[index])
        recycle(tree, index)
        work.board.effort += _EFFORT_A_MOVE
        if ended:
            return Progress.FOUND
    return Progress.PAUSED
