"""The functions of Python and NumPy that rules may call."""

import copy
import dataclasses
import itertools
import math
import operator
import typing
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from tickboard.compiler.checking import operators, records, sequences
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, stands_for
from tickboard.compiler.checking.generators import Lazy
from tickboard.compiler.checking.invoking import inline
from tickboard.compiler.checking.models import choose
from tickboard.compiler.checking.objects import own_method
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import cast, float_function
from tickboard.compiler.emitting.conversions import convert, length_and_slots, number, whole
from tickboard.compiler.emitting.values import (
    LITERALS,
    LONGEST_TUPLE,
    NONE,
    RAGGED,
    Compound,
    Number,
    Ref,
    Series,
    Static,
    Table,
    Value,
    constant,
    describe,
    new_list,
    numbers_in,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import equivalents, lists, tables
from tickboard.compiler.seam import Special
from tickboard.compiler.types import maths
from tickboard.compiler.types.scalars import BY_TYPE, FLOAT, FLOAT64, INT, Scalar

_ONE, _ZERO, _NOTHING = constant(1), constant(0), Compound(None, ())


def _construct(kind: Scalar, c: Compiler, value: Value = _ZERO, /) -> Value:
    if kind.is_bool:
        return operators.truth(c, value)
    if isinstance(value, Static) and kind.is_float and value.object in ("inf", "-inf", "nan"):
        return constant(float(value.object), kind)
    return cast(c.code, number(value, f"the argument of {kind.name}"), kind)


for _python, _kind in BY_TYPE.items():
    stands_for(_python, takes_none=_kind.is_bool)(partial(_construct, _kind))


@stands_for(typing.cast, takes_none=True)
def _cast(c: Compiler, annotation: Value, value: Value, /) -> Value:
    return c.cast(annotation, value)


@stands_for(range)
def _range(c: Compiler, first: Value, stop: Value | None = None, step: Value = _ONE, /) -> Value:
    ends = (_ZERO, first, step) if stop is None else (first, stop, step)
    return sequences.range_series(c, *(whole(end, "an argument of range") for end in ends))


@stands_for(len)
def _len(c: Compiler, items: Value, /) -> Value:
    if method := own_method(items, "__len__"):
        return inline(c, method, [items])
    if isinstance(items, Static) and isinstance(items.object, dict | set | frozenset):
        return constant(len(items.object), c.usual_int)
    return sequences.series_of(c, items).length


@stands_for(tuple)
def _any_tuple(c: Compiler, items: Value = _NOTHING, /) -> Value:
    if has_fixed_length(c, items) or not (c.is_strict or needs_memory(c, items)):
        return _tuple(c, items)
    return c.call(lists.collected, items, Static(tuple))


def has_fixed_length(c: Compiler, items: Value) -> bool:
    if isinstance(items, Special) or own_method(items, "__iter__"):
        return False
    length = sequences.series_of(c, items).length.constant
    return length is not None and length <= LONGEST_TUPLE


def needs_memory(c: Compiler, *arguments: Value) -> bool:
    """Whether a call can't be worked out in registers."""
    return c.site in c.findings.in_memory or any(isinstance(a, Ref | Lazy) for a in arguments)


def _tuple(c: Compiler, items: Value, /) -> Compound:
    if isinstance(items, Compound) and items.kind is RAGGED:
        return Compound(RAGGED, items.items)
    return Compound(None, tuple(sequences.items_of(c, items)))


@stands_for(list)
def _list(c: Compiler, items: Value = _NOTHING, /) -> Compound:
    same = _tuple(c, items)
    return dataclasses.replace(new_list(same.items, c.site), kind=same.kind)


@stands_for(copy.copy)
def _copy(c: Compiler, original: Value, /) -> Value:
    is_list = isinstance(original, Compound) and original.identities
    return _list(c, original) if is_list else records.copy_of(c, original)


@stands_for(zip)
def _zip(c: Compiler, first: Value, *others: Value, strict: Value | None = None) -> Value:
    parts = [sequences.series_of(c, items) for items in (first, *others)]
    length = reduce(partial(arithmetic.extreme, c.code, "<"), (part.length for part in parts))
    sources = tuple(source for part in parts for source in (part.length, *part.source))
    return Series(length, lambda at: Compound(None, tuple(p.item(at) for p in parts)), sources)


@stands_for(enumerate)
def _enumerate(c: Compiler, items: Value, start: Value = _ZERO) -> Value:
    series = sequences.series_of(c, items)

    def item(at: Number) -> Value:
        return Compound(None, (operators.binary(c, "+", at, start), series.item(at)))

    return Series(series.length, item, (start, *series.source))


@stands_for(reversed)
def _reversed(c: Compiler, items: Value, /) -> Value:
    series = sequences.series_of(c, items)

    def item(at: Number) -> Value:
        last = arithmetic.binary(c.code, "-", series.length, _ONE)
        index = arithmetic.binary(c.code, "-", last, at)
        return series.item(arithmetic.bounded(c.code, index, 0, last.high))

    return Series(series.length, item, series.source)


@stands_for(itertools.product)
def _product(c: Compiler, *factors: Value, repeat: Value = _ONE) -> Value:
    lists = [sequences.items_of(c, factor) for factor in factors]
    times = whole(repeat, "repeat").constant
    most = sequences.LONGEST_UNPACKED
    if times is None or not 0 <= times <= most or math.prod(map(len, lists)) ** times > most:
        raise RuleError(f"a product needs a constant length, of at most {most}", "nest for loops")
    rows = itertools.product(*lists, repeat=times)
    return Compound(None, tuple(Compound(None, row) for row in rows))


def rank_of(c: Compiler, key: Value, item: Value) -> Value:
    """What an item is ordered by. Within a tuple, even a vector has an order."""
    return Compound(None, (item if key == NONE else inline(c, equivalents.call, [key, item]),))


@stands_for(sorted)
def _sorted(c: Compiler, items: Value, /, *, key: Value = NONE, reverse: Value = _ZERO) -> Value:
    ragged = items if isinstance(items, Compound) and items.kind is RAGGED else None
    length, slots = length_and_slots(ragged or _tuple(c, items))
    ordered, backwards = list(slots.items), operators.truth(c, reverse)
    places = [(end, at) for end in range(1, len(ordered)) for at in range(end, 0, -1)]
    if key == NONE and not ragged and all(isinstance(item, Number) for item in ordered):
        for _, at in places:
            ordered[at - 1 : at + 1] = [extreme(s, c, *ordered[at - 1 : at + 1]) for s in "<>"]
        return choose(c, backwards, new_list(ordered[::-1], c.site), new_list(ordered, c.site))
    ranks = [rank_of(c, key, item) for item in ordered]
    for end, at in places:
        above, below = (operators.compare(c, s, ranks[at], ranks[at - 1]) for s in "><")
        exists = arithmetic.compare(c.code, "<", constant(end), length)
        swap = arithmetic.binary(
            c.code, "&", exists, arithmetic.select(c.code, backwards, above, below)
        )
        for column in ordered, ranks:
            pair = column[at - 1 : at + 1]
            column[at - 1 : at + 1] = choose(c, swap, *pair[::-1]), choose(c, swap, *pair)
    if ragged:
        return _list(c, ragged.with_item(1, Compound(None, tuple(ordered))))
    return new_list(ordered, c.site)


def extreme(symbol: str, c: Compiler, left: Value, right: Value, /) -> Value:
    if operators.is_vector(left) or operators.is_vector(right):
        return operators.partwise(c, partial(extreme, symbol, c), left, right)
    if isinstance(left, Number) and isinstance(right, Number):
        return arithmetic.extreme(c.code, symbol, left, right)
    return choose(c, operators.compare(c, symbol, right, left), right, left)


def _extreme_of(symbol: str, c: Compiler, first: Value, /, *others: Value) -> Value:
    items = [first, *others] if others else sequences.items_of(c, first)
    if not items:
        raise RuleError("min and max need at least one item", "give them one")
    return reduce(partial(extreme, symbol, c), items)


stands_for(min, np.minimum)(partial(_extreme_of, "<"))
stands_for(max, np.maximum)(partial(_extreme_of, ">"))


@stands_for(np.clip)
def _clip(c: Compiler, value: Value, low: Value, high: Value, /) -> Value:
    return inline(c, maths.clamp, [value, low, high])


@stands_for(np.where)
def _where(c: Compiler, condition: Value, yes: Value, no: Value, /) -> Value:
    return choose(c, operators.truth(c, condition), yes, no)


@stands_for(abs, np.abs)
def _abs(c: Compiler, value: Value, /) -> Value:
    return operators.unary(c, "abs", value)


@stands_for(np.sign)
def _sign(c: Compiler, value: Value, /) -> Value:
    above, below = (operators.compare(c, symbol, value, _ZERO) for symbol in "><")
    return arithmetic.binary(c.code, "-", above, below)


@stands_for(divmod)
def _divmod(c: Compiler, left: Value, right: Value, /) -> Value:
    return Compound(None, tuple(operators.binary(c, symbol, left, right) for symbol in ("//", "%")))


@stands_for(pow, np.power)
def _pow(c: Compiler, base: Value, exponent: Value, /) -> Value:
    return operators.binary(c, "**", base, exponent)


@stands_for(math.pow)
def _float_pow(c: Compiler, base: Value, exponent: Value, /) -> Value:
    return _pow(c, operators.binary(c, "*", base, constant(1.0)), exponent)


@stands_for(math.sqrt, np.sqrt)
def _sqrt(c: Compiler, value: Value, /) -> Value:
    return operators.square_root(c, number(value, "the argument of sqrt"))


@stands_for(math.isqrt)
def _isqrt(c: Compiler, value: Value, /) -> Value:
    square = whole(value, "the argument of isqrt")
    if square.high > INT.high:
        return inline(c, equivalents.isqrt, [square])
    return cast(c.code, operators.square_root(c, cast(c.code, square, FLOAT64)), INT)


def _equivalent(function: Any, c: Compiler, /, *arguments: Value, **named: Value) -> Value:
    return inline(c, function, arguments, named)


def _of_whole_numbers(function: Any, c: Compiler, /, *numbers: Value) -> Value:
    return inline(c, function, [whole(n, f"an argument of {function.__name__}") for n in numbers])


def _distance(function: Any, c: Compiler, /, *arguments: Value) -> Value:
    """Worked out in 64 bits, so that no square overflows."""
    exact = number(inline(c, function, arguments), "a distance")
    is_wide = any(n.kind is FLOAT64 for argument in arguments for n in numbers_in(argument))
    return exact if is_wide else cast(c.code, exact, FLOAT)


stands_for(math.gcd, np.gcd)(partial(_of_whole_numbers, equivalents.gcd))
stands_for(math.lcm, np.lcm)(partial(_of_whole_numbers, equivalents.lcm))
stands_for(math.hypot, np.hypot)(partial(_distance, equivalents.hypot))
stands_for(math.dist)(partial(_distance, equivalents.dist))
stands_for(math.prod)(partial(_equivalent, equivalents.prod))
stands_for(math.isclose)(partial(_equivalent, equivalents.isclose))
stands_for(map)(partial(_equivalent, equivalents.mapped))
stands_for(filter)(partial(_equivalent, equivalents.filtered))


def _rounding(name: str, to_int: bool, c: Compiler, value: Value, /) -> Value:
    if operators.is_vector(value):
        return operators.partwise(c, partial(_rounding, name, to_int, c), value)
    rounded = number(value, "what is rounded")
    if rounded.kind in LITERALS and math.isfinite(rounded.constant):
        exact = getattr(math, name, round)(rounded.constant)
        return constant(exact if to_int else float(exact))
    if not rounded.kind.is_float:
        return rounded
    rounded = float_function(c.code, name, rounded)
    return cast(c.code, rounded, INT) if to_int else rounded


for _name, _to_int, _to_float in [
    ("floor", math.floor, np.floor),
    ("ceil", math.ceil, np.ceil),
    ("trunc", math.trunc, np.trunc),
    ("roundeven", round, np.rint),
]:
    stands_for(_to_int)(partial(_rounding, _name, True))
    stands_for(_to_float)(partial(_rounding, _name, False))


@stands_for(math.fabs)
def _fabs(c: Compiler, value: Value, /) -> Value:
    return float_function(c.code, "fabs", number(value, "the argument of fabs"))


@stands_for(math.copysign, np.copysign)
def _copysign(c: Compiler, size: Value, sign: Value, /) -> Value:
    # A NaN's sign differs by machine.
    sign = choose(c, operators.compare(c, "==", sign, sign), sign, _ONE)
    return float_function(c.code, "copysign", number(size, "a size"), number(sign, "a sign"))


@stands_for(math.isnan, np.isnan)
def _isnan(c: Compiler, value: Value, /) -> Value:
    return operators.compare(c, "!=", value, value)


def _against_infinity(symbol: str, c: Compiler, value: Value, /) -> Value:
    return operators.compare(c, symbol, _fabs(c, value), constant(math.inf))


stands_for(math.isinf, np.isinf)(partial(_against_infinity, "=="))
stands_for(math.isfinite, np.isfinite)(partial(_against_infinity, "<"))
stands_for(math.radians)(lambda c, x: operators.binary(c, "*", x, constant(math.pi / 180)))
stands_for(math.degrees)(lambda c, x: operators.binary(c, "*", x, constant(180 / math.pi)))


def _operator(symbol: str, c: Compiler, left: Value, right: Value, /) -> Value:
    if symbol in ("==", "!=", "<", "<=", ">", ">="):
        return operators.compare(c, symbol, left, right)
    return operators.binary(c, symbol, c.present(left), c.present(right))


for _symbol, _name in (*operators.METHOD_NAMES.items(), ("==", "eq"), ("!=", "ne")):
    stands_for(getattr(operator, f"__{_name}__"), takes_none=True)(partial(_operator, _symbol))


@stands_for(dataclasses.replace)
def _replace(c: Compiler, original: Value, /, **changes: Value) -> Value:
    value = records.copy_of(c, original)
    if not isinstance(value, Compound) or value.kind is None:
        raise RuleError(f"{describe(value)} has no fields to replace", "use a struct")
    kind = value.kind
    for name, change in changes.items():
        field = records.field_of(kind, name)
        change = convert(c.code, c.converted(change, field.kind), field.kind)
        value = value.with_item(kind.fields.index(field), change)
    return value


def _count_bits(name: str, c: Compiler, value: Value, /) -> Number:
    size = arithmetic.absolute(c.code, whole(value, "what has bits"))
    bits = arithmetic.promoted(size).bits
    arguments = [f"i{bits} {arithmetic.operand(c.code, size, bits)}", "i1 false"]
    text = c.code.call(f"i{bits}", f"llvm.{name}.i{bits}", *arguments[: 1 + (name == "ctlz")])
    count = arithmetic.bounded(c.code, Number(INT, text, 0, bits, bits), 0, bits)
    return arithmetic.binary(c.code, "-", constant(bits), count) if name == "ctlz" else count


def _dict_get(c: Compiler, table: Static, key: Value, default: Value = NONE, /) -> Value:
    return sequences.look_up(c, table.object, key, default)


def _sort(
    c: Compiler, sequence: Compound, /, *, key: Value = NONE, reverse: Value = _ZERO
) -> Value:
    ordered = _tuple(c, _sorted(c, sequence, key=key, reverse=reverse))
    return dataclasses.replace(sequence, items=ordered.items)


def _reverse(c: Compiler, sequence: Compound, /) -> Value:
    return dataclasses.replace(sequence, items=tuple(sequences.items_of(c, sequence)[::-1]))


def _dict_view(name: str, c: Compiler, table: Static, /) -> Value:
    return lifted(c, tuple(getattr(table.object, name)()))


LIST_CHANGERS: dict[Callable[..., Value], str] = {
    sequences.appended: "append",
    sequences.extended: "extend",
    _sort: "sort",
    _reverse: "reverse",
}
"""Methods, each of which gives what becomes of its list."""
METHODS: dict[tuple[type, str], Callable[..., Value]] = {
    (Number, "bit_count"): partial(_count_bits, "ctpop"),
    (Number, "bit_length"): partial(_count_bits, "ctlz"),
    **{(holder, "count"): partial(_equivalent, equivalents.count) for holder in (Compound, Table)},
    **{(holder, "index"): partial(_equivalent, equivalents.index) for holder in (Compound, Table)},
    (Compound, "copy"): _list,
    **{(Compound, name): method for method, name in LIST_CHANGERS.items()},
    (dict, "get"): _dict_get,
    (dict, "copy"): partial(_equivalent, tables.new_dict),
    **{(dict, name): partial(_dict_view, name) for name in ("keys", "values", "items")},
}
for _method in METHODS.values():
    stands_for(_method, takes_none=_method is _dict_get)(_method)
