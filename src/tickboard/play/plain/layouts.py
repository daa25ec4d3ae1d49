"""What the annotations of a state say: its parts, and how long each list may be."""

from __future__ import annotations

import enum
import operator
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from tickboard.compiler.types.classes import field_names, is_immutable
from tickboard.core.most import Most


class Layout:
    """A part of a state. This base is one whose size can't be told, such as a dict."""

    parts: tuple[Layout, ...] = ()
    choices: tuple[Any, ...] = ()
    """Those of a `Literal`."""
    field: Layout | None = None
    """That of the whole field that it is a part of."""

    def __init__(self, annotation: Any, owner: type | None, name: str) -> None:
        self.annotation, self.owner, self.name = annotation, owner, name
        """Its type, and the field that it is in."""
        self.python: Any = typing.get_origin(annotation) or annotation

    @property
    def title(self) -> str:
        return f"{self.owner.__name__}.{self.name}" if self.owner else self.name

    def within(self) -> Iterator[Layout]:
        yield self
        for part in self.parts:
            yield from part.within()

    @cached_property
    def is_bounded(self) -> bool:
        """Whether there is a `Most` anywhere in it."""
        return any(part.is_bounded for part in self.parts)

    @cached_property
    def has_pointers(self) -> bool:
        """Whether there is a list in it, or an object that can change."""
        return any(part.has_pointers for part in self.parts)

    def overlong(self, value: Any) -> tuple[Listed, int] | None:
        """A list in the value that is past its `Most`, and its length."""
        return None

    @cached_property
    def width(self) -> int:
        """How many numbers stand for it where it is missing."""
        return 1


class Leaf(Layout):
    """A number, a bool, text, an enum or a `Literal`."""

    def __init__(self, annotation: Any, owner: type | None, name: str) -> None:
        super().__init__(annotation, owner, name)
        self.choices = typing.get_args(annotation)
        if self.choices:
            self.python = type(self.choices[0])
        self.is_number = not issubclass(self.python, enum.Enum | str)


class Maybe(Layout):
    """A part that may be None."""

    @cached_property
    def inner(self) -> Layout:
        return self.parts[0]

    @cached_property
    def width(self) -> int:
        return self.inner.width

    def overlong(self, value: Any) -> tuple[Listed, int] | None:
        return None if value is None else self.inner.overlong(value)


class Listed(Layout):
    """A list, or a tuple of any length; or, as far as `Most` goes, the values of a dict."""

    most: int | None = None
    has_pointers = True

    @cached_property
    def item(self) -> Layout:
        return self.parts[0]

    @cached_property
    def is_bounded(self) -> bool:
        return self.most is not None or self.item.is_bounded

    @cached_property
    def width(self) -> int:
        return (self.most or 0) * self.item.width

    @cached_property
    def holds_numbers(self) -> bool:
        return isinstance(self.item, Leaf) and self.item.is_number and self.python is not dict

    def _items(self, value: Any) -> Iterable[Any]:
        items: Iterable[Any] = value.values() if self.python is dict else value
        return items

    def overlong(self, value: Any) -> tuple[Listed, int] | None:
        if self.most is not None and len(value) > self.most:
            return self, len(value)
        item = self.item
        if not item.is_bounded:
            return None
        if isinstance(item, Listed) and item.most is not None and not item.item.is_bounded:
            longest = max(map(len, self._items(value)), default=0)  # a board: spare the calls
            return (item, longest) if longest > item.most else None
        return next(filter(None, map(item.overlong, self._items(value))), None)

    def too_long(self, length: object) -> str:
        return f"a list in {self.title} has {length} items, which is past its Most({self.most})"


class Fields(Layout):
    """A dataclass, a `msgspec.Struct`, or a tuple of a fixed length, named or not."""

    names: tuple[str, ...] = ()

    @cached_property
    def is_tuple(self) -> bool:
        return issubclass(self.python, tuple)

    @cached_property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    @cached_property
    def has_pointers(self) -> bool:
        return not is_immutable(self.python) or any(part.has_pointers for part in self.parts)

    @cached_property
    def indexes(self) -> tuple[int, ...]:
        return tuple(range(len(self.parts)))

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def keys(self) -> tuple[bytes, ...]:
        """What MessagePack has before each part."""
        config = getattr(self.python, "__struct_config__", None)
        if self.is_tuple or (config and config.array_like):
            return (b"",) * len(self.parts)
        names = getattr(self.python, "__struct_encode_fields__", self.names)
        return tuple(map(msgspec.msgpack.encode, names))

    @cached_property
    def opening(self) -> bytes:
        """What it has before them all."""
        count, is_array = len(self.parts), self.is_tuple or b"" in self.keys
        empty = msgspec.msgpack.encode([None] * count if is_array else dict.fromkeys(range(count)))
        return empty[: 1 if count < 16 else 3]

    def values(self, value: Any) -> Sequence[Any]:
        return value if self.is_tuple else [getattr(value, name) for name in self.names]

    @cached_property
    def _bounded(self) -> list[tuple[Callable[[Any], Any], Layout]]:
        getters: list[Any] = [operator.attrgetter(name) for name in self.names]
        getters = getters or [operator.itemgetter(index) for index in range(len(self.parts))]
        return [pair for pair in zip(getters, self.parts, strict=True) if pair[1].is_bounded]

    def overlong(self, value: Any) -> tuple[Listed, int] | None:
        for get, part in self._bounded:
            if found := part.overlong(get(value)):
                return found
        return None


def layout_of(
    annotation: Any, owner: type | None = None, name: str = "", around: tuple[type, ...] = ()
) -> Layout:
    """`around` holds the classes that it is in, as one may hold its own kind."""
    most = None
    while (inner := _unwrapped(annotation)) is not annotation:
        notes = getattr(annotation, "__metadata__", ())
        most = next((note.length for note in notes if isinstance(note, Most)), most)
        annotation = inner
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    layout, parts = Layout(annotation, owner, name), [(part, owner, name) for part in arguments]
    if origin in (typing.Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        layout, inner = Maybe(annotation, owner, name), arguments[arguments[0] is NoneType]
        parts = [(inner if most is None else Annotated[inner, Most(most)], owner, name)]
    elif arguments and (origin in (list, dict) or arguments[-1] is Ellipsis):
        layout, parts = Listed(annotation, owner, name), [parts[origin is dict]]
        layout.most = most
    elif origin is tuple:
        layout = Fields(annotation, owner, name)
    elif (names := _field_names(origin)) is not None and origin not in around:
        layout, hints = Fields(annotation, owner, name), _hints(origin, arguments)
        layout.names, around = names, (*around, origin)
        parts = [(hints[each], origin, each) for each in names]
    else:
        return Leaf(annotation, owner, name) if _is_leaf(origin, arguments) else layout
    layout.parts = tuple(layout_of(*part, around) for part in parts)
    for part in layout.within():
        if part.owner is owner:
            part.field = layout
    return layout


def _unwrapped(annotation: Any) -> Any:
    """What `Annotated`, `Final`, `NewType` and the `type` statement stand for."""
    if typing.get_origin(annotation) in (Annotated, typing.Final):
        return typing.get_args(annotation)[0]
    return getattr(annotation, "__supertype__", getattr(annotation, "__value__", annotation))


def _hints(python: type, arguments: tuple[Any, ...]) -> dict[str, Any]:
    given = dict(zip(getattr(python, "__parameters__", ()), arguments, strict=False))
    hints = typing.get_type_hints(python, include_extras=True)
    return {name: given.get(h, h) if isinstance(h, TypeVar) else h for name, h in hints.items()}


def _field_names(python: Any) -> tuple[str, ...] | None:
    names = field_names(python) if isinstance(python, type) else None
    return (
        names if names is not None and set(names) <= typing.get_type_hints(python).keys() else None
    )


def _is_leaf(origin: Any, arguments: tuple[Any, ...]) -> bool:
    if origin is Literal:
        return len(set(map(type, arguments))) == 1 and None not in arguments
    is_class = isinstance(origin, type)
    return is_class and (issubclass(origin, int | float | str | enum.Enum) or is_numpy_int(origin))


def is_numpy_int(python: type) -> bool:
    """Without importing NumPy, which a plain game need not wait for."""
    return any(base.__name__ == "integer" and base.__module__ == "numpy" for base in python.__mro__)
