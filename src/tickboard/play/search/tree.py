"""The search tree, as one buffer, and the kernels on it that know nothing of any game.

A node is an information set: it is found by a hash of all that its seat has seen and done since
the root, the seat's trail. So no choice depends on anything that its seat can't know.

The buffer holds a `Head`, a trail for each seat, a hash table of nodes, a `Walk` and its steps for
each simulation that can be under way, and then the edges, which grow at the end.
"""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.core.intrinsics import leading_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.pcg import mix
from tickboard.core.records import I32, I64, U64, Array, Bytes, i64, layout, u64

F32: TypeAlias = Annotated[float, np.dtype("<f4")]
F64: TypeAlias = Annotated[float, np.dtype("<f8")]

_LN_2 = 0.6931471805599453
_FIRST_EDGES_PER_NODE = 4


class Head:
    seed: U64
    rng: U64
    walks_ended: I64
    held: I64
    """The walks that wait for the evaluator. The one under way comes after them."""
    edges_used: I64
    root: I64
    low: F64
    high: F64
    """The range of the values, which scales exploration."""
    # The rest never changes.
    exploration: F64
    guided: I64
    public: I64
    """Whether actions alone decide all there is to see. Then the seats share one trail."""
    seats: I64
    node_slots: I64
    walk_slots: I64
    most_steps: I64
    nodes_at: I64
    walks_at: I64
    steps_at: I64
    edges_at: I64


class Node:
    trail: U64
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


class Walk:
    steps: I32
    leaf: I32


class Step:
    node: I32
    edge: I32


HEAD, NODE, EDGE, WALK, STEP = map(layout, (Head, Node, Edge, Walk, Step))
_TRAIL = np.dtype("<u8")
_HEAD_BYTES, _EDGE_BYTES = HEAD.itemsize, EDGE.itemsize


class Tree(NamedTuple):
    head: Head
    trails: Array[int]
    nodes: Array[Node]
    walks: Array[Walk]
    steps: Array[Step]
    edges: Array[Edge]


def new_tree(
    *, seats: int, most_nodes: int, walk_slots: int, most_steps: int, **head: Any
) -> Bytes:
    node_slots = 1 << (most_nodes * 5 // 4).bit_length()
    nodes_at = _HEAD_BYTES + seats * _TRAIL.itemsize
    walks_at = nodes_at + node_slots * NODE.itemsize
    steps_at = walks_at + walk_slots * WALK.itemsize
    edges_at = steps_at + walk_slots * most_steps * STEP.itemsize
    buffer = np.zeros(edges_at + _FIRST_EDGES_PER_NODE * most_nodes * _EDGE_BYTES, np.uint8)
    head |= {"seats": seats, "node_slots": node_slots, "walk_slots": walk_slots}
    head |= {"nodes_at": nodes_at, "walks_at": walks_at, "steps_at": steps_at}
    head |= {"edges_at": edges_at, "most_steps": most_steps}
    head["low"], head["high"] = (-1, 1) if seats > 1 else (math.inf, -math.inf)
    np.frombuffer(buffer, HEAD, 1)[0] = tuple(head.get(name, 0) for name in HEAD.names or ())
    return buffer


def head_of(buffer: Bytes) -> Any:
    return np.frombuffer(buffer, HEAD, 1)[0]


def root_edges(buffer: Bytes) -> NDArray[Any]:
    head = head_of(buffer)
    root = np.frombuffer(buffer, NODE, head["node_slots"], head["nodes_at"])[head["root"]]
    first = head["edges_at"] + int(root["first_edge"]) * _EDGE_BYTES
    return np.frombuffer(buffer, EDGE, root["edges"], first)


@kernel.pasted
def _open(buffer: Bytes) -> Tree:
    head = records_at(buffer, 0, 1, HEAD)[0]
    return Tree(
        head,
        records_at(buffer, _HEAD_BYTES, head.seats, _TRAIL),
        records_at(buffer, head.nodes_at, head.node_slots, NODE),
        records_at(buffer, head.walks_at, head.walk_slots, WALK),
        records_at(buffer, head.steps_at, head.walk_slots * head.most_steps, STEP),
        records_at(buffer, head.edges_at, (len(buffer) - head.edges_at) // _EDGE_BYTES, EDGE),
    )


@kernel
def progress(buffer: Bytes) -> tuple[int, int]:
    """The simulations that are complete, and those that wait for the evaluator."""
    tree = _open(buffer)
    return i64(tree.nodes[tree.head.root].visits), tree.head.held


@kernel
def begin(buffer: Bytes, num_actions: int) -> bool:
    """Start a walk from the root, if the edges have room for all that it can add."""
    tree = _open(buffer)
    head = tree.head
    head.rng = mix(head.seed, head.walks_ended + head.held)
    tree.walks[head.held].steps = 0
    for seat in range(head.seats):
        tree.trails[seat] = seat
    return head.edges_used + head.seats * num_actions <= len(tree.edges)


@kernel
def draw(buffer: Bytes) -> U64:
    head: Head = records_at(buffer, 0, 1, HEAD)[0]
    head.rng += u64(1)
    return mix(0, head.rng)


@kernel
def find(buffer: Bytes, seat: int, sight: U64) -> tuple[int, bool, bool]:
    """Add to a seat's trail: the slot of its node, whether that exists, and was judged."""
    tree = _open(buffer)
    head, owner = tree.head, 0 if tree.head.public else seat
    trail = tree.trails[owner] = mix(mix(tree.trails[owner], 0), sight)
    slot = i64(trail) & head.node_slots - 1
    while tree.nodes[slot].edges and tree.nodes[slot].trail != trail:
        slot = slot + 1 & head.node_slots - 1
    if tree.walks[head.held].steps == 0:
        head.root = slot
    return slot, tree.nodes[slot].edges > 0, tree.nodes[slot].judged != 0


@kernel
def expand(buffer: Bytes, slot: int, seat: int, mask: NDArray[np.bool_]) -> bool:
    """Make the node that `find` missed, with its edges in a random order; unless it has none."""
    tree = _open(buffer)
    head, node = tree.head, tree.nodes[slot]
    first, count = head.edges_used, 0
    for action in range(len(mask)):
        if mask[action]:
            other = first + below(mix(~head.seed, first + count), count + 1)
            tree.edges[first + count].action = tree.edges[other].action
            tree.edges[other].action = action
            count += 1
    node.trail, node.seat = tree.trails[0 if head.public else seat], seat
    node.first_edge, node.edges = first, count
    head.edges_used += count
    return count > 0


@kernel.inline
def below(bits: U64, bound: int) -> int:
    return i64((bits >> u64(32)) * u64(bound) >> u64(32))


@kernel.inline
def _rough_log(number: int) -> float:
    """Within 0.06 of the logarithm, and unlike the C library's the same on every machine."""
    power: int = 63 - leading_zeros(u64(number))
    return _LN_2 * (power - 1 + number / (1 << power))


@kernel.inline
def _urge(head: Head) -> float:
    return head.exploration * ((head.high - head.low) / 2 if head.high > head.low else 1)


@kernel.inline
def _best_by_uct(tree: Tree, node: Node) -> int:
    if node.visits < node.edges:
        return node.first_edge + node.visits
    urge, best, highest = _urge(tree.head) * math.sqrt(_rough_log(node.visits)), 0, -math.inf
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[u64(index)]
        bound = (edge.total + urge * math.sqrt(edge.visits)) / edge.visits
        if bound > highest or index == node.first_edge:
            best, highest = index, bound
    return best


@kernel.inline
def _best_by_puct(tree: Tree, node: Node) -> int:
    """A pending visit counts as the worst value, which steers a batch's walks apart."""
    urge = _urge(tree.head) * math.sqrt(1 + node.visits + node.pending)
    untried, best, highest = node.total / (1 + node.visits), 0, -math.inf
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[u64(index)]
        tries = edge.visits + edge.pending
        mean = (edge.total + edge.pending * tree.head.low) / tries if tries else untried
        bound = mean + urge * edge.prior / (1 + tries)
        if bound > highest or index == node.first_edge:
            best, highest = index, bound
    return best


@kernel
def descend(buffer: Bytes, slot: int) -> tuple[int, bool]:
    """Take a node's most promising edge: its action, and whether a rollout starts there."""
    tree = _open(buffer)
    head, node = tree.head, tree.nodes[slot]
    index = _best_by_puct(tree, node) if head.guided else _best_by_uct(tree, node)
    walk, edge, owner = tree.walks[head.held], tree.edges[index], 0 if head.public else node.seat
    step = tree.steps[head.held * head.most_steps + walk.steps]
    step.node, step.edge = slot, index
    walk.steps += 1
    tree.trails[owner] = mix(tree.trails[owner], edge.action)
    return i64(edge.action), not head.guided and edge.visits == 0


@kernel.inline
def _back_up(tree: Tree, walk: int, values: NDArray[np.float64], was_pending: int) -> None:
    head = tree.head
    for index in range(tree.walks[walk].steps):
        step = tree.steps[walk * head.most_steps + index]
        node, edge = tree.nodes[step.node], tree.edges[step.edge]
        node.total, edge.total = node.total + values[node.seat], edge.total + values[node.seat]
        node.visits, edge.visits = node.visits + 1, edge.visits + 1
        node.pending, edge.pending = node.pending - was_pending, edge.pending - was_pending
    head.low, head.high = min(head.low, values[0]), max(head.high, values[0])
    head.walks_ended += 1


@kernel
def finish(buffer: Bytes, totals: NDArray[np.float64]) -> None:
    """End a walk. Alone, a seat plays for its total; with others, for +1, 0 or -1 by its place."""
    if len(totals) > 1:
        highest, leaders = -math.inf, 0
        for total in totals:
            highest = max(highest, total)
        for total in totals:
            leaders += total == highest
        for seat in range(len(totals)):
            totals[seat] = -1 if totals[seat] < highest else 1 if leaders == 1 else 0
    tree = _open(buffer)
    _back_up(tree, tree.head.held, totals, 0)


@kernel
def hold(buffer: Bytes, leaf: int) -> None:
    """Set a walk aside until the evaluator has judged its leaf."""
    tree = _open(buffer)
    head = tree.head
    tree.walks[head.held].leaf = leaf
    for index in range(tree.walks[head.held].steps):
        step = tree.steps[head.held * head.most_steps + index]
        tree.nodes[step.node].pending += 1
        tree.edges[step.edge].pending += 1
    head.held += 1


@kernel
def release(buffer: Bytes, priors: NDArray[np.float64], values: NDArray[np.float64]) -> None:
    """End the held walks, with a row of priors and a row of the seats' values for each."""
    tree = _open(buffer)
    for walk in range(tree.head.held):
        leaf = tree.nodes[tree.walks[walk].leaf]
        for index in range(leaf.first_edge, leaf.first_edge + leaf.edges):
            tree.edges[index].prior = priors[walk, tree.edges[index].action]
        leaf.total, leaf.judged = values[walk, leaf.seat], True
        _back_up(tree, walk, values[walk], 1)
    tree.head.held = 0
