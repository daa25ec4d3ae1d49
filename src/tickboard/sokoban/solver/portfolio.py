"""How a level's lanes share the time, the threads and what they learn.

They work in rounds that are measured in effort, and hear of each other only between two rounds. So
the search is the same on any machine, and with any number of threads.
"""

from collections.abc import Callable
from functools import partial
from itertools import count, permutations
from math import comb
from threading import get_ident

import numpy as np

from tickboard.core.threads import map_threads
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.solver.deadlocks.patterns import teach
from tickboard.sokoban.solver.lane import SLICE, Lane, Thorough, suits_attempts
from tickboard.sokoban.solver.recipes import OPTIMAL, THOROUGH
from tickboard.sokoban.solver.search.archive import Archive
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import Store, load_refile
from tickboard.sokoban.solver.search.terrain import survey
from tickboard.sokoban.solver.search.tree import Progress

LANES = 4
_LANE_TABLES = 24 * 10**6
"""The memory that a lane needs whatever it searches. The first two have theirs set aside."""
_HEAD_START = 3 * SLICE
_LONGEST_ROUND = 24 * SLICE
_FEW_POSITIONS = 2**34
"""On a level with fewer, the thorough search is likeliest to win, and gets half of the time."""
_THOROUGH_SHARE = 0.25
"""Of the first lane's time, on any other level."""


class Portfolio:
    def __init__(self, layout: Layout, memory: int, optimal: bool) -> None:
        puzzle, self._layout = Puzzle(layout), layout
        live_cells = int(np.count_nonzero(puzzle.nearest >= 0))
        is_small = comb(live_cells, len(layout.boxes)) < _FEW_POSITIONS
        thorough, self._lane_count = Thorough(OPTIMAL if optimal else THOROUGH, memory), 1
        if suits_attempts(puzzle, optimal):
            self._lane_count = min(LANES, 2 + memory // (4 * _LANE_TABLES))
            memory -= (self._lane_count - 2) * _LANE_TABLES
            thorough = Thorough(THOROUGH, memory * 3 // 8, 1 if is_small else _THOROUGH_SHARE)
        self._attempts_memory = memory // 2 // self._lane_count
        self._archive = Archive(puzzle.pieces, memory // 8)
        self._lanes = [Lane(puzzle, 0, self._attempts_memory, thorough)]
        self._first_share = LANES - 1 if is_small else 1
        self._taught = [0] * LANES
        self.expanded = 0
        self.finisher = self._lanes[0]

    def search(self, threads: int, most_expanded: int, must_stop: Callable[[], bool]) -> Progress:
        """`PAUSED` if a limit ended it, `NEEDS_ROOM` if memory did.

        Only this thread calls `must_stop`.
        """
        self._must_stop, self._caller, self._is_stopped = must_stop, get_ident(), False
        try:
            progress = self._round(_HEAD_START, threads, most_expanded)
            for number in count(1):
                goes_on = self.expanded < most_expanded and not (self._is_stopped or must_stop())
                if progress is not Progress.PAUSED or not goes_on:
                    break
                self._open_lanes()
                self._share_patterns()
                progress = self._round(min(number * SLICE, _LONGEST_ROUND), threads, most_expanded)
            return progress
        finally:
            for lane in self._lanes:
                lane.close()

    def _open_lanes(self) -> None:
        for number in range(len(self._lanes), self._lane_count):
            self._lanes.append(Lane(Puzzle(self._layout), number, self._attempts_memory))

    def _round(self, effort: int, threads: int, most_expanded: int) -> Progress:
        """The result is as if the lanes had run in order, and stopped at the first that ended."""
        lanes = self._lanes
        before, nodes = [lane.expanded for lane in lanes], most_expanded - self.expanded

        def run(number: int) -> None:
            share = self._first_share if number == 0 else 1
            lanes[number].run(effort * share, nodes, partial(self._goes_on, number))

        map_threads(run, range(len(lanes)), threads)
        for lane, earlier in zip(lanes, before, strict=True):
            self.expanded += lane.expanded - earlier
            if _has_ended(lane) and self.expanded <= most_expanded:
                self.finisher = lane
                return lane.progress
        if self.expanded <= most_expanded and all(lane.is_done for lane in lanes):
            for lane in lanes:
                lane.report_to(self._archive)
                if _has_ended(lane):
                    self.finisher = lane
                    return lane.progress
        self.expanded = min(self.expanded, most_expanded)
        has_room = len(lanes) < self._lane_count or any(
            lane.progress is not Progress.NEEDS_ROOM for lane in lanes
        )
        return Progress.PAUSED if has_room else Progress.NEEDS_ROOM

    def _goes_on(self, number: int) -> bool:
        if get_ident() == self._caller and self._lanes[0].spent:
            self._is_stopped = self._is_stopped or self._must_stop()
        return not self._is_stopped and not any(map(_has_ended, self._lanes[:number]))

    def _share_patterns(self) -> None:
        books = [lane.forward.patterns for lane in self._lanes]
        learnt = [int(book["learnt"][0]) for book in books]
        for teacher, pupil in permutations(range(len(books)), 2):
            if self._taught[teacher] < learnt[teacher]:
                teach(books[teacher], self._taught[teacher], learnt[teacher], books[pupil])
        self._taught[: len(books)] = [int(book["learnt"][0]) for book in books]


def load_kernels(layout: Layout) -> None:
    """Those that a small level would not need."""
    puzzle = Puzzle(layout)
    load_refile()
    Archive(1, 0).take_in(Store(1, 0))
    teach(puzzle.patterns, 0, 0, puzzle.patterns)
    survey(puzzle.maze, puzzle.board, puzzle.boxes)


def _has_ended(lane: Lane) -> bool:
    return lane.progress in (Progress.FOUND, Progress.EXHAUSTED)
