"""Tiles, the pieces that stand on them, and Sokoban+ tags."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.sokoban.model.tessellation import Point2D

_OLD_UNTAGGED = 99
_MOST_TAG_DIGITS = 9


class BoardSyntaxError(FormatError):
    """A board's tiles, layout or tags are malformed."""


class TileKind(IntEnum):
    """What a cell holds. The values are bits: a box on a goal is `BOX | GOAL`."""

    FLOOR = 0
    GOAL = 1
    BOX = 2
    BOX_ON_GOAL = 3
    PUSHER = 4
    PUSHER_ON_GOAL = 5
    WALL = 8


class Pusher(NamedTuple):
    """A pusher: its id from 1, and its cell."""

    id: int
    position: Point2D


class Boxbox(NamedTuple):
    """A box: its id from 1, its cell, and its Sokoban+ tag."""

    id: int
    position: Point2D
    tag: int = 0


class Goal(NamedTuple):
    """A goal: its id from 1, its cell, and its Sokoban+ tag."""

    id: int
    position: Point2D
    tag: int = 0


@dataclass(frozen=True, init=False)
class SokobanPlus:
    """Tags for boxes and goals, in id order. A box counts only on a goal with its own tag."""

    boxorder: tuple[int, ...]
    goalorder: tuple[int, ...]

    def __init__(
        self, boxorder: str | Iterable[int] = (), goalorder: str | Iterable[int] = ()
    ) -> None:
        object.__setattr__(self, "boxorder", _tags("boxorder", boxorder))
        object.__setattr__(self, "goalorder", _tags("goalorder", goalorder))

    def _fitted(self, boxes: int, goals: int) -> Self | None:
        """These tags checked against a board, or None if nothing is tagged."""
        old = _OLD_UNTAGGED if boxes < _OLD_UNTAGGED else 0
        fitted = type(self)(
            *(
                [0 if tag == old else tag for tag in tags]
                for tags in (self.boxorder, self.goalorder)
            )
        )
        for name, tags, count, pieces in (
            ("boxorder", fitted.boxorder, boxes, "boxes"),
            ("goalorder", fitted.goalorder, goals, "goals"),
        ):
            if len(tags) > count:
                raise BoardSyntaxError(f"{name} has {len(tags)} tags for {count} {pieces}")
        on_boxes, on_goals = Counter(fitted.boxorder), Counter(fitted.goalorder)
        for tag in sorted({*on_boxes, *on_goals} - {0}):
            if on_boxes[tag] != on_goals[tag]:
                raise BoardSyntaxError(
                    f"tag {tag} must occur equally often in boxorder ({on_boxes[tag]}) "
                    f"and goalorder ({on_goals[tag]})"
                )
        return fitted if fitted.boxorder else None

    def box_tag(self, box_id: int) -> int:
        """The tag of the box with an id; 0 if it has none."""
        return self.boxorder[box_id - 1] if 0 < box_id <= len(self.boxorder) else 0

    def goal_tag(self, goal_id: int) -> int:
        """The tag of the goal with an id; 0 if it has none."""
        return self.goalorder[goal_id - 1] if 0 < goal_id <= len(self.goalorder) else 0


def _tags(name: str, given: str | Iterable[int]) -> tuple[int, ...]:
    words = given.replace(",", " ").split() if isinstance(given, str) else list(map(str, given))
    for word in words:
        if not (word.isascii() and word.isdigit() and len(word) <= _MOST_TAG_DIGITS):
            raise BoardSyntaxError(
                f"{name} takes whole numbers of up to {_MOST_TAG_DIGITS} digits, not {quoted(word)}"
            )
    tags = list(map(int, words))
    while tags and not tags[-1]:
        tags.pop()
    return tuple(tags)
