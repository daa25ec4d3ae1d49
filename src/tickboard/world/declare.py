"""The decorators and annotations with which a world is declared."""

import copy
import dataclasses
import enum
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    TypeAlias,
    TypeVar,
    cast,
    dataclass_transform,
    overload,
)

from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import caller, definition_of, place_of_field
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Access, Field, Opaque
from tickboard.core.checks import quoted
from tickboard.world.grids.grid import Grid, new_grid
from tickboard.world.roles import GridKind, Mark, Role, lay_out_record

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_NOT_YET: Any = object()
"""For `@singleton()`, whose class comes in a second call."""


class _Marker:
    """An alias of one type, which says so if it is given several."""

    def __init__(self, mark: enum.Enum, alias: Any) -> None:
        self._name, self._alias = mark.value, alias

    def __getitem__(self, marked: Any) -> Any:
        if isinstance(marked, tuple):
            raise RuleError(
                f"{self._name}[...] takes one type",
                f"give each its own parameter, as in a: {self._name}[A], b: {self._name}[B]",
            ).at(*caller()[:2])
        return self._alias[marked]

    def __repr__(self) -> str:
        return str(self._name)


Mut: TypeAlias = Annotated[T, Access.MUT]
"""A parameter that the rule may change."""

Previous: TypeAlias = Annotated[T, Mark.PREVIOUS]
"""An input as it was in the tick before."""

Inputs: TypeAlias = Annotated[Sequence[T], Mark.ALL_SEATS]
"""Every seat's input, by seat."""

With: TypeAlias = Annotated[T, Mark.WITH]
"""In a `Query`: a component that its entities must have, though the rule doesn't get it."""

Without: TypeAlias = Annotated[T, Mark.WITHOUT]
"""In a `Query`: a component that its entities must not have."""

if not TYPE_CHECKING:
    With = _Marker(Mark.WITH, With)
    Without = _Marker(Mark.WITHOUT, Without)
    Mut = _Marker(Access.MUT, Mut)
    Previous = _Marker(Mark.PREVIOUS, Previous)
    Inputs = _Marker(Mark.ALL_SEATS, Inputs)


def _declare(python: type[T], role: Role) -> type[T]:
    if python is _NOT_YET:
        return cast(type[T], partial(_declare, role=role))
    file, line, scope = caller()
    if not isinstance(python, type):
        raise RuleError(f"a {role.value} is a class", "decorate a class", file=file, line=line)
    declaring: Any = python
    declaring.__declared_at__ = file, line
    annotated = inspect.get_annotations(python)
    for name, value in vars(python).items():
        if isinstance(value, Grid) and name not in annotated:
            raise RuleError(
                f"the grid {name} has no cell type", f"write {name}: Grid{value.dimensions}[int]"
            ).at(*place_of_field(python, name))
    declaring.__kind__ = kind = lay_out_record(python, role, scope)
    if issubclass(python, tuple) or "__dataclass_fields__" in vars(python):
        return python
    for field in kind.fields:
        if field.name in annotated:
            setattr(python, field.name, dataclasses.field(default_factory=partial(initial, field)))
    return dataclass(python)


def initial(field: Field) -> Any:
    """What a field starts as."""
    if isinstance(field.kind, GridKind):
        return new_grid(field.kind, field.default)
    assert not isinstance(field.kind, Opaque)
    return kinds.zero_of(field.kind) if field.default is None else copy.deepcopy(field.default)


@dataclass_transform()
def struct(python: type[T] = _NOT_YET) -> type[T]:
    """A plain value made of fields: a cell, or a field of something else."""
    return _declare(python, Role.STRUCT)


@dataclass_transform()
def component(python: type[T] = _NOT_YET) -> type[T]:
    """A record that entities can have, one of each type."""
    return _declare(python, Role.COMPONENT)


@dataclass_transform()
def singleton(python: type[T] = _NOT_YET) -> type[T]:
    """A record of which the world has exactly one."""
    return _declare(python, Role.SINGLETON)


@dataclass_transform()
def local(python: type[T] = _NOT_YET) -> type[T]:
    """A singleton of this machine alone, for views: never hashed, saved or rolled back."""
    return _declare(python, Role.LOCAL)


@dataclass_transform()
def scene(python: type[T] = _NOT_YET) -> type[T]:
    """A component whose entity owns all that its rules spawn. One named `Main` starts loaded."""
    return _declare(python, Role.SCENE)


@dataclass_transform()
def event(python: type[T] = _NOT_YET) -> type[T]:
    """A record that is sent to an entity or to the world, and handled at the end of the tick."""
    return _declare(python, Role.EVENT)


@dataclass_transform()
def input_record(python: type[T] = _NOT_YET) -> type[T]:
    """What each seat gives in each tick. A `sanitize(self)` method may correct it before use."""
    return _declare(python, Role.INPUT)


class Stage(enum.Enum):
    SYSTEM = "system"
    HANDLER = "handler"
    VIEW = "view"


@dataclass(frozen=True)
class Declaration:
    """What a decorator noted about a rule."""

    stage: Stage
    scope: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The names around it, for annotations that are strings."""
    before: tuple[Any, ...] = ()
    after: tuple[Any, ...] = ()
    with_: tuple[Any, ...] = ()
    without: tuple[Any, ...] = ()


def declaration_of(function: Any) -> Declaration:
    found: Declaration = getattr(function, "__declaration__", None) or Declaration(Stage.SYSTEM)
    return found


class _RuleDecorator:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    @overload
    def __call__(self, function: F, /) -> F: ...

    @overload
    def __call__(
        self, /, *, before: Any = (), after: Any = (), with_: Any = (), without: Any = ()
    ) -> Callable[[F], F]: ...

    def __call__(
        self,
        function: Any = None,
        /,
        *,
        before: Any = (),
        after: Any = (),
        with_: Any = (),
        without: Any = (),
    ) -> Any:
        if function is None:
            return partial(self, before=before, after=after, with_=with_, without=without)
        file, line, scope = caller()
        if not isinstance(function, FunctionType):
            raise RuleError(
                f"a {self._stage.value} is a function, not {quoted(function)}",
                "put the decorator on a def",
            ).at(file, line)
        with suppress(RuleError):  # read now, as the file may be edited before a world is made
            definition_of(function)
        lists = map(_several, (before, after, with_, without))
        words = set(re.findall(r"\w+", repr(list(function.__annotations__.values()))))
        needed = {name: scope[name] for name in words & scope.keys()}
        vars(function)["__declaration__"] = Declaration(self._stage, needed, *lists)
        return function


def _several(given: Any) -> tuple[Any, ...]:
    many = isinstance(given, Iterable) and not isinstance(given, str | type)
    return tuple(given) if many else (given,)


system = _RuleDecorator(Stage.SYSTEM)
"""A rule that runs every tick: for each entity that has its components, or else once.

`before` and `after` take systems or their names; `with_` and `without` take components.
"""

handler = _RuleDecorator(Stage.HANDLER)
"""A rule that runs for each event of the type that one of its parameters names."""

view = _RuleDecorator(Stage.VIEW)
"""A rule that runs for each drawn frame. It reads the world, and changes only `@local` state."""
