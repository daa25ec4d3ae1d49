"""What a world adds to the compiler's types: the roles of records, and grids as fields."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from tickboard.compiler.emitting.values import Number, constant, describe
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.seam import Special, Use
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Field, Misuse, Opaque, OpaqueType, Plain, Struct, kind_of
from tickboard.core.checks import quoted

CHUNK_CELLS = 4096
CHUNK_BYTES = 16384


class Role(enum.StrEnum):
    STRUCT = kinds.PLAIN_ROLE
    COMPONENT = "component"
    SINGLETON = "singleton"
    LOCAL = "local singleton"
    SCENE = "scene"
    EVENT = "event"
    INPUT = "input"


ON_ENTITIES = (Role.COMPONENT, Role.SCENE)
WITH_GRIDS = (*ON_ENTITIES, Role.SINGLETON, Role.LOCAL)


class Mark(enum.Enum):
    """What an annotation says of a rule's input, or of a part of a query, besides its type."""

    PREVIOUS = "Previous"
    ALL_SEATS = "Inputs"
    WITH = "With"
    WITHOUT = "Without"


class Bounds(NamedTuple):
    """`Annotated[int, Bounds(0, 9)]` keeps a field of an input within limits, both included."""

    low: float
    high: float


def bounds_of(field: Field) -> Bounds | None:
    return next((note for note in field.notes if isinstance(note, Bounds)), None)


class Place:
    """`Annotated[int2, Place]` marks the field of a component that `Query.near` goes by."""


def place_of(kind: Struct) -> Field | None:
    return next((f for f in kind.fields if any(note is Place for note in f.notes)), None)


class GridType(OpaqueType):
    """What declarations and the compiler know of `Grid2` and `Grid3`."""

    dimensions: ClassVar[int]
    size: Any

    @classmethod
    def _kind_of(cls, arguments: tuple[Any, ...], scope: Mapping[str, Any] | None) -> "GridKind":
        if not arguments:
            raise RuleError("the grid has no cell type", f"write {cls.__name__}[int], for example")
        cell = kinds.value_kind(arguments[0], scope, "a cell")
        if not 0 < cell.size <= CHUNK_BYTES:
            raise RuleError(
                f"a cell takes 1 to {CHUNK_BYTES} bytes, but {cell.name} takes {cell.size}",
                "give it at least one field, and keep large data elsewhere",
            )
        return GridKind(cls.dimensions, cell)


def axes_of(dimensions: int) -> list[str]:
    return ["width", "height", "depth"][:dimensions]


@dataclass(frozen=True, eq=False)
class NewGrid(Special):
    """A call of `Grid2` or `Grid3` in a rule, on its way to a field."""

    size: tuple[Number, ...]
    cell: Plain | None = None
    description = "a grid"

    def check(self, use: Use) -> None:
        if use is Use.HOLD:
            raise forbidden(
                "a local can't hold a new grid, nor a record that has one",
                "create it in a grid field of a component, singleton or scene, or in spawn(...)",
            )
        if use is Use.DROP:
            raise RuleError("the new grid goes nowhere", "assign it to a grid field")
        if use is not Use.STORE:
            raise not_passed(use)


def not_passed(use: Use) -> RuleError:
    return forbidden(
        f"a function can't {use.value} a grid",
        "read and change its cells through the component or singleton that has it",
    )


@dataclass(frozen=True)
class GridKind(Opaque):
    """A grid field. It holds the address of the grid's directory."""

    dimensions: int
    cell: Plain
    misuse = Misuse("a grid can't be {}", "put the grid in a component, a singleton or a scene")

    @property
    def name(self) -> str:
        return f"Grid{self.dimensions}[{self.cell.name}]"

    @property
    def description(self) -> str:
        return f"Grid{self.dimensions}[{self.cell.description}]"

    @property
    def constructor(self) -> str:
        return f"Grid{self.dimensions}({', '.join(axes_of(self.dimensions))})"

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

    def default(self, name: str, given: Any) -> tuple[int, ...]:
        """A grid field's default is its size."""
        if given is None:
            return (0,) * self.dimensions
        if not isinstance(given, GridType) or given.dimensions != self.dimensions:
            raise RuleError(
                f"{name} is a {self.name}, but it starts as {quoted(given)}",
                f"write {self.constructor}, or nothing for an open grid",
            )
        grid: Any = given
        named = getattr(grid, "__orig_class__", None)
        if named and kind_of(named) != self:
            raise RuleError(
                f"a {self.name} can't start as a {kind_of(named).name}", "leave out the cell type"
            )
        if named and grid.chunk_count:
            raise RuleError(
                "a new grid starts blank, so the cells of this one would be lost",
                "give only a size here, and set the cells in a rule or with load_numpy",
            )
        return tuple(grid.size)

    def lift(self, default: tuple[int, ...]) -> NewGrid:
        return NewGrid(tuple(map(constant, default)))

    def convert(self, value: Any) -> NewGrid:
        if isinstance(value, Special):
            value.check(Use.STORE)
        if not isinstance(value, NewGrid):
            raise RuleError(
                f"a grid field can't take {describe(value)}", f"assign {self.constructor}"
            )
        if len(value.size) != self.dimensions or value.cell not in (None, self.cell):
            raise RuleError(f"the new grid is not a {self.name}", f"write {self.constructor}")
        return value


def lay_out_record(python: type, role: Role, scope: Mapping[str, Any]) -> Struct:
    """The kind of a class that is declared in a role."""
    misuse = Misuse(
        f"the {role} {python.__name__} can't be {{}}, as it is not a plain value",
        "store the Entity that has it, or declare the type with @struct",
    )
    is_value = role in (Role.STRUCT, Role.INPUT) or vars(python).get("__plain_value__")
    return kinds.lay_out(
        python, scope, role, role in WITH_GRIDS, None if is_value else misuse, is_declared=True
    )
