"""A lane: searches that run one after another, on one thread at a time."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tickboard.core.rng import Rng
from tickboard.sokoban.solver.packing import (
    Order,
    depths_of,
    order_from,
    without_parking,
    write_order,
)
from tickboard.sokoban.solver.recipes import Recipe, Settings, recipes
from tickboard.sokoban.solver.replay import Walker, box_moves
from tickboard.sokoban.solver.search.archive import Archive
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import Meeting, OutOfMemory, Search, Store
from tickboard.sokoban.solver.search.strategy import Team
from tickboard.sokoban.solver.search.tree import NONE, Progress

SLICE = 200_000
"""Of effort: a millisecond or two."""
_EFFORT_TO_TRACE = 24
"""For each cell, and each step of a packing order."""
_THOROUGH_START = 30 * SLICE
_MOST_SHORTAGES = 12
"""A lane that has run out of memory so often gives up."""

Slices = Iterator[Progress]


def suits_attempts(puzzle: Puzzle, optimal: bool) -> bool:
    return puzzle.is_plain and not optimal


class Thorough(NamedTuple):
    """Best-first search from both ends."""

    settings: Settings
    memory: int
    share: float = 1
    """Of its lane's effort, after a head start. Attempts get the rest."""


class Lane:
    """It makes one attempt after another, each within `memory`, beside any `thorough` search."""

    def __init__(
        self, forward: Puzzle, number: int, memory: int, thorough: Thorough | None = None
    ) -> None:
        self.forward, self._memory, layout = forward, memory, forward.layout
        # Searching backward from a level that starts solved would meet its start with no push.
        is_optimal = bool(thorough and thorough.settings.get("optimal"))
        self.reversible = len(layout.pushers) == 1 and layout.boxes != layout.goals
        self.reversible &= not is_optimal
        self.has_features = suits_attempts(forward, is_optimal)
        self.expanded = self.spent = self._allowed = self._most_expanded = 0
        self._meeting: Meeting = [], []
        self._grown: dict[Store, None] = {}
        self.progress = Progress.PAUSED
        """`EXHAUSTED` is a proof. `NEEDS_ROOM` means that the lane has given up."""
        self._slices = self._work(number, thorough)

    @cached_property
    def backward(self) -> Puzzle:
        return Puzzle(self.forward.layout, pulling=True)

    @property
    def is_done(self) -> bool:
        """Whether its last `run` was not cut short."""
        return self.progress is not Progress.PAUSED or self.spent >= self._allowed

    def run(self, effort: int, nodes: int, goes_on: Callable[[], bool]) -> None:
        """Work for so much more effort, and expand at most so many more nodes."""
        self._allowed += effort  # what one long step overspends comes off the next round
        self._most_expanded = self.expanded + nodes
        while not self.is_done and goes_on():
            self.progress = next(self._slices)
            if self.expanded >= self._most_expanded:
                break

    def report_to(self, archive: Archive) -> None:
        """Hand in the positions found since the last time. One of them may complete a solution."""
        grown, self._grown = self._grown, {}
        for store in grown:
            if meeting := archive.take_in(store):
                self._meeting, self.progress = meeting, Progress.FOUND
                return

    def close(self) -> None:
        """Free the memory now, and not when Python next looks for circles."""
        self._slices.close()
        self._grown.clear()

    def lurd(self) -> str:
        """The solution, once it is `FOUND`."""
        return Walker(self.forward).lurd(box_moves(*self._meeting, len(self.forward.boxes)))

    def _work(self, number: int, thorough: Thorough | None) -> Generator[Progress, None, None]:
        attempts = self._attempt(number)
        if thorough:
            with suppress(OutOfMemory, MemoryError):
                yield from self._by_turns(thorough, attempts)
        yield from attempts
        yield Progress.NEEDS_ROOM

    def _by_turns(self, thorough: Thorough, attempts: Slices) -> Slices:
        on_attempts = 0
        for progress in self._search_thoroughly(thorough):
            yield progress
            while on_attempts < (self.spent - _THOROUGH_START) * (1 - thorough.share):
                before = self.spent
                if (attempted := next(attempts, None)) is None:
                    break
                on_attempts += self.spent - before
                yield attempted

    def _attempt(self, number: int) -> Slices:
        shortages = 0
        for recipe in recipes(number, self.forward) if self.has_features else ():
            try:
                yield from self._follow(recipe)
            except (OutOfMemory, MemoryError):
                if (shortages := shortages + 1) == _MOST_SHORTAGES:
                    break
                self.spent += SLICE
                yield Progress.PAUSED

    def _search_thoroughly(self, thorough: Thorough) -> Slices:
        store, settings = Store(self.forward.pieces, thorough.memory), thorough.settings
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
            progress = self._advance(min(searches, key=_turn))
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
        return Store(self.forward.pieces, self._memory)

    def _advance(self, search: Search) -> Progress:
        store = search.store
        nodes, effort = store.expanded, search.spent
        try:
            progress = search.advance(SLICE, nodes + self._most_expanded - self.expanded)
        finally:
            self.expanded += store.expanded - nodes
            self.spent += search.spent - effort
        if search.team is Team.PLANNER:
            return progress
        if self.has_features:
            self._grown[store] = None
        if progress is Progress.FOUND:
            found, met = int(store.counts["found"]), int(store.counts["met"])
            self._meeting = store.meeting(found, [] if met == NONE else store.path(met))
        return progress


def _turn(search: Search) -> int:
    """The forward search gets twice the effort, as it finds two thirds of a typical solution."""
    return search.spent * (2 if search.puzzle.pulling else 1)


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
