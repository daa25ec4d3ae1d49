"""What Python types mean as plain values: their packed layout, and their bytes."""

import dataclasses
import enum
import inspect
import itertools
import sys
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import place_of_field, resolve
from tickboard.compiler.types.scalars import BY_TYPE, INT, ByteEnum, Scalar
from tickboard.compiler.types.vectors import Vector
from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.most import Most

POINTER_BYTES = 8
LONGEST_FIELD = 2**16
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

    def __reduce__(self) -> tuple[Any, ...]:
        if declared(self.python) is None:
            return struct_kind, (self.python,)
        return _unpickle, (self.python, self.fields, self.role, self.misuse)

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


def _unpickle(python: type, *details: Any) -> Struct:
    """A class has one kind, even if cloudpickle brings the class back to where it came from."""
    return declared(python) or Struct(python, *details)


def is_struct(python: Any) -> bool:
    if not isinstance(python, type) or issubclass(python, enum.Enum | OpaqueType):
        return False
    if python.__module__.partition(".")[0] in ("builtins", "numpy", "PIL", "typing", "pathlib"):
        return False
    return bool(declared(python) or issubclass(python, Vector) or _annotations(python))


def kind_of(annotation: Any, scope: Mapping[str, Any] | None = None) -> Kind:
    """The kind that an annotation names. Raises `RuleError` for what is no plain value."""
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
        if issubclass(origin, OpaqueType):
            return origin._kind_of(arguments, scope)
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
            f"{what} ({name}) can't be stored here, as it is not a plain value",
            "keep it elsewhere, and store a number for it; for fixed parts use a struct or vector",
        )
    raise RuleError(
        f"{name} is not a type that can be stored here",
        "use numbers, bools, enums, vectors, handles and structs of those",
    )


def value_kind(annotation: Any, scope: Mapping[str, Any] | None, use: str) -> Plain:
    """The kind that an annotation names, where only a plain value will do."""
    kind = kind_of(annotation, scope)
    if not isinstance(kind, Scalar) and kind.misuse:
        raise RuleError(kind.misuse.reason.format(use), kind.misuse.remedy)
    assert not isinstance(kind, Opaque)
    return kind


def _field_kind(annotation: Any, scope: Mapping[str, Any], use: str, holds_lists: bool) -> Plain:
    """A declared class's field may also be a tuple, and in some a list."""
    annotation = resolve(annotation, scope)
    notes = getattr(annotation, "__metadata__", ())
    bare = resolve(typing.get_args(annotation)[0], scope) if notes else annotation
    origin, arguments = typing.get_origin(bare), typing.get_args(bare)
    if origin is tuple and arguments and ... not in arguments:
        return tuple_kind(_field_kind(part, scope, use, False) for part in arguments)
    most = next((note.length for note in notes if isinstance(note, Most)), None)
    if origin is not list or not (holds_lists or most):
        return value_kind(annotation, scope, use)
    if not holds_lists:
        raise RuleError(
            "a list can't be stored here, as it is not a plain value",
            "make the list a field of the record itself, or use a tuple",
        )
    if most is None or most > LONGEST_FIELD:
        raise RuleError(
            f"a list needs a greatest length, of up to {LONGEST_FIELD:,}, to be stored here",
            "write it as Annotated[list[...], Most(16)], or use a grid",
        )
    return list_kind(_field_kind(arguments[0], scope, "an item of a list", False), most)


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
        raise RuleError(f"{python.__name__} holds itself", "store a handle or a number")
    _undeclared[python] = None
    try:
        if issubclass(python, Vector):
            part = python.part if isinstance(python.part, Scalar) else struct_kind(python.part)
            fields = [Field(name, part, i * part.size) for i, name in enumerate(python.names)]
            kind = Struct(python, tuple(fields))
        else:
            module = sys.modules.get(python.__module__)
            kind = lay_out(python, vars(module) if module else {})
    finally:
        del _undeclared[python]
    _undeclared[python] = kind
    return kind


def _annotations(python: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in reversed(python.__mro__):
        found |= inspect.get_annotations(base)
    return {name: note for name, note in found.items() if "ClassVar" not in str(note)}


def lay_out(
    python: type,
    scope: Mapping[str, Any],
    role: str = PLAIN_ROLE,
    holds_opaque: bool = False,
    misuse: Misuse | None = None,
    is_declared: bool = False,
) -> Struct:
    """The kind of a class, from its annotations and defaults."""
    fields = []
    for name, written in _annotations(python).items():
        try:
            annotation, default = resolve(written, scope), _default(python, name)
            origin, use = typing.get_origin(annotation), f"a field of the {role} {python.__name__}"
            bare = typing.get_args(annotation)[0] if origin is Annotated else annotation
            kind: Kind
            if is_declared and typing.get_origin(resolve(bare, scope)) in (list, tuple):
                kind = _field_kind(annotation, scope, use, holds_lists=misuse is not None)
            elif not isinstance(kind := kind_of(annotation, scope), Opaque) or not holds_opaque:
                kind = value_kind(annotation, scope, use)
            if isinstance(kind, Opaque):
                fields.append(Field(name, kind, 0, kind.default(name, default)))
            else:
                notes = getattr(annotation, "__metadata__", ())
                fields.append(Field(name, kind, 0, _plain_default(kind, name, default), notes))
        except RuleError as error:
            raise error.at(*place_of_field(python, name)) from None
    return Struct(python, placed(fields), role, misuse)


def placed(fields: list[Field]) -> tuple[Field, ...]:
    """The fields with their offsets."""
    offsets, offset = {}, 0
    for field in sorted(fields, key=lambda field: isinstance(field.kind, Opaque)):
        offsets[field.name], offset = offset, offset + field.kind.size
    return tuple(dataclasses.replace(field, offset=offsets[field.name]) for field in fields)


def _plain_default(kind: Plain, name: str, given: Any) -> Any:
    try:
        return None if given is None else kind.unpack(kind.pack(given))
    except InvalidArgument as error:
        raise RuleError(error.reason, f"give {name} a default of type {kind.name}") from None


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
