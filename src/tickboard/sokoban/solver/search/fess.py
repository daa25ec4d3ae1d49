"""Feature-space search (Shoham and Schaeffer, 2020): how it queues a position's moves.

Positions with equal features share a bucket, and buckets take turns. Within one, the move with
the fewest unadvised moves behind it goes first, and better features break ties.
"""

from enum import IntEnum

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import i64
from tickboard.sokoban.solver.board import RETIRED, WALL, Board, beside, move_box, survey
from tickboard.sokoban.solver.deadlocks.workspace import Finding, Workspace, examine
from tickboard.sokoban.solver.search.features import Features, Option, list_options
from tickboard.sokoban.solver.search.strategy import BUCKETS, MoveKind, Strategy, enqueue, look_up
from tickboard.sokoban.solver.search.tree import NONE, Move, Node, Tree, load_position

_NEARBY = 3
_STORED_AT_FIRST = 14
_TRIES_AN_ADVISOR = 3
_RANK_BITS = 51
_MOST_WEIGHT = 2 ** (63 - _RANK_BITS) - 1
_WORST = 1 << 62


class Advisor(IntEnum):
    PACKER = 0
    CONNECTOR = 1
    DOORKEEPER = 2
    COOLER = 3
    """Clears hotspots."""
    EXPLORER = 4
    SHEPHERD = 5
    """Brings in boxes that the packing order would cut off."""


_ADVISORS = len(Advisor)


@nowrap_kernel.inline
def _then(rank: int, value: int, bits: int) -> int:
    """Append a less important criterion."""
    return rank << bits | max(0, min(value, (1 << bits) - 1))


@nowrap_kernel.inline
def _rank(strategy: Strategy, option: Option) -> int:
    """Less is better. The widths add up to `_RANK_BITS`."""
    rank = _then(_then(0, 1023 - option.packed, 10), option.out_of_plan, 5)
    rank = _then(rank, option.regions * strategy.values_regions, 5)
    rank = _then(_then(rank, option.doorways, 5), option.hotspots, 6)
    return _then(_then(rank, 63 - option.access * strategy.values_access, 6), option.distance, 14)


@nowrap_kernel.inline
def _bucket(strategy: Strategy, now: Option) -> int:
    features = _then(_then(_then(0, now.packed, 10), now.regions, 4), now.out_of_plan, 5)
    return _then(features, now.doorways * strategy.counts_doorways, 3) % BUCKETS


@nowrap_kernel.inline
def _apart(features: Features, first: int, second: int) -> int:
    across = i64(features.x[first]) - i64(features.x[second])
    return abs(across) + abs(i64(features.y[first]) - i64(features.y[second]))


@nowrap_kernel.inner
def _weigh(board: Board, strategy: Strategy, features: Features, node: Node) -> None:
    """Rank and weigh every option. Those of one box stand together."""
    best = 0
    for index in range(features.count):
        option = features.options[index]
        option.rank = _rank(strategy, option)
        cell, target = board.pieces[option.box], node.target & ~RETIRED
        apart = min(_apart(features, cell, node.origin), _apart(features, cell, target))
        option.weight = 1 + strategy.long_weight * option.is_long
        option.weight += strategy.distant_weight * (apart > _NEARBY and node.origin != WALL)
        rival = features.options[best]
        if index == 0 or rival.box != option.box:
            best = index
        elif option.rank < rival.rank:
            rival.weight += strategy.sibling_weight
            best = index
        else:
            option.weight += strategy.sibling_weight


@nowrap_kernel.inline
def _pleases(advisor: int, now: Option, option: Option) -> bool:
    """Whether a move improves an advisor's own feature. None may unpack."""
    if advisor == Advisor.PACKER:
        return option.packed > now.packed and option.out_of_plan <= now.out_of_plan
    if option.packed < now.packed:
        return False
    if advisor == Advisor.CONNECTOR:
        return option.regions < now.regions
    if advisor == Advisor.EXPLORER:
        return option.access > now.access + 1
    if option.regions > now.regions:
        return False
    if advisor == Advisor.DOORKEEPER:
        return option.doorways < now.doorways
    if advisor == Advisor.COOLER:
        return option.hotspots < now.hotspots
    return option.out_of_plan < now.out_of_plan


@nowrap_kernel.inner
def _leads_anywhere(work: Workspace, strategy: Strategy, tree: Tree, option: Option) -> bool:
    board, cell = work.board, option.target & ~RETIRED
    move_box(board, option.box, option.target)
    board.pieces[board.boxes] = beside(board, cell, option.side)
    key, labelled = survey(board)
    if look_up(strategy, tree, key)[0] != NONE:
        return False
    return examine(work, labelled, cell, False) == Finding.NOTHING


@nowrap_kernel.inner
def _consult(
    work: Workspace, strategy: Strategy, features: Features, tree: Tree, node: int, advisor: int
) -> None:
    """Make weightless the best new move, not known to be dead, that pleases an advisor."""
    for _ in range(_TRIES_AN_ADVISOR):
        best, best_rank = -1, _WORST
        for index in range(features.count):
            option = features.options[index]
            better = option.rank < best_rank and not option.dropped
            if better and _pleases(advisor, features.now, option):
                best, best_rank = index, option.rank
        if best < 0 or features.options[best].weight == 0:
            return
        option = features.options[best]
        load_position(tree, node, work.board)
        if _leads_anywhere(work, strategy, tree, option):
            option.weight = 0
            return
        option.dropped = True


@nowrap_kernel.inner
def _lightest(features: Features) -> int:
    best, least = -1, _WORST
    for index in range(features.count):
        option = features.options[index]
        burden = i64(option.weight) << _RANK_BITS | option.rank
        if burden < least and not option.dropped:
            best, least = index, burden
    return best


@nowrap_kernel.inner
def expand(work: Workspace, strategy: Strategy, features: Features, tree: Tree, move: Move) -> None:
    """Queue the moves of `move.node`, the position just examined. `move` is used as scratch."""
    list_options(work, strategy, features)
    now, node, revisit = features.now, i64(move.node), move.kind == MoveKind.REVISIT
    bucket = _bucket(strategy, now)
    _weigh(work.board, strategy, features, tree.nodes[node])
    if now.packed > strategy.most_packed:
        strategy.most_packed, strategy.best_node, strategy.favourite = now.packed, node, bucket
    for advisor in range(0 if revisit else _ADVISORS):
        if strategy.advisors >> advisor & 1:
            _consult(work, strategy, features, tree, node, advisor)
    for turn in range(features.count if revisit else _STORED_AT_FIRST + 1):
        index = turn if revisit else _lightest(features)
        if index < 0 or features.options[index].dropped:
            continue
        option = features.options[index]
        move.kind = MoveKind.BOX if revisit or turn < _STORED_AT_FIRST else MoveKind.REVISIT
        move.cost = tree.nodes[node].cost + option.weight
        move.priority = min(move.cost, _MOST_WEIGHT) << _RANK_BITS | option.rank
        move.box, move.target, move.side = option.box, option.target, option.side
        enqueue(strategy, tree, bucket, move)
        option.dropped = True
    work.board.effort += 3 * features.count
