"""Tuples, ranges and constant tables: indexing them, and looping over them."""

import enum
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from tickboard.compiler.checking import flow
from tickboard.compiler.checking.context import Compiler, Edge
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import binary, bounded, cast, compare, extreme, select
from tickboard.compiler.emitting.conversions import choose, load_number, missing, on_each, whole
from tickboard.compiler.emitting.shapes import length_and_slots, unified
from tickboard.compiler.emitting.values import (
    RAGGED,
    Anchor,
    Compound,
    Number,
    Pick,
    Series,
    Static,
    Table,
    Value,
    constant,
    describe,
    flag,
    lift,
    present,
    zero_like,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Special
from tickboard.compiler.types.scalars import INT, INT64

LONGEST_UNPACKED = 4096


def series_of(c: Compiler, value: Value) -> Series:
    """Anything that has items in order."""
    match value:
        case Series():
            return value
        case Compound(kind=kind) if kind is None or issubclass(kind.python, tuple):
            return Series(constant(len(value.items)), lambda i: _item(c, value, i), (value,))
        case Compound() if value.kind is RAGGED:
            length, slots = length_and_slots(value)
            length = bounded(c.code, length, 0, len(slots.items))
            return Series(length, lambda i: _item(c, slots, i), (value,))
        case Table(array=array, depth=depth):
            return Series(constant(array.shape[depth]), lambda i: index_table(c, value, i))
        case Static(object=range() as span):
            return range_series(c, constant(span.start), constant(span.stop), constant(span.step))
        case Static(object=enum.EnumType() | dict() | tuple() | bytes() as items):
            return series_of(c, lift(list(items)))
        case Static(object=set() | frozenset() as items):  # Python's own order differs by run
            return series_of(c, lift(sorted(items, key=repr)))
        case Special():
            return value.series(c)
        case Pick():
            return series_of(
                c, on_each(c.code, value, lambda v: Compound(None, (*items_of(c, v),)))
            )
    raise RuleError(
        f"{describe(value)} is not something to loop over, unpack or index",
        "use a range, a list or a tuple",
    )


def items_of(c: Compiler, value: Value) -> list[Value]:
    """The items of a sequence whose length is known while compiling."""
    series = series_of(c, value)
    if series.length.constant is None or series.length.constant > LONGEST_UNPACKED:
        raise RuleError(
            f"the length must be a constant, of at most {LONGEST_UNPACKED}", "use a for loop"
        )
    return [series.item(constant(index)) for index in range(series.length.constant)]


def appended(c: Compiler, sequence: Compound, item: Value, /) -> Compound:
    if sequence.kind is not RAGGED:
        return replace(sequence, items=(*sequence.items, item))
    length, slots = length_and_slots(sequence)
    items = [
        choose(c.code, compare(c.code, "==", length, constant(index)), item, old)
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

    return Series(length, item, (start, stop, step))


def _item(c: Compiler, value: Compound, index: Number) -> Value:
    if index.constant is not None:
        return value.items[min(int(index.constant), len(value.items) - 1)]
    found = value.items[0]
    for position, item in enumerate(value.items[1:], 1):
        found = choose(c.code, compare(c.code, "==", index, constant(position)), item, found)
    return found


def position_in(c: Compiler, index: Value, length: Number) -> tuple[Number, Number]:
    """An index counted from the front, or 0; and whether it was in range."""
    code, position = c.code, whole(index, "an index")
    if position.constant is not None and length.constant is not None:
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
    within = binary(
        code, "&", compare(code, ">=", position, constant(0)), compare(code, "<", position, length)
    )
    return bounded(code, select(code, within, position, constant(0)), 0, length.high - 1), within


def index(c: Compiler, value: Value, key: Value) -> Value:
    """`value[key]`. What is out of range reads as zero."""
    if isinstance(value, Pick):
        return on_each(c.code, value, lambda each: index(c, each, key))
    if isinstance(value, Static) and isinstance(value.object, dict):
        return look_up(c, value.object, key, None)
    if isinstance(key, Compound) and (isinstance(value, Table) or key.kind is None):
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
    return choose(c.code, within, found, missing(found))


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


def look_up(c: Compiler, table: dict[object, object], key: Value, default: Value | None) -> Value:
    """An entry of a constant dict. A missing key gives the default, or zero."""
    if not table and default is None:
        raise RuleError("the dict is empty", c.advice.define_first)
    entries = [(equal(c, lift(known), key), lift(entry)) for known, entry in table.items()]
    found = missing(entries[0][1]) if default is None else default
    for matches, entry in entries:
        if matches.constant is None:
            found = choose(c.code, matches, entry, found)
        elif matches.constant:
            return entry
    return found


def equal(c: Compiler, left: Value, right: Value) -> Number:
    for one, other in (left, right), (right, left):
        if isinstance(one, Pick):
            ways = equal(c, one.yes, other), equal(c, one.no, other)
            return select(c.code, one.condition, *ways)
    left, right = unified([left, right])
    if isinstance(left, Number) and isinstance(right, Number):
        return compare(c.code, "==", left, right)
    if isinstance(left, Static) and isinstance(right, Static):
        return flag(left.object == right.object)
    if isinstance(left, Compound) and isinstance(right, Compound):
        tuples = all(v.kind is None or issubclass(v.kind.python, tuple) for v in (left, right))
        if len(left.items) == len(right.items) and (tuples or left.kind is right.kind):
            result = flag(True)
            for first, second in zip(left.items, right.items, strict=True):
                result = binary(c.code, "&", result, equal(c, first, second))
            return result
    raise RuleError(
        f"{describe(left)} can't be compared with {describe(right)}", "compare values of one type"
    )


def for_each(
    c: Compiler, value: Value, changing: Iterable[str], body: Callable[[Value], None]
) -> list[Edge]:
    """Run `body` on each item. Gives the paths that break."""
    if isinstance(value, Special) and (breaks := value.each(c, changing, body)) is not None:
        return breaks
    series = series_of(c, value)
    length = series.length.constant
    # The items of a tuple may differ in type.
    if _has_tuples(series) or (length is not None and c.unrolls(c.copies * length)):
        return unroll(c, series, body)
    return flow.count_up(c, series.length, changing, lambda at: body(series.item(at)))


def _has_tuples(series: Series) -> bool:
    return any(isinstance(source, Compound | Static) for source in series.source)


def unroll(c: Compiler, value: Value, body: Callable[[Value], None]) -> list[Edge]:
    """Write `body` out for each item that there may be. Gives the paths that break."""
    series = series_of(c, value)
    if series.length.high > LONGEST_UNPACKED and not _has_tuples(series):
        raise RuleError(
            f"a list's greatest length must be a constant, of at most {LONGEST_UNPACKED}",
            "use a for loop, or put the comprehension straight into sum, any, all, min or max",
        )

    def run(position: Number) -> None:
        c.frame.loops[-1].continues += flow.split(c, compare(c.code, "<", position, series.length))
        body(series.item(position))

    breaks, copies = [], c.copies
    c.copies *= max(1, series.length.high)
    try:
        for position in range(series.length.high):
            if c.reachable:
                breaks += flow.one_pass(c, partial(run, constant(position)))
    finally:
        c.copies = copies
    return breaks
