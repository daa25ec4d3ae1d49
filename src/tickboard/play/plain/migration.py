"""Reading a plain game's state from before its fields changed. They are matched by name."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from tickboard.core import container
from tickboard.core.errors import FormatError
from tickboard.play.plain.stored import StateType, Whole, encode, to_numpy

_ANY_STATE = Whole[Any]


def read(
    data: bytes, kind: StateType, migrate: Callable[[Any], Any] | None
) -> tuple[Whole[Any], bool]:
    """The state, and whether it had other fields than today's."""
    try:
        whole = _decoded(data, kind)
    except FormatError:
        if migrate is None:
            raise
    else:
        if encode(whole) == data:
            return whole, False
        old, new = _plain(data), _plain(encode(whole))
        if old == new and [*_keys(old)] == [*_keys(new)]:  # a float was stored as an int
            return whole, False
        if migrate is None:
            return _whole_of(data, kind), True
    stored = container.decode(data, _ANY_STATE)
    stored.state = migrate(stored.state)
    return _whole_of(encode(stored), kind), True


def _decoded(data: bytes, kind: StateType) -> Whole[Any]:
    whole: Whole[Any] = container.decode(data, kind.whole, to_numpy)
    _fill(whole.state)
    return whole


def _fill(value: Any) -> None:
    """msgspec leaves a missing field's default on its dataclass, where no hash would cover it."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if field.init:
                object.__setattr__(value, field.name, getattr(value, field.name))
                _fill(getattr(value, field.name))
    elif isinstance(value, msgspec.Struct):
        _fill(msgspec.structs.astuple(value))
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _fill(item)


def _plain(data: bytes) -> Any:
    return container.decode(data, _ANY_STATE).state


def _whole_of(data: bytes, kind: StateType) -> Whole[Any]:
    whole = _decoded(data, kind)
    kept = set(_keys(_plain(encode(whole))))
    if lost := sorted({key for key in _keys(_plain(data)) if key not in kept}):
        raise FormatError(
            f"its state holds {', '.join(lost[:10]):.300}, for which there is no field any more; "
            "give the game's class a migrate= function that says what becomes of it"
        )
    return whole


def _keys(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield f"{path}{key}"
            yield from _keys(part, f"{path}{key}.")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, path)
