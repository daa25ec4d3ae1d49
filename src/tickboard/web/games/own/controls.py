"""How keys, the pointer and the panel fill in a real-time game's actions."""

import enum
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import inspect

Role = Literal["across", "along", "x", "y", "up", "down", "left", "right", "button", "setting"]

_WAYS: dict[str, Role] = {"up": "up", "down": "down", "left": "left", "right": "right"}
_PAIR = "x", "y"
_POINTING = ("aim", "at", "target", "pointer", "mouse", "cursor", "place", "position")


class Control(msgspec.Struct):
    """One number or flag of an input record. `name` is its path, such as "move.x"."""

    name: str
    default: Any
    low: float | None = None
    high: float | None = None
    is_whole: bool = True
    choices: list[tuple[Any, str]] = []
    role: Role = "setting"


class Inputs(NamedTuple):
    controls: list[Control]
    action_of: Callable[[Mapping[str, Any]], Any]
    """From a value for each control."""
    area: tuple[float, float, float, float] | None = None
    """The game's x and y at the picture's top left, then at its bottom right. None for pixels."""


def plain_inputs(action_type: Any) -> Inputs:
    shape = inspect.type_info(action_type)
    if isinstance(shape, inspect.TupleType):
        names = _PAIR if len(shape.item_types) == len(_PAIR) else map("part {}".format, count(1))
        parts = zip(names, shape.item_types, strict=False)
        controls = [c for name, part in parts for c in _controls(name, part, msgspec.NODEFAULT)]
        return Inputs(controls, lambda values: msgspec.convert([*values.values()], action_type))
    if not hasattr(shape, "fields"):
        controls = list(_controls("action", shape, msgspec.NODEFAULT))
        return Inputs(controls, lambda values: msgspec.convert(values["action"], action_type))
    controls = [
        c for field in shape.fields for c in _controls(field.name, field.type, field.default)
    ]
    if isinstance(shape, inspect.NamedTupleType):
        return Inputs(controls, lambda values: msgspec.convert([*values.values()], action_type))
    return Inputs(controls, lambda values: msgspec.convert(values, action_type))


def _controls(name: str, shape: inspect.Type, default: Any) -> Iterator[Control]:
    def usual(value: Any) -> Any:
        return value if default is msgspec.NODEFAULT else msgspec.to_builtins(default)

    if isinstance(shape, inspect.BoolType):
        yield Control(name, usual(False))
    elif isinstance(shape, inspect.IntType | inspect.FloatType):
        is_whole = isinstance(shape, inspect.IntType)
        yield Control(name, usual(max(0, shape.ge or 0)), shape.ge, shape.le, is_whole)
    elif isinstance(shape, inspect.EnumType):
        choices = choices_of(shape.cls)
        yield Control(name, usual(choices[0][0]), choices=choices)
    elif isinstance(shape, inspect.LiteralType) and set(shape.values) == {-1, 0, 1}:
        yield Control(name, usual(0), -1, 1)
    elif isinstance(shape, inspect.LiteralType):
        yield Control(name, usual(shape.values[0]), choices=[(v, str(v)) for v in shape.values])
    elif isinstance(shape, inspect.StrType):
        yield Control(name, usual(""))


def choices_of(members: Any) -> list[tuple[Any, str]]:
    found: list[enum.Enum] = list(members)
    return [(member.value, member.name.lower()) for member in found]


def assign_roles(controls: list[Control]) -> None:
    """By the fields' names, as docs/guides/web-own-game.md lists them."""
    names = {control.name.lower() for control in controls}
    taken: set[Role] = set()
    for control in controls:
        role = _role_of(control, names)
        control.role = "setting" if role in taken else role
        taken |= {role} - {"button"}


def _role_of(control: Control, names: set[str]) -> Role:
    name = control.name.lower()
    if isinstance(control.default, bool):
        return _WAYS[name] if name in _WAYS and (name != "down" or "up" in names) else "button"
    stem, axis = name[:-1].rstrip("._"), name[-1]
    is_axis = axis in "xy" and (stem in ("", "d", "v") or name[-2] in "._")
    if control.choices or not is_axis:
        return "setting"
    is_small = control.low is not None and control.low == -(control.high or 0)
    if stem in _POINTING or (stem == "" and not is_small):
        return "x" if axis == "x" else "y"
    return "across" if axis == "x" else "along"
