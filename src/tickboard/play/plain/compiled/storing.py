"""A state's layout, as its buffer holds it and as Python hands it over."""

import enum
import re
import struct
import typing
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from tickboard.compiler.checking import memory, symbols
from tickboard.compiler.checking.constants import as_field
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting.heap import LIST_HEAD_BYTES
from tickboard.compiler.emitting.values import (
    ITEM,
    OPTIONAL,
    UNSURE,
    Compound,
    Ref,
    Shape,
    Value,
    kind_is,
    loose_struct,
    present,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import place_of_field
from tickboard.compiler.types.classes import is_immutable
from tickboard.compiler.types.scalars import BOOL, FLOAT64, INT64, TEXT, WRAPPING, Scalar
from tickboard.play.plain.layouts import Fields, Layout, Leaf, Listed, Maybe

MOST_STATE_BYTES = 64 << 20

_WORD, _REAL = struct.Struct("<q"), struct.Struct("<d")
_NUMPY = {np.int64: INT64, **WRAPPING}


def check_fit(layout: Layout, needs_most: bool = True) -> None:
    """Refuse a state or an action that a buffer can't hold."""
    for part in layout.within():
        if problem := _problem(part, needs_most):
            place = place_of_field(part.owner, part.name) if part.owner else (None, None)
            raise RuleError(*problem).at(*place)


def _problem(part: Layout, needs_most: bool) -> tuple[str, str] | None:
    if isinstance(part, Listed) and part.python is not dict:
        if part.most is not None or not needs_most:
            return None
        return (
            f"{part.title} holds a {part.python.__name__} with no greatest length",
            f"write {part.name}: {_with_most(part.field or part)}, with the greatest for each n",
        )
    if isinstance(part, Fields):
        config = getattr(part.python, "__struct_config__", None)
        if config and (config.tag is not None or config.omit_defaults):
            return f"{part.python.__name__} has a tag or omits defaults", "leave that option out"
        return None
    if isinstance(part, Leaf | Maybe):
        return None
    written = _spelt(part.annotation)
    if part.python is dict:
        return (
            f"{part.title} is a dict, which a compiled game's state can't hold",
            "use a list with a place for each key, or a list of (key, value) tuples, with Most",
        )
    return (
        f"{part.title} holds {written}, which has no fixed size or no one type",
        "use numbers, enums, text, tuples, dataclasses and lists with Most, any of them or None",
    )


def _spelt(annotation: Any) -> str:
    name: str = annotation.__name__ if type(annotation) is type else repr(annotation)
    return re.sub(r"\b(\w+\.)+(?=\w)", "", name)


def _with_most(layout: Layout) -> str:
    if isinstance(layout, Listed):
        rest = ", ..." * (layout.python is tuple)
        most = "n" if layout.most is None else layout.most
        inner = f"{layout.python.__name__}[{_with_most(layout.item)}{rest}]"
        return f"Annotated[{inner}, tickboard.Most({most})]"
    if isinstance(layout, Maybe):
        return f"{_with_most(layout.inner)} | None"
    if layout.python is tuple:
        return f"tuple[{', '.join(map(_with_most, layout.parts))}]"
    return (
        _spelt(layout.annotation) if typing.get_args(layout.annotation) else layout.python.__name__
    )


def kind_of_leaf(leaf: Layout) -> Scalar:
    python = leaf.python
    if issubclass(python, enum.Enum):
        return symbols.enum_kind(python)
    if python in _NUMPY:
        return _NUMPY[python]
    known = (bool, BOOL), (float, FLOAT64), (str, TEXT)
    return next((kind for base, kind in known if issubclass(python, base)), INT64)


def declared(c: Compiler, layout: Layout) -> Value:
    """The model of what a layout holds."""
    if isinstance(layout, Maybe):
        return Compound(OPTIONAL, (unknown(BOOL, ""), declared(c, layout.inner)))
    if isinstance(layout, Listed):
        return Ref(fixed_shape(c, layout, layout.python, {ITEM: declared(c, layout.item)}))
    if not isinstance(layout, Fields):
        return unknown(kind_of_leaf(layout), "")
    python, parts = layout.python, tuple(declared(c, part) for part in layout.parts)
    if is_immutable(python):
        return Compound(loose_struct(python, layout.names) if layout.names else None, parts)
    pairs = zip(layout.names, parts, strict=True)
    return Ref(fixed_shape(c, "declared", python, {n: as_field(python, n, p) for n, p in pairs}))


def fixed_shape(c: Compiler, site: Hashable, python: type, parts: dict[str, Value]) -> Shape:
    shape = c.findings.shape(site, python)
    if not shape.is_declared:
        shape.parts, shape.is_declared = parts, True
    return shape


def room_needed(layout: Layout, model: Value) -> int:
    """The most bytes that the lists and objects of a value can take."""
    if isinstance(layout, Maybe):
        return room_needed(layout.inner, present(model))
    if isinstance(layout, Listed) and isinstance(model, Ref):
        most, item = layout.most or 0, model.shape.parts[ITEM]
        own = LIST_HEAD_BYTES + memory.round_up(most * memory.size_of(item))
        return own + most * room_needed(layout.item, item)
    if isinstance(layout, Fields) and isinstance(model, Ref):
        parts = [model.shape.parts[name] for name in layout.names]
        parts = [part.items[1] if kind_is(part, UNSURE) else part for part in parts]
        return memory.object_bytes(model.shape) + sum(map(room_needed, layout.parts, parts))
    return sum(map(room_needed, layout.parts, model.items)) if isinstance(model, Compound) else 0


def add_words(layout: Layout, value: Any, texts: dict[str, int], out: list[int]) -> None:
    """A value that has its types, as `walks.read` takes it. Each word is signed."""
    if isinstance(layout, Listed):
        out.append(len(value))
        if layout.item.python in (int, bool):
            out += value
        else:
            for item in value:
                add_words(layout.item, item, texts, out)
    elif isinstance(layout, Fields):
        for part, item in zip(layout.parts, layout.values(value), strict=True):
            add_words(part, item, texts, out)
    elif isinstance(layout, Maybe):
        out.append(value is not None)
        if value is not None:
            add_words(layout.inner, value, texts, out)
    else:
        out.append(value if type(value) is int and layout.python is int else word_of(value, texts))


def word_of(value: Any, texts: Mapping[str, int]) -> int:
    if isinstance(value, str):
        return texts.get(str.__str__(value), -1)
    if isinstance(value, enum.Enum):
        members = type(value)
        return value.value if symbols.is_valued(members) else list(members).index(value)
    if isinstance(value, float):
        word: int = _WORD.unpack(_REAL.pack(value))[0]
        return word
    return int(value) if isinstance(value, int) else INT64.wrap(int(value))


def texts_in(layout: Layout, value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(layout, Fields):
        for part, item in zip(layout.parts, layout.values(value), strict=True):
            yield from texts_in(part, item)
    elif layout.parts and value is not None:
        for item in value if isinstance(layout, Listed) else [value]:
            yield from texts_in(layout.parts[0], item)
