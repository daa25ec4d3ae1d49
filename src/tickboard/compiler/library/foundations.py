"""What the prelude's primitives compile to."""

from typing import NoReturn

from tickboard.compiler.checking import memory, objects, sequences, symbols
from tickboard.compiler.checking.context import Compiler, stands_for
from tickboard.compiler.checking.models import fitted, homed
from tickboard.compiler.checking.records import contents
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import float_operand, operand, wide
from tickboard.compiler.emitting.conversions import whole
from tickboard.compiler.emitting.values import (
    ITEM,
    NONE,
    Compound,
    Number,
    Ref,
    Series,
    Static,
    Value,
    constant,
    flag,
    is_sequence,
    python_type,
    unknown,
    zero_like,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import primitives as named
from tickboard.compiler.types.classes import field_names
from tickboard.compiler.types.scalars import FLOAT64, UINT64

_LIST = Static(list)


def _index(value: Value) -> Number:
    return whole(value, "an index")


@stands_for(named.with_room)
def _with_room(c: Compiler, count: Value, python: Static = _LIST) -> Value:
    return memory.empty_list(c, c.findings.shape(c.site, python.object), _index(count))


@stands_for(named.push, takes_none=True)
def _push(c: Compiler, items: Ref, item: Value) -> Value:
    objects.append(c, items, contents(c, item), has_room=True)
    return NONE


@stands_for(list.append, takes_none=True)
def _append(c: Compiler, items: Value, item: Value, /) -> Value:
    objects.append(c, homed(c, items), contents(c, item))
    return NONE


@stands_for(named.peek)
def _peek(c: Compiler, items: Value, index: Value) -> Value:
    if isinstance(items, Ref):
        return memory.read(c, items, ITEM, _index(index))
    return sequences.index(c, items, index)


@stands_for(named.poke, takes_none=True)
def _poke(c: Compiler, items: Value, index: Value, item: Value) -> Value:
    ref = homed(c, items)
    c.accesses.append((ref.shape, True))
    objects.store(c, ref, ITEM, fitted(c, ref.shape, ITEM, item), _index(c.present(index)))
    return NONE


@stands_for(named.resize)
def _resize(c: Compiler, items: Value, length: Value) -> Value:
    ref = homed(c, items)
    memory.make_room(c, ref, _index(length))
    memory.set_length(c, ref, _index(length))
    return NONE


@stands_for(named.will_change)
def _will_change(c: Compiler, items: Value) -> Value:
    memory.will_change(c, homed(c, items))
    return NONE


@stands_for(named.unsigned)
def _unsigned(c: Compiler, value: Value) -> Value:
    found = whole(symbols.as_number(c, value), "a key")
    if found.constant is not None:
        return constant(UINT64.wrap(found.constant), UINT64)
    return unknown(UINT64, wide(c.code, found))


@stands_for(named.signed)
def _signed(c: Compiler, value: Value) -> Value:
    return arithmetic.cast(c.code, _index(value), c.usual_int)


@stands_for(named.bits_of_float)
def _bits_of_float(c: Compiler, value: Number) -> Value:
    text = float_operand(c.code, value, FLOAT64)
    return unknown(UINT64, c.code.value(f"bitcast double {text} to i64"))


@stands_for(named.high_product)
def _high_product(c: Compiler, first: Number, second: Number) -> Value:
    code = c.code
    product = code.value(f"mul i128 {operand(code, first, 128)}, {operand(code, second, 128)}")
    return unknown(
        UINT64, code.value(f"trunc i128 {code.value(f'lshr i128 {product}, 64')} to i64")
    )


def _is_indexed(value: Value) -> bool:
    is_tuple = isinstance(value, Compound) and issubclass(python_type(value), list | tuple)
    return is_tuple or is_sequence(value) or isinstance(value, Series)


stands_for(named.is_indexed)(lambda c, value: flag(_is_indexed(value)))
stands_for(named.is_value)(lambda c, value: flag(isinstance(value, Compound)))


@stands_for(named.room_for)
def _room_for(c: Compiler, items: Value) -> Value:
    if not _is_indexed(items):
        return constant(2 * objects.FIRST_ROOM, c.usual_int)
    return sequences.series_of(c, items).length


@stands_for(named.some_item)
def _some_item(c: Compiler, items: Value) -> Value:
    if not isinstance(items, Ref):
        return sequences.index(c, items, constant(0))
    c.findings.relied_on.add(items.shape)
    return zero_like(items.shape.parts.get(ITEM, constant(0.0, FLOAT64)))


@stands_for(named.names_of, takes_none=True)
def _names_of(c: Compiler, value: Value) -> Value:
    names = field_names(python_type(value)) if isinstance(value, Compound | Ref) else ()
    if names is None and isinstance(value, Ref) and not is_sequence(value):
        names = tuple(value.shape.parts)
        c.findings.relied_on.add(value.shape)
    return Compound(None, tuple(map(Static, names or ())))


@stands_for(named.each_part)
def _each_part(c: Compiler, items: Value, change: Value) -> Value:
    if isinstance(items, Ref):
        return c.call(tuple, c.call(map, change, items))
    changed = []
    for at, item in enumerate(sequences.items_of(c, items)):
        with c.within(at):
            changed.append(c.call(change, item))
    return Compound(None, tuple(changed))


@stands_for(named.rebuilt)
def _rebuilt(c: Compiler, python: Static, values: Value, names: Compound) -> Value:
    fields = [name.object for name in names.items if isinstance(name, Static)]
    parts = sequences.items_of(c, _each_part(c, names, values))
    return objects.new_object(c, python.object, dict(zip(fields, parts, strict=True)))


@stands_for(named.refuse)
def _refuse(c: Compiler, reason: Static, remedy: Static) -> NoReturn:
    raise RuleError(reason.object, remedy.object)
