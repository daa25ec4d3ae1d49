"""The fields of a rule's parameters, and of the runtime's own structures."""

from tickboard.core.checks import unknown_name
from tickboard.world.compiler import arithmetic, cells
from tickboard.world.compiler.context import Compiler
from tickboard.world.compiler.conversions import address_of, convert, load, pointer_of, store, whole
from tickboard.world.compiler.values import (
    Compound,
    GridRef,
    NewGrid,
    Number,
    Record,
    Value,
)
from tickboard.world.errors import RuleError, forbidden
from tickboard.world.kinds import Field, GridKind, Struct
from tickboard.world.runtime.dialect import layout_of, native_kind
from tickboard.world.scalars import Scalar


def field_of(kind: Struct, name: str) -> Field:
    if name not in kind.by_name:
        raise RuleError(
            unknown_name(f"field of {kind.name}", name, kind.by_name),
            "use one of its fields, or declare this one",
        )
    return kind.by_name[name]


def read_field(c: Compiler, record: Record, field: Field) -> Value:
    kind = field.kind
    if isinstance(kind, GridKind):
        return GridRef(record, field, kind)
    key = record.pointer, field.offset
    return c.uniform(key, lambda: load(c.code, kind, record.pointer, field.offset))


def write_field(c: Compiler, record: Record, field: Field, value: Value) -> None:
    name = f"{record.name}.{field.name}"
    if c.step is not None and c.frame.function.__qualname__ == "Random.bits":
        raise forbidden(
            "a parallel step can't draw from a shared generator: the order of steps would count",
            "hash the position and the tick, as in noise(at, clock.tick)",
        )
    if c.step is not None:
        raise forbidden(
            f"a parallel step can't change {name}, which is outside the loop",
            "use a variable of the step's own, or an ordered loop: for at in grid",
        )
    c.will_write(record, f"change {name}")
    c.field_writes.append((record.pointer, field.offset))
    value = convert(c.code, contents(c, value), field.kind)
    if isinstance(field.kind, GridKind):
        assert isinstance(value, NewGrid)
        cells.assign(c, GridRef(record, field, field.kind), value)
    else:
        store(c.code, field.kind, value, record.pointer, field.offset)


def contents(c: Compiler, value: Value) -> Value:
    """A record's fields as a value of their own. Anything else is a value already."""
    if not isinstance(value, Record):
        return value
    if value.kind.grids:
        raise forbidden(
            f"{value.name} has a grid, so it can't be copied or held in a local",
            f"reach its cells and fields through {value.name} itself, or make a fresh "
            f"{value.kind.name}(...)",
        )
    return Compound(value.kind, tuple(read_field(c, value, field) for field in value.kind.fields))


def pointee(c: Compiler, address: Number) -> Record:
    """What an address in the runtime points to."""
    kind = layout_of(address.kind.target)
    return Record(kind, pointer_of(c.code, address), kind.name, writable=True)


def element(c: Compiler, array: Number, index: Value) -> tuple[Scalar, str]:
    """The type of an item of an array in the runtime, and a pointer to it."""
    (item,) = array.kind.target.__args__
    kind = native_kind(item)
    assert isinstance(kind, Scalar)
    size = layout_of(item).size if kind.target else kind.size
    offset = c.code.value(f"mul i64 {arithmetic.wide(c.code, whole(index, 'an index'))}, {size}")
    return kind, c.code.offset(pointer_of(c.code, array), offset)


def read_element(c: Compiler, kind: Scalar, pointer: str) -> Value:
    """A structure stays where it is, so reading one gives its address."""
    return address_of(c.code, pointer, kind) if kind.target else load(c.code, kind, pointer)
