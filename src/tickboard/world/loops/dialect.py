"""The language of a world's rules: what it adds to the compiler, apart from grids."""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from tickboard.compiler.checking.context import Compiler, Effects, stands_for
from tickboard.compiler.checking.findings import Findings
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting.arithmetic import cast
from tickboard.compiler.emitting.conversions import (
    address_of,
    load_number,
    number,
    pointer_of,
    whole,
)
from tickboard.compiler.emitting.ir import Module
from tickboard.compiler.emitting.values import NONE, Compound, Number, Value, constant, present
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.seam import Advice, Special
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Field, Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.world.builtin import Time
from tickboard.world.roles import GridKind, GridType, NewGrid, Role, axes_of
from tickboard.world.runtime import stopping
from tickboard.world.runtime.compiling import call_native
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Context

if TYPE_CHECKING:
    from tickboard.world.loops.steps import Step

F = TypeVar("F", bound=Callable[..., Any])

MOST_COPIES = 400
"""A step's constant loops are written out up to this many passes, which covers a 7 x 7 x 7 box."""


@dataclass
class RuleEffects(Effects):
    """What a rule does, for the schedule and for the world that runs it."""

    written: set[Struct] = field(default_factory=set)
    queued: list[Struct] = field(default_factory=list)
    """The types in its commands, which name them by their place here."""
    queues: bool = False
    swept: set[tuple[Struct, str]] = field(default_factory=set)
    """The grids of its parallel loops, each by its type and field."""
    parallel_loops: set[tuple[int, int]] = field(default_factory=set)
    asks_near: set[str] = field(default_factory=set)
    """The queries whose places it needs."""
    asks_doomed: bool = False


class RuleCompiler(Compiler):
    advice = Advice(
        keep_state="keep the value for the next tick in a singleton, and take that as Mut[...]",
        use_chance="take a Mut[Random] parameter, or in a parallel step use noise(at, clock.tick)",
        use_time="take a Time parameter, and use its tick and dt",
        do_outside="do it in plain Python, before or after the tick",
        define_first="define it, and fill it, before the world is made",
        debug="make the world with debug=True, which runs the same rules as Python",
        do_without_heap="give it a fixed length, as in [0] * 8, or loop in order: for at in grid",
    )
    effects: RuleEffects
    ambient = ("%context",)

    def __init__(self, module: Module, findings: Findings) -> None:
        super().__init__(module, findings)
        self.effects = RuleEffects()
        self.step: Step | None = None
        self.may_queue = self.may_run_parallel = True
        self.has_parallel_loop = False
        self.entity: Number = constant(0)
        """The entity that the rule is running for."""
        self.cursors: dict[Hashable, str] = {}
        self.walks: list[str] = []
        self.rows: dict[Hashable, tuple[tuple[Number, ...], str]] = {}
        """For each grid that an ordered loop only reads: its position, and the cell there."""
        self.grid_writes: list[Hashable] = []
        self.list_owners: dict[Struct, Held | None] = {}
        """For each kind of reference to a list field, the record that last gave one."""

    @property
    def setting(self) -> Hashable:
        return self.step is not None

    @property
    def has_heap(self) -> bool:
        return self.step is None

    @property
    def prefers_memory(self) -> bool:
        return self.has_heap and not self.has_parallel_loop  # which takes only lists in registers

    @property
    def listens(self) -> bool:
        return True

    def listen(self) -> bool:
        context = self.uniform(("context",), lambda: address_of(self.code, "%context", INT64))
        may_go_on = call_native(self, stopping.may_go_on, context)
        if self.step is None:
            self.require(may_go_on, KeyboardInterrupt, "")
        else:  # its loop will throw away all that the steps have done
            self.code.branch_off(may_go_on.text).end = "ret void"
        return True

    def note_remainder(self, left: Number, right: Number, result: Number) -> None:
        if self.step is not None:
            self.step.note_remainder(left, right, result)

    def unrolls(self, passes: int) -> bool:
        return self.step is not None and passes <= MOST_COPIES

    def check_result(self, value: Value) -> None:
        if value != NONE:
            raise RuleError(
                "a rule's result goes nowhere", "store it in a component or a singleton"
            )

    def call_own(
        self, function: Any, arguments: list[Value], named: dict[str, Value]
    ) -> Value | None:
        origin = typing.get_origin(function) or function
        if not isinstance(origin, type) or not issubclass(origin, GridType):
            return None
        cell = kinds.kind_of(function).cell if origin is not function else None  # type: ignore[union-attr]
        return NewGrid(self._grid_size(origin.dimensions, arguments, named), cell)

    def _grid_size(
        self, dimensions: int, arguments: list[Value], named: dict[str, Value]
    ) -> tuple[Number, ...]:
        axes, given = axes_of(dimensions), map(present, arguments)
        sizes = [part for a in given for part in (a.items if isinstance(a, Compound) else (a,))]
        if len(sizes) > dimensions or not set(named) <= set(axes[len(sizes) :]):
            raise RuleError(
                f"Grid{dimensions} takes at most {dimensions} sizes",
                f"write Grid{dimensions}({', '.join(axes)})",
            )
        sizes += [present(named.get(axis, constant(0))) for axis in axes[len(sizes) :]]
        return tuple(cast(self.code, whole(size, "a grid's size"), INT) for size in sizes)

    def c_function(self, index: int) -> Number:
        def look_up() -> Value:
            offset = layout_of(Context).by_name["c_functions"].offset
            table = pointer_of(self.code, load_number(self.code, INT64, "%context", offset))
            return load_number(self.code, INT64, table, index * INT64.size)

        if self.step is not None:
            self.step.has_effects()
        return number(self.uniform(("c", index), look_up), "an address")

    def outside_steps(self, what: str) -> None:
        """Refuse, within a parallel step, something whose order would count."""
        if self.step is not None:
            raise forbidden(
                f"a parallel step can't {what}, since the order of steps would count",
                "do it before or after the loop, or use an ordered loop: for at in grid",
            )

    def will_write(self, record: Held, what: str) -> None:
        if not record.writable:
            remedy = record.remedy
            if record.kind.python is Time or record.kind.role in (Role.EVENT, Role.INPUT):
                remedy = "copy the value to a local, or keep it in a component or a singleton"
            elif not self.may_queue:
                remedy = "change @local state here, and the world through a seat's input"
            raise forbidden(f"{record.name} is read-only, so the rule can't {what}", remedy)
        self.effects.written.add(record.kind)

    def uniform(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """A value that no step can change. In a step, it is worked out once, before the loop."""
        return make() if self.step is None else self.step.capture(key, make)


@dataclass(frozen=True, eq=False)
class Held(Record):
    """A component, singleton, event or input that a rule has by a name."""

    name: str
    writable: bool

    @property
    def remedy(self) -> str:
        """For when it is not writable."""
        return f"declare the parameter as {self.name}: Mut[{self.kind.name}]"


@dataclass(frozen=True, eq=False)
class GridRef(Special):
    """A record's grid field."""

    owner: Held
    slot: Field
    kind: GridKind
    description = "a grid"

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.slot.name}"

    @property
    def key(self) -> tuple[str, int]:
        return self.owner.pointer, self.slot.offset


def verb(*functions: Any) -> Callable[[F], F]:
    """`stands_for`, for functions that mean something only in a world's rules."""

    def register(compiled: F) -> F:
        @functools.wraps(compiled)
        def in_a_world(c: Compiler, *arguments: Value, **named: Value) -> Any:
            if not isinstance(c, RuleCompiler):
                raise RuleError(f"{functions[0].__name__} is only for a world", "leave it out")
            return compiled(c, *arguments, **named)

        stands_for(*functions)(in_a_world)
        return compiled

    return register
