"""A walk down the tree and back, as kernels that know nothing of any game."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import borrowed, stack_array
from tickboard.core.pcg import mix
from tickboard.core.records import U64, Bytes, i64, u64
from tickboard.play.interpreted import MAX_SEATS
from tickboard.play.search import selection
from tickboard.play.search.maths import below
from tickboard.play.search.roots import stir
from tickboard.play.search.tree import Method, Node, Objective, Tree, head_in, open_tree, slot_of

_LEAST_GUMBEL_PRIOR = 1e-30
_MOST_VALUE = 1.001
"""With room for a network's rounding."""
_FLOAT = np.dtype(np.float64)


class Leaves(NamedTuple):
    """A row for each walk that can wait for the evaluator, tree by tree. None without one."""

    observations: NDArray[Any]
    masks: NDArray[np.bool_]
    totals: NDArray[np.float64]
    """The rewards since the root, by seat."""


class Flaw(IntEnum):
    """In what an evaluator gave."""

    NONE = 0
    OUT_OF_RANGE = 1
    UNUSABLE = 2


@kernel
def progress(buffer: Bytes) -> tuple[int, int]:
    """The simulations that are yet to begin, and those that wait for the evaluator."""
    tree = open_tree(buffer)
    head = tree.head
    return head.most_visits - tree.nodes[head.root].visits - head.held, head.held


@kernel
def begin(buffer: Bytes) -> int:
    """Start a walk from the root, and give its seat; or -1 if the edges lack room for it."""
    tree = open_tree(buffer)
    head = tree.head
    head.rng, head.next_trail = mix(head.seed, head.walks_ended + head.held), head.first_trail
    tree.walks[head.held].steps = 0
    for seat in range(head.seats):
        tree.trails[seat] = seat
    has_room = head.edges_used + head.seats * head.num_actions <= len(tree.edges)
    return head.seat if has_room else -1


@kernel
def draw(buffer: Bytes) -> U64:
    head = head_in(buffer)
    head.rng += u64(1)
    return mix(0, head.rng)


@kernel
def find(buffer: Bytes, seat: int, sight: U64, opens_turn: bool) -> tuple[int, bool, bool]:
    """The slot of a seat's node, whether that exists, and whether it was judged."""
    tree = open_tree(buffer)
    head = tree.head
    if opens_turn:
        head.trail, head.next_trail = head.next_trail, 0
    head.key = mix(head.trail, seat) if head.public else mix(mix(tree.trails[seat], 0), sight)
    slot = slot_of(tree, head.key)
    if tree.walks[head.held].steps == 0:
        head.root = slot
    return slot, tree.nodes[slot].edges > 0, tree.nodes[slot].judged != 0


@kernel
def expand(buffer: Bytes, slot: int, seat: int, mask: NDArray[np.bool_]) -> bool:
    """Make the node that `find` missed, with its edges in a random order; unless it has none."""
    tree = open_tree(buffer)
    head, node = tree.head, tree.nodes[slot]
    first, count = head.edges_used, 0
    for action in range(len(mask)):  # without a branch, which would be mispredicted
        tree.edges[first + count].action = action
        count += mask[action]
    for index in range(first + 1, first + count):
        other = first + below(mix(~head.order_seed, index), index - first + 1)
        one, another = tree.edges[index], tree.edges[other]
        one.action, another.action = another.action, one.action
    node.key, node.seat, node.first_edge, node.edges = head.key, seat, first, count
    head.edges_used += count
    return count > 0


@kernel
def descend(buffer: Bytes, slot: int) -> tuple[int, bool]:
    """Take a node's most promising edge: its action, and whether a rollout starts there."""
    tree = open_tree(buffer)
    head, node = tree.head, tree.nodes[slot]
    if head.method == Method.UCT:
        index = selection.best_by_uct(tree, node)
    elif head.method == Method.PUCT:
        index = selection.best_by_puct(tree, node)
    elif slot == head.root:
        index = selection.best_by_halving(tree, node)
    else:
        index = selection.best_by_shortfall(tree, node)
    walk, edge = tree.walks[head.held], tree.edges[index]
    step = tree.steps[head.held * head.most_steps + walk.steps]
    step.node, step.edge = slot, index
    walk.steps += 1
    tree.trails[node.seat] = mix(node.key, edge.action)
    head.next_trail += u64(tree.trails[node.seat])
    return i64(edge.action), head.method == Method.UCT and edge.visits == 0


@kernel.inline
def _back_up(tree: Tree, walk: int, values: NDArray[np.float64], was_pending: int) -> None:
    head = tree.head
    for index in range(tree.walks[walk].steps):
        step = tree.steps[walk * head.most_steps + index]
        node, edge = tree.nodes[step.node], tree.edges[step.edge]
        node.total, edge.total = node.total + values[node.seat], edge.total + values[node.seat]
        node.visits, edge.visits = node.visits + 1, edge.visits + 1
        node.pending, edge.pending = node.pending - was_pending, edge.pending - was_pending
    for seat in range(head.seats):
        head.low, head.high = min(head.low, values[seat]), max(head.high, values[seat])
    head.walks_ended += 1


@kernel
def finish(buffer: Bytes, totals: NDArray[np.float64]) -> None:
    """End a walk with each seat's score. Alone, a seat always plays for that."""
    tree, highest, mean, leaders = open_tree(buffer), -math.inf, 0.0, 0
    for total in totals:
        highest, mean = max(highest, total), mean + total / len(totals)
    for total in totals:
        leaders += total == highest
    for seat in range(len(totals)):
        if tree.head.objective == Objective.WIN:
            totals[seat] = -1 if totals[seat] < highest else 1 if leaders == 1 else 0
        elif tree.head.objective == Objective.MARGIN:
            totals[seat] = (totals[seat] - mean) * len(totals) / (len(totals) - 1)
    _back_up(tree, tree.head.held, totals, 0)


@kernel
def hold(buffer: Bytes, leaf: int) -> None:
    """Set a walk aside until the evaluator has judged its leaf."""
    tree = open_tree(buffer)
    head = tree.head
    tree.walks[head.held].leaf = leaf
    for index in range(tree.walks[head.held].steps):
        step = tree.steps[head.held * head.most_steps + index]
        tree.nodes[step.node].pending += 1
        tree.edges[step.edge].pending += 1
    head.held += 1


@kernel
def release(
    forest: Bytes, totals: NDArray[np.float64], policies: NDArray[Any], values: NDArray[np.float64]
) -> int:
    """End all held walks, and give a `Flaw`. `values` are for the seat to act, or for each."""
    forest, policies, flaw = borrowed(forest), borrowed(policies), Flaw.NONE.value
    by_seat = stack_array(MAX_SEATS, _FLOAT)
    for index in range(len(forest)):
        tree = open_tree(forest[index])
        head = tree.head
        for walk in range(head.held):
            row, leaf = index * head.walk_slots + walk, tree.nodes[tree.walks[walk].leaf]
            for seat in range(head.seats):
                value = values[row, seat if values.shape[1] > 1 else 0]
                if not abs(value) < math.inf:
                    return Flaw.UNUSABLE.value
                if head.objective == Objective.WIN and abs(value) > _MOST_VALUE:
                    flaw = Flaw.OUT_OF_RANGE.value
                if head.seats == 1:
                    value += totals[row, 0]
                elif values.shape[1] == 1 and seat != leaf.seat:
                    value /= 1 - head.seats  # what one seat gains, the others lose in equal shares
                by_seat[seat] = value
            if not _take_priors(tree, leaf, policies[row]):
                return Flaw.UNUSABLE.value
            leaf.total, leaf.judged = by_seat[leaf.seat], True
            if tree.walks[walk].steps == 0:
                stir(tree, leaf)
            _back_up(tree, walk, by_seat, 1)
        head.held = 0
    return flaw


@kernel.inline
def _take_priors(tree: Tree, leaf: Node, weights: NDArray[Any]) -> bool:
    total, lowest = 0.0, 0.0
    for index in range(leaf.first_edge, leaf.first_edge + leaf.edges):
        total += weights[tree.edges[index].action]
        lowest = min(lowest, weights[tree.edges[index].action])
    least = _LEAST_GUMBEL_PRIOR if tree.head.method == Method.GUMBEL else 0
    for index in range(leaf.first_edge, leaf.first_edge + leaf.edges):
        edge = tree.edges[index]
        edge.prior = max(least, weights[edge.action] / total) if total else 1 / leaf.edges
    return lowest >= 0 and total < math.inf
