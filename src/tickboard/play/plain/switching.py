"""What `compiled=True` does to a class, and how its games move between Python and a buffer.

A compiled game's state lies in a buffer. Its Python objects are made only when they are asked for,
and are written back, if they were changed, before the machine next runs.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import msgspec

from tickboard.compiler.types.classes import INHERITS, field_names, is_immutable

IN_PYTHON = frozenset({"state", "rng", "_ticks", "_rewards"})
"""The attributes that stand for the buffer."""


class Native:
    """A game's buffer, with the machine that it is for."""

    __slots__ = ("buffer", "machine", "shown")

    def __init__(self, machine: Any, buffer: Any) -> None:
        self.machine, self.buffer = machine, buffer
        self.shown = b""
        """The bytes that the Python objects had when they last agreed with the buffer."""

    def copy(self) -> "Native":
        return Native(self.machine, self.machine.buffer_type.from_buffer_copy(self.buffer))

    def listed(self, entry: str, argument: int = 0) -> Any:
        return msgspec.msgpack.decode(self.machine.answer(entry, self.buffer, argument))

    def packed(self) -> bytes:
        data: bytes = self.machine.answer("pack", self.buffer, 1)
        return data

    def __reduce__(self) -> tuple[Any, ...]:
        """In a snapshot that is pickled, it becomes what an interpreted game's holds."""
        return bytes, (self.copy().packed(),)


class _Unpacked:
    """An attribute that is made from the buffer when the game doesn't have it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, game: Any, owner: type) -> Any:
        if game is None or game._native is None:
            raise AttributeError(f"{owner.__name__} has no {self._name} yet")
        game._unpack()
        return vars(game)[self._name]


class _Sources:
    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle sends a script's class whole. It arrives with its methods' source."""
        from tickboard.compiler.reading.source import receive_definitions, users_definitions

        return receive_definitions, (users_definitions(),)


def _observe(game: Any, seat: int) -> Any:
    import numpy as np

    native = game._synced()
    out = np.empty(game.info.observation_shape, native.machine.observation_dtype)
    native.machine.call("observe", native.buffer, game._check_seat(seat), out.ctypes.data)
    return out


_NATIVE: dict[str, Callable[..., Any]] = {
    "scores": lambda game: game._synced().listed("listed_scores"),
    "is_over": lambda game: bool((n := game._synced()).machine.call("has_ended", n.buffer)),
    "to_act": lambda game: game._synced().listed("listed_seats"),
    "legal_actions": lambda game, seat: game._synced().listed(
        "listed_actions", game._check_seat(seat)
    ),
    "observation": _observe,
}
_OF_ANY_SIMULATION = ("scores", "is_over")


def prepare(python: Any, is_game: bool) -> None:
    """Have a class's games compile once they are made, and answer Python from machine code."""
    for name in IN_PYTHON:
        setattr(python, name, _Unpacked(name))
    python._sources = _Sources()
    for name in ("__init__", *(_NATIVE if is_game else _OF_ANY_SIMULATION)):
        if not getattr(getattr(python, name), "__isabstractmethod__", False):
            setattr(python, name, _switch(python, name))


def _switch(python: Any, name: str) -> Any:
    own = vars(python).get(name)

    def in_python(game: Any, /, *arguments: Any, **named: Any) -> Any:
        method = own.__get__(game) if own else getattr(super(python, game), name)
        return method(*arguments, **named)

    def make(game: Any, /, *arguments: Any, **named: Any) -> None:
        in_python(game, *arguments, **named)
        if type(game) is python and game._compiles:  # and so the outermost `__init__` is done
            game._compile()

    def ask(game: Any, /, *arguments: Any, **named: Any) -> Any:
        is_native = game._native is not None and type(game) is python  # and not through `super`
        if is_native and not named and len(arguments) == native.__code__.co_argcount - 1:
            return native(game, *arguments)
        return in_python(game, *arguments, **named)

    native: Any = _NATIVE.get(name)
    switch = functools.wraps(getattr(python, name))(ask if native else make)
    vars(switch)["__compiles_as__"] = own or INHERITS
    return switch


def _holders(attributes: dict[str, Any]) -> int:
    return sys.getrefcount(attributes["state"])


_HELD_BY_NONE = _holders({"state": object()})


def let_go(game: Any) -> None:
    """The buffer has changed. A state that the caller still holds is kept up to date."""
    attributes = vars(game)
    is_held = "state" in attributes and _holders(attributes) > _HELD_BY_NONE
    held = attributes["state"] if is_held and not is_immutable(type(attributes["state"])) else None
    for name in IN_PYTHON:
        attributes.pop(name, None)
    if isinstance(held, list):
        held[:], game.state = game.state, held
    elif held is not None:
        for name in field_names(type(held)) or ():
            object.__setattr__(held, name, getattr(game.state, name))
        game.state = held
