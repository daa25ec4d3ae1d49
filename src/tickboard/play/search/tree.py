"""A search tree as one buffer. A forest is an array with a row for each.

A node is an information set: it is found by a hash of all that its seat has seen and done since
the root, the seat's trail. So no choice depends on anything that its seat can't know.

The buffer holds a `Head`, a trail for each seat, a hash table of nodes, a `Walk` and its steps for
each simulation that can be under way, a `Candidate` for each edge of the root, and then the edges,
which grow at the end.
"""

from enum import IntEnum
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.records import I32, I64, U64, Array, Bytes, i64, layout

F32: TypeAlias = Annotated[float, np.dtype("<f4")]
F64: TypeAlias = Annotated[float, np.dtype("<f8")]

MAX_BYTES = 16 * 2**30


class Method(IntEnum):
    UCT = 0
    PUCT = 1
    GUMBEL = 2


class Objective(IntEnum):
    WIN = 0
    SCORE = 1
    MARGIN = 2


class Head:
    rng: U64
    walks_ended: I64
    held: I64
    """The walks that wait for the evaluator. The one under way comes after them."""
    edges_used: I64
    root: I64
    trail: U64
    next_trail: U64
    """These two serve all seats where the game is public. A turn's actions go into the next."""
    key: U64
    """Of the node that was last looked for."""
    low: F64
    high: F64
    """The range of the values, which scales exploration."""
    # The rest never changes once the search has begun.
    seed: U64
    order_seed: U64
    """For the order of edges, which breaks ties."""
    first_trail: U64
    seat: I64
    most_visits: I64
    """Of the root: the simulations, and what it had from an earlier search."""
    simulations: I64
    method: I64
    objective: I64
    exploration: F64
    noise: F64
    noise_alpha: F64
    temperature: F64
    considered: I64
    public: I64
    """Whether actions alone decide all there is to see."""
    seats: I64
    num_actions: I64
    node_slots: I64
    walk_slots: I64
    most_steps: I64
    nodes_at: I64
    walks_at: I64
    steps_at: I64
    candidates_at: I64
    edges_at: I64


class Node:
    key: U64
    total: F64
    """Of the values that passed through it, and the evaluator's own."""
    first_edge: I32
    edges: I32
    """Zero in a free slot."""
    visits: I32
    pending: I32
    seat: I32
    judged: I32
    """By the evaluator."""


class Edge:
    total: F64
    prior: F32
    action: I32
    visits: I32
    pending: I32


class Candidate:
    score: F32
    """In Gumbel search, its logit with noise."""
    inherited: I32
    """Visits, from an earlier search."""


class Walk:
    steps: I32
    leaf: I32


class Step:
    node: I32
    edge: I32


HEAD, NODE, EDGE, CANDIDATE, WALK, STEP = map(layout, (Head, Node, Edge, Candidate, Walk, Step))
_TRAIL = np.dtype("<u8")
_HEAD_BYTES, _EDGE_BYTES = HEAD.itemsize, EDGE.itemsize


class Tree(NamedTuple):
    head: Head
    trails: Array[int]
    nodes: Array[Node]
    walks: Array[Walk]
    steps: Array[Step]
    candidates: Array[Candidate]
    edges: Array[Edge]


def new_forest(trees: int, most_nodes: int, edges: int, **head: Any) -> Bytes:
    """Each of the head's fields is given as one value, or one for each tree."""
    head["node_slots"] = 1 << (most_nodes * 5 // 4).bit_length()
    parts = {
        "nodes_at": head["node_slots"] * NODE.itemsize,
        "walks_at": head["walk_slots"] * WALK.itemsize,
        "steps_at": head["walk_slots"] * head["most_steps"] * STEP.itemsize,
        "candidates_at": head["num_actions"] * CANDIDATE.itemsize,
        "edges_at": edges * _EDGE_BYTES,
    }
    size = _HEAD_BYTES + head["seats"] * _TRAIL.itemsize
    for start, length in parts.items():
        head[start], size = size, size + length
    forest = _blank(trees, size)
    heads = heads_of(forest)
    for name, value in head.items():
        heads[name] = value
    return forest


def grown_forest(forest: Bytes) -> Bytes:
    trees, size = forest.shape
    larger = _blank(trees, 2 * size - int(heads_of(forest)["edges_at"][0]))
    larger[:, :size] = forest
    return larger


def _blank(trees: int, size: int) -> Bytes:
    if trees > 1 and trees * size > MAX_BYTES:
        raise InvalidArgument(
            f"a batch's search may take {MAX_BYTES >> 30} GiB: use fewer games or simulations"
        )
    return np.zeros((trees, size), np.uint8)


def heads_of(forest: Bytes) -> NDArray[Any]:
    return forest[:, :_HEAD_BYTES].view(HEAD)[:, 0]


@kernel.inline
def head_in(buffer: Bytes) -> Head:
    head: Head = records_at(buffer, 0, 1, HEAD)[0]
    return head


@kernel.pasted
def open_tree(buffer: Bytes) -> Tree:
    head = head_in(buffer)
    return Tree(
        head,
        records_at(buffer, _HEAD_BYTES, head.seats, _TRAIL),
        records_at(buffer, head.nodes_at, head.node_slots, NODE),
        records_at(buffer, head.walks_at, head.walk_slots, WALK),
        records_at(buffer, head.steps_at, head.walk_slots * head.most_steps, STEP),
        records_at(buffer, head.candidates_at, head.num_actions, CANDIDATE),
        records_at(buffer, head.edges_at, (len(buffer) - head.edges_at) // _EDGE_BYTES, EDGE),
    )


@kernel.inline
def slot_of(tree: Tree, key: U64) -> int:
    """Where the node with this key is, or would go."""
    last = tree.head.node_slots - 1
    slot = i64(key) & last
    while tree.nodes[slot].edges and tree.nodes[slot].key != key:
        slot = slot + 1 & last
    return slot
