"""Tuples, ranges and constant tables: indexing them, and looping over them."""

import enum
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from tickboard.compiler.checking import checked, flow, memory, objects, symbols
from tickboard.compiler.checking.constants import is_whole, lifted
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.flow import on_each
from tickboard.compiler.checking.frames import Edge
from tickboard.compiler.checking.generators import each_of_list
from tickboard.compiler.checking.invoking import inline
from tickboard.compiler.checking.models import choose, homed, signature
from tickboard.compiler.checking.objects import own_method
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import binary, bounded, cast, compare, extreme, select
from tickboard.compiler.emitting.conversions import (
    length_and_slots,
    load_number,
    missing,
    number,
    whole,
)
from tickboard.compiler.emitting.values import (
    RAGGED,
    Anchor,
    Compound,
    Number,
    Pick,
    Ref,
    Reference,
    Series,
    Static,
    Table,
    Value,
    atoms_in,
    constant,
    describe,
    flag,
    is_reference,
    is_sequence,
    kind_is,
    present,
    sites_of,
    zero_like,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Special
from tickboard.compiler.types.scalars import INT, INT64

LONGEST_UNPACKED = 4096
_INDEX = "an index"
_MOST_TUPLE_PASSES = 32


def series_of(c: Compiler, value: Value) -> Series:
    """Anything that has items in order."""
    match value:
        case Series():
            return value
        case Compound(kind=Reference()):
            return series_of(c, c.opened(value))
        case Compound(kind=kind) if kind is None or issubclass(kind.python, tuple):
            return Series(constant(len(value.items)), lambda i: _item(c, value, i), (value,))
        case Compound() if value.kind is RAGGED:
            length, slots = length_and_slots(value)
            length = bounded(c.code, length, 0, len(slots.items))
            return Series(length, lambda i: _item(c, slots, i), (value,))
        case Ref() if value.shape.is_sequence:
            length = memory.length_of(c, value)
            return Series(length, lambda i: objects.item_of(c, value, i), (value,))
        case Table(array=array, depth=depth):
            return Series(constant(array.shape[depth]), lambda i: index_table(c, value, i))
        case Static(object=range() as span):
            return range_series(c, constant(span.start), constant(span.stop), constant(span.step))
        case Static(object=enum.EnumType() | dict() | tuple() | bytes() as items):
            return series_of(c, lifted(c, tuple(items)))
        case Static(object=str() as text) if c.is_strict:
            return series_of(c, Compound(None, tuple(map(Static, text))))
        case Static(object=set() | frozenset() as items):
            # Python's own order differs by run, unless they are numbers.
            is_steady = c.is_strict and all(map(is_whole, items))
            return series_of(c, lifted(c, tuple(items if is_steady else sorted(items, key=repr))))
        case Special():
            return value.series(c)
        case Pick():
            return series_of(c, on_each(c, value, lambda v: Compound(None, (*items_of(c, v),))))
    raise RuleError(
        f"{describe(value)} is not something to loop over, unpack or index",
        "use a range, a list or a tuple",
    )


def items_of(c: Compiler, value: Value) -> list[Value]:
    """The items of a sequence whose length is known while compiling."""
    series = series_of(c, value)
    if series.length.constant is None or series.length.constant > LONGEST_UNPACKED:
        c.try_memory(c.site, *sites_of(value))
        raise RuleError(
            f"here the length must be known while compiling, and at most {LONGEST_UNPACKED}",
            "use a for loop, or index the items one by one",
        )
    return [series.item(constant(index)) for index in range(series.length.constant)]


def appended(c: Compiler, sequence: Compound, item: Value, /) -> Compound:
    if sequence.kind is not RAGGED:
        return replace(sequence, items=(*sequence.items, item))
    length, slots = length_and_slots(sequence)
    items = [
        choose(c, compare(c.code, "==", length, constant(index)), item, old)
        for index, old in enumerate((*slots.items, zero_like(item)))
    ]
    length = binary(c.code, "+", length, constant(1))
    return replace(sequence, items=(length, Compound(None, tuple(items))))


def extended(c: Compiler, sequence: Compound, items: Value, /) -> Value:
    name = c.hidden_name()
    c.frame.variables[name] = sequence

    def add(item: Value) -> None:
        so_far = flow.usable(c.frame.variables[name])
        assert isinstance(so_far, Compound)
        c.frame.variables[name] = appended(c, so_far, item)

    unroll(c, items, add)
    return flow.usable(c.frame.variables.pop(name))


def range_series(c: Compiler, start: Number, stop: Number, step: Number) -> Series:
    code = c.code
    kind = arithmetic.promoted(start, stop, step, constant(0, c.usual_int))
    if start.anchor and stop.anchor and start.anchor.axis == stop.anchor.axis:
        distance = binary(code, "-", stop, start)
    else:
        distance = binary(code, "-", cast(code, stop, INT64), cast(code, start, INT64))
    backward = arithmetic.negative(code, cast(code, distance, INT64))
    length = arithmetic.negative(code, binary(code, "//", backward, cast(code, step, INT64)))
    length = extreme(code, ">", length, constant(0))
    length = cast(code, length, c.usual_int) if length.high <= INT.high else length

    def within(number: Number, first: Number, last: Number) -> Number:
        if step.low > 0:
            return bounded(c.code, number, first.low, last.high - 1)
        return bounded(c.code, number, last.low + 1, first.high) if step.high < 0 else number

    def item(index: Number) -> Value:
        travelled = binary(c.code, "*", cast(c.code, index, kind), step)
        found = within(cast(c.code, binary(c.code, "+", start, travelled), kind), start, stop)
        if found.anchor and start.anchor and stop.anchor and stop.anchor.axis == found.anchor.axis:
            delta = within(found.anchor.delta, start.anchor.delta, stop.anchor.delta)
            return replace(found, anchor=Anchor(found.anchor.axis, delta))
        return found

    def holds(number: Number) -> Number:
        above, below = compare(c.code, ">=", number, start), compare(c.code, "<", number, stop)
        return binary(c.code, "&", above, below)

    return Series(length, item, (start, stop, step), holds if step.constant == 1 else None)


def _item(c: Compiler, value: Compound, index: Number) -> Value:
    if index.constant is not None:
        return value.items[min(int(index.constant), len(value.items) - 1)]
    found = value.items[0]
    for position, item in enumerate(value.items[1:], 1):
        found = choose(c, compare(c.code, "==", index, constant(position)), item, found)
    return found


def position_in(c: Compiler, index: Value, length: Number) -> tuple[Number, Number]:
    """An index counted from the front, or 0; and whether it was in range."""
    code, position = (
        c.code,
        (checked.as_index(c, index, _INDEX) if c.is_strict else whole(index, _INDEX)),
    )
    if c.is_strict:
        above = compare(code, ">=", position, arithmetic.negative(code, length))
        fits = checked.both(code, flag(length.high), above, compare(code, "<", position, length))
        shown = [(n, symbols.shower(c, INT64)) for n in (position, length)]
        c.require(fits, IndexError, "the index {} is out of range for a length of {}", *shown)
    elif position.constant is not None and length.constant is not None:
        if not -length.constant <= position.constant < length.constant:
            raise RuleError(
                f"the index {position.constant} is out of range for {length.constant} items",
                f"use one below {length.constant}",
            )
    elif length.high == 0:
        raise RuleError("the sequence is empty", "give it items")
    if position.low < 0:
        from_end = binary(code, "+", position, length)
        position = select(code, compare(code, "<", position, constant(0)), from_end, position)
    if c.is_strict:
        return bounded(code, position, 0, length.high - 1), flag(True)
    within = binary(
        code, "&", compare(code, ">=", position, constant(0)), compare(code, "<", position, length)
    )
    return bounded(code, select(code, within, position, constant(0)), 0, length.high - 1), within


def index(c: Compiler, value: Value, key: Value) -> Value:
    """`value[key]`. Unless strictly, what is out of range reads as zero."""
    if method := own_method(value, "__getitem__"):
        return inline(c, method, [value, key])
    if isinstance(value, Pick):
        return on_each(c, value, lambda each: index(c, each, key))
    if isinstance(value, Static) and isinstance(value.object, dict):
        return look_up(c, value.object, key, None)
    key = c.present(key)
    if is_sequence(value) and not isinstance(key, Compound):
        return objects.item_of(c, value, key)
    if isinstance(key, Compound) and not c.is_strict and (type(value) is Table or not key.kind):
        for part in key.items:
            value = index(c, present(value), present(part))
        return value
    series = series_of(c, value)
    position, within = position_in(c, key, series.length)
    found = series.item(position)
    if within.constant:
        return found
    if isinstance(found, Table) and found.start is not None:
        return replace(found, start=select(c.code, within, found.start, constant(found.array.size)))
    return choose(c, within, found, missing(found))


def index_table(c: Compiler, table: Table, position: Number) -> Value:
    code, array = c.code, table.array
    if table.start is None and position.constant is not None:
        part = array[position.constant]
        return Table(part, table.kind) if part.ndim else constant(part, table.kind)
    stride = constant(array.strides[table.depth] // array.itemsize, INT64)
    start = binary(code, "+", table.start or constant(0), binary(code, "*", position, stride))
    if table.depth + 1 < array.ndim:
        return replace(table, depth=table.depth + 1, start=start)
    # A zero follows the table, for the rows that are out of range.
    data = c.module.table(array.tobytes() + bytes(array.itemsize))
    start = extreme(code, "<", start, constant(array.size))
    offset = arithmetic.wide(code, binary(code, "*", start, constant(array.itemsize)))
    found = load_number(code, table.kind, code.offset(data, offset))
    if table.kind.is_float or table.kind.is_bool:
        return found
    return bounded(code, found, min(0, int(array.min())), max(0, int(array.max())))


def look_up(c: Compiler, table: Mapping[Any, Any], key: Value, default: Value | None) -> Value:
    """An entry of a constant dict. A missing key gives the default; or raises, or gives zero."""
    if not table and default is None and not c.is_strict:
        raise RuleError("the dict is empty", c.advice.define_first)
    tests = [number(c.call(operator.eq, lifted(c, known), key), "a test") for known in table]
    entries = [lifted(c, entry) for entry in table.values()]
    if c.is_strict and default is None:
        absent = checked.both(c.code, *(arithmetic.negation(c.code, test) for test in tests))
        c.require(arithmetic.negation(c.code, absent), KeyError, "the dict has no such key")
    found = default or (entries[0] if c.is_strict else missing(entries[0]))
    for matches, entry in zip(tests, entries, strict=True):
        if matches.constant is None:
            found = choose(c, matches, entry, found)
        elif matches.constant:
            return entry
    return found


def for_each(
    c: Compiler, value: Value, changing: Iterable[str], body: Callable[[Value], None]
) -> list[Edge]:
    """Run `body` on each item. Gives the paths that break."""
    if method := own_method(value, "__iter__"):
        return for_each(c, inline(c, method, [value]), changing, body)
    value = c.opened(value) if is_reference(value) else value
    if is_sequence(value):
        if value.constant is None or not c.unrolls(c.copies * len(value.constant)):
            return each_of_list(c, value, changing, body)
        return unroll(c, value, body)
    if isinstance(value, Special) and (breaks := value.each(c, changing, body)) is not None:
        return breaks
    series = series_of(c, value)
    length = series.length.constant
    is_long = series.length.high * c.copies > _MOST_TUPLE_PASSES
    if c.is_strict and is_long and series.source and _is_uniform(series.source[0]):
        return each_of_list(c, homed(c, series.source[0]), changing, body)
    # The items of a tuple may differ in type.
    if _has_tuples(series) or (length is not None and c.unrolls(c.copies * length)):
        return unroll(c, series, body)
    return flow.count_up(c, series.length, changing, lambda at: body(series.item(at)))


def _is_uniform(value: Value) -> bool:
    if not kind_is(value, None) or len(value.items) < 2:
        return False
    return len({signature(item) for item in value.items}) == 1 and any(atoms_in(value))


def _has_tuples(series: Series) -> bool:
    return any(isinstance(source, Compound | Static) for source in series.source)


def unroll(c: Compiler, value: Value, body: Callable[[Value], None]) -> list[Edge]:
    """Write `body` out for each item that there may be. Gives the paths that break."""
    series = series_of(c, value)
    if series.length.high > LONGEST_UNPACKED and not _has_tuples(series):
        c.try_memory(c.site)
        raise RuleError(
            f"a list's greatest length must be a constant, of at most {LONGEST_UNPACKED}",
            "use a for loop, or put the comprehension straight into sum, any, all, min or max",
        )

    def run(position: Number) -> None:
        c.frame.loops[-1].continues += flow.split(c, compare(c.code, "<", position, series.length))
        body(series.item(position))

    breaks, copies, path = [], c.copies, c.path
    c.copies *= max(1, series.length.high)
    try:
        for position in range(series.length.high):
            if c.reachable:
                c.path = path, position
                breaks += flow.one_pass(c, partial(run, constant(position)))
    finally:
        c.copies, c.path = copies, path
    return breaks
