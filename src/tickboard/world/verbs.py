"""The functions that have a meaning only inside rules, where the compiler stands in for them."""

import enum
from collections.abc import Iterator
from typing import Any, NoReturn

from tickboard.core.errors import TickboardError
from tickboard.world.handles import Entity


class Command(enum.IntEnum):
    """What rules queue for the end of the tick."""

    SPAWN = 0
    LOAD_SCENE = 1
    APPEAR = 2
    """Follows the components of a new entity."""
    ADD = 3
    REMOVE = 4
    DESTROY = 5
    SEND = 6
    BROADCAST = 7


def parallel(grid: Any, by: Any = 1, offset: Any = 0) -> Iterator[Any]:
    """`for at in parallel(grid)` steps through every cell at once, or every block of `by` cells.

    A step reads the grid as the loop found it, and changes only its own cell or block.
    """
    _outside_a_rule("parallel", "give the system to a World and call tick")


def spawn(*components: Any) -> Entity:
    """Queue a new entity. Its handle can be stored at once."""
    _outside_a_rule("spawn", "call world.spawn")


def add(entity: Entity, *components: Any) -> None:
    """Queue giving components to an entity, in place of any of the same types."""
    _outside_a_rule("add", "call world.add")


def remove(entity: Entity, *components: type) -> None:
    """Queue taking components from an entity."""
    _outside_a_rule("remove", "call world.remove")


def destroy(entity: Entity) -> None:
    """Destroy an entity, once the tick's systems have run."""
    _outside_a_rule("destroy", "call world.destroy")


def is_doomed(entity: Entity) -> bool:
    """Whether `destroy` has been called for an entity in this tick."""
    _outside_a_rule("is_doomed", "ask `entity in world`")


def send(event: Any, to: Entity | None = None) -> None:
    """Queue an event for an entity, or for the world."""
    _outside_a_rule("send", "call world.send")


def load_scene(scene: Any) -> Entity:
    """Queue a new scene."""
    _outside_a_rule("load_scene", "call world.load_scene")


def unload_scene(scene: Entity) -> None:
    """Queue the end of a scene, and of all that it owns."""
    _outside_a_rule("unload_scene", "call world.unload_scene")


def _outside_a_rule(name: str, remedy: str) -> NoReturn:
    raise TickboardError(f"{name} works only in a compiled rule; from plain Python, {remedy}")
