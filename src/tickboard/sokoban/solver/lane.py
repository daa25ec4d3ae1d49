"""A lane: searches that run one after another, on one thread at a time."""

from collections.abc import Callable, Generator, Iterator
from functools import cached_property

import numpy as np

from tickboard.core.rng import Rng
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.solver.packing import (
    Order,
    depths_of,
    order_from,
    without_parking,
    write_order,
)
from tickboard.sokoban.solver.recipes import Recipe, Settings, recipes
from tickboard.sokoban.solver.replay import BoxMove, Walker, box_moves
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import OutOfMemory, Search, Store
from tickboard.sokoban.solver.search.strategy import Team
from tickboard.sokoban.solver.search.tree import NONE, Progress

SLICE = 200_000
"""Of effort: a millisecond or two."""
_EFFORT_TO_TRACE = 24
"""For each cell, and each step of a packing order."""
_MOST_SHORTAGES = 12
"""A lane that has run out of memory so often gives up."""

Slices = Iterator[Progress]


class Lane:
    """It starts with best-first search from both ends, if given `thorough` settings for that."""

    def __init__(
        self, layout: Layout, number: int, memory: int, thorough: Settings | None = None
    ) -> None:
        self.forward, self.memory = Puzzle(layout), memory
        # Searching backward from a level that starts solved would meet its start with no push.
        is_optimal = bool(thorough and thorough.get("optimal"))
        self.reversible = len(layout.pushers) == 1 and layout.boxes != layout.goals
        self.reversible &= not is_optimal
        self.has_features = self.forward.is_plain and not is_optimal
        self.expanded = self.spent = self._allowed = self._most_expanded = 0
        self._solution: list[BoxMove] = []
        self.progress = Progress.PAUSED
        """`EXHAUSTED` is a proof. `NEEDS_ROOM` means that the lane has given up."""
        self._slices = self._work(number, thorough)

    @cached_property
    def backward(self) -> Puzzle:
        return Puzzle(self.forward.layout, pulling=True)

    def run(self, effort: int, nodes: int, goes_on: Callable[[], bool]) -> None:
        """Work for so much more effort, and expand at most so many more nodes."""
        self._allowed += effort  # what one long step overspends comes off the next round
        self._most_expanded = self.expanded + nodes
        while self.progress is Progress.PAUSED and self.spent < self._allowed and goes_on():
            self.progress = next(self._slices)
            if self.expanded >= self._most_expanded:
                break

    def close(self) -> None:
        """Free the memory now, and not when Python next looks for circles."""
        self._slices.close()

    def lurd(self) -> str:
        """The solution, once it is `FOUND`."""
        return Walker(self.forward).lurd(self._solution)

    def _work(self, number: int, thorough: Settings | None) -> Generator[Progress, None, None]:
        try:
            if thorough:
                yield from self._search_thoroughly(thorough)
        except (OutOfMemory, MemoryError):
            pass
        shortages = 0
        for recipe in recipes(number, self.forward) if self.has_features else ():
            try:
                yield from self._follow(recipe)
            except (OutOfMemory, MemoryError):
                if (shortages := shortages + 1) == _MOST_SHORTAGES:
                    break
                self.spent += SLICE
                yield Progress.PAUSED
        yield Progress.NEEDS_ROOM

    def _search_thoroughly(self, settings: Settings) -> Slices:
        store = self._store()
        ends = [Search(store, self.forward, Team.FORWARD, settings)]
        yield self._advance(ends[0])
        if self.reversible:
            ends.append(Search(store, self.backward, Team.BACKWARD, settings))
        while True:
            yield from map(self._advance, ends[::-1])

    def _follow(self, recipe: Recipe) -> Slices:
        """One attempt. It passes over some moves, so running out of them proves nothing."""
        store, searches = self._store(), []
        for puzzle in (self.forward, self.backward)[: 1 + self.reversible]:
            order = Order([], puzzle.goals.tolist())
            if puzzle.pulling in recipe.planned and self.reversible:
                order = yield from self._plan(recipe, puzzle)
            self.spent += _EFFORT_TO_TRACE * len(order.steps) * puzzle.maze.cells
            searches.append(_prepared(store, puzzle, recipe, order))
            if (progress := self._advance(searches[-1])) is Progress.EXHAUSTED:
                return
            yield progress
        while sum(search.spent for search in searches) < recipe.effort:
            progress = self._advance(min(searches, key=lambda search: search.spent))
            if progress is Progress.EXHAUSTED:
                return
            yield progress

    def _plan(self, recipe: Recipe, puzzle: Puzzle) -> Generator[Progress, None, Order]:
        """Take the boxes from a puzzle's goals to where its boxes start, the shallowest first."""
        store, opposite = self._store(), self.forward if puzzle.pulling else self.backward
        planner = Search(store, opposite, Team.PLANNER, recipe.planner)
        packing = planner.strategy["packing"]
        write_order(packing, Order([], opposite.goals.tolist()), opposite, 0)
        packing["exits"][opposite.goals] = True
        if recipe.evicts:
            packing["deadline"][opposite.boxes] = 0
        depths = depths_of(opposite, recipe.seed)
        planner.break_ties(puzzle.nearest.max() - puzzle.nearest, depths.max() - depths)
        progress = Progress.PAUSED
        while progress is Progress.PAUSED and planner.spent < recipe.planning_effort:
            progress = self._advance(planner)
            yield Progress.PAUSED
        last = store.counts["found"] or planner.strategy["best_node"]
        if last == NONE:
            return Order([], puzzle.goals.tolist())
        kept = np.flatnonzero((puzzle.nearest >= 0) & (puzzle.nearest <= recipe.parking))
        return without_parking(order_from(store.path(int(last)), opposite), set(kept.tolist()))

    def _store(self) -> Store:
        return Store(len(self.forward.boxes) + len(self.forward.pushers), self.memory)

    def _advance(self, search: Search) -> Progress:
        store = search.store
        nodes, effort = store.expanded, search.spent
        try:
            progress = search.advance(SLICE, nodes + self._most_expanded - self.expanded)
        finally:
            self.expanded += store.expanded - nodes
            self.spent += search.spent - effort
        if progress is Progress.FOUND and search.team is not Team.PLANNER:
            found, met = int(store.counts["found"]), int(store.counts["met"])
            paths = [store.path(found), [] if met == NONE else store.path(met)]
            first, second = paths[::-1] if search.team is Team.BACKWARD else paths
            self._solution = box_moves(first, second, len(self.forward.boxes))
        return progress


def _prepared(store: Store, puzzle: Puzzle, recipe: Recipe, order: Order) -> Search:
    search = Search(store, puzzle, Team.BACKWARD if puzzle.pulling else Team.FORWARD, recipe.search)
    write_order(search.strategy["packing"], order, puzzle, recipe.lookahead)
    if recipe.evicts and not order.steps:
        search.strategy["packing"]["deadline"][np.setdiff1d(puzzle.boxes, puzzle.goals)] = 0
    rng, (nearness, traffic) = Rng(recipe.seed), recipe.guide
    guide = nearness * np.maximum(puzzle.nearest, 0) + traffic * puzzle.traffic
    guide += [rng.below(recipe.noise + 1) for _ in range(len(guide) * bool(recipe.noise))] or 0
    guide -= guide.min()
    search.break_ties(guide, guide)
    if recipe.grades and not recipe.search["pairs_boxes"]:
        search.strategy["distance_step"] = 1 + guide[puzzle.boxes].sum() // recipe.grades
    return search
