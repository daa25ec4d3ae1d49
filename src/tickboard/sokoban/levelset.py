"""Levels laid out for the kernels: the part of a game that never changes, shared by its clones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from tickboard.core.errors import InvalidArgument
from tickboard.core.files import MIB
from tickboard.core.records import Bytes
from tickboard.sokoban import reverse as reverse_rules
from tickboard.sokoban import rules
from tickboard.sokoban.level import Level
from tickboard.sokoban.rules import CELL, FRAME, PLAN, STATE
from tickboard.sokoban.tessellation import LETTERS, Size2D, check_size, neighbours

MAX_KINDS = 255
"""Of pushers, and of different tags, in one level: an observation gives each a byte."""
MAX_TABLE_BYTES = 512 * MIB


class Layout(NamedTuple):
    """A level without its decoration, in its own positions. Reverse play swaps boxes and goals."""

    level: Level
    floor: frozenset[int]
    pushers: list[int]
    boxes: dict[int, int]
    """Tags by position, in id order."""
    goals: dict[int, int]
    problems: list[str]


def layout_of(level: Level, reverse: bool = False) -> Layout:
    analysis = level.analysis()
    pushers, boxes, goals = analysis._in_play
    if reverse:
        boxes, goals = goals, boxes
    floor = frozenset(analysis.playable_area())
    return Layout(level, floor, pushers, boxes, goals, analysis.problems())


def kinds_of(layout: Layout) -> dict[int, int]:
    """A number from 1 for each tag. Untagged is always 1."""
    tags = sorted({0, *layout.boxes.values(), *layout.goals.values()})
    return {tag: kind for kind, tag in enumerate(tags, 1)}


class LevelSet:
    def __init__(self, layouts: Sequence[Layout], reverse: bool, allow_blocked: bool) -> None:
        self.layouts, self.reverse, self.allow_blocked = layouts, reverse, allow_blocked
        levels = [layout.level for layout in layouts]
        self.frame = check_size(
            (max(level.width for level in levels), max(level.height for level in levels))
        )
        self.cells = self.frame.width * self.frame.height
        self.letters = max(len(level.tessellation.letters) for level in levels)
        self.actions_each = 2 * self.letters + self.cells if reverse else self.letters
        self.most_pushers = max(len(layout.pushers) for layout in layouts)
        self.most_pieces = max(len(layout.pushers) + len(layout.boxes) for layout in layouts)
        self.most_kinds = max(self.most_pushers, *(len(kinds_of(layout)) for layout in layouts))
        """The highest number in an observation."""
        self.state_size = STATE.itemsize + self.most_pieces * CELL.itemsize
        self.undo_size = STATE.itemsize + self.most_pushers * CELL.itemsize
        chosen = reverse_rules if reverse else rules
        self.kernels, self.act, self.settle = chosen.KERNELS, chosen.act, chosen.settle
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
        block = np.dtype(
            [
                ("plan", PLAN),
                ("starts", CELL, (self.most_pieces,)),
                ("kinds", np.uint8, (self.most_pieces,)),
                ("walls", np.uint8, (self.cells,)),
                ("goals", np.uint8, (self.cells,)),
            ]
        )
        block = np.dtype([*block.descr, ("padding", np.uint8, (8 - block.itemsize % 8,))])
        if block.itemsize * len(self.layouts) > MAX_TABLE_BYTES:
            raise InvalidArgument(
                f"{len(self.layouts)} levels in a frame of {self.cells} cells pass the limit of "
                f"{MAX_TABLE_BYTES // MIB} MiB; choose fewer levels, or leave out the largest"
            )
        tilings = sorted({layout.level.tessellation for layout in self.layouts})
        steps = [neighbours(tiling, self.frame) for tiling in tilings]
        blocks = np.zeros(len(self.layouts), block)
        blocks["walls"] = 1
        for layout, found in zip(self.layouts, blocks, strict=True):
            table = tilings.index(layout.level.tessellation)
            self._fill(found, layout, FRAME.itemsize + table * steps[0].nbytes)
        frame = np.zeros(1, FRAME)
        for name in ("cells", "letters", "actions_each", "most_pieces", "allow_blocked"):
            frame[name] = getattr(self, name)
        frame["levels"], frame["block_size"] = len(blocks), block.itemsize
        frame["first_block"] = FRAME.itemsize + len(steps) * steps[0].nbytes
        return np.concatenate([part.ravel().view(np.uint8) for part in (frame, *steps, blocks)])

    def _fill(self, block: np.void, layout: Layout, neighbours_at: int) -> None:
        level, floor, pushers, boxes, goals, problems = layout
        kinds = kinds_of(layout)
        if max(len(kinds), len(pushers)) > MAX_KINDS:
            raise InvalidArgument(
                f"level {level.number} passes the limit of {MAX_KINDS} pushers or different tags"
            )

        def cells(positions: Sequence[int]) -> list[int]:
            if level.width == self.frame.width:
                return list(positions)
            return [self.cell(position, level.size) for position in positions]

        pieces = len(pushers) + len(boxes)
        to_fill = pieces + 1 if problems else len(boxes)
        block["plan"] = (neighbours_at, len(pushers), pieces, to_fill)
        block["starts"][:pieces] = cells([*pushers, *boxes])
        block["kinds"][:pieces] = [*range(1, len(pushers) + 1), *map(kinds.get, boxes.values())]
        block["walls"][cells([*floor])] = 0
        block["goals"][cells([*goals])] = [*map(kinds.get, goals.values())]
