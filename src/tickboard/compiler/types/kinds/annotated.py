"""Reading kinds from annotations, and from classes that have them."""

import copyreg
import dataclasses
import enum
import inspect
import sys
import typing
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import place_of_field, resolve
from tickboard.compiler.types.kinds.layouts import (
    PLAIN_ROLE,
    Field,
    Kind,
    Misuse,
    Opaque,
    OpaqueType,
    Plain,
    Struct,
    declared,
    list_kind,
    placed,
    tuple_kind,
)
from tickboard.compiler.types.scalars import BY_TYPE, ByteEnum, Scalar
from tickboard.compiler.types.vectors import Vector
from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.most import Most

LONGEST_FIELD = 2**16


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


def _pickle(kind: Struct) -> tuple[Any, ...]:
    if declared(kind.python) is None:
        return struct_kind, (kind.python,)
    return _unpickle, (kind.python, kind.fields, kind.role, kind.misuse)


def _unpickle(python: type, *details: Any) -> Struct:
    """A class has one kind, even if cloudpickle brings the class back to where it came from."""
    return declared(python) or Struct(python, *details)


copyreg.pickle(Struct, _pickle)
