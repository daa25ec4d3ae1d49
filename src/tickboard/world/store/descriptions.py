"""The types of a save, read back from their descriptions. Their values unpack as plain Python."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from tickboard.compiler.types import kinds, vectors
from tickboard.compiler.types.kinds import Field, Kind, Opaque, Plain, Struct
from tickboard.compiler.types.scalars import BY_TYPE
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.world.handles import Entity, Player
from tickboard.world.roles import CHUNK_BYTES, GridKind, Role

_LONGEST = 100_000
_MOST_BYTES = 2**28
_OURS = {
    kinds.struct_kind(python).description: kinds.struct_kind(python)
    for python in (Entity, Player, *vars(vectors).values())
    if python in (Entity, Player) or (isinstance(python, type) and "names" in vars(python))
}
_NUMBERS = {np.dtype(kind.dtype).name: kind for kind in BY_TYPE.values()}


@dataclass(frozen=True, eq=False)
class _Saved(Struct):
    def unpack(self, data: Any, offset: int = 0) -> Any:
        return {field.name: kind.unpack(data, offset + field.offset) for field, kind in self.plain}


def described(description: str, role: str) -> Struct:
    """An enum comes back as its number, and a struct as a dict."""
    try:
        words = deque(re.findall(r"\w+|\S", description[:_LONGEST]))
        kind = _kind(words, role)
        if isinstance(kind, Struct) and kind.description and not words and kind.size < _MOST_BYTES:
            return kind
    except (LookupError, ValueError, RecursionError):
        pass
    raise FormatError(f"the saved world is damaged: {quoted(description)} is no type")


def _take(words: deque[str], wanted: str) -> None:
    if words.popleft() != wanted:
        raise ValueError


def _plain(words: deque[str]) -> Plain:
    if isinstance(kind := _kind(words), Opaque) or kind.size > _MOST_BYTES:
        raise ValueError
    if isinstance(kind, Struct) and kind.opaque:
        raise ValueError
    return kind


def _kind(words: deque[str], role: str = Role.STRUCT) -> Kind:
    name, following = words.popleft(), words[0] if words else ""
    if following == "(":
        return _struct(name, words, role)
    if following == ":":
        words.popleft()
        return _NUMBERS[words.popleft()]
    if following != "[":
        return _NUMBERS[name]
    words.popleft()
    item = _plain(words)
    if name == "list":
        _take(words, ";")
        if (most := int(words.popleft())) > kinds.LONGEST_FIELD:
            raise ValueError
        _take(words, "]")
        return kinds.list_kind(item, most)
    _take(words, "]")
    if not 0 < item.size <= CHUNK_BYTES:
        raise ValueError
    return GridKind({"Grid2": 2, "Grid3": 3}[name], item)


def _struct(name: str, words: deque[str], role: str) -> Struct:
    fields: list[Field] = []
    while words.popleft() != ")" and words[0] != ")":
        field = words.popleft()
        _take(words, ":")
        fields.append(Field(field, _kind(words) if role != Role.STRUCT else _plain(words), 0))
        if words[0] == ")":
            break
    _take(words, ")")
    if name == "tuple":
        return kinds.tuple_kind(f.kind for f in fields if not isinstance(f.kind, Opaque))
    kind = _Saved(type(name, (), {}), kinds.placed(fields), role)
    return _OURS.get(kind.description, kind)
