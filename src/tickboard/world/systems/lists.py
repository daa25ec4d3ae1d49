"""Lists that are fields, as rules see them: they are read and changed where they lie."""

import ast
import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

from tickboard.compiler.checking import flow, records, sequences
from tickboard.compiler.checking.context import stands_for
from tickboard.compiler.checking.frames import Edge
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import operand, wide
from tickboard.compiler.emitting.conversions import (
    address_of,
    convert,
    length_and_slots,
    load,
    load_number,
    number,
    pointer_of,
    store,
)
from tickboard.compiler.emitting.values import (
    NONE,
    RAGGED,
    SLICE,
    Compound,
    Method,
    Number,
    Reference,
    Series,
    Static,
    Unusable,
    Value,
    constant,
    is_reference,
    kind_is,
    python_type,
    reference_kind,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import lists
from tickboard.compiler.seam import Place, Special
from tickboard.compiler.types.kinds import Bounded, Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.core.checks import unknown_name
from tickboard.core.errors import InvalidArgument
from tickboard.world.loops.dialect import Held, RuleCompiler
from tickboard.world.systems.list_methods import ListField, become, changed, resize

HEAP_CHANGERS = (
    heapq.heappush,
    heapq.heappop,
    heapq.heapify,
    heapq.heapreplace,
    heapq.heappushpop,
)


def list_at(c: RuleCompiler, kind: Bounded, address: Value, owner: Held | None) -> Compound:
    """`owner` is the record that has it, or None for one that the rule is making."""
    form = _reference(kind, owner and owner.kind, owner is None or owner.writable)
    c.list_owners[form] = owner
    return Compound(form, (address,))


@cache
def _reference(kind: Bounded, owner: Struct | None, is_writable: bool) -> Reference:
    def opened(c: RuleCompiler, address: Number) -> _List:
        return _List(kind, Compound(form, (address,)), c.list_owners[form])

    return (form := reference_kind(ListField, opened))


def is_list_field(value: Value) -> bool:
    return is_reference(value) and python_type(value) is ListField


def assign(c: RuleCompiler, target: Compound, value: Value) -> None:
    c.call(become, target, value)
    for slot, held in c.variables.items():
        if isinstance(held, Compound) and held.kind is target.kind:
            c.variables[slot] = Unusable(
                f"{slot[1]} stands for a list field, which line {c.frame.line} assigns anew",
                "read the field again, or keep its old items with list(...)",
            )


def as_value(c: RuleCompiler, items: Value, kind: Bounded) -> Value:
    """Any list, as a part of a record that is being made."""
    if kind_is(items, None, RAGGED) and len(length_and_slots(items)[1].items) <= kind.most:
        return items
    pointer = _blank(c, kind.size)
    c.call(become, list_at(c, kind, address_of(c.code, pointer, INT64), None), items)
    return load(c.code, kind, pointer)


def _blank(c: RuleCompiler, size: int) -> str:
    _clear(c, pointer := c.code.reserve(size), str(size))
    return pointer


def _clear(c: RuleCompiler, pointer: str, size: str) -> None:
    c.code.call("void", "llvm.memset.p0.i64", f"ptr {pointer}", "i8 0", f"i64 {size}", "i1 false")


def or_blank(c: RuleCompiler, address: Number, size: int) -> str:
    """A pointer. What is missing reads as zero, and a change to it goes nowhere."""
    if address.low > 0:
        return pointer_of(c.code, address)
    found = flow.either(
        c,
        arithmetic.truth(c.code, address),
        lambda: address,
        lambda: address_of(c.code, _blank(c, size), INT64),
    )
    return pointer_of(c.code, number(found, "an address"))


@dataclass(frozen=True, eq=False)
class _List(Special):
    kind: Bounded
    reference: Compound
    owner: Held | None
    description = "a list"
    python = list
    is_long = True

    def start(self, c: RuleCompiler) -> str:
        if c.step is not None:
            c.step.reads_anywhere()
        return or_blank(c, number(self.reference.items[0], "an address"), self.kind.size)

    def length(self, c: RuleCompiler) -> Number:
        found = load_number(c.code, INT, self.start(c))
        return Number(INT, found.text, 0, self.kind.most, INT.bits)

    def pointer_to(self, c: RuleCompiler, index: Number) -> str:
        code, start = c.code, self.start(c)
        offset = code.value(f"mul i64 {wide(code, index)}, {self.kind.item.size}")
        return code.offset(code.offset(start, INT.size), offset)

    def will_change(self, c: RuleCompiler) -> None:
        if self.owner is not None:
            c.outside_steps("change a list field")
            c.will_write(self.owner, f"change a list of {self.owner.name}")

    def series(self, c: RuleCompiler) -> Series:
        def read(index: Number) -> Value:
            return load(c.code, self.kind.item, self.pointer_to(c, index))

        return Series(self.length(c), read, self.reference.items)

    def each(
        self, c: RuleCompiler, changing: Iterable[str], body: Callable[[Value], None]
    ) -> list[Edge]:
        read = self.series(c).item
        return flow.count_up(c, partial(self.length, c), changing, lambda at: body(read(at)))

    def item(self, c: RuleCompiler, key: Value, node: ast.expr) -> Place:
        if kind_is(key, SLICE):
            return Place(
                lambda: c.call(lists.sliced, self.contents(c), key),
                lambda new: c.call(changed, self.reference, Static(lists.set_slice), key, new),  # type: ignore[arg-type]
            )

        def write(value: Value) -> None:
            self.will_change(c)
            value = convert(c.code, records.copy_of(c, value), self.kind.item)
            index, within = sequences.position_in(c, key, self.length(c))
            with c.code.only_if(operand(c.code, within, 1)):
                store(c.code, self.kind.item, value, self.pointer_to(c, index))

        return Place(lambda: sequences.index(c, self.series(c), key), write)

    def attribute(self, c: RuleCompiler, name: str) -> Value:
        methods = [known for known in vars(ListField) if not known.startswith("_")]
        if name not in methods:
            raise RuleError(unknown_name("method of a list", name, methods), "use one of those")
        return Method(getattr(ListField, name), self.reference)

    def contents(self, c: RuleCompiler) -> Value:
        return c.call(lists.new_list, self.reference)


@stands_for(resize)
def _resize(c: RuleCompiler, reference: Value, length: Number) -> Value:
    items, code = c.opened(reference), c.code
    assert isinstance(items, _List)
    items.will_change(c)
    fits = arithmetic.compare(code, "<=", length, constant(items.kind.most))
    c.require(fits, InvalidArgument, items.kind.too_long())
    freed = arithmetic.binary(code, "-", items.length(c), length)
    freed = arithmetic.extreme(code, ">", freed, constant(0))
    size = arithmetic.binary(code, "*", freed, constant(items.kind.item.size))
    _clear(c, items.pointer_to(c, length), wide(code, size))
    store(code, INT, arithmetic.cast(code, length, INT), items.start(c))
    return NONE
