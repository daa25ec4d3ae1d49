"""Going through a state by its layout, in the Python that compiles. The layout is a constant."""

import enum
from typing import Any

from tickboard.compiler.prelude import large
from tickboard.compiler.prelude.primitives import (
    bits_of_float,
    each_part,
    is_value,
    peek,
    push,
    rebuilt,
    unsigned,
    with_room,
)
from tickboard.core.errors import InvalidArgument
from tickboard.play.plain.compiled import raw
from tickboard.play.plain.layouts import Fields, Leaf, Listed, Maybe

# mypy: disable-error-code="arg-type, operator, type-var"
# (A compiled state's lists all have a `most`.)

__blames_callers__ = True

_NIL, _FALSE, _FLOAT, _UINT8, _INT8, _ARRAY, _ARRAY16 = 0xC0, 0xC2, 0xCB, 0xCC, 0xD0, 0x90, 0xDC
"""MessagePack's first bytes. Each wider form of an int or an array has the next."""
_WORD = _LANES = 8


def _part(layout: Any, value: Any, index: int) -> Any:
    return value[index] if layout.is_tuple else getattr(value, layout.names[index])


def _made(layout: Any, parts: Any) -> Any:
    if not layout.names:
        return parts if layout.is_tuple else rebuilt(layout.python, None, ())
    return rebuilt(layout.python, lambda name: parts[layout.index_of[name]], layout.names)


def copied(layout: Any, value: Any) -> Any:
    """A copy that shares nothing, in which each list has room up to its `Most`."""
    if not layout.has_pointers:
        return value
    if isinstance(layout, Maybe):
        return None if value is None else copied(layout.inner, value)
    raw.visit(value, layout)
    if isinstance(layout, Listed):
        items = with_room(layout.most, layout.python)
        for item in value:
            push(items, copied(layout.item, item))
        return items
    parts = each_part(layout.indexes, lambda i: copied(layout.parts[i], _part(layout, value, i)))
    return _made(layout, parts)


def relinked(layout: Any, value: Any, distance: int) -> Any:
    """A value whose own pointers have been moved, once those that it leads to have been too."""
    if not layout.has_pointers:
        return value
    if isinstance(layout, Maybe):
        return None if value is None else relinked(layout.inner, value, distance)
    if isinstance(layout, Listed):
        raw.shift_items(value, distance)
        for at in range(len(value) if layout.item.has_pointers else 0):
            raw.put(
                value, at, relinked(layout.item, raw.shifted(peek(value, at), distance), distance)
            )
        return value
    for index in layout.indexes:
        part, inner = layout.parts[index], _part(layout, value, index)
        if is_value(value):
            relinked(part, inner, distance)
        elif part.has_pointers:
            raw.put(
                value, layout.names[index], relinked(part, raw.shifted(inner, distance), distance)
            )
    return value


def read(layout: Any, at: int) -> tuple[Any, int]:
    """The value whose words, as `words_of` gives them, are at an address; and their end."""
    if isinstance(layout, Leaf):
        return raw.word_at(at, layout), at + _WORD
    if isinstance(layout, Fields):
        parts = ()
        for part in layout.parts:
            value, at = read(part, at)
            parts = (*parts, value)  # type: ignore[assignment]
        return _made(layout, parts), at
    count, at = raw.word_at(at, None), at + _WORD
    if isinstance(layout, Maybe):
        return read(layout.inner, at) if count else (None, at)
    items = with_room(count, layout.python)
    for _ in range(count):
        item, at = read(layout.item, at)
        push(items, item)
    return items, at


def observe(layout: Any, value: Any, out: Any, at: int) -> None:
    """Write the numbers that are there, where all are `MISSING`."""
    if isinstance(layout, Maybe):
        if value is not None:
            observe(layout.inner, value, out, at)
    elif isinstance(layout, Listed) and layout.item.python is int and isinstance(out, raw.Numbers):
        for first in range(0, layout.most - _LANES + 1, _LANES):
            raw.observe_ints(value, first, _LANES, out, at)
        for count in 4, 2, 1:  # a vector of another length is taken apart lane by lane
            if layout.most & count:
                raw.observe_ints(value, layout.most - layout.most % (2 * count), count, out, at)
    elif isinstance(layout, Listed):
        for index in range(min(len(value), layout.most)):
            observe(layout.item, peek(value, index), out, at + index * layout.item.width)
    elif isinstance(layout, Fields):
        for index in layout.indexes:
            observe(layout.parts[index], _part(layout, value, index), out, at)
            at += layout.parts[index].width
    elif layout.is_number:
        out[at] = value
    else:
        for member, _, number in raw.symbols_of(layout):
            if value == member:
                out[at] = number


def encode(layout: Any, value: Any, at: int) -> Any:
    """Write the very bytes that msgspec would. Gives their end."""
    if isinstance(layout, Maybe):
        return raw.emit(at, _NIL, 1) if value is None else encode(layout.inner, value, at)
    if isinstance(layout, Listed):
        at = encode_length(len(value), at)
        for item in value:
            at = encode(layout.item, item, at)
        return at
    if isinstance(layout, Fields):
        at = raw.emit_bytes(at, layout.opening)
        for index in layout.indexes:
            at = raw.emit_bytes(at, layout.keys[index])
            at = encode(layout.parts[index], _part(layout, value, index), at)
        return at
    if layout.is_number or isinstance(value, int | enum.Flag):
        return encode_number(value.value if isinstance(value, enum.Enum) else value, at)
    for member, data, _ in raw.symbols_of(layout):
        if value == member:
            return raw.emit_bytes(at, data)
    raise InvalidArgument("the state holds text that the rules never name, and so can't store")


def encode_number(number: Any, at: int) -> Any:
    if isinstance(number, bool):
        return raw.emit(at, _FALSE + number, 1)
    if isinstance(number, float):
        return raw.emit(raw.emit(at, _FLOAT, 1), bits_of_float(number), _WORD)
    if 0 <= number < 2**7:
        return raw.emit(at, number, 1)
    return _encode_int(unsigned(number), number < 0, at)


@large
def _encode_int(bits: Any, is_negative: bool, at: int) -> Any:
    size = ~bits if is_negative else bits
    if is_negative and size < 2**5:
        return raw.emit(at, bits, 1)
    needed = size << 1 if is_negative else size
    form = 0 if needed < 2**8 else 1 if needed < 2**16 else 2 if needed < 2**32 else 3
    return raw.emit(raw.emit(at, (_INT8 if is_negative else _UINT8) + form, 1), bits, 1 << form)


def encode_length(length: int, at: int) -> Any:
    if length < 2**4:
        return raw.emit(at, _ARRAY + length, 1)
    is_long = length >= 2**16
    return raw.emit(raw.emit(at, _ARRAY16 + is_long, 1), length, 4 if is_long else 2)
