"""A puzzle as plain data, which the rules and the solver take."""

from typing import NamedTuple, Self

from tickboard.sokoban.model.tessellation import Size2D, Tessellation

MAX_KINDS = 255
"""Of pushers, and of different tags, in one level: an observation gives each a byte."""


class Layout(NamedTuple):
    """A level without its decoration, in its own positions."""

    tessellation: Tessellation
    size: Size2D
    floor: frozenset[int]
    pushers: list[int]
    boxes: dict[int, int]
    """Tags by position, in id order."""
    goals: dict[int, int]
    problems: list[str]

    def swapped(self) -> Self:
        """For reverse play: the boxes start on the goals, and must go to where they began."""
        return self._replace(boxes=self.goals, goals=self.boxes)

    def kinds(self) -> dict[int, int]:
        """A number from 1 for each tag. Untagged is always 1."""
        tags = sorted({0, *self.boxes.values(), *self.goals.values()})
        return {tag: kind for kind, tag in enumerate(tags, 1)}
