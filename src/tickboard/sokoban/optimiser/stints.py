"""A solution as stints, each played by one pusher while the others stand like walls."""

from collections.abc import Iterator
from typing import NamedTuple

from tickboard.core.errors import InvalidArgument
from tickboard.sokoban.model import lurd
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.model.paths import Grid
from tickboard.sokoban.model.tessellation import LETTERS


class Stint(NamedTuple):
    change: str
    """The LURD that hands over to its pusher."""
    layout: Layout
    """A puzzle of its own, whose goals are where the boxes are left."""
    pushes: list[tuple[int, int]]
    """Each box's position, and the column that it goes toward."""
    last: int | None
    """Where the pusher must finish, if others play on."""


def stints_of(layout: Layout, moves: str) -> list[Stint]:
    """`moves` must solve the level. A reverse game is turned round."""
    moves = lurd.expanded(moves, layout.tessellation).replace(lurd.CURRENT_POSITION, "")
    if not lurd.is_reverse(moves):
        return list(_forward(layout, moves))
    if len(layout.pushers) > 1:
        raise InvalidArgument("a reverse game with several pushers can't be optimised")
    grid, pusher, pushes = Grid(layout.tessellation, layout.size), layout.pushers[0], []
    for token in lurd.tokens(moves):
        if token.isupper():
            pushes.append((pusher, LETTERS.index(token.lower()) ^ 1))
        pusher = _followed(grid, pusher, token)
    return [Stint("", layout, pushes[::-1], None)]


def _forward(layout: Layout, moves: str) -> Iterator[Stint]:
    grid, boxes = Grid(layout.tessellation, layout.size), dict(layout.boxes)
    pusher, others = layout.pushers[0], set(layout.pushers[1:])
    change, start, before = "", pusher, layout.boxes
    pushes: list[tuple[int, int]] = []
    for token in [*lurd.tokens(moves), ""]:
        ahead = _followed(grid, pusher, token)
        if not token or ahead in others:
            alone = layout._replace(
                floor=layout.floor - others, pushers=[start], boxes=before, goals=dict(boxes)
            )
            yield Stint(change, alone, pushes, pusher if token else None)
            others ^= {pusher, ahead}
            change, start, before, pushes = token, ahead, dict(boxes), []
        elif len(token) == 1 and ahead in boxes:
            column = LETTERS.index(token.lower())
            boxes[grid.step(ahead, column)] = boxes.pop(ahead)
            pushes.append((ahead, column))
        pusher = ahead


def _followed(grid: Grid, position: int, token: str) -> int:
    for letter in token.strip("{}[]").lower():
        position = grid.step(position, LETTERS.index(letter))
    return position
