"""The two ends of a search: a root's noise and inheritance, and what is read off it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record
from tickboard.core.pcg import mix
from tickboard.core.records import U64, Bytes, u64
from tickboard.play.search.maths import exp, gumbel, log, log_of_gamma_draw
from tickboard.play.search.selection import (
    appraise,
    best_candidate,
    improved_total,
    improved_weight,
)
from tickboard.play.search.tree import Method, Node, Tree, open_tree, slot_of

NO_ACTION = -1
_USUAL_CONCENTRATION = 10
"""Shared among the legal actions, it is near what AlphaZero used for chess, shogi and Go."""
# Walks take their seeds from the numbers that count up from 0.
_FOR_NOISE, _FOR_CHOICE = u64(2**63), u64(2**63 + 1)


class Harvest(NamedTuple):
    """A row for each tree."""

    actions: NDArray[np.int64]
    visits: NDArray[np.int64]
    policies: NDArray[np.float32]
    values: NDArray[np.float32]
    action_values: NDArray[np.float64]


@kernel.inner
def stir(tree: Tree, root: Node) -> None:
    """Add noise to a root that has been judged."""
    head = tree.head
    seed = mix(head.seed, _FOR_NOISE)
    if head.noise:
        _add_dirichlet_noise(tree, root, seed)
    for place in range(root.edges if head.method == Method.GUMBEL else 0):
        edge = tree.edges[root.first_edge + place]
        tree.candidates[place].score = log(edge.prior) + head.temperature * gumbel(
            seed, edge.action
        )


@kernel.inline
def _add_dirichlet_noise(tree: Tree, root: Node, seed: U64) -> None:
    head, highest, total = tree.head, -math.inf, 0.0
    alpha = head.noise_alpha if head.noise_alpha else _USUAL_CONCENTRATION / root.edges
    for place in range(root.edges):
        action = tree.edges[root.first_edge + place].action
        tree.candidates[place].score = log_of_gamma_draw(mix(seed, action), alpha)
        highest = max(highest, tree.candidates[place].score)
    for place in range(root.edges):
        tree.candidates[place].score = exp(tree.candidates[place].score - highest)
        total += tree.candidates[place].score
    for place in range(root.edges):
        edge = tree.edges[root.first_edge + place]
        edge.prior += head.noise * (tree.candidates[place].score / total - edge.prior)


@kernel
def inherit(forest: Bytes, earlier: Bytes, actions: NDArray[np.int64], most_nodes: int) -> None:
    """Start each tree with what lies beyond an action of an earlier one, nearest nodes first."""
    queue = np.empty(most_nodes, np.int64)
    for index in range(len(forest)):
        new, old = open_tree(forest[index]), open_tree(earlier[index])
        if actions[index] < 0 or not new.head.simulations or not old.head.simulations:
            continue
        trail = mix(old.nodes[old.head.root].key, actions[index])
        queue[0] = slot_of(old, mix(trail, new.head.seat))
        if old.nodes[queue[0]].edges:
            _copy_nodes(new, old, queue)
            new.head.first_trail, new.head.root = trail, slot_of(new, old.nodes[queue[0]].key)
            new.head.low, new.head.high = old.head.low, old.head.high
            root = new.nodes[new.head.root]
            new.head.most_visits += root.visits
            for place in range(root.edges):
                new.candidates[place].inherited = new.edges[root.first_edge + place].visits
            stir(new, root)


@kernel.inner
def _copy_nodes(new: Tree, old: Tree, queue: NDArray[np.int64]) -> None:
    copied, queued = 0, 1
    while copied < queued:
        source = old.nodes[queue[copied]]
        node = new.nodes[slot_of(new, source.key)]
        copy_record(node, source)
        node.first_edge = new.head.edges_used
        new.head.edges_used += node.edges
        copied += 1
        for place in range(node.edges):
            edge = old.edges[source.first_edge + place]
            copy_record(new.edges[node.first_edge + place], edge)
            for seat in range(old.head.seats if edge.visits else 0):
                child = slot_of(old, mix(mix(source.key, edge.action), seat))
                if old.nodes[child].edges and queued < len(queue):
                    queue[queued] = child
                    queued += 1


@kernel
def harvest(forest: Bytes, arrays: tuple[Any, ...]) -> None:
    """Fill a `Harvest`, given as a plain tuple, whose type Numba works out far sooner."""
    out = Harvest(*arrays)
    for index in range(len(forest)):
        tree = open_tree(forest[index])
        root = tree.nodes[tree.head.root]
        if not root.visits:
            continue
        is_gumbel, appraisal, total = tree.head.method == Method.GUMBEL, appraise(tree, root), 0.0
        weights, if_untried = improved_total(tree, root, appraisal)
        for place in range(root.first_edge, root.first_edge + root.edges):
            edge = tree.edges[place]
            improved = improved_weight(edge, appraisal, if_untried) / weights
            out.policies[index, edge.action] = improved if is_gumbel else edge.visits / root.visits
            out.visits[index, edge.action] = edge.visits
            if edge.visits:
                out.action_values[index, edge.action] = edge.total / edge.visits
            total += edge.total
        out.values[index] = total / root.visits
        chosen = _last_survivor(tree, root) if is_gumbel else _by_visits(tree, root)
        out.actions[index] = tree.edges[chosen].action


@kernel.inner
def _last_survivor(tree: Tree, root: Node) -> int:
    most = 0
    for place in range(root.edges):
        visits = tree.edges[root.first_edge + place].visits - tree.candidates[place].inherited
        most = max(most, visits)
    return best_candidate(tree, root, most)


@kernel.inner
def _by_visits(tree: Tree, root: Node) -> int:
    """The most visited, or with a temperature the one that noise lifts highest."""
    head, best, highest = tree.head, root.first_edge, (-math.inf, -math.inf)
    seed = mix(head.seed, _FOR_CHOICE)
    for index in range(root.first_edge, root.first_edge + root.edges):
        edge = tree.edges[index]
        if edge.visits:
            rank = log(edge.visits) + head.temperature * gumbel(seed, edge.action), edge.total
            if rank >= highest:
                best, highest = index, rank
    return best
