"""One search's settings and queues."""

from enum import IntEnum
from typing import Annotated, Any, TypeAlias

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I32, I64, U16, U64, Array, i64, layout
from tickboard.sokoban.solver.board import CAPACITY, CellBytes, CellWords
from tickboard.sokoban.solver.search.tree import (
    LOW_HALF,
    NONE,
    Tree,
    first_slot,
    merge,
    next_slot,
)

MAX_STEPS = 2000
"""Of a packing order."""
_BUCKETS = 16_381
"""A prime. Features that land in one bucket by chance merely share its turns."""
_LONGEST_WAIT = 48
SIGHTING_WORDS = 2**16

StepWords: TypeAlias = Annotated[Array[U16], MAX_STEPS + 4]
CellNumbers: TypeAlias = Annotated[Array[I32], CAPACITY]


class Team(IntEnum):
    FORWARD = 0
    BACKWARD = 1
    PLANNER = 2
    """Either way, but a box leaves the board once it reaches an exit."""


class MoveKind(IntEnum):
    BOX = 0
    ROOT = 1
    """No move: the node itself is new."""
    REVISIT = 2
    """Stands for a box's moves that rank after the one that it names."""
    LAST = 3
    """A box's move, and the last of that box's to be stored so far."""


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
    exits: CellBytes
    """For a planner, the cells where a box leaves the board."""


class Bucket:
    heap: I32
    listed: I32
    packed: I32
    regions: I32
    troubles: I32
    betters: I32
    """The buckets that are no worse in any of those three."""
    wait: I32
    """The turns that it will still let pass."""
    visits: I32


class Strategy:
    number: I64
    team: I64
    uses_features: I64
    """Feature-space search over macro moves, or else best-first search over pushes."""
    optimal: I64
    cost_weight: I64
    distance_weight: I64
    packed_weight: I64
    out_of_plan_weight: I64
    regions_weight: I64
    doorways_weight: I64
    hotspots_weight: I64
    access_weight: I64
    reach_weight: I64
    staleness_weight: I64
    """A move's priority is the sum of each of these times its feature, and less is better."""
    pairs_boxes: I64
    """Whether the distance is that of the cheapest pairing, or else from `arrive` and `leave`."""
    advisors: I64
    """A bit for each `Advisor` that is heard."""
    sorts_doorways: I64
    """Whether doorways tell buckets apart. Packed, regions and out of plan always do."""
    reach_grades: I64
    """How many grades of the pusher's reach tell them apart too."""
    distance_step: I64
    """The distance from one grade of it to the next, or 0 for no grades."""
    sibling_cost: I64
    distant_cost: I64
    """An unadvised move costs 1, and these more: if it is not among its box's best, and if that
    box is far from the last move."""
    forgets: I64
    """Whether costs start again from 0 in a new bucket."""
    focus: I64
    """The turns that a bucket lets pass for every 16 that are better."""
    spent: I64
    """Effort."""
    most_packed: I64
    best_node: I64
    packing: Packing
    arrive: CellNumbers
    leave: CellNumbers
    """A move adds `arrive[target] - leave[origin]` to the distance."""
    turn: I64
    favourite: I64
    """A bucket to visit out of turn, or `NONE`."""
    bucket_count: I64
    rota_count: I64
    rota: Annotated[Array[U16], _BUCKETS + 3]
    """The buckets that hold moves."""
    numbers: Annotated[Array[U16], _BUCKETS + 3]
    """Buckets by their features, from 1."""
    buckets: Annotated[Array[Bucket], _BUCKETS + 3]
    sightings: Annotated[Array[U64], SIGHTING_WORDS + CAPACITY // 32]
    """For a bucket and a moved box's cell, a bit for each cell seen with it: see `staleness`."""


STRATEGY = layout(Strategy)
ROOTS = 1
"""The first bucket, which has no features. Best-first search needs no other."""


def open_rota(record: Any, heap: int) -> None:
    strategy = record[0]
    strategy["bucket_count"], strategy["rota_count"], strategy["rota"][0] = ROOTS, 1, ROOTS
    strategy["buckets"][ROOTS]["heap"], strategy["buckets"][ROOTS]["listed"] = heap, True
    strategy["most_packed"] = -1


@nowrap_kernel.inline
def _is_no_worse(first: Bucket, second: Bucket) -> bool:
    as_packed, as_open = first.packed >= second.packed, first.regions <= second.regions
    return as_packed & as_open & (first.troubles <= second.troubles)


@nowrap_kernel.inner
def bucket_for(strategy: Strategy, packed: int, regions: int, troubles: int, name: int) -> int:
    """`name` tells apart buckets whose troubles are as many, but not the same."""
    at = ((packed * 17 + regions) * 7919 + name) % _BUCKETS
    if strategy.numbers[at] == NONE:
        strategy.bucket_count += 1
        strategy.numbers[at] = strategy.bucket_count
        bucket = strategy.buckets[strategy.bucket_count]
        bucket.packed, bucket.regions, bucket.troubles = packed, regions, troubles
        for number in range(ROOTS + 1, strategy.bucket_count):
            other = strategy.buckets[number]
            bucket.betters += _is_no_worse(other, bucket)
            other.betters += _is_no_worse(bucket, other)
    return i64(strategy.numbers[at])


@nowrap_kernel.inner
def enqueue(strategy: Strategy, tree: Tree, number: int, heap: int) -> None:
    bucket = strategy.buckets[number]
    if not bucket.listed:
        bucket.listed, strategy.rota[strategy.rota_count] = True, number
        strategy.rota_count += 1
    bucket.heap = merge(tree.moves, heap, bucket.heap)


@nowrap_kernel.inner
def dequeue(strategy: Strategy, tree: Tree) -> tuple[int, int]:
    """The next bucket in rotation and its best move, or `NONE` when all are empty."""
    number, strategy.favourite = strategy.favourite, NONE
    while strategy.buckets[number].heap == NONE:
        if strategy.rota_count == 0:
            return NONE, NONE
        strategy.turn = strategy.turn + 1 if strategy.turn + 1 < strategy.rota_count else 0
        number = i64(strategy.rota[strategy.turn])
        bucket = strategy.buckets[number]
        if bucket.heap == NONE:
            strategy.rota_count -= 1
            bucket.listed = False
            strategy.rota[strategy.turn] = strategy.rota[strategy.rota_count]
        elif bucket.wait > 0 and strategy.rota_count > 1:
            bucket.wait -= 1
            number = NONE
    bucket = strategy.buckets[number]
    bucket.visits += 1
    bucket.wait = min(bucket.betters * strategy.focus >> 4, _LONGEST_WAIT)
    index = i64(bucket.heap)
    bucket.heap = merge(tree.moves, tree.moves[index].left, tree.moves[index].right)
    return number, index


@nowrap_kernel.inner
def look_up(tree: Tree, key: U64, search: int, team: int) -> tuple[int, int]:
    """A search's node for a position, and a node of the opposite direction; or `NONE`."""
    own = opposite = NONE
    slot = first_slot(tree.table, key)
    while tree.table[slot]:
        if tree.table[slot] ^ key <= LOW_HALF:
            index = i64(tree.table[slot] & LOW_HALF)
            node = tree.nodes[index]
            if node.key == key and node.search == search:
                own = index
            elif node.key == key and node.team ^ team == Team.FORWARD ^ Team.BACKWARD:
                opposite = index
        slot = next_slot(tree.table, slot)
    return own, opposite
