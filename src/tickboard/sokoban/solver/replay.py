"""Turning a search's path of box moves into steps, in LURD."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tickboard.sokoban.model.paths import Trail, path_to
from tickboard.sokoban.model.tessellation import LETTERS
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import Step


class BoxMove(NamedTuple):
    """In the maze's cells."""

    origin: int
    target: int
    side: int
    pushers: list[int]
    """A cell of each pusher's region afterwards, the first being the one that pushed."""


def box_moves(forward: list[Step], backward: list[Step], boxes: int) -> list[BoxMove]:
    """A forward path, and then in reverse a backward path that ends at the same position."""
    moves = [
        BoxMove(step.origin, step.target, step.side, step.pieces[boxes:]) for step in forward[1:]
    ]
    return moves + [
        BoxMove(later.target, later.origin, later.side, earlier.pieces[boxes:])
        for later, earlier in pairwise(backward[::-1])
    ]


class Walker:
    """Plays box moves out on the level's own board, step by step."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle, self._grid, self._positions = puzzle, puzzle.grid, puzzle.maze.positions
        self._free = set(puzzle.layout.floor - puzzle.layout.boxes.keys())
        self._boxes: set[int] = set(puzzle.boxes.tolist())
        self._pushers, self._active = list(puzzle.layout.pushers), 0
        self._written: list[str] = []

    def lurd(self, moves: list[BoxMove]) -> str:
        for move in moves:
            box = self._positions[move.origin]
            for column in self._pushes(move):
                behind, ahead = self._grid.step(box, column ^ 1), self._grid.step(box, column)
                self._gather(behind, ahead, [self._positions[at] for at in move.pushers[1:]])
                self._step(self._pushers.index(behind), LETTERS[column].upper(), box)
                self._free.add(box)
                self._free.remove(box := ahead)
            self._boxes = self._boxes - {move.origin} | {move.target}
        return "".join(self._written)

    def _pushes(self, move: BoxMove) -> list[int]:
        if len(self._pushers) > 1:  # their search makes single pushes
            return [move.side ^ 1]
        maze = self._puzzle.maze
        pusher = int(maze.numbered(self._pushers)[0])
        return maze.route(self._puzzle.board, self._boxes, pusher, *move[:2], move.pushers[0])

    def _closed(self, position: int) -> bool:
        return position not in self._free

    def _gather(self, behind: int, ahead: int, others: list[int]) -> None:
        """Bring a pusher `behind` a box, and the rest into the regions of `others`."""
        places = {behind}
        for region, count in self._shares(ahead, others):
            nearest = sorted(region - {behind}, key=lambda at: (at not in self._pushers, at))
            places.update(nearest[:count])
        while empty := places.difference(self._pushers):
            self._fill(min(empty), places)

    def _shares(self, ahead: int, others: list[int]) -> Iterator[tuple[set[int], int]]:
        def closed(position: int) -> bool:
            return position == ahead or self._closed(position)

        counts = Counter(frozenset(self._grid.region(at, closed)) for at in others)
        return ((set(region), count) for region, count in counts.items())

    def _fill(self, place: int, places: set[int]) -> None:
        """Fetch the nearest spare pusher. Any that stand in its way each move up one."""
        trail: Trail = {}
        spare = set(self._pushers) - places
        cell = next(at for at in self._grid.explore(place, self._closed, trail) if at in spare)
        legs: list[list[tuple[int, int, int]]] = []
        for column in reversed(path_to(cell, trail)):
            if cell in self._pushers:
                legs.append([])
                pusher = self._pushers.index(cell)
            cell = trail[cell][0]
            legs[-1].append((pusher, column ^ 1, cell))
        for leg in reversed(legs):
            for pusher, column, cell in leg:
                self._step(pusher, LETTERS[column], cell)

    def _step(self, pusher: int, letter: str, to: int) -> None:
        if pusher != self._active:
            ends = self._pushers[self._active], self._pushers[pusher]
            self._written.append(f"{{{self._grid.letters_between(*ends)}}}")
            self._active = pusher
        self._written.append(letter)
        self._pushers[pusher] = to
