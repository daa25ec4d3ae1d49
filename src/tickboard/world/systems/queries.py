"""Queries, as compiled rules see them."""

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from tickboard.compiler.checking import memory, sequences
from tickboard.compiler.checking.context import stands_for
from tickboard.compiler.emitting import arithmetic, heap
from tickboard.compiler.emitting.arithmetic import bounded, wide
from tickboard.compiler.emitting.conversions import load_number, number, pointer_of
from tickboard.compiler.emitting.values import (
    OPTIONAL,
    Compound,
    Method,
    Number,
    Reference,
    Series,
    Value,
    constant,
    describe,
    reference_kind,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Place, Special
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Field, Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.core.checks import unknown_name
from tickboard.world.handles import Entity
from tickboard.world.loops import cells
from tickboard.world.loops.dialect import RuleCompiler
from tickboard.world.query import Query
from tickboard.world.roles import GridKind, place_of
from tickboard.world.runtime import nearness
from tickboard.world.runtime.compiling import call_native
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Ball, Found
from tickboard.world.systems import lists
from tickboard.world.systems.commands import id_of
from tickboard.world.systems.parameters import LiveParameter


class Selection(NamedTuple):
    """What a query's annotation asks for."""

    parts: tuple[Struct, ...]
    mutable: tuple[Struct, ...]
    required: tuple[Struct, ...]
    """The parts, and those that are `With`."""
    excluded: tuple[Struct, ...]

    @property
    def place(self) -> tuple[Struct, Field] | None:
        return next(((kind, f) for kind in self.required if (f := place_of(kind))), None)

    @property
    def width(self) -> int:
        """The words of a row: the entity, its parts and its place."""
        return len(self.parts) + 2

    def __str__(self) -> str:
        names = [f"Mut[{k.name}]" if k in self.mutable else k.name for k in self.parts]
        names += [f"With[{kind.name}]" for kind in self.required if kind not in self.parts]
        return f"Query[{', '.join([*names, *(f'Without[{k.name}]' for k in self.excluded)])}]"


class _Met(LiveParameter):
    """A component of an entity that a query has given."""

    def read(self, c: RuleCompiler, field: Field) -> Value:
        if isinstance(field.kind, GridKind):
            raise RuleError(
                f"a query can't reach the grid {self.kind.name}.{field.name}",
                "use it in a system that runs for its entity, or keep it in a singleton",
            )
        return super().read(c, field)

    def steady(self, c: RuleCompiler, key: Hashable, make: Callable[[], Value]) -> Value:
        if c.step is not None:
            c.step.reads_anywhere()
        return make()

    @property
    def remedy(self) -> str:
        return f"write Mut[{self.kind.name}] in the query, or change a copy.copy of it"


@cache
def _reference(kind: Struct, is_mutable: bool) -> Reference:
    def opened(c: RuleCompiler, address: Number) -> _Met:
        pointer = lists.or_blank(c, address, kind.size)
        return _Met(kind, pointer, f"the query's {kind.name}", is_mutable)

    return reference_kind(kind.python, opened)


@dataclass(frozen=True, eq=False)
class LiveQuery(Special):
    name: str
    selection: Selection
    found: Number
    description = "a query"
    python = Query
    is_long = True

    def _address(self, c: RuleCompiler) -> Number:
        if c.step is not None:
            c.step.reads_anywhere()
        return number(c.uniform((self.name, "query"), lambda: self.found), "an address")

    def _get(self, c: RuleCompiler, name: str) -> Number:
        return cells.get(c, Found, pointer_of(c.code, self._address(c)), name)[0]

    def _count(self, c: RuleCompiler) -> Number:
        return arithmetic.cast(c.code, bounded(c.code, self._get(c, "count"), 0, INT.high), INT)

    def _parts(self, c: RuleCompiler, row: str, is_there: bool) -> list[Value]:
        parts: list[Value] = []
        for column, kind in enumerate(self.selection.parts, 1):
            address = load_number(c.code, INT64, row, column * INT64.size)
            address = replace(address, low=1) if is_there else address
            parts.append(Compound(_reference(kind, kind in self.selection.mutable), (address,)))
        return parts

    def _row(self, c: RuleCompiler, index: Number) -> Value:
        code, size = c.code, self.selection.width * INT64.size
        offset = code.value(f"mul i64 {wide(code, index)}, {size}")
        row = code.offset(pointer_of(code, self._get(c, "rows")), offset)
        entity = Compound(kinds.struct_kind(Entity), (load_number(code, INT64, row),))
        return Compound(None, (entity, *self._parts(c, row, is_there=True)))

    def _find(self, c: RuleCompiler, entity: Value) -> Number:
        return call_native(c, nearness.find_row, self._address(c), id_of(c, entity))

    def _parts_at(self, c: RuleCompiler, address: Number) -> Value:
        row = lists.or_blank(c, address, self.selection.width * INT64.size)
        parts = self._parts(c, row, is_there=False)
        return parts[0] if len(parts) == 1 else Compound(None, tuple(parts))

    def series(self, c: RuleCompiler) -> Series:
        return Series(self._count(c), lambda index: self._row(c, index), (self.found,))

    def contains(self, c: RuleCompiler, item: Value) -> Number:
        return arithmetic.truth(c.code, self._find(c, item))

    def item(self, c: RuleCompiler, key: Value, node: ast.expr) -> Place:
        address = self._find(c, key)

        def refuse(value: Value) -> None:
            raise RuleError(
                "a query's component can't be assigned whole", "assign its fields, or call add"
            )

        return Place(lambda: self._parts_at(c, address), refuse)

    def attribute(self, c: RuleCompiler, name: str) -> Value:
        if name not in ("get", "near"):
            raise RuleError(unknown_name("method of a query", name, ["get", "near"]), "use those")
        return Method(getattr(Query, name), self)

    def get(self, c: RuleCompiler, entity: Value) -> Value:
        address = self._find(c, entity)
        return Compound(OPTIONAL, (arithmetic.truth(c.code, address), self._parts_at(c, address)))

    def near(self, c: RuleCompiler, point: Value, radius: Value) -> Value:
        if c.step is not None:
            raise RuleError("a parallel step can't call near", "loop over the query, or in order")
        code, ball = c.code, c.code.reserve(layout_of(Ball).size)
        parts = [*self._point(c, point), constant(0)]
        cells.put(c, Ball, ball, x=parts[0], y=parts[1], z=parts[2], radius=radius)
        c.effects.asks_near.add(self.name)
        room = code.value(f"mul i64 {wide(code, self._get(c, 'count'))}, {2 * INT.size}")
        hits = memory.allocate(c, code.value(f"add i64 {room}, {nearness.SPARE_HITS * INT.size}"))
        count = call_native(c, nearness.find_near, self.found, ball, hits)
        used = heap.padded(code, code.value(f"mul i64 {count.text}, {INT.size}"))
        heap.write(code, "top", f"ptr {code.offset(hits, used)}")

        def item(index: Number) -> Value:
            offset = c.code.value(f"mul i64 {wide(c.code, index)}, {INT.size}")
            return self._row(c, load_number(c.code, INT, c.code.offset(hits, offset)))

        length = arithmetic.cast(code, bounded(code, count, 0, INT.high), INT)
        return Series(length, item, (count,))

    def _point(self, c: RuleCompiler, point: Value) -> list[Value]:
        if self.selection.place is None:
            raise RuleError(
                f"no component of {self.selection} has a Place for near to go by",
                "mark a field, as in at: Annotated[int2, Place]",
            )
        kind, field = self.selection.place
        parts = sequences.items_of(c, point) if isinstance(point, Compound) else []
        if len(parts) != len(field.kind.fields):  # type: ignore[union-attr]
            raise RuleError(
                f"{kind.name}.{field.name} is a {field.kind.name}, unlike {describe(point)}",
                f"give near a {field.kind.name}",
            )
        return parts


@stands_for(Query.get, takes_none=True)
def _get(c: RuleCompiler, query: LiveQuery, entity: Value) -> Value:
    return query.get(c, entity)


@stands_for(Query.near)
def _near(c: RuleCompiler, query: LiveQuery, point: Value, radius: Value) -> Value:
    return query.near(c, point, radius)
