"""What can be done, in a rule, with the records that it takes and with their grids."""

import ast
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import NoReturn

from tickboard.compiler.checking.frames import Edge
from tickboard.compiler.checking.records import contents
from tickboard.compiler.emitting.conversions import address_of
from tickboard.compiler.emitting.values import Compound, Method, Series, Value, constant
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.seam import Place, Use
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Field
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.core.checks import unknown_name
from tickboard.world.builtin import Random
from tickboard.world.loops import cells, headers
from tickboard.world.loops.dialect import GridRef, Held, RuleCompiler
from tickboard.world.roles import GridKind, not_passed
from tickboard.world.systems import lists


class LiveParameter(Held):
    def read(self, c: RuleCompiler, field: Field) -> Value:
        if isinstance(field.kind, GridKind):
            return LiveGrid(self, field, field.kind)
        key = self.pointer, field.offset
        if isinstance(field.kind, kinds.Bounded):
            return lists.list_at(
                c, field.kind, self.steady(c, key, partial(self._at, c, field)), self
            )
        return self.steady(c, key, partial(super().read, c, field))

    def steady(self, c: RuleCompiler, key: Hashable, make: Callable[[], Value]) -> Value:
        """What is read of it, which is the same for every step of a parallel loop."""
        return c.uniform(key, make)

    def _at(self, c: RuleCompiler, field: Field) -> Value:
        return replace(address_of(c.code, c.code.offset(self.pointer, field.offset), INT64), low=1)

    def write(self, c: RuleCompiler, field: Field, value: Value) -> None:
        name = f"{self.name}.{field.name}"
        if c.step is not None and c.frame.function is Random.bits:
            raise forbidden(
                "a parallel step can't draw from a shared generator: the order of steps would "
                "count",
                "hash the position and the tick, as in noise(at, clock.tick)",
            )
        if c.step is not None:
            raise forbidden(
                f"a parallel step can't change {name}, which is outside the loop",
                "use a variable of the step's own, or an ordered loop: for at in grid",
            )
        c.will_write(self, f"change {name}")
        if isinstance(field.kind, GridKind):
            cells.assign(c, LiveGrid(self, field, field.kind), field.kind.convert(value))
        elif isinstance(field.kind, kinds.Bounded):
            lists.assign(c, lists.list_at(c, field.kind, self._at(c, field), self), value)
        else:
            super().write(c, field, value)

    def contents(self, c: RuleCompiler) -> Value:
        if self.kind.opaque:
            raise forbidden(
                f"{self.name} has a grid, so it can't be copied or held in a local",
                f"reach its cells and fields through {self.name} itself, or make a fresh "
                f"{self.kind.name}(...)",
            )
        fields = [(field, partial(Held.read, self, c, field)) for field in self.kind.fields]
        parts = (self.steady(c, (self.pointer, "copy", f.offset), read) for f, read in fields)
        return Compound(self.kind, tuple(parts))

    def as_parameter(self, name: str, is_annotated: bool, is_mut: bool) -> Value:
        return replace(self, writable=False, name=name) if is_annotated and not is_mut else self


class LiveGrid(GridRef):
    def attribute(self, c: RuleCompiler, name: str) -> Value:
        if name == "clear":
            return Method(cells.clear, self)
        if name == "size":
            return cells.size_of(c, self)
        if name == "chunk_shape":
            sides = self.kind.shape[: self.kind.dimensions]
            return cells.position([constant(side, INT) for side in sides])
        raise RuleError(
            unknown_name("grid method", name, ["size", "chunk_shape", "clear"]),
            "use one of those; the rest are for plain Python, between ticks",
        )

    def field(self, c: RuleCompiler, name: str) -> Place:
        raise RuleError(f"a grid's {name} can't be assigned", "assign a new grid to the field")

    def item(self, c: RuleCompiler, key: Value, node: ast.expr) -> Place:
        at = cells.position_of(c, self, key)
        return Place(
            lambda: cells.read(c, self, at),
            lambda value: cells.write(c, self, at, contents(c, value), node),
            copy_of="cell",
        )

    def series(self, c: RuleCompiler) -> Series:
        raise RuleError(
            "a grid's positions go only to a for loop, or to sum, any, all, min, max or next",
            f"write: for at in {self.name}; or compare a position with {self.name}.size",
        )

    def contains(self, c: RuleCompiler, item: Value) -> NoReturn:
        raise RuleError(
            "a grid has no `in`", f"compare the position with {self.name}.size, or read the cell"
        )

    def each(
        self, c: RuleCompiler, changing: Iterable[str], body: Callable[[Value], None]
    ) -> list[Edge]:
        return headers.in_order(c, self, changing, body)

    def loop(self, c: RuleCompiler, node: ast.For) -> list[Edge]:
        return headers.ordered_loop(c, node, self)

    def check(self, use: Use) -> None:
        if use is Use.HOLD:
            raise forbidden(
                "a local can't hold a grid, since a grid is never copied",
                f"reach its cells through its owner, as {self.name}[at]",
            )
        if use is Use.STORE:
            raise forbidden(
                "one grid can't be assigned to another, since every chunk would be copied",
                f"make a new one with {self.kind.constructor}, or copy its cells in a loop",
            )
        if use is not Use.DROP:
            raise not_passed(use)
