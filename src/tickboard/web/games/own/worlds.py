"""A world's input record, as the controls of a user's own game."""

from collections.abc import Iterator, Mapping
from typing import Any

from tickboard.compiler.types.kinds import Struct
from tickboard.core.interfaces import Simulation
from tickboard.web.games.own.controls import Control, Inputs, choices_of
from tickboard.world import World, WorldGame
from tickboard.world.roles import Bounds, bounds_of
from tickboard.world.store import showing


def world_inputs(game: Simulation) -> Inputs | None:
    if isinstance(game, WorldGame) and (found := world_inputs(game.world)):
        return found._replace(action_of=lambda values: game.action_of(found.action_of(values)))
    if not isinstance(game, World) or (record := game._plan.input) is None:
        return None
    controls = list(_controls(record, record.python(), "", None))
    return Inputs(controls, lambda values: _built(record, values, ""), _area(game))


def _controls(kind: Struct, usual: Any, path: str, outer: Bounds | None) -> Iterator[Control]:
    inner: Any
    for field, inner in kind.plain:
        name, default, bounds = path + field.name, getattr(usual, field.name), bounds_of(field)
        if isinstance(inner, Struct):
            yield from _controls(inner, default, f"{name}.", bounds or outer)
        elif inner.members:
            yield Control(
                name, getattr(default, "value", default), choices=choices_of(inner.members)
            )
        elif inner.is_bool:
            yield Control(name, bool(default))
        else:
            low, high = bounds or outer or (None, None)
            number = float if inner.is_float else int
            yield Control(name, number(default), low, high, not inner.is_float)


def _built(kind: Struct, values: Mapping[str, Any], path: str) -> Any:
    parts = {
        field.name: _built(inner, values, f"{path}{field.name}.")
        if isinstance(inner, Struct)
        else values[path + field.name]
        for field, inner in kind.plain
    }
    return kind.python(**parts)


def _area(world: World) -> tuple[float, float, float, float] | None:
    """A world's own picture is of a grid, with y up."""
    grid = next(showing.grids_of(world._state), None)
    if grid is None or type(world).picture is not World.picture:
        return None
    (left, bottom, *_), (width, height, *_) = grid.bounds()
    return left, bottom + height, left + width, bottom
