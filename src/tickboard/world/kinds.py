"""What Python types mean to a world: their packed layout, and their bytes."""

import dataclasses
import enum
import inspect
import sys
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument
from tickboard.world.errors import RuleError
from tickboard.world.loans import note_stored
from tickboard.world.scalars import BY_TYPE, ByteEnum, Scalar
from tickboard.world.source import place_of_field, resolve
from tickboard.world.vectors import Vector

CHUNK_CELLS = 4096
CHUNK_BYTES = 16384
POINTER_BYTES = 8

_VALUES = "numbers, bools, enums, vectors, entities, players and structs of those"


class Role(enum.Enum):
    STRUCT = "struct"
    COMPONENT = "component"
    SINGLETON = "singleton"
    LOCAL = "local singleton"
    SCENE = "scene"
    EVENT = "event"
    INPUT = "input"

    @property
    def on_entities(self) -> bool:
        return self in (Role.COMPONENT, Role.SCENE)

    @property
    def holds_grids(self) -> bool:
        return self not in (Role.STRUCT, Role.EVENT, Role.INPUT)


class Mark(enum.Enum):
    """What an annotation says of a parameter, besides its type."""

    MUT = "Mut"
    PREVIOUS = "Previous"
    ALL_SEATS = "Inputs"


class Bounds(NamedTuple):
    """`Annotated[int, Bounds(0, 9)]` keeps a field of an input within limits, both included."""

    low: float
    high: float


class GridType:
    """What declarations and the compiler know of `Grid2` and `Grid3`."""

    dimensions: ClassVar[int]
    size: Any


@dataclass(frozen=True)
class GridKind:
    """A grid field. It holds the address of the grid's directory."""

    dimensions: int
    cell: "Scalar | Struct"
    size: ClassVar[int] = POINTER_BYTES

    @property
    def name(self) -> str:
        return f"Grid{self.dimensions}[{self.cell.name}]"

    @cached_property
    def description(self) -> str:
        return f"Grid{self.dimensions}[{self.cell.description}]"

    @cached_property
    def shifts(self) -> tuple[int, ...]:
        """The logarithms of a chunk's three sides. Earlier axes get what doesn't split evenly."""
        cells = min(CHUNK_CELLS, CHUNK_BYTES // self.cell.size)
        even, spare = divmod(cells.bit_length() - 1, self.dimensions)
        return tuple((even + (axis < spare)) * (axis < self.dimensions) for axis in range(3))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(1 << shift for shift in self.shifts)

    @cached_property
    def chunk_bytes(self) -> int:
        return self.cell.size << sum(self.shifts)


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    kind: "Kind"
    offset: int
    default: Any = None
    """None stands for zero; a grid's default is its size."""
    bounds: Bounds | None = None


@dataclass(frozen=True, eq=False)
class Struct:
    """A class of fields, packed without padding. Any grids come after the plain fields."""

    python: type
    fields: tuple[Field, ...]
    role: Role = Role.STRUCT

    def __reduce__(self) -> tuple[Any, ...]:
        if declared(self.python) is None:
            return struct_kind, (self.python,)
        return _unpickle, (self.python, self.fields, self.role)

    @property
    def name(self) -> str:
        return self.python.__name__

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def grids(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if isinstance(field.kind, GridKind))

    @cached_property
    def size(self) -> int:
        return sum(field.kind.size for field in self.fields)

    @cached_property
    def plain_size(self) -> int:
        return self.size - POINTER_BYTES * len(self.grids)

    @cached_property
    def plain(self) -> tuple[tuple[Field, "Scalar | Struct"], ...]:
        return tuple((f, f.kind) for f in self.fields if not isinstance(f.kind, GridKind))

    @cached_property
    def is_vector(self) -> bool:
        return issubclass(self.python, Vector)

    @cached_property
    def is_handle(self) -> bool:
        return issubclass(self.python, Handle)

    @cached_property
    def description(self) -> str:
        return f"{self.name}({', '.join(f'{f.name}: {f.kind.description}' for f in self.fields)})"

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        first = self.plain[0][1].dtype
        if self.is_vector:
            return np.dtype((first.base, (len(self.fields), *first.shape)))
        return first if self.is_handle else np.dtype([(f.name, k.dtype) for f, k in self.plain])

    def pack(self, value: Any) -> bytes:
        """The bytes of the plain fields."""
        if value is None and self.is_handle:
            return bytes(self.size)
        if not isinstance(value, self.python):
            if not isinstance(value, tuple | list | np.ndarray) or self.role is not Role.STRUCT:
                raise InvalidArgument(f"{quoted(value)} is not a value of type {self.name}")
            try:
                value = self.python(*value)
            except TypeError as error:
                raise InvalidArgument(f"{quoted(value)} is not a {self.name}: {error}") from None
        note_stored(value)
        return b"".join(kind.pack(getattr(value, field.name)) for field, kind in self.plain)

    def unpack(self, data: Any, offset: int = 0) -> Any:
        values = {
            field.name: kind.unpack(data, offset + field.offset) for field, kind in self.plain
        }
        if self.is_vector:
            return self.python(*values.values())
        if issubclass(self.python, tuple) or "__init__" in vars(self.python):
            return self.python(**values)
        bare: Any = object.__new__(self.python)
        for name, value in values.items():
            object.__setattr__(bare, name, value)
        return bare


class Handle:
    """The base of `Entity` and `Player`: one number, for which None stands for zero."""


Kind: TypeAlias = Scalar | Struct | GridKind
Plain: TypeAlias = Scalar | Struct


def leaves(kind: Plain, offset: int = 0) -> Iterator[tuple[Scalar, int]]:
    """Every number within a value, with its offset."""
    if isinstance(kind, Scalar):
        yield kind, offset
    else:
        for field, inner in kind.plain:
            yield from leaves(inner, offset + field.offset)


def zero_of(kind: Plain) -> Any:
    return kind.unpack(bytes(kind.size))


def declared(python: Any) -> Struct | None:
    """The kind of a class that one of our decorators has seen."""
    return vars(python).get("__kind__") if isinstance(python, type) else None


def _unpickle(python: type, fields: tuple[Field, ...], role: Role) -> Struct:
    """A class has one kind, even if cloudpickle brings the class back to where it came from."""
    return declared(python) or Struct(python, fields, role)


def is_struct(python: Any) -> bool:
    if not isinstance(python, type) or issubclass(python, enum.Enum | GridType):
        return False
    if python.__module__.partition(".")[0] in ("builtins", "numpy", "PIL", "typing", "pathlib"):
        return False
    return bool(declared(python) or issubclass(python, Vector) or _annotations(python))


def kind_of(annotation: Any, scope: Mapping[str, Any] | None = None) -> Kind:
    """The kind that an annotation names. Raises `RuleError` for what a world can't hold."""
    annotation = resolve(annotation, scope or {})
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin is Annotated:
        stored = annotation.__metadata__[0]
        if isinstance(stored, Scalar):
            return stored
        return kind_of(stored if isinstance(stored, np.dtype) else arguments[0], scope)
    if isinstance(origin, np.dtype):
        origin = origin.type
    if isinstance(origin, type):
        if origin in BY_TYPE:
            return BY_TYPE[origin]
        if issubclass(origin, GridType):
            return _grid_kind(origin, arguments, scope)
        if issubclass(origin, enum.Enum):
            return _enum_kind(origin)
        if is_struct(origin):
            return struct_kind(origin)
    if len(arguments) == 2 and type(None) in arguments:
        inner = kind_of(arguments[arguments[0] is type(None)], scope)
        if isinstance(inner, Struct) and inner.is_handle:
            return inner
    name = getattr(origin, "__name__", quoted(annotation))
    if origin in (str, bytes, list, dict, set, tuple):
        what = "text" if origin in (str, bytes) else f"a {name}"
        raise RuleError(
            f"{what} ({name}) can't be a cell or a field, as it is not a plain value",
            "keep it elsewhere, and store a number for it; for fixed parts use a struct or vector",
        )
    raise RuleError(f"{name} is not a type that a cell or a field can have", f"use {_VALUES}")


def value_kind(annotation: Any, scope: Mapping[str, Any] | None, use: str) -> Plain:
    """The kind of a cell, or of a field that is not a grid."""
    kind = kind_of(annotation, scope)
    if isinstance(kind, GridKind):
        raise RuleError(
            f"a grid can't be {use}", "put the grid in a component, a singleton or a scene"
        )
    if isinstance(kind, Struct) and kind.role not in (Role.STRUCT, Role.INPUT):
        if kind.python.__dict__.get("__plain_value__"):
            return kind
        raise RuleError(
            f"the {kind.role.value} {kind.name} can't be {use}, as it is not a plain value",
            "store the Entity that has it, or declare the type with @struct",
        )
    return kind


def _grid_kind(
    grid: type[GridType], arguments: tuple[Any, ...], scope: Mapping[str, Any] | None
) -> GridKind:
    if not arguments:
        raise RuleError("the grid has no cell type", f"write {grid.__name__}[int], for example")
    cell = value_kind(arguments[0], scope, "a cell")
    if not 0 < cell.size <= CHUNK_BYTES:
        raise RuleError(
            f"a cell takes 1 to {CHUNK_BYTES} bytes, but {cell.name} takes {cell.size}",
            "give it at least one field, and keep large data elsewhere",
        )
    return GridKind(grid.dimensions, cell)


def _enum_kind(members: type[enum.Enum]) -> Scalar:
    kind = Scalar(members.__name__, "B" if issubclass(members, ByteEnum) else "i", members)
    for name, member in members.__members__.items():
        if not isinstance(member.value, int) or not kind.low <= member.value <= kind.high:
            raise RuleError(
                f"{kind.name}.{name} is {quoted(member.value)}, which doesn't fit in the enum",
                f"give it a whole number from {kind.low} to {kind.high}",
            ).at(*place_of_field(members, name))
    return kind


_undeclared: dict[type, Struct | None] = {}


def struct_kind(python: type) -> Struct:
    """The kind of a declared class, a vector, a dataclass or a named tuple."""
    kind = declared(python) or _undeclared.get(python)
    if kind is not None:
        return kind
    if python in _undeclared:
        raise RuleError(f"{python.__name__} holds itself", "store an Entity or a number")
    _undeclared[python] = None
    try:
        if issubclass(python, Vector):
            part = python.part if isinstance(python.part, Scalar) else struct_kind(python.part)
            fields = [Field(name, part, i * part.size) for i, name in enumerate(python.names)]
            kind = Struct(python, tuple(fields))
        else:
            module = sys.modules.get(python.__module__)
            kind = lay_out(python, Role.STRUCT, vars(module) if module else {})
    finally:
        del _undeclared[python]
    _undeclared[python] = kind
    return kind


def _annotations(python: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in reversed(python.__mro__):
        found |= inspect.get_annotations(base)
    return {name: note for name, note in found.items() if "ClassVar" not in str(note)}


def lay_out(python: type, role: Role, scope: Mapping[str, Any]) -> Struct:
    """The kind of a class, from its annotations and defaults."""
    fields = []
    for name, annotation in _annotations(python).items():
        try:
            fields.append(_field(python, role, name, resolve(annotation, scope), scope))
        except RuleError as error:
            raise error.at(*place_of_field(python, name)) from None
    offsets, offset = {}, 0
    for field in sorted(fields, key=lambda field: isinstance(field.kind, GridKind)):
        offsets[field.name], offset = offset, offset + field.kind.size
    placed = (dataclasses.replace(field, offset=offsets[field.name]) for field in fields)
    return Struct(python, tuple(placed), role)


def blank_size(grid: Any, kind: GridKind) -> tuple[int, ...]:
    """The size of a grid that stands for new ones: a field's default, or a rule's constant."""
    named = getattr(grid, "__orig_class__", None)
    if named and kind_of(named) != kind:
        raise RuleError(
            f"a {kind.name} can't start as a {kind_of(named).name}", "leave out the cell type"
        )
    if named and grid.chunk_count:
        raise RuleError(
            "a new grid starts blank, so the cells of this one would be lost",
            "give only a size here, and set the cells in a rule or with load_numpy",
        )
    return tuple(grid.size)


def _field(python: type, role: Role, name: str, annotation: Any, scope: Mapping[str, Any]) -> Field:
    kind, default = kind_of(annotation, scope), _default(python, name)
    if isinstance(kind, GridKind) and role.holds_grids:
        if default is None:
            return Field(name, kind, 0, (0,) * kind.dimensions)
        if not isinstance(default, GridType) or default.dimensions != kind.dimensions:
            sizes = ", ".join(["width", "height", "depth"][: kind.dimensions])
            raise RuleError(
                f"{name} is a {kind.name}, but it starts as {quoted(default)}",
                f"write Grid{kind.dimensions}({sizes}), or nothing for an open grid",
            )
        return Field(name, kind, 0, blank_size(default, kind))
    kind = value_kind(annotation, scope, f"a field of the {role.value} {python.__name__}")
    try:
        default = None if default is None else kind.unpack(kind.pack(default))
    except InvalidArgument as error:
        raise RuleError(error.reason, f"give {name} a default of type {kind.name}") from None
    notes = getattr(annotation, "__metadata__", ())
    return Field(name, kind, 0, default, next((n for n in notes if isinstance(n, Bounds)), None))


def _default(python: type, name: str) -> Any:
    if issubclass(python, tuple):
        return getattr(python, "_field_defaults", {}).get(name)
    default = vars(python).get(name, getattr(python, "__dataclass_fields__", {}).get(name))
    if isinstance(default, dataclasses.Field):
        if default.default_factory is not dataclasses.MISSING:
            return default.default_factory()
        default = default.default
    unset = default is dataclasses.MISSING or inspect.ismemberdescriptor(default)
    return None if unset else default
