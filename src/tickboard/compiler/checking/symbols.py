"""Text and the members of enums, each of which a number stands for in strict code."""

import enum
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting.values import Number, Static, Value, constant
from tickboard.compiler.faults import Shower
from tickboard.compiler.types.scalars import FLOAT64, INT64, MIXED, TEXT, Scalar


@cache
def enum_kind(members: type[enum.Enum]) -> Scalar:
    return Scalar(members.__name__, INT64.code, members)


def is_valued(members: type[enum.Enum]) -> bool:
    """Whether a member's number is its value. If not, it is its text's or its position."""
    values = [member.value for member in members.__members__.values()]
    return all(type(value) is int and INT64.low <= value <= INT64.high for value in values)


def is_text(kind: Scalar) -> bool:
    return kind is TEXT or issubclass(kind.members or int, str)


def is_symbol(kind: Scalar) -> bool:
    """Whether its numbers only stand for something, so that arithmetic on them means nothing."""
    return kind is TEXT or not issubclass(kind.members or int, int)


def symbol(c: Compiler, thing: str | enum.Enum) -> Number:
    kind = enum_kind(type(thing)) if isinstance(thing, enum.Enum) else TEXT
    if isinstance(thing, str):
        texts, text = c.findings.texts, str.__str__(thing)
        c.findings.is_stale |= text not in texts and None in c.findings.relied_on
        return constant(texts.setdefault(text, len(texts)), kind)
    members = type(thing)
    return constant(thing.value if is_valued(members) else list(members).index(thing), kind)


def as_number(c: Compiler, value: Value) -> Value:
    """Constant text as its number; anything else as it is."""
    is_plain_text = isinstance(value, Static) and isinstance(value.object, str)
    return symbol(c, value.object) if is_plain_text and c.is_strict else value  # type: ignore[union-attr]


def choices(c: Compiler, kind: Scalar) -> dict[int, Any]:
    """All that a number of this kind may stand for."""
    if kind is TEXT:
        c.findings.relied_on.add(None)
    things: list[Any] = list(kind.members or c.findings.texts)
    return {symbol(c, thing).constant: thing for thing in things}


def shower(c: Compiler, kind: Scalar) -> Shower:
    """How a message shows a number of this kind."""
    if c.is_strict and (kind is TEXT or kind.members):
        return _Lookup(tuple(choices(c, kind).items()))
    return _Reader(kind)


@dataclass(frozen=True)
class _Lookup:
    known: tuple[tuple[int, Any], ...]

    def __call__(self, word: int) -> object:
        return dict(self.known).get(word, word)


@dataclass(frozen=True)
class _Reader:
    kind: Scalar

    def __call__(self, word: int) -> object:
        data = word.to_bytes(8, "little", signed=True)
        if not self.kind.is_float:
            return replace(self.kind, bias=0).unpack(data)
        found = FLOAT64.unpack(data)
        return int(found) if self.kind is MIXED and found.is_integer() else found
