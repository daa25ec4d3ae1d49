"""`Entity` and `Player`: values that stand for something in the world, or for nothing."""

from dataclasses import dataclass
from typing import Annotated

from tickboard.compiler.types.kinds import Handle
from tickboard.compiler.types.scalars import INT64, Scalar


@dataclass(frozen=True, order=True)
class Entity(Handle):
    """An entity's handle. Handles are never reused, and `Entity()` is the null one."""

    id: Annotated[int, INT64] = 0

    def __bool__(self) -> bool:
        return self.id != 0


@dataclass(frozen=True, order=True)
class Player(Handle):
    """Whoever has a seat. `Player()` is nobody, which is also what an unset cell holds."""

    seat: Annotated[int, Scalar("int", "i", bias=1)] = -1

    def __bool__(self) -> bool:
        return self.seat >= 0
