"""Games by name, and saves opened by the game they name."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tickboard.core import container
from tickboard.core.checks import as_spelt, quoted, unknown_name
from tickboard.core.errors import FilePath, FormatError, InvalidArgument, TickboardError, reading
from tickboard.core.files import read_bytes
from tickboard.core.interfaces import Simulation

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
    "sand": "tickboard.world.sand:Sand",
    "life": "tickboard.world.life:Life",
    "heat": "tickboard.world.heat:Heat",
}
_registered: dict[str, Factory | Simulation] = {}
_user_files: set[Path] = set()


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


def new(game: GameSpec, /, seed: int | None = None, **options: Any) -> Any:
    """Start a game. Without a seed it takes its own default, so it is always reproducible."""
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


def from_bytes(data: bytes, game: GameSpec | None = None) -> Any:
    """Open a save. `game` is needed only if the save's game is not registered."""
    return open_save(container.unpack(container.Kind.SAVE, data, container.Save), game)


def load(path: FilePath, game: GameSpec | None = None) -> Any:
    """`from_bytes` of a file."""
    data = read_bytes(path, container.MAX_FILE_BYTES)
    with reading(path):
        return from_bytes(data, game)


def open_save(save: container.Save, game: GameSpec | None) -> Simulation:
    # The name in a file is only ever looked up: it must not be able to import or read anything.
    if game is None and save.game not in games():
        raise FormatError(
            f"it holds the game {quoted(save.game)}, which is not registered; "
            "name it with --game FILE.py:name, or game= in Python"
        )
    if "file" in save.options:
        raise FormatError("its options name a file, but a save must be self-contained")
    make = factory(save.game if game is None else game)
    _check_rules(save, getattr(make, "info", None))
    with reading():
        opened: Simulation = new(make, **save.options)
        _check_rules(save, opened.info)
        opened.load_state(save.state)
    return opened


def _check_rules(save: container.Save, info: Any) -> None:
    name, version = getattr(info, "name", save.game), getattr(info, "rules_version", None)
    if name != save.game:
        raise FormatError(f"it holds the game {quoted(save.game)}, not {name!r}")
    if version is not None and version != save.rules_version:
        age = "newer" if save.rules_version > version else "older"
        raise FormatError(
            f"it was made under {name} rules version {save.rules_version}, "
            f"{age} than the installed version {version}"
        )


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


def check_options(make: Callable[..., object], options: Mapping[str, Any]) -> None:
    """Refuse the keywords that `make` doesn't take, naming those that it does."""
    for name in options:
        if not takes_option(make, name):
            raise InvalidArgument(unknown_name("option", name, _keywords_of(make) or ()))


def takes_option(make: Callable[..., object], name: str) -> bool:
    return (names := _keywords_of(make)) is None or name in names


def _keywords_of(make: Callable[..., object]) -> list[str] | None:
    """None if it takes any. Only what lasts goes to the cache, which would keep a game alive."""
    return None if isinstance(make, _Copier) else _keywords(getattr(make, "__func__", make))


@cache
def _keywords(make: Callable[..., object]) -> list[str] | None:
    parameters = inspect.signature(make).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return [parameter.name for parameter in parameters if parameter.name != "self"]


def import_object(spec: str) -> Any:
    """The object that `FILE.py:name` or `module:name` names. This runs the user's code."""
    source, _, name = spec.rpartition(":")
    if source.endswith(".py"):
        module = import_file(source)
    else:
        try:
            module = importlib.import_module(source)
        except TickboardError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InvalidArgument(f"can't import {quoted(source)}: {cause}") from error
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise InvalidArgument(unknown_name("name", name, public), file=source)
    return getattr(module, name)


def import_file(file: FilePath) -> Any:
    """A user's Python file as a module, run only once, with its neighbours importable."""
    path = Path(file).resolve()
    if not path.is_file() or path.suffix != ".py":
        raise InvalidArgument("there is no such Python file", file=file)
    name = path.stem
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _user_files.add(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Not through the loader, whose bytecode cache misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        del sys.modules[name]
        if isinstance(error, TickboardError):
            raise
        raise user_code_error(error, path) from error
    return module


def user_code_error(error: Exception, path: Path) -> TickboardError:
    """An exception from a user's file, placed at the last line of that file that ran."""
    line, reason = None, str(error)
    if isinstance(error, SyntaxError) and error.filename == str(path):
        line, reason = error.lineno, error.msg
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == str(path):
            line = trace.tb_lineno
        trace = trace.tb_next
    return TickboardError(f"{type(error).__name__}: {reason}", file=path, line=line)


def blame_user_code(error: Exception) -> TickboardError | None:
    """`user_code_error`, if the exception came through a file that `import_file` ran."""
    placed = (user_code_error(error, path) for path in sorted(_user_files))
    return next((found for found in placed if found.line), None)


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
