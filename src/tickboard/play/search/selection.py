"""Which of a node's edges a walk takes.

Gumbel search follows Danihelka, Guez, Schrittwieser and Silver, "Policy improvement by planning
with Gumbel" (2022), with the values of each node scaled to lie between 0 and 1.
"""

import math
from typing import NamedTuple

from tickboard.core.intrinsics import leading_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.records import u64
from tickboard.play.search.maths import exp, rough_log
from tickboard.play.search.tree import Edge, Head, Node, Tree

_VISITS_OF_TRUST, _VALUE_SCALE = 50, 0.1
"""The paper's c_visit and c_scale."""
_LEAST_SPREAD = 1e-8


@kernel.inline
def _urge(head: Head) -> float:
    return head.exploration * ((head.high - head.low) / 2 if head.high > head.low else 1)


@kernel.inline
def best_by_uct(tree: Tree, node: Node) -> int:
    if node.visits < node.edges:
        return node.first_edge + node.visits
    urge, best, highest = _urge(tree.head) * math.sqrt(rough_log(node.visits)), 0, -math.inf
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[index]
        bound = (edge.total + urge * math.sqrt(edge.visits)) / edge.visits
        if bound > highest or index == node.first_edge:
            best, highest = index, bound
    return best


@kernel.inline
def best_by_puct(tree: Tree, node: Node) -> int:
    """A pending visit counts as the worst value, which steers a batch's walks apart."""
    urge = _urge(tree.head) * math.sqrt(1 + node.visits + node.pending)
    untried, best, highest = node.total / (1 + node.visits), 0, -math.inf
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[index]
        tries = edge.visits + edge.pending
        mean = (edge.total + edge.pending * tree.head.low) / tries if tries else untried
        bound = mean + urge * edge.prior / (1 + tries)
        if bound > highest or index == node.first_edge:
            best, highest = index, bound
    return best


class Appraisal(NamedTuple):
    """How a node's values become bonuses to its logits, of which the highest is 0."""

    untried: float
    """The value of an action that has no visits."""
    high: float
    scale: float


@kernel.inline
def appraise(tree: Tree, node: Node) -> Appraisal:
    own, weighted, weights, most = node.total, 0.0, 0.0, 0
    low, high = math.inf, -math.inf
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[index]
        if edge.visits:
            mean = edge.total / edge.visits
            own, most = own - edge.total, max(most, edge.visits)
            weighted, weights = weighted + edge.prior * mean, weights + edge.prior
            low, high = min(low, mean), max(high, mean)
    untried = (own + (node.visits * weighted / weights if weights else 0)) / (1 + node.visits)
    low, high = min(low, untried), max(high, untried)
    scale = (_VISITS_OF_TRUST + most) * _VALUE_SCALE / max(high - low, _LEAST_SPREAD)
    return Appraisal(untried, high, scale)


@kernel.inline
def _bonus(edge: Edge, appraisal: Appraisal) -> float:
    value = edge.total / edge.visits if edge.visits else appraisal.untried
    return (value - appraisal.high) * appraisal.scale


@kernel.inline
def improved_weight(edge: Edge, appraisal: Appraisal, if_untried: float) -> float:
    """An action's weight in the improved policy."""
    return edge.prior * (exp(_bonus(edge, appraisal)) if edge.visits else if_untried)


@kernel.inline
def improved_total(tree: Tree, node: Node, appraisal: Appraisal) -> tuple[float, float]:
    """The sum of those weights, and what to pass as `if_untried`."""
    total, if_untried = 0.0, exp((appraisal.untried - appraisal.high) * appraisal.scale)
    for index in range(node.first_edge, node.first_edge + node.edges):
        total += improved_weight(tree.edges[index], appraisal, if_untried)
    return total, if_untried


@kernel.inner
def best_by_shortfall(tree: Tree, node: Node) -> int:
    """Below Gumbel's root: the action whose visits lag furthest behind the improved policy."""
    appraisal, best, highest = appraise(tree, node), node.first_edge, -math.inf
    total, if_untried = improved_total(tree, node, appraisal)
    per_visit = total / (1 + node.visits)
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[index]
        shortfall = improved_weight(edge, appraisal, if_untried) - edge.visits * per_visit
        if shortfall > highest:
            best, highest = index, shortfall
    return best


@kernel
def visits_due(actions: int, simulations: int, done: int) -> int:
    """Sequential halving: how many visits the root's action for the next simulation has had."""
    if actions == 1:
        return done
    phases, visits = 64 - leading_zeros(u64(actions - 1)), 0
    while True:
        rounds = max(1, simulations // (phases * actions))
        if done < rounds * actions:
            return int(visits + done // actions)
        done, visits, actions = done - rounds * actions, visits + rounds, max(2, actions // 2)


@kernel.inner
def best_candidate(tree: Tree, root: Node, visits: int) -> int:
    """Among the root's edges that this search has visited so often."""
    appraisal, best, highest = appraise(tree, root), root.first_edge, -math.inf
    for place in range(root.edges):
        edge, candidate = tree.edges[root.first_edge + place], tree.candidates[place]
        if edge.visits - candidate.inherited == visits:
            score = candidate.score + _bonus(edge, appraisal)
            if score > highest:
                best, highest = root.first_edge + place, score
    return best


@kernel.inline
def best_by_halving(tree: Tree, root: Node) -> int:
    head = tree.head
    done = root.visits - (head.most_visits - head.simulations)
    due = visits_due(min(head.considered, root.edges), head.simulations, done)
    return best_candidate(tree, root, due)
