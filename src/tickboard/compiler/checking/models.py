"""Giving one type to values that meet: where paths join, or in the items of one list.

A model is a value that stands for its type. `cover` finds the model that fits several values, and
`conform` gives a value that model's form.
"""

import operator
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from tickboard.compiler.checking import checked, memory, symbols
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import common_kind
from tickboard.compiler.emitting.conversions import length_and_slots, selected, shaped_like
from tickboard.compiler.emitting.values import (
    ITEM,
    NONE,
    OPTIONAL,
    RAGGED,
    TRUTH,
    UNSET,
    UNSURE,
    Closure,
    Compound,
    Method,
    Number,
    Pick,
    Ref,
    Series,
    Shape,
    Static,
    Table,
    Value,
    constant,
    describe,
    flag,
    is_sequence,
    kind_is,
    lift_as,
    map_numbers,
    present,
    python_type,
    sites_of,
    unknown,
    zero_like,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Special
from tickboard.compiler.types.kinds import Struct, zero_of
from tickboard.compiler.types.scalars import BOOL, INT, INT64

_PICKED = Static | Table | Method | Closure | Pick
_WRAPPERS = ((UNSURE, UNSET), (OPTIONAL, NONE))
_SEQUENCES = (None, RAGGED)


class Mismatch(RuleError):
    """No one type fits some values."""

    def __init__(self, values: Sequence[Value]) -> None:
        self.found = " or ".join(dict.fromkeys(map(describe, values)))
        super().__init__(f"a value can't be either {self.found}", "give all of them one type")


def signature(model: Value) -> object:
    """Equal for the models of one type."""
    if isinstance(model, Compound):
        return model.kind, model.is_list, tuple(map(signature, model.items))
    if isinstance(model, Number | Ref):
        return model.kind if isinstance(model, Number) else model.shape
    return model if isinstance(model, Static | Special) else type(model)


def cover(c: Compiler, values: Sequence[Value], site: Hashable, picks: bool = False) -> Value:
    """With `picks`, constants that no number stands for may differ."""
    first = values[0]
    if all(value is first for value in values):
        return first
    for wrapper, absent in _WRAPPERS:
        inner = [_inner(value, wrapper) for value in values if value != absent]
        if not inner or (
            len(inner) == len(values) and not any(kind_is(v, wrapper) for v in values)
        ):
            continue
        if wrapper is UNSURE or not isinstance(symbols.as_number(c, inner[0]), _PICKED):
            return _wrapped(c, wrapper, cover(c, inner, site, picks))
    if all(type(value) is type(first) and value == first for value in values):
        return first
    values = [symbols.as_number(c, value) for value in values]
    if any(kind_is(v, TRUTH) for v in values) and all(map(_is_truth, values)):
        return Compound(TRUTH, (unknown(BOOL, ""),))
    if numbers := _all_of(Number, values):
        if kind := checked.common(numbers) if c.is_strict else common_kind(numbers):
            return unknown(kind, "")
    elif _needs_memory(c, values):
        return _merged(c, [_in_memory(c, value, site) for value in values])
    elif compounds := _all_of(Compound, values):
        return _cover_compounds(c, compounds, site, picks)
    elif picks and all(isinstance(value, _PICKED) for value in values):
        return Pick(flag(False), NONE, NONE)
    raise Mismatch(values)


def _is_truth(value: Value) -> bool:
    return kind_is(value, TRUTH) or (isinstance(value, Number) and value.kind.is_bool)


def _all_of(wanted: Any, values: Sequence[Value]) -> list[Any]:
    return list(values) if all(isinstance(value, wanted) for value in values) else []


def _inner(value: Value, wrapper: Struct) -> Value:
    return value.items[1] if kind_is(value, wrapper) else value


def _wrapped(c: Compiler, wrapper: Struct, model: Value) -> Value:
    if wrapper is OPTIONAL and isinstance(model, Compound) and model.kind and model.kind.is_handle:
        return model
    model = symbols.as_number(c, model)
    if c.is_strict:
        model = map_numbers(lambda n: unknown(checked.common([n]) or n.kind, ""), model)
    if not isinstance(model, Number | Ref | Compound | Static):
        raise Mismatch([model, NONE])
    return Compound(wrapper, (unknown(BOOL, ""), model))


def _needs_memory(c: Compiler, values: Sequence[Value]) -> bool:
    if any(isinstance(value, Ref) for value in values):
        return True
    if not c.is_strict or not all(kind_is(v, *_SEQUENCES) or type(v) is Series for v in values):
        return False
    compounds = _all_of(Compound, values)
    are_lists = all(compound.identities for compound in compounds)
    return not compounds or (not are_lists and len({len(v.items) for v in compounds}) > 1)


def _cover_compounds(c: Compiler, compounds: list[Compound], site: Hashable, picks: bool) -> Value:
    found, lengths = {v.kind for v in compounds}, {len(v.items) for v in compounds}
    if found <= set(_SEQUENCES) and (RAGGED in found or len(lengths) > 1):
        rows = [length_and_slots(compound)[1].items for compound in compounds]
        columns = [[r[at] for r in rows if at < len(r)] for at in range(max(map(len, rows)))]
        slots = (cover(c, column, (site, at), picks) for at, column in enumerate(columns))
        items = unknown(INT, ""), Compound(None, tuple(symbols.as_number(c, s) for s in slots))
        return replace(shaped_like(compounds, items), kind=RAGGED)
    structs = [kind for kind in found if kind]
    if len(lengths) > 1 or RAGGED in found:
        raise Mismatch(compounds)
    if len(structs) > 1 and not all(kind.is_vector for kind in structs):
        raise Mismatch(compounds)
    parts = enumerate(zip(*(compound.items for compound in compounds), strict=True))
    return shaped_like(compounds, [cover(c, part, (site, at), picks) for at, part in parts])


def _in_memory(c: Compiler, value: Value, site: Hashable) -> Ref:
    """The model of a value once it is in memory."""
    if isinstance(value, Ref):
        return value
    if isinstance(value, Series):
        shape = c.findings.shape(site, list)
        widen(c, shape, ITEM, unknown(INT64, ""))
        return Ref(shape)
    if not kind_is(value, *_SEQUENCES):
        raise Mismatch([value, Ref(Shape(list, 0))])
    memory.check_heap(c)
    sites = sites_of(value)
    if not c.is_strict or any(origin.is_shared for origin in value.identities):
        c.findings.add(c.findings.in_memory, *sites)
    shapes = [c.findings.shape(each, list) for each in sites]
    model = _merged(c, [Ref(s) for s in shapes or [c.findings.shape(site, python_type(value))]])
    for item in length_and_slots(value)[1].items:
        widen(c, model.shape, ITEM, item)
    return model


def _merged(c: Compiler, refs: list[Ref]) -> Ref:
    for ref in refs[1:]:
        merge(c, refs[0].shape, ref.shape)
    return Ref(refs[0].shape)


def merge(c: Compiler, one: Shape, other: Shape) -> None:
    if one is other:
        return
    if one.python is not other.python and not (one.is_sequence and other.is_sequence):
        raise Mismatch([Ref(one), Ref(other)])
    findings = c.findings
    kept, gone = sorted((one, other), key=lambda shape: (not shape.is_declared, shape.number))
    gone.merged_into = kept
    if kept.has_constants or gone.has_constants:
        findings.holds_constants(kept)
        findings.holds_constants(gone)
    kept.is_changed |= gone.is_changed
    findings.is_stale |= kept.python is not gone.python
    kept.python = list if gone.python is list and not kept.is_declared else kept.python
    try:
        for part, model in list(gone.parts.items()):
            known = widen(c, kept.root, part, model)
            if kept.is_declared:
                _merge_within(c, known, model)
            if gone.is_declared and signature(known) != signature(model):
                raise Mismatch([known, model])
    finally:
        if gone in findings.relied_on:
            findings.is_stale |= _layout(gone) != _layout(kept.root)
            findings.relied_on.add(kept.root)


def _layout(shape: Shape) -> list[object]:
    return [(part, signature(model)) for part, model in shape.parts.items()]


def _merge_within(c: Compiler, declared: Value, model: Value) -> None:
    declared, model = present(declared), present(model)
    if isinstance(declared, Ref) and isinstance(model, Ref):
        merge(c, declared.shape, model.shape)
    elif isinstance(declared, Compound) and isinstance(model, Compound):
        for pair in zip(declared.items, model.items, strict=False):
            _merge_within(c, *pair)


def storable(c: Compiler, value: Value, site: Hashable) -> Value:
    """The model of any value of this one's type, as memory or a parameter holds it."""
    value = symbols.as_number(c, value)
    if isinstance(value, Number):
        kind = checked.common([value]) if c.is_strict else common_kind([value])
        return unknown(replace(kind, bias=0) if kind and kind.bias else kind or INT64, "")
    if isinstance(value, Ref | Series) or (isinstance(value, Compound) and value.identities):
        return Ref(_in_memory(c, value, site).shape)
    if isinstance(value, Compound):
        items = (storable(c, item, (site, at)) for at, item in enumerate(value.items))
        return Compound(value.kind, tuple(items))
    if not isinstance(value, Static):
        raise RuleError(
            f"{describe(value)} can't be kept in a list or an object",
            "keep a number that stands for it, or its items, as with list(...)",
        )
    return value


def widen(c: Compiler, shape: Shape, part: str, value: Value) -> Value:
    """The model of a shape's part, once it can hold this value too."""
    known, site = shape.parts.get(part), (shape.number, part)
    if shape.is_declared and known:
        return known
    model = storable(c, value, site)
    try:
        model = cover(c, [known, model], site) if known else model
    except Mismatch as error:
        holder = "one list" if part == ITEM else f"the {part} of {describe(Ref(shape))}"
        raise RuleError(
            f"{holder} would hold {error.found}", "give its values one type, or use two lists"
        ) from None
    if shape.root is not shape:  # it holds its own kind, and has just been merged
        return widen(c, shape.root, part, model)
    is_news = known is None or signature(model) != signature(known)
    c.findings.is_stale |= is_news and shape in c.findings.relied_on
    shape.parts[part] = model
    return model


def conform(c: Compiler, value: Value, model: Value) -> Value:
    if value is model or isinstance(model, Pick):
        return value
    for wrapper, absent in _WRAPPERS:
        if kind_is(model, wrapper):
            if value == absent:
                return Compound(wrapper, (flag(False), zero_like(model.items[1])))
            there = value.items[0] if kind_is(value, wrapper) else flag(True)
            return Compound(wrapper, (there, conform(c, _inner(value, wrapper), model.items[1])))
    if not isinstance(model, Number | Ref | Compound):
        return value
    if value == NONE and isinstance(model, Compound) and model.kind and model.kind.is_handle:
        return lift_as(model.kind, zero_of(model.kind))
    value = symbols.as_number(c, c.present(value))
    if kind_is(model, TRUTH) and isinstance(value, Number):
        return Compound(TRUTH, (value,))
    if isinstance(model, Number) and isinstance(value, Number):
        return checked.conformed(c, value, model.kind) if c.is_strict else value
    if isinstance(model, Ref) and (isinstance(value, Ref | Series) or kind_is(value, *_SEQUENCES)):
        return _as_ref(c, value, model)
    if isinstance(model, Compound) and (isinstance(value, Compound) or is_sequence(value)):
        return _as_compound(c, value, model)
    raise _misfit(value, model)


def _misfit(value: Value, model: Value) -> RuleError:
    return RuleError(
        f"the place is declared to hold {describe(model)}, but gets {describe(value)}",
        "store what its annotation says, or change that",
    )


def _as_ref(c: Compiler, value: Value, model: Ref) -> Ref:
    if isinstance(value, Series):
        value = c.call(list, value)
    if isinstance(value, Ref):
        try:
            merge(c, value.shape, model.shape)
        except Mismatch:
            raise _misfit(value, model) from None
        return value
    assert isinstance(value, Compound)
    if sites_of(value):
        merge(c, _in_memory(c, value, None).shape, model.shape)
    length, slots = length_and_slots(value)
    made = list_of(c, model.shape, slots.items)
    memory.set_length(c, made, length)
    return made


def _as_compound(c: Compiler, value: Value, model: Compound) -> Value:
    if isinstance(value, Ref):
        value = Compound(None, tuple(unpacked(c, value, len(model.items))))
    assert isinstance(value, Compound)
    if model.kind is RAGGED:
        (length, slots), (_, wanted) = length_and_slots(value), length_and_slots(model)
        given = [conform(c, *pair) for pair in zip(slots.items, wanted.items, strict=False)]
        padded = Compound(None, (*given, *map(zero_like, wanted.items[len(given) :])))
        return replace(value, kind=RAGGED, items=(length, padded))
    is_other = value.kind and model.kind and value.kind is not model.kind
    if len(value.items) != len(model.items) or (is_other and c.is_strict):
        raise _misfit(value, model)
    items = tuple(conform(c, *pair) for pair in zip(value.items, model.items, strict=True))
    return replace(value, items=items)


def unpacked(c: Compiler, ref: Ref, count: int) -> list[Value]:
    """The items of a list that must have so many."""
    length = memory.length_of(c, ref)
    fault = f"{count} values are needed, but there are {{}}"
    fits = arithmetic.compare(c.code, "==", length, constant(count))
    c.require(fits, ValueError, fault, (length, symbols.shower(c, INT64)))
    return [memory.read(c, ref, ITEM, constant(index)) for index in range(count)]


def fitted(c: Compiler, shape: Shape, part: str, value: Value) -> Value:
    """A value that is ready for `memory.write`."""
    return conform(c, value, widen(c, shape.root, part, value))


def list_of(c: Compiler, shape: Shape, items: Sequence[Value], room: int = 0) -> Ref:
    for item in items:
        widen(c, shape.root, ITEM, item)
    ready = [fitted(c, shape, ITEM, item) for item in items]
    made = memory.empty_list(c, shape.root, constant(max(room, len(items))))
    for index, item in enumerate(ready):
        memory.write(c, made, ITEM, item, constant(index))
    memory.set_length(c, made, constant(len(items)))
    return made


def homed(c: Compiler, value: Value) -> Ref:
    """A list or a tuple in memory. A list that wasn't will be from the start, in the next pass."""
    ref = _as_ref(c, value, _in_memory(c, value, (c.site, "homed")))

    def moved(held: Value) -> Value:
        if not isinstance(held, Compound) or not isinstance(value, Compound):
            return held
        if held.identities & value.identities:
            return ref
        items = tuple(map(moved, held.items))
        return held if all(map(operator.is_, items, held.items)) else replace(held, items=items)

    if sites_of(value):  # so that this pass learns all that it can
        c.variables = {slot: moved(held) for slot, held in c.variables.items()}
    return ref


def choose(c: Compiler, condition: Number, yes: Value, no: Value) -> Value:
    """One of two values, without a branch."""
    if condition.constant is not None and c.is_strict:
        return yes if condition.constant else no
    model = cover(c, [yes, no], (c.site, "choice"), picks=True)
    return selected(c.code, condition, conform(c, yes, model), conform(c, no, model))
