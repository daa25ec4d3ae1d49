"""Saves, opened by the game that they name."""

from typing import Any

from tickboard.core import container
from tickboard.core.checks import quoted
from tickboard.core.errors import FilePath, FormatError, reading
from tickboard.core.files import read_bytes
from tickboard.core.interfaces import Simulation
from tickboard.core.registry import GameSpec, factory, games, new


def from_bytes(data: bytes, game: GameSpec | None = None) -> Any:
    """Open the contents of a save file. Give `game` if it isn't built in or registered."""
    return open_save(container.unpack(container.Kind.SAVE, data, container.Save), game)


def load(path: FilePath, game: GameSpec | None = None) -> Any:
    """Open a save file. Give `game` if the save's game isn't built in or registered."""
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
        # Options may be read off the state, as a grid's size is; a save may spell them otherwise.
        if save.options != opened.options != new(make, **save.options).options:
            raise FormatError("it is damaged: its state doesn't fit its options")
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
