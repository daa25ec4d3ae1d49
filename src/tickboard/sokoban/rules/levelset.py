"""Levels laid out for the kernels: the part of a game that never changes, shared by its clones."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tickboard.core.errors import InvalidArgument
from tickboard.core.files import MIB
from tickboard.core.records import Bytes
from tickboard.sokoban.level import Level
from tickboard.sokoban.model.layout import MAX_KINDS, Layout
from tickboard.sokoban.model.tessellation import (
    LETTERS,
    Size2D,
    Tessellation,
    check_size,
    neighbours,
)
from tickboard.sokoban.rules.board import BYTE, CELL, FRAME, PLAN, STATE
from tickboard.sokoban.rules.forward import FORWARD
from tickboard.sokoban.rules.reverse import REVERSE
from tickboard.sokoban.stack import LEVELS_AT_ONCE, Stack

MAX_TABLE_BYTES = 512 * MIB
_KEPT_LEVELS = 1024


class _Tables(bytearray):
    def add(self, items: NDArray[Any]) -> tuple[int, int]:
        """Append an array, aligned, and give its `Span`."""
        self += bytes(-len(self) % min(items.itemsize, 8))
        offset = len(self)
        self += items.tobytes()
        return offset, items.size


class _OnDemand(Sequence[Any]):
    """Items that are made when asked for. The latest few are kept."""

    def __init__(self, length: int, make: Callable[[int], Any]) -> None:
        self._length, self._make = length, lru_cache(_KEPT_LEVELS)(make)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return self._make(range(self._length)[index])


class LevelSet:
    """Each level comes with its layout for forward play, or they come as a stack."""

    def __init__(
        self, chosen: Sequence[tuple[Level, Layout]] | Stack, reverse: bool, allow_blocked: bool
    ) -> None:
        self.reverse, self.allow_blocked = reverse, allow_blocked
        self.stack = chosen if isinstance(chosen, Stack) else None
        tables = _Tables(FRAME.itemsize)
        if isinstance(chosen, Stack):
            plans = self._lay_out_stack(tables, chosen)
        else:
            plans = self._lay_out(tables, chosen)
        self.actions_each = 2 * self.letters + self.cells if reverse else self.letters
        self.most_pushers = int(plans["pushers"].max())
        self.most_pieces = int(plans["starts"]["length"].max())
        self.most_kinds = max(self.most_pushers, self._most_tags)
        """The highest number in an observation."""
        self.state_size = STATE.itemsize + self.most_pieces * CELL.itemsize
        self.undo_size = STATE.itemsize + self.most_pushers * CELL.itemsize
        self.kernels, self.act, self.settle = REVERSE if reverse else FORWARD
        frame = np.zeros((), FRAME)
        frame["plans"] = tables.add(plans)
        for name in ("letters", "actions_each", "most_pieces", "allow_blocked"):
            frame[name] = getattr(self, name)
        tables[: FRAME.itemsize] = frame.tobytes()
        self.tables: Bytes = np.frombuffer(tables, BYTE)
        self.digest = xxh3_64_intdigest(self.tables.data)

    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        """Each level's own, from 1, if those tell them apart; or else their places."""
        own = self.stack.numbers if self.stack else np.array([x.number for x in self.levels])
        return own if (np.diff(own) > 0).all() else np.arange(1, len(own) + 1)

    def places_of(self, tiles: bytes) -> list[int]:
        if self.stack:
            return self.stack.places_of(tiles)
        return [index for index, level in enumerate(self.levels) if level.tiles == tiles]

    def cell(self, position: int, size: Size2D) -> int:
        """A level's position as a cell of the frame."""
        return position // size.width * self.frame.width + position % size.width

    def position(self, cell: int, size: Size2D) -> int:
        return cell // self.frame.width * size.width + cell % self.frame.width

    def action_name(self, action: int) -> str:
        """`r`; in reverse play also `R` and `jump 3,4`; behind `2:` for the second pusher."""
        pusher, choice = divmod(action, self.actions_each)
        if choice >= 2 * self.letters:
            name = "jump {},{}".format(*self.frame.point(choice - 2 * self.letters))
        else:
            name = (LETTERS[: self.letters] + LETTERS.upper())[choice]
        return f"{pusher + 1}:{name}" if pusher else name

    def _set_frame(self, width: int, height: int, levels: int) -> None:
        self.frame, self.cells = check_size((width, height)), width * height
        if 2 * self.cells * levels > MAX_TABLE_BYTES:
            raise InvalidArgument(
                f"{levels} levels in a frame of {self.cells} cells pass the limit of "
                f"{MAX_TABLE_BYTES // MIB} MiB; choose fewer levels, or leave out the largest"
            )

    def _turned(self, layout: Layout) -> Layout:
        return layout.swapped() if self.reverse else layout

    def _lay_out(self, tables: _Tables, chosen: Sequence[tuple[Level, Layout]]) -> NDArray[Any]:
        self.levels: Sequence[Level] = [level for level, _ in chosen]
        self.layouts: Sequence[Layout] = [self._turned(layout) for _, layout in chosen]
        levels, layouts = self.levels, self.layouts
        self._set_frame(max(x.width for x in levels), max(x.height for x in levels), len(levels))
        self.letters = max(len(level.tessellation.letters) for level in levels)
        self._most_tags = max(len(layout.kinds()) for layout in layouts)
        tilings = sorted({layout.tessellation for layout in layouts})
        steps = {tiling: tables.add(neighbours(tiling, self.frame)) for tiling in tilings}
        plans = [
            (steps[layout.tessellation], *self._plan(tables, layout, level.number))
            for level, layout in zip(levels, layouts, strict=True)
        ]
        return np.array(plans, PLAN)

    def _lay_out_stack(self, tables: _Tables, stack: Stack) -> NDArray[Any]:
        """What `_lay_out` would make of playable levels, for thousands at a time."""
        self.levels, turned = _OnDemand(len(stack), stack.__getitem__), self.reverse
        self.layouts = _OnDemand(
            len(stack), lambda i: stack[i]._layout().swapped() if turned else stack[i]._layout()
        )
        self._set_frame(*stack.size, len(stack))
        self.letters, self._most_tags = len(Tessellation.SOKOBAN.letters), 1
        plans = np.zeros(len(stack), PLAN)
        plans["neighbours"] = tables.add(neighbours(Tessellation.SOKOBAN, self.frame))
        for first in range(0, len(stack), LEVELS_AT_ONCE):
            floor, pushers, boxes, goals = stack.in_play(first)
            boxes, goals = (goals, boxes) if self.reverse else (boxes, goals)
            some = plans[first : first + len(floor)]
            some["pushers"], some["goals_to_fill"] = pushers.sum(axis=1), boxes.sum(axis=1)
            _check_kinds(some["pushers"].max(), stack.numbers[first + some["pushers"].argmax()])
            level, is_box, cell = np.stack((pushers, boxes), axis=1).nonzero()
            counts = some["pushers"] + some["goals_to_fill"]
            kinds = np.where(is_box, 1, 1 + np.arange(len(level)) - level.searchsorted(level))
            sizes = np.full(len(floor), self.cells)
            for name, items, lengths in (
                ("starts", cell.astype(CELL), counts),
                ("kinds", kinds.astype(BYTE), counts),
                ("walls", ~floor, sizes),
                ("goals", goals, sizes),
            ):
                before = lengths.cumsum() - lengths
                some[name]["offset"] = tables.add(items)[0] + before * items.itemsize
                some[name]["length"] = lengths
        return plans

    def _plan(self, tables: _Tables, layout: Layout, number: int) -> tuple[Any, ...]:
        """The fields of a `Plan` from `starts` on."""
        _, size, floor, pushers, boxes, goals, problems = layout
        _check_kinds(max(len(kinds := layout.kinds()), len(pushers)), number)

        def cells(positions: list[int]) -> list[int]:
            if size.width == self.frame.width:
                return positions
            return [self.cell(position, size) for position in positions]

        starts = np.array(cells([*pushers, *boxes]), CELL)
        pieces = np.array([*range(1, len(pushers) + 1), *map(kinds.get, boxes.values())], BYTE)
        walls, wanted = np.ones(self.cells, BYTE), np.zeros(self.cells, BYTE)
        walls[cells([*floor])] = 0
        wanted[cells([*goals])] = [kinds[tag] for tag in goals.values()]
        to_fill = len(starts) + 1 if problems else len(boxes)
        spans = tables.add(starts), tables.add(pieces), tables.add(walls), tables.add(wanted)
        return *spans, len(pushers), to_fill


def _check_kinds(count: int, number: int) -> None:
    if count > MAX_KINDS:
        raise InvalidArgument(
            f"level {number} passes the limit of {MAX_KINDS} pushers or different tags"
        )
