"""Levels laid out for the kernels: the part of a game that never changes, shared by its clones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tickboard.core.errors import InvalidArgument
from tickboard.core.files import MIB
from tickboard.core.records import Bytes
from tickboard.sokoban.level import Level
from tickboard.sokoban.model.layout import MAX_KINDS, Layout
from tickboard.sokoban.model.tessellation import LETTERS, Size2D, check_size, neighbours
from tickboard.sokoban.rules.board import BYTE, CELL, FRAME, PLAN, STATE
from tickboard.sokoban.rules.forward import FORWARD
from tickboard.sokoban.rules.reverse import REVERSE

MAX_TABLE_BYTES = 512 * MIB


class _Tables(bytearray):
    def add(self, items: NDArray[Any]) -> tuple[int, int]:
        """Append an array, aligned, and give its `Span`."""
        self += bytes(-len(self) % min(items.itemsize, 8))
        offset = len(self)
        self += items.tobytes()
        return offset, items.size


class LevelSet:
    """Each level comes with its layout for forward play."""

    def __init__(
        self, chosen: Sequence[tuple[Level, Layout]], reverse: bool, allow_blocked: bool
    ) -> None:
        self.reverse, self.allow_blocked = reverse, allow_blocked
        self.levels = levels = [level for level, _ in chosen]
        self.layouts = layouts = [layout.swapped() if reverse else layout for _, layout in chosen]
        self.frame = check_size(
            (max(level.width for level in levels), max(level.height for level in levels))
        )
        self.cells = self.frame.width * self.frame.height
        self.letters = max(len(level.tessellation.letters) for level in levels)
        self.actions_each = 2 * self.letters + self.cells if reverse else self.letters
        self.most_pushers = max(len(layout.pushers) for layout in layouts)
        self.most_pieces = max(len(layout.pushers) + len(layout.boxes) for layout in layouts)
        self.most_kinds = max(self.most_pushers, *(len(layout.kinds()) for layout in layouts))
        """The highest number in an observation."""
        self.state_size = STATE.itemsize + self.most_pieces * CELL.itemsize
        self.undo_size = STATE.itemsize + self.most_pushers * CELL.itemsize
        self.kernels, self.act, self.settle = REVERSE if reverse else FORWARD
        self.tables = self._tables()
        self.digest = xxh3_64_intdigest(self.tables.data)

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

    def _tables(self) -> Bytes:
        if 2 * self.cells * len(self.layouts) > MAX_TABLE_BYTES:
            raise InvalidArgument(
                f"{len(self.layouts)} levels in a frame of {self.cells} cells pass the limit of "
                f"{MAX_TABLE_BYTES // MIB} MiB; choose fewer levels, or leave out the largest"
            )
        tables, frame = _Tables(FRAME.itemsize), np.zeros((), FRAME)
        tilings = sorted({layout.tessellation for layout in self.layouts})
        steps = {tiling: tables.add(neighbours(tiling, self.frame)) for tiling in tilings}
        plans = [
            (steps[layout.tessellation], *self._plan(tables, layout, level.number))
            for level, layout in zip(self.levels, self.layouts, strict=True)
        ]
        frame["plans"] = tables.add(np.array(plans, PLAN))
        for name in ("letters", "actions_each", "most_pieces", "allow_blocked"):
            frame[name] = getattr(self, name)
        tables[: FRAME.itemsize] = frame.tobytes()
        return np.frombuffer(tables, BYTE)

    def _plan(self, tables: _Tables, layout: Layout, number: int) -> tuple[Any, ...]:
        """The fields of a `Plan` from `starts` on."""
        _, size, floor, pushers, boxes, goals, problems = layout
        if max(len(kinds := layout.kinds()), len(pushers)) > MAX_KINDS:
            raise InvalidArgument(
                f"level {number} passes the limit of {MAX_KINDS} pushers or different tags"
            )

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
