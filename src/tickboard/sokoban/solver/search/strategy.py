"""One search's settings and queues."""

from enum import IntEnum
from typing import Annotated, TypeAlias

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I32, I64, U16, U64, Array, i64, layout
from tickboard.sokoban.solver.board import CAPACITY, CellBytes, CellWords
from tickboard.sokoban.solver.search.tree import (
    NONE,
    Move,
    Tree,
    first_slot,
    merge,
    new_move,
    next_slot,
)

MAX_STEPS = 2000
"""Of a packing order."""
BUCKETS = 65_521
"""A prime. Features that land in one bucket by chance merely share its turns."""

StepWords: TypeAlias = Annotated[Array[U16], MAX_STEPS + 4]
CellNumbers: TypeAlias = Annotated[Array[I32], CAPACITY]


class Team(IntEnum):
    FORWARD = 0
    BACKWARD = 1
    PLANNER = 2
    """Backward, but a box leaves the board once it reaches a cell where a box starts."""


class MoveKind(IntEnum):
    BOX = 0
    ROOT = 1
    """No move: the node itself is new."""
    REVISIT = 2
    """Stands for the moves of a node that were too poor to store at first."""


class Packing:
    """A packing order. After `k` steps, its cells are those filled and not cleared since."""

    steps: I64
    fills: StepWords
    clears: StepWords
    """`WALL` where the step brings a new box."""
    horizon: StepWords
    """After `k` steps, a box is out of plan if its `deadline` is no later than this."""
    excused: StepWords
    """How many of the order's own cells that would count."""
    deadline: CellWords
    """The last step, from 1, that a box from this cell could serve."""
    bonus: CellBytes
    """Cells that count as packed in any order."""


class Strategy:
    number: I64
    team: I64
    uses_features: I64
    """Feature-space search over macro moves, or else best-first search over pushes."""
    push_weight: I64
    estimate_weight: I64
    """Best-first search ranks by these times the pushes made, and the pushes still needed."""
    optimal: I64
    advisors: I64
    """A bit for each `Advisor` that is heard."""
    counts_doorways: I64
    """Whether blocked doorways tell buckets apart."""
    values_regions: I64
    values_access: I64
    """Whether these features count in ranking moves."""
    sibling_weight: I64
    distant_weight: I64
    long_weight: I64
    """An unadvised move weighs 1, and these more: if it is not its box's best, if that box is far
    from the last move, and if it has several pushes."""
    most_packed: I64
    best_node: I64
    packing: Packing
    arrive: CellNumbers
    leave: CellNumbers
    """The last tie-break: a move scores `arrive[target] - leave[origin]`, and less is better."""
    turn: I64
    favourite: I64
    """A bucket to visit out of turn, or -1."""
    bucket_count: I64
    rota: Annotated[Array[I32], BUCKETS]
    """The buckets that hold moves."""
    heaps: Annotated[Array[I32], BUCKETS]
    listed: Annotated[Array[U16], BUCKETS]


STRATEGY = layout(Strategy)


@nowrap_kernel.inner
def enqueue(strategy: Strategy, tree: Tree, bucket: int, move: Move) -> None:
    if not strategy.listed[bucket]:
        strategy.listed[bucket], strategy.rota[strategy.bucket_count] = True, bucket
        strategy.bucket_count += 1
    strategy.heaps[bucket] = merge(tree.moves, new_move(tree, move), strategy.heaps[bucket])


@nowrap_kernel.inner
def dequeue(strategy: Strategy, tree: Tree) -> int:
    """The best move of the next bucket in rotation, or `NONE` when all are empty."""
    bucket, strategy.favourite = strategy.favourite, -1
    while bucket < 0 or strategy.heaps[bucket] == NONE:
        if strategy.bucket_count == 0:
            return NONE
        strategy.turn = (strategy.turn + 1) % strategy.bucket_count
        bucket = i64(strategy.rota[strategy.turn])
        if strategy.heaps[bucket] == NONE:
            strategy.bucket_count -= 1
            strategy.listed[bucket] = False
            strategy.rota[strategy.turn] = strategy.rota[strategy.bucket_count]
    index = i64(strategy.heaps[bucket])
    strategy.heaps[bucket] = merge(tree.moves, tree.moves[index].left, tree.moves[index].right)
    return index


@nowrap_kernel.inner
def look_up(strategy: Strategy, tree: Tree, key: U64) -> tuple[int, int]:
    """This search's node for a position, and a node of the opposite direction; or `NONE`."""
    slot, own, opposite = first_slot(tree.table, key), NONE, NONE
    while tree.table[slot] != NONE:
        index = i64(tree.table[slot])
        node = tree.nodes[index]
        if node.key == key:
            if node.search == strategy.number:
                own = index
            elif node.team ^ strategy.team == Team.FORWARD ^ Team.BACKWARD:
                opposite = index
        slot = next_slot(tree.table, slot)
    return own, opposite
