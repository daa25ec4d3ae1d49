"""The kinds of plain values: their packed layout, and their bytes."""

import dataclasses
import enum
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from tickboard.compiler.types.scalars import INT, Scalar
from tickboard.compiler.types.vectors import Vector
from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument

POINTER_BYTES = 8
PLAIN_ROLE = "struct"

on_packing: list[Callable[[Any], None]] = []
"""Each is told of every struct that is turned into bytes."""


class Access(enum.Enum):
    MUT = "Mut"
    """In a parameter's annotation: a change to the argument reaches the caller."""


class Misuse(NamedTuple):
    """Why a type can't be part of a plain value. The reason has a gap for the use."""

    reason: str
    remedy: str


class Opaque(ABC):
    """A kind of field that a caller adds. It holds an address, which only the caller follows."""

    size: ClassVar[int] = POINTER_BYTES
    misuse: ClassVar[Misuse]

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def default(self, name: str, given: Any) -> Any:
        """What a field notes of the object that it starts as, if there is one."""

    @abstractmethod
    def lift(self, default: Any) -> Any:
        """The compiler's value for such a default."""

    @abstractmethod
    def convert(self, value: Any) -> Any:
        """A value of the compiler's, checked on its way into such a field."""


class OpaqueType:
    """The base of the classes that name an `Opaque` in annotations."""

    @classmethod
    def _kind_of(cls, arguments: tuple[Any, ...], scope: Mapping[str, Any] | None) -> Opaque:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    kind: "Kind"
    offset: int
    default: Any = None
    """None stands for zero."""
    notes: tuple[Any, ...] = ()
    """What `Annotated` adds to its type."""


@dataclass(frozen=True, eq=False)
class Struct:
    """A class of fields, packed without padding. Opaque ones come after the plain ones."""

    python: type
    fields: tuple[Field, ...]
    role: str = PLAIN_ROLE
    misuse: Misuse | None = None

    @property
    def name(self) -> str:
        return self.python.__name__

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def opaque(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if isinstance(field.kind, Opaque))

    @cached_property
    def size(self) -> int:
        return sum(field.kind.size for field in self.fields)

    @cached_property
    def plain_size(self) -> int:
        return self.size - POINTER_BYTES * len(self.opaque)

    @cached_property
    def plain(self) -> tuple[tuple[Field, "Scalar | Struct"], ...]:
        return tuple((f, f.kind) for f in self.fields if not isinstance(f.kind, Opaque))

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
        first = self.plain[0][1].dtype if self.plain else np.dtype([])
        if self.is_vector:
            return np.dtype((first.base, (len(self.fields), *first.shape)))
        return first if self.is_handle else np.dtype([(f.name, k.dtype) for f, k in self.plain])

    def pack(self, value: Any) -> bytes:
        """The bytes of the plain fields."""
        if value is None and self.is_handle:
            return bytes(self.size)
        if not isinstance(value, self.python):
            if not isinstance(value, tuple | list | np.ndarray) or self.role != PLAIN_ROLE:
                raise InvalidArgument(f"{quoted(value)} is not a value of type {self.name}")
            try:
                value = self.python(*value)
            except TypeError as error:
                raise InvalidArgument(f"{quoted(value)} is not a {self.name}: {error}") from None
        for tell in on_packing:
            tell(value)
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


@dataclass(frozen=True, eq=False)
class Tupled(Struct):
    """A tuple as a field. Its own fields are named by their index."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple_kind, ([kind for _, kind in self.plain],)

    def pack(self, value: Any) -> bytes:
        if not isinstance(value, Sized) or len(value) != len(self.fields):
            raise InvalidArgument(f"{quoted(value)} is not a tuple of {len(self.fields)}")
        parts: Any = value
        return b"".join(kind.pack(part) for (_, kind), part in zip(self.plain, parts, strict=True))

    def unpack(self, data: Any, offset: int = 0) -> Any:
        return tuple(kind.unpack(data, offset + field.offset) for field, kind in self.plain)


@dataclass(frozen=True, eq=False)
class Bounded(Struct):
    """A list as a field: its length, then room for `most` items, which is zero past the length."""

    item: "Scalar | Struct" = INT

    def __reduce__(self) -> tuple[Any, ...]:
        return list_kind, (self.item, self.most)

    @property
    def most(self) -> int:
        return len(self.fields) - 1

    @cached_property
    def description(self) -> str:
        return f"list[{self.item.description}; {self.most}]"

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        item = self.item.dtype
        return np.dtype([("length", INT.dtype), ("items", item.base, (self.most, *item.shape))])

    def too_long(self) -> str:
        return f"the list is declared with Most({self.most}), and can't hold more"

    def pack(self, value: Any) -> bytes:
        if not isinstance(value, Iterable) or isinstance(value, str | Mapping):
            raise InvalidArgument(f"{quoted(value)} is not a list")
        items = [self.item.pack(item) for item in itertools.islice(value, self.most + 1)]
        if len(items) > self.most:
            raise InvalidArgument(self.too_long())
        return b"".join([INT.pack(len(items)), *items]).ljust(self.size, b"\0")

    def unpack(self, data: Any, offset: int = 0) -> Any:
        used = self.fields[1 : 1 + INT.unpack(data, offset)]
        return [self.item.unpack(data, offset + field.offset) for field in used]


def _in_a_row(named: Iterable[tuple[str, "Plain"]]) -> tuple[Field, ...]:
    fields, offset = [], 0
    for name, kind in named:
        fields.append(Field(name, kind, offset))
        offset += kind.size
    return tuple(fields)


def tuple_kind(parts: Iterable["Plain"]) -> Tupled:
    return Tupled(tuple, _in_a_row((str(at), kind) for at, kind in enumerate(parts)))


def list_kind(item: "Plain", most: int) -> Bounded:
    items = ((str(at), item) for at in range(most))
    return Bounded(list, _in_a_row([("length", INT), *items]), item=item)


class Handle:
    """The base of structs of one number, for which None stands for zero."""


Kind: TypeAlias = Scalar | Struct | Opaque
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


def placed(fields: list[Field]) -> tuple[Field, ...]:
    """The fields with their offsets."""
    offsets, offset = {}, 0
    for field in sorted(fields, key=lambda field: isinstance(field.kind, Opaque)):
        offsets[field.name], offset = offset, offset + field.kind.size
    return tuple(dataclasses.replace(field, offset=offsets[field.name]) for field in fields)
