"""Which searches run on a level, and how they share the time.

No one search suits every level, and each tends to succeed early or never. So they take turns, and
new ones join as time goes by. Turns are measured in effort, so the schedule is the same everywhere.
"""

from collections.abc import Generator, Iterator
from itertools import count, islice
from math import comb
from typing import NamedTuple

import numpy as np

from tickboard.core.rng import Rng
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.solver.packing import Order, order_from, write_order
from tickboard.sokoban.solver.replay import Walker, box_moves
from tickboard.sokoban.solver.search.fess import Advisor
from tickboard.sokoban.solver.search.loop import Progress
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import Search, Store
from tickboard.sokoban.solver.search.strategy import MAX_STEPS, Team
from tickboard.sokoban.solver.search.tree import NONE

_SLICE = 100_000
"""Of effort: a millisecond or two."""
_HEAD_START = 2
_TURNS_BETWEEN_VARIANTS = 30
_PLANNING_EFFORT = 6_000_000
_GREED = 3
_SCOUTS, _SCOUT_TURNS = 2, 60
_FEW_POSITIONS = 2**40


def _heard(*advisors: Advisor) -> int:
    return sum(1 << advisor for advisor in advisors)


_EVERYONE = _heard(*Advisor)
_CAUTIOUS = _EVERYONE & ~_heard(Advisor.EXPLORER)


class Variant(NamedTuple):
    """A feature-space search. The fields from `advisors` on are those of `Strategy`."""

    planned: bool = True
    """Whether it follows a packing order, or just counts boxes on goals."""
    parks: bool = False
    """Whether its planner is keen to get boxes off the goals, even if they can't leave yet."""
    plan_seed: int = 0
    plain_plan: bool = False
    """Whether its planner goes by depth alone, and not by what a move opens up."""
    lookahead: int = MAX_STEPS
    advisors: int = _EVERYONE
    counts_doorways: bool = True
    values_regions: bool = True
    values_access: bool = False
    sibling_weight: int = 0
    distant_weight: int = 0
    long_weight: int = 0


_FIRST_SETTING = Variant._fields.index("advisors")
VARIANTS = (
    Variant(),
    Variant(plan_seed=1, lookahead=2, advisors=_CAUTIOUS, values_access=True, sibling_weight=3),
    Variant(parks=True, sibling_weight=1),
    Variant(planned=False, sibling_weight=1),
    Variant(parks=True, plan_seed=2, counts_doorways=False, sibling_weight=3, long_weight=1),
    Variant(
        lookahead=2, advisors=_CAUTIOUS, values_access=True, sibling_weight=1, distant_weight=1
    ),
    Variant(plan_seed=3, plain_plan=True, advisors=_CAUTIOUS, sibling_weight=3, long_weight=1),
    Variant(parks=True, plan_seed=4, values_access=True, sibling_weight=2),
)


class Portfolio:
    def __init__(self, layout: Layout, memory: int, most_expanded: int, optimal: bool) -> None:
        self.forward = forward = Puzzle(layout)
        self._store = Store(len(forward.boxes) + len(forward.pushers), forward.maze.cells, memory)
        self._most_expanded, self._optimal = most_expanded, optimal
        # Searching backward from a level that starts solved would meet its start with no push.
        reversible = len(forward.pushers) == 1 and layout.boxes != layout.goals and not optimal
        self._backward = Puzzle(layout, pulling=True) if reversible else None

    @property
    def expanded(self) -> int:
        return int(self._store.counts["expanded"])

    def slices(self) -> Iterator[Progress]:
        """Search, a moment at a time. One search that is `EXHAUSTED` is a proof for all."""
        settings = {"push_weight": 1, "estimate_weight": 1 if self._optimal else _GREED}
        ends = [Search(self._store, self.forward, Team.FORWARD, optimal=self._optimal, **settings)]
        if self._backward:
            ends.append(Search(self._store, self._backward, Team.BACKWARD, **settings))
        waiting = []
        if self.forward.is_plain and not self._optimal:
            waiting = [*map(self._run, VARIANTS), *map(self._scout, range(_SCOUTS))]
        live_cells = int(np.count_nonzero(self.forward.nearest >= 0))
        small = comb(live_cells, len(self.forward.boxes)) < _FEW_POSITIONS
        running: list[Iterator[Progress]] = []
        for turn in count():
            if waiting and turn == _HEAD_START + len(running) * _TURNS_BETWEEN_VARIANTS:
                if not running:
                    self.forward.survey_features()
                running.append(waiting.pop(0))
            yield from map(self._advance, ends * (1 + small * len(running) // 2))
            yield from map(next, running)

    def lurd(self) -> str:
        """The solution, once a slice has `FOUND` it."""
        store, counts = self._store, self._store.counts
        found, met = int(counts["found"]), int(counts["met"])
        paths = [store.path(found), [] if met == NONE else store.path(met)]
        if int(store.nodes[found]["team"]) == Team.BACKWARD:
            paths.reverse()
        return Walker(self.forward).lurd(box_moves(paths[0], paths[1], len(self.forward.boxes)))

    def _advance(self, search: Search) -> Progress:
        return search.advance(_SLICE, self._most_expanded)

    def _run(self, variant: Variant) -> Iterator[Progress]:
        forward = self.forward
        order = Order([], forward.goals.tolist())
        if variant.planned and self._backward:
            order = yield from self._plan(variant, self._backward)
        settings = dict(list(variant._asdict().items())[_FIRST_SETTING:])
        search = Search(self._store, forward, Team.FORWARD, uses_features=True, **settings)
        write_order(search.strategy["packing"], order, forward, variant.lookahead)
        search.break_ties(forward.nearest, forward.nearest)
        while True:
            yield self._advance(search)

    def _scout(self, seed: int) -> Iterator[Progress]:
        """Short searches one after another, each with a new packing order."""
        rng = Rng(seed)
        while True:
            variant = rng.choice(VARIANTS)._replace(
                planned=True, plan_seed=rng.bits(), plain_plan=rng.below(3) > 0
            )
            yield from islice(self._run(variant), _SCOUT_TURNS * (1 + variant.parks))

    def _plan(self, variant: Variant, backward: Puzzle) -> Generator[Progress, None, Order]:
        """Pull the boxes from their goals to where boxes start, the shallowest first."""
        advisors = _heard(Advisor.PACKER, Advisor.CONNECTOR) | variant.parks << Advisor.SHEPHERD
        settings = dict.fromkeys(("values_regions", "values_access"), not variant.plain_plan)
        planner = Search(
            self._store, backward, Team.PLANNER, uses_features=True, advisors=advisors, **settings
        )
        packing = planner.strategy["packing"]
        write_order(packing, Order([], backward.goals.tolist()), backward, 0)
        if variant.parks:
            packing["deadline"][backward.boxes] = 0
        depths = _depths(backward, variant.plan_seed)
        nearest = self.forward.nearest
        planner.break_ties(nearest.max() - nearest, depths.max() - depths)
        while (progress := self._advance(planner)) is Progress.PAUSED:
            if planner.spent >= _PLANNING_EFFORT * (1 + variant.parks):
                break
            yield progress
        last = self._store.counts["found"] if progress is Progress.FOUND else NONE
        last = last or planner.strategy["best_node"]
        if last == NONE:
            return Order([], self.forward.goals.tolist())
        return order_from(self._store.path(int(last)), backward)


def _depths(backward: Puzzle, seed: int) -> np.ndarray:
    """How far each cell lies from the boxes' starts; with a seed, chiefly from one of them."""
    sinks, rng = backward.goals.tolist(), Rng(seed)
    chosen = rng.choice(sinks) if seed else None
    total, weights = np.zeros((2, backward.maze.cells), np.int64)
    for sink in sinks[:: 1 + len(sinks) // 64]:
        pushes, _ = backward.maze.trace(backward.board, [sink])
        weight = (pushes >= 0) * (4 * len(sinks) if sink == chosen else 1)
        total += weight * pushes
        weights += weight
    depths: np.ndarray = 4 * total // np.maximum(weights, 1)
    if seed:
        depths[backward.boxes] += [rng.below(6) for _ in backward.boxes]
    return depths
