"""Telling whether what was compiled into code as a constant still has its value."""

import inspect
import pickle
from collections.abc import Callable, Collection, Hashable, Iterable
from types import CodeType, ModuleType
from typing import Any

from tickboard.compiler.errors import RuleError
from tickboard.compiler.types.classes import field_names


class Watch:
    def __init__(self, constants: Iterable[tuple[Callable[[], Any], Any]]) -> None:
        distinct = {_source_of(get): (get, found) for get, found in constants}
        self._known = [(get, found, imprint(found)) for get, found in distinct.values()]

    def holds(self) -> bool:
        try:
            return all(_is_same(get(), found, kept) for get, found, kept in self._known)
        except (LookupError, AttributeError, ValueError, RuleError):
            return False


def _source_of(get: Any) -> Hashable:
    """Equal for functions that read the same thing."""
    return get.__code__, *(id(cell.cell_contents) for cell in get.__closure__ or ())


def imprint(thing: Any) -> object:
    """What changes when a value does, even in place; None for a function, a class or a module."""
    if callable(thing) or isinstance(thing, ModuleType | CodeType | property):
        return None
    if type(thing) is tuple and thing and isinstance(thing[0], CodeType):  # and its defaults
        return id(thing[0]), imprint(thing[1:])
    if not isinstance(thing, Collection | int | float) and field_names(type(thing)) is None:
        return None  # each attribute that was read of it is watched by itself
    try:
        return pickle.dumps(thing)
    except Exception:  # a list of lambdas, say
        return repr(thing)


def _is_same(now: Any, before: Any, kept: object) -> bool:
    if kept is not None:
        return type(now) is type(before) and imprint(now) == kept
    return now is before or (inspect.ismethod(now) and now == before)
