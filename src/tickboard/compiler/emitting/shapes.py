"""Giving one shape to values that meet: where paths join, or where one is chosen of several."""

from dataclasses import replace

from tickboard.compiler.emitting.values import (
    NONE,
    OPTIONAL,
    RAGGED,
    Compound,
    Number,
    Value,
    constant,
    flag,
    lift_as,
    present,
    zero_like,
)
from tickboard.compiler.types.kinds import zero_of
from tickboard.compiler.types.scalars import INT


def alike(values: list[Value]) -> bool:
    """Whether values have one shape, so that a variable can be any of them."""
    first = values[0]
    if isinstance(first, Number):
        return all(isinstance(value, Number) for value in values)
    if not isinstance(first, Compound):
        return all(value is first or value == first for value in values)
    compounds = [value for value in values if isinstance(value, Compound)]
    if len(compounds) < len(values) or not one_kind(compounds):
        return False
    return all(alike(list(column)) for column in zip(*(c.items for c in compounds), strict=True))


def one_kind(compounds: list[Compound]) -> bool:
    """Whether compounds are alike, apart from their items."""
    kinds = {compound.kind for compound in compounds}
    structs = [kind for kind in kinds if kind]
    if len(structs) > 1 and not all(kind.is_vector for kind in structs):
        return False
    same_length = len({len(compound.items) for compound in compounds}) == 1
    return same_length and (len(kinds) == 1 or not kinds & {OPTIONAL, RAGGED})


def shaped_like(compounds: list[Compound], items: list[Value]) -> Compound:
    """The compound of items that came from any of several."""
    structs = [compound.kind for compound in compounds if compound.kind]
    floating = [kind for kind in structs if kind.is_vector and kind.dtype.base.kind == "f"]
    return Compound(
        next(iter(floating + structs), None),
        tuple(items),
        all(compound.is_list for compound in compounds),
        frozenset().union(*(compound.identities for compound in compounds)),
    )


def unified(values: list[Value]) -> list[Value]:
    """The values, made alike if they differ only in being None, or in their lengths."""
    if alike(values):
        return values
    if any(value == NONE or present(value) is not value for value in values):
        return _optional(values)
    compounds = [value for value in values if isinstance(value, Compound)]
    if len(compounds) < len(values):
        return values
    kinds, lengths = {c.kind for c in compounds}, {len(c.items) for c in compounds}
    if kinds <= {None, RAGGED} and (RAGGED in kinds or len(lengths) > 1):
        return _ragged(compounds)
    return list(_itemwise(compounds)) if len(lengths) == 1 else values


def _itemwise(compounds: list[Compound]) -> list[Compound]:
    columns = [unified(list(column)) for column in zip(*(c.items for c in compounds), strict=True)]
    return [
        replace(compound, items=tuple(column[row] for column in columns))
        for row, compound in enumerate(compounds)
    ]


def _optional(values: list[Value]) -> list[Value]:
    model = next(present(value) for value in values if value != NONE)
    if not isinstance(model, Number | Compound):
        return values
    if isinstance(model, Compound) and model.kind and model.kind.is_handle:
        null = lift_as(model.kind, zero_of(model.kind))
        return [null if value == NONE else value for value in values]
    inner = unified([zero_like(model) if value == NONE else present(value) for value in values])
    return [
        Compound(OPTIONAL, (_is_present(value), part))
        for value, part in zip(values, inner, strict=True)
    ]


def _is_present(value: Value) -> Value:
    if isinstance(value, Compound) and value.kind is OPTIONAL:
        return value.items[0]
    return flag(value != NONE)


def length_and_slots(sequence: Compound) -> tuple[Number, Compound]:
    """A sequence's length, and a tuple that holds at least its items."""
    if sequence.kind is not RAGGED:
        return constant(len(sequence.items), INT), Compound(None, sequence.items)
    length, slots = sequence.items
    assert isinstance(length, Number)
    assert isinstance(slots, Compound)
    return length, slots


def _ragged(sequences: list[Compound]) -> list[Value]:
    lengths, slots = zip(*map(length_and_slots, sequences), strict=True)
    blank = tuple(map(zero_like, max((some.items for some in slots), key=len)))
    padded = _itemwise([Compound(None, some.items + blank[len(some.items) :]) for some in slots])
    return [
        replace(sequence, kind=RAGGED, items=(length, items))
        for sequence, length, items in zip(sequences, lengths, padded, strict=True)
    ]
