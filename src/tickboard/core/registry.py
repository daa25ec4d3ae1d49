"""Games by name."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias, TypeVar

from tickboard.core.checks import as_spelt, quoted, unknown_name
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Simulation
from tickboard.core.options import check_options, takes_option
from tickboard.core.usercode import import_object

Factory: TypeAlias = Callable[..., Simulation]
GameSpec: TypeAlias = str | Factory | Simulation
"""A registered name, `FILE.py:name`, a class or function that makes the game, or one to copy."""

Registered = TypeVar("Registered", bound=Factory | Simulation)

ENTRY_POINT_GROUP = "tickboard.games"
_BUILT_IN = {
    "beach": "tickboard.beach:BeachGame",
    "othello": "tickboard.othello:OthelloGame",
    "sokoban": "tickboard.sokoban:SokobanGame",
    "cards": "tickboard.cards:CardsGame",
    "sand": "tickboard.world.demos.sand:Sand",
    "life": "tickboard.world.demos.life:Life",
    "heat": "tickboard.world.demos.heat:Heat",
}
_registered: dict[str, Factory | Simulation] = {}


def register(game: Registered) -> Registered:
    """Make a game known by its `info.name`. It also works as a class decorator."""
    info = getattr(game, "info", None)
    name = info.name if info and hasattr(info, "name") else new(game).info.name
    if name in _BUILT_IN:
        raise InvalidArgument(f"the name {name!r} belongs to a built-in game")
    if not name or ":" in name:
        raise InvalidArgument(f"a game's name can't be empty or hold a colon: {name!r}")
    _registered[name] = game
    return game


def games() -> list[str]:
    """The names that `new` knows: built in, installed, then registered."""
    return list(dict.fromkeys([*_BUILT_IN, *_installed(), *_registered]))


def is_built_in(name: str) -> bool:
    return name in _BUILT_IN


def new(game: GameSpec, /, seed: int | None = None, **options: Any) -> Any:
    """Start a game, given as a name, as `FILE.py:name`, as a class, or as a game to copy.

    Other keywords are the game's options. Without a seed it uses the game's fixed default, so the
    result is always reproducible.
    """
    if seed is not None:
        options["seed"] = seed
    make = factory(game)
    fixed_seats = None if takes_option(make, "seats") else options.pop("seats", None)
    check_options(make, options)
    made = make(**options)
    if not isinstance(made, Simulation):
        raise InvalidArgument(f"{quoted(game)} gave {quoted(made)}, which is not a Simulation")
    if fixed_seats not in (None, made.seats):
        raise InvalidArgument(
            f"seats must be {made.seats} for {made.info.name}, not {quoted(fixed_seats)}"
        )
    return made


def factory(game: GameSpec) -> Factory:
    found: object = _find(game) if isinstance(game, str) else game
    if isinstance(found, Simulation):
        return _Copier(found)
    if not callable(found):
        raise InvalidArgument(
            f"{quoted(game)} is not a game, or a class or function that makes one"
        )
    if inspect.isabstract(found):
        missing = ", ".join(sorted(getattr(found, "__abstractmethods__", ())))
        raise InvalidArgument(f"{quoted(game)} is not complete: it must define {missing}")
    return found


def _find(name: str) -> Any:
    if name in _BUILT_IN:
        return import_object(_BUILT_IN[name])
    if name in _registered:
        return _registered[name]
    if name.endswith(".py"):
        raise InvalidArgument(f"say which game in the file is meant: {name}:NAME")
    if ":" in name:
        return import_object(name)
    if name in _installed():
        return import_object(_installed()[name])
    if (spelt := as_spelt(name, games())) != name:
        return _find(spelt)
    raise InvalidArgument(unknown_name("game", name, games()))


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}


class _Copier:
    """The factory of a game that was given already started."""

    def __init__(self, prototype: Simulation) -> None:
        self.prototype = prototype

    def __call__(self, /, seed: int | None = None, **options: Any) -> Simulation:
        game = self.prototype
        known = {"seats": game.seats, **game.options} if options else {}
        for name, value in options.items():
            if name not in known or known[name] != value:
                raise InvalidArgument(
                    f"{game.info.name} is already set up, without {name}={quoted(value)}"
                )
        return game.clone() if seed is None else game.restarted(seed)
