"""What users' classes say of their instances."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import cache
from types import FunctionType
from typing import Any, TypeVar

import msgspec

INHERITS: Any = type("INHERITS", (), {})  # named as it is here, so that it pickles as itself
"""As the `__compiles_as__` of a method: the compiler looks further among the bases."""


def written_member(bases: Iterable[type], name: str) -> Any:
    """The first that the classes have of a name, or `INHERITS`.

    A method that only stands in front of another names that one as its `__compiles_as__`.
    """
    found = (vars(base).get(name, INHERITS) for base in bases)
    written = (getattr(m, "__compiles_as__", m) if callable(m) else m for m in found)
    return next((member for member in written if member is not INHERITS), INHERITS)


T = TypeVar("T")


def _by_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """`functools.cache`, whose own type says that a class can't be hashed."""
    return cache(function)


@_by_class
def field_names(python: type) -> tuple[str, ...] | None:
    """Those of a dataclass, a `msgspec.Struct` or a named tuple."""
    if dataclasses.is_dataclass(python):
        return tuple(field.name for field in dataclasses.fields(python))
    names = getattr(python, "__struct_fields__", getattr(python, "_fields", None))
    return names if isinstance(names, tuple) else None


def option(python: type, name: str) -> bool:
    """Whether a class was made with `frozen`, `eq` or `order`."""
    given = getattr(python, "__dataclass_params__", getattr(python, "__struct_config__", None))
    return bool(getattr(given, name, issubclass(python, tuple)))


def is_immutable(python: type) -> bool:
    """Whether its instances can be held as values, since nothing tells a copy from the original."""
    has_parts = python is tuple or bool(field_names(python))
    return has_parts and option(python, "frozen") and option(python, "eq")


@_by_class
def sure_fields(python: type) -> frozenset[str]:
    """The fields that every instance has, as soon as it is made."""
    if not dataclasses.is_dataclass(python):
        return frozenset(field_names(python) or ())
    if is_written(python.__init__):
        return frozenset()
    return frozenset(f.name for f in dataclasses.fields(python) if f.init or has_default(f))


def defaults_of(python: type) -> dict[str, tuple[bool, Any]]:
    """For each field that has one: whether its default is a factory, and that or the value."""
    if issubclass(python, tuple):
        return {name: (False, value) for name, value in python._field_defaults.items()}  # type: ignore[attr-defined]
    is_struct = issubclass(python, msgspec.Struct)
    fields: Any = msgspec.structs.fields(python) if is_struct else dataclasses.fields(python)  # type: ignore[arg-type]
    absent = msgspec.NODEFAULT if is_struct else dataclasses.MISSING
    factories = {
        f.name: (True, f.default_factory) for f in fields if f.default_factory is not absent
    }
    return factories | {f.name: (False, f.default) for f in fields if f.default is not absent}


def has_default(field: dataclasses.Field[Any]) -> bool:
    return not (field.default is field.default_factory is dataclasses.MISSING)


def is_written(method: Any) -> bool:
    """Whether it is a Python function that has source, unlike those that `dataclass` makes."""
    return isinstance(method, FunctionType) and method.__code__.co_filename != "<string>"


def compared_fields(python: type) -> tuple[str, ...]:
    if dataclasses.is_dataclass(python):
        return tuple(field.name for field in dataclasses.fields(python) if field.compare)
    return field_names(python) or ()
