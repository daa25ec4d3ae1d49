"""Python objects from outside a rule, as strict code sees them. Lists lie in constant memory."""

import enum
import itertools
from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np

from tickboard.compiler.checking import checked, memory, models, symbols
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.models import Mismatch, signature, widen
from tickboard.compiler.emitting.heap import CONSTANT, OBJECT_HEAD_BYTES, ListHead
from tickboard.compiler.emitting.values import (
    ITEM,
    NONE,
    OPTIONAL,
    UNSET,
    UNSURE,
    Compound,
    Number,
    Origin,
    Ref,
    Shape,
    Static,
    Value,
    constant,
    flag,
    kind_is,
    lift,
    loose_struct,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import arrays, primitives, tables
from tickboard.compiler.types.classes import field_names, is_immutable, sure_fields
from tickboard.compiler.types.scalars import BOOL, FLOAT, FLOAT64, INT64, LARGE, WRAPPING
from tickboard.compiler.types.vectors import Vector

Piece = bytes | str
"""Bytes, or a pointer."""

_LONGEST_IN_REGISTERS = 16
_NUMPY = {np.bool_: BOOL, np.float32: FLOAT, np.float64: FLOAT64, **WRAPPING}


def lifted(c: Compiler, thing: Any, site: Hashable = None) -> Value:
    """`site` is shared by the items of one list, which so get one shape."""
    if not c.is_strict or isinstance(thing, Vector):
        return lift(thing)
    if isinstance(thing, Value):
        return thing
    if thing is primitives.UNFILLED:
        return UNSET
    if isinstance(thing, enum.Enum):
        return symbols.symbol(c, thing)
    if type(thing) in _NUMPY:
        return constant(thing, _NUMPY[type(thing)])
    if isinstance(thing, int | np.integer):
        return flag(thing) if isinstance(thing, bool) else checked.whole_number(int(thing))
    if isinstance(thing, float):
        return constant(thing, FLOAT64)
    python: type = type(thing)
    names = field_names(python)
    if is_immutable(python) and (names or len(thing) <= _LONGEST_IN_REGISTERS):
        parts = [getattr(thing, name) for name in names] if names else thing
        items = tuple(lifted(c, part, site and (site, at)) for at, part in enumerate(parts))
        return Compound(loose_struct(python, names) if names else None, items)
    if names is None and not isinstance(thing, list | tuple | np.ndarray) and not _is_table(thing):
        return Static(thing)
    if id(thing) not in c.written:
        c.written[id(thing)] = thing, _in_memory(c, thing, site)
    found: Value = c.written[id(thing)][1]
    return found


def _is_table(thing: Any) -> bool:
    """Whether it is a dict or a set that is better hashed than gone through."""
    is_long = type(thing) in (dict, set, frozenset) and len(thing) > _LONGEST_IN_REGISTERS
    return is_long and all(map(is_whole, thing))


def is_whole(key: Any) -> bool:
    """Whether it is an int or a tuple of them, whose hash is the same in every run."""
    return all(map(is_whole, key)) if isinstance(key, tuple) else type(key) is int


def _in_memory(c: Compiler, thing: Any, site: Hashable) -> Value:
    if isinstance(thing, np.ndarray):
        return lifted(c, arrays.constant_array(thing), site)
    site = site or (cast(type, type(thing)), repr(thing))
    try:
        if _is_table(thing):
            if site not in c.findings.constants or c.findings.constants[site][0] is not thing:
                c.findings.constants[site] = thing, tables.constant_table(thing)
            return _object(c, c.findings.constants[site][1], site)
        if not isinstance(thing, list | tuple):
            return _object(c, thing, site)
        items = [lifted(c, item, (site, ITEM)) for item in thing]
        return _list(c, c.findings.shape(site, type(thing)), items, thing)
    except RuleError:  # its parts have no one type, so each is a constant of its own
        if not isinstance(thing, list | tuple):
            return Static(thing)
        origins = frozenset([Origin()] if isinstance(thing, list) else [])
        return Compound(None, tuple(lifted(c, item) for item in thing), identities=origins)


def _list(c: Compiler, shape: Shape, items: Sequence[Value], thing: Any) -> Ref:
    numbers = [item for item in items if isinstance(item, Number)]
    if any(n.kind is LARGE for n in numbers) and min(n.low for n in numbers) >= 0:
        items = [constant(n.constant, LARGE) if n.kind is INT64 else n for n in numbers]

    for item in {signature(item): item for item in items if item is not UNSET}.values():
        widen(c, shape.root, ITEM, item)
    model = shape.root.parts.get(ITEM, NONE)
    data = _define(c, [piece for item in items for piece in _pieces(c, item, model)])
    head = bytes(ListHead(CONSTANT, len(items), len(items)))[: ListHead.items.offset]
    _laid_out(c, shape.root)
    return Ref(shape, _define(c, [head, data]), thing)


def _object(c: Compiler, thing: Any, site: Hashable) -> Ref:
    shape, names = c.findings.shape(site, type(thing)), field_names(type(thing)) or ()
    values = {name: lifted(c, getattr(thing, name, UNSET), (site, name)) for name in names}
    for name, value in values.items():
        widen(c, shape.root, name, as_field(type(thing), name, value))
    pieces: list[Piece] = [bytes(OBJECT_HEAD_BYTES)]
    for name, model in shape.root.parts.items():
        pieces += _pieces(c, values.get(name, UNSET), model)
    _laid_out(c, shape.root)
    return Ref(shape, _define(c, pieces), thing)


def _laid_out(c: Compiler, shape: Shape) -> None:
    c.findings.holds_constants(shape)
    if shape.parts:
        c.findings.relied_on.add(shape)


def as_field(python: type, name: str, value: Value) -> Value:
    """A field that the constructor may leave unset keeps a flag with its value."""
    return value if name in sure_fields(python) else Compound(UNSURE, (flag(True), value))


def _pieces(c: Compiler, value: Value, model: Value) -> list[Piece]:
    if value is UNSET or (value == NONE and kind_is(model, OPTIONAL)):
        return [bytes(memory.size_of(model))]
    if kind_is(model, OPTIONAL, UNSURE):
        return [b"\1", *_pieces(c, value, model.items[1])]
    if isinstance(model, Ref) and isinstance(value, Compound):
        return [_list(c, model.shape, value.items, None).text]
    if isinstance(model, Compound) and isinstance(value, Compound):
        pairs = zip(value.items, model.items, strict=False)
        return [piece for pair in pairs for piece in _pieces(c, *pair)]
    if isinstance(model, Ref) and isinstance(value, Ref):
        models.merge(c, value.shape, model.shape)
        return [value.text]
    value = symbols.as_number(c, value)
    if isinstance(model, Number) and isinstance(value, Number):
        kind, known = model.kind, value.constant
        if not kind.is_float and not (type(known) is int and kind.low <= known <= kind.high):
            raise RuleError(f"{known} doesn't fit in {kind.name}", "keep to one type in a table")
        return [kind.layout.pack(known)]
    if not isinstance(model, Static):
        raise Mismatch([value, model])
    return []


def _define(c: Compiler, pieces: list[Piece]) -> str:
    types, values = [], []
    for is_data, run in itertools.groupby(pieces, lambda piece: isinstance(piece, bytes)):
        parts: list[Any] = list(run)
        if not is_data:
            types += ["ptr"] * len(parts)
            values += parts
        elif data := b"".join(parts):
            types.append(f"[{len(data)} x i8]")
            values.append('c"\\' + data.hex("\\") + '"')
    name = f"@constant{len(c.module.definitions)}"
    contents = ", ".join(map(" ".join, zip(types, values, strict=True)))
    layout = f"<{{{', '.join(types)}}}>"
    c.module.definitions[name] = f"{name} = private constant {layout} <{{{contents}}}>, align 8"
    return name
