"""`tickboard world`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import tickboard
from tickboard.cli import common
from tickboard.core.usercode import import_file

if TYPE_CHECKING:
    from tickboard.world import World

group = common.command_group("Worlds: grids and compiled systems.")


@group.command()
def schedule(
    name: Annotated[
        str, typer.Argument(metavar="FILE.py", help="A file, FILE.py:name, or a registered world.")
    ],
    as_json: common.Json = False,
) -> None:
    """Check a world's rules, and print their order and what each waits for."""
    from tickboard.world.systems.schedule import entries

    worlds = _worlds_in(import_file(name), name) if name.endswith(".py") else {name: _world(name)}
    for index, (title, world) in enumerate(worlds.items()):
        if as_json:
            common.report(({"world": title, **entry} for entry in entries(world._plan)), as_json)
        else:
            heading = f"{title}: " if len(worlds) > 1 else ""
            print("\n" * bool(index) + common.printable(heading + world.schedule()))


def _world(game: Any) -> "World":
    from tickboard.world import World

    world = tickboard.new(game)
    if not isinstance(world, World):
        raise tickboard.InvalidArgument(f"{world.info.name} is not a World, so it has no schedule")
    return world


def _worlds_in(module: Any, file: str) -> dict[str, "World"]:
    """A file's worlds; or if it makes none at its top level, one of all its rules in order."""
    from tickboard.world import World

    def is_world(value: Any) -> bool:
        is_own_class = isinstance(value, type) and value.__module__ == module.__name__
        return isinstance(value, World) or (is_own_class and issubclass(value, World))

    named = vars(module).items()
    if worlds := {name: _world(value) for name, value in named if is_world(value)}:
        return worlds
    rules = dict.fromkeys(value for _, value in named if hasattr(value, "__declaration__"))
    if not rules:
        raise tickboard.InvalidArgument("it has no World and no @system", file=file)
    return {module.__name__: World(rules)}
