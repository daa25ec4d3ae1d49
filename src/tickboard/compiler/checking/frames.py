"""Calls, and their variables. Helpers are compiled into their callers, so calls nest as frames."""

from __future__ import annotations

import ast
import sys
import sysconfig
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple, Protocol, TypeAlias

from tickboard.compiler.emitting.ir import Block
from tickboard.compiler.emitting.values import Unusable, Value
from tickboard.compiler.reading.names import local_names
from tickboard.compiler.reading.source import Definition, definition_of
from tickboard.compiler.types.kinds import Kind

Slot: TypeAlias = "tuple[Frame, str]"
Variables: TypeAlias = "dict[Slot, Value]"
"""Those of every frame that is open, since a generator or a closure may change its caller's."""


class Edge(NamedTuple):
    """A path through the code that is waiting to join others."""

    block: Block
    variables: Variables


@dataclass
class Exits:
    """The paths that leave a loop's body early."""

    breaks: list[Edge] = field(default_factory=list)
    continues: list[Edge] = field(default_factory=list)


class _HasVariables(Protocol):
    variables: Variables


@dataclass(eq=False)
class Frame:
    compiler: _HasVariables
    function: FunctionType
    caller: Frame | None
    enclosing: Frame | None = None
    """The call within which the function was defined."""
    declared: dict[str, Kind] = field(default_factory=dict)
    """The variables that an annotation has given a type."""
    fixed: dict[str, Unusable] = field(default_factory=dict)
    """The variables that may not be assigned here, and why."""
    spent: set[str] = field(default_factory=set)
    """The variables of loops that have ended, whose names are free again."""
    written_back: set[str] = field(default_factory=set)
    """The parameters whose changes reach the caller."""
    indexes: dict[ast.AST, Value] = field(default_factory=dict)
    """What each index last came to, for when a call's change to an item is stored."""
    loops: list[Exits] = field(default_factory=list)
    returns: list[Edge] = field(default_factory=list)
    line: int = 0
    statics: Hashable = None
    """Its arguments that are known while compiling. With others, a call of itself may end."""
    on_yield: Callable[[Value], None] | None = None
    left: dict[str, Value] | None = None
    """Its variables once it has returned, for closures that outlive it."""

    @cached_property
    def tree(self) -> Definition:
        return definition_of(self.function)

    @cached_property
    def variables(self) -> Scope:
        return Scope(self)

    def owns(self, name: str) -> bool:
        return name in local_names(self.tree) or name in self.variables

    def home_of(self, name: str) -> Frame:
        """The call that has a variable; or else the outermost, whose function may know the name."""
        return self if self.enclosing is None or self.owns(name) else self.enclosing.home_of(name)

    def chain(self) -> Iterator[Frame]:
        """This call, its caller, and so on."""
        yield self
        if self.caller is not None:
            yield from self.caller.chain()

    def close(self) -> None:
        left = dict(self.variables)
        self.variables.become({})
        self.left = left


class Scope(MutableMapping[str, Value]):
    """One frame's variables, on the path at hand."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._compiler = frame, frame.compiler

    def __contains__(self, name: Any) -> bool:
        return (self._frame, name) in self._compiler.variables or name in (self._frame.left or ())

    def __getitem__(self, name: str) -> Value:
        return self._compiler.variables.get((self._frame, name)) or (self._frame.left or {})[name]

    def __setitem__(self, name: str, value: Value) -> None:
        self._compiler.variables[self._frame, name] = value

    def __delitem__(self, name: str) -> None:
        del self._compiler.variables[self._frame, name]

    def __iter__(self) -> Iterator[str]:
        return iter([name for frame, name in self._compiler.variables if frame is self._frame])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def become(self, variables: Mapping[str, Value]) -> None:
        others = {s: v for s, v in self._compiler.variables.items() if s[0] is not self._frame}
        self._compiler.variables = others | {(self._frame, n): v for n, v in variables.items()}


_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), "<frozen")


def is_helper(function: Any) -> bool:
    """Whether a function is Python of the user's, or ours, and not of a library."""
    if not isinstance(function, FunctionType):
        return False
    package = (function.__module__ or "").partition(".")[0]
    if package in sys.stdlib_module_names:
        return not function.__code__.co_filename.startswith(_LIBRARY_FOLDERS)
    return package not in ("numpy", "PIL") and function.__module__ != "tickboard.core.rng"


def is_ours(function: FunctionType) -> bool:
    """Whether a function is a helper of the library's, so that a fault in it is its caller's."""
    return bool(function.__globals__.get("__blames_callers__"))
