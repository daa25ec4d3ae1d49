"""Structs that lie in the caller's memory, and are read and changed there."""

from dataclasses import dataclass
from typing import Any

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting.conversions import convert, load, store
from tickboard.compiler.emitting.values import Compound, Value, is_reference
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Special
from tickboard.compiler.types.kinds import Field, Opaque, Struct
from tickboard.core.checks import unknown_name


def field_of(kind: Struct, name: str) -> Field:
    if name not in kind.by_name:
        raise RuleError(
            unknown_name(f"field of {kind.name}", name, kind.by_name),
            "use one of its fields, or declare this one",
        )
    return kind.by_name[name]


@dataclass(frozen=True, eq=False)
class Record(Special):
    kind: Struct
    pointer: str

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"a value of type {self.kind.name}"

    @property
    def python(self) -> type:  # type: ignore[override]
        return self.kind.python

    def read(self, c: Any, field: Field) -> Value:
        assert not isinstance(field.kind, Opaque)
        return load(c.code, field.kind, self.pointer, field.offset)

    def write(self, c: Any, field: Field, value: Value) -> None:
        assert not isinstance(field.kind, Opaque)
        c.field_writes.append((self.pointer, field.offset))
        value = convert(c.code, contents(c, value), field.kind)
        store(c.code, field.kind, value, self.pointer, field.offset)

    def contents(self, c: Any) -> Value:
        return Compound(self.kind, tuple(self.read(c, field) for field in self.kind.fields))


def copy_of(c: Compiler, value: Value) -> Value:
    """`contents`, and for a reference those of what it leads to."""
    return contents(c, c.opened(value) if is_reference(value) else value)


def contents(c: Compiler, value: Value) -> Value:
    """A record's fields as a value of their own. Most else is a value already."""
    return value.contents(c) if isinstance(value, Special) else value
