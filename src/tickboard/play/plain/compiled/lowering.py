"""What the primitives of `raw` compile to."""

import ast
import copy
from dataclasses import replace
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from tickboard.compiler.checking import checked, memory, objects, passes, sequences, symbols
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, stands_for
from tickboard.compiler.checking.frames import is_helper
from tickboard.compiler.checking.generators import Lazy
from tickboard.compiler.checking.models import choose, fitted
from tickboard.compiler.emitting import arithmetic, heap
from tickboard.compiler.emitting.arithmetic import float_operand, operand, wide
from tickboard.compiler.emitting.conversions import (
    address_of,
    load_number,
    number,
    pointer_of,
    stored_as,
    whole,
)
from tickboard.compiler.emitting.heap import CONSTANT, HEAP, HEAP_BYTES
from tickboard.compiler.emitting.values import (
    ITEM,
    NONE,
    OPTIONAL,
    Compound,
    Method,
    Number,
    Ref,
    Series,
    Static,
    Value,
    constant,
    describe,
    flag,
    kind_is,
    map_atoms,
    present,
    python_type,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.names import SCOPES, is_generator
from tickboard.compiler.reading.source import definition_of, set_definition
from tickboard.compiler.types.scalars import BOOL, FLOAT64, INT, INT64, MIXED, Scalar
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.play.plain import stored
from tickboard.play.plain.compiled import raw, storing
from tickboard.play.plain.compiled.dialect import BUFFER, GameCompiler, OwnGame, numbers_at
from tickboard.play.plain.layouts import Listed
from tickboard.play.plain.options import start_arguments
from tickboard.play.plain.showing import MISSING, for_json, numbers_of

_TOO_LARGE = "the state is too large to write out"


def _address(c: Compiler, pointer: str) -> Number:
    # Known to be far from overflowing, so that adding to it needs no check.
    return replace(address_of(c.code, pointer, INT64), low=0, high=2**62)


@stands_for(raw.heap_top)
def _heap_top(c: Compiler) -> Value:
    return _address(c, heap.read(c.code, "top", "ptr"))


@stands_for(raw.install, takes_none=True)
def _install(c: GameCompiler, state: Value, mark: Number) -> Value:
    code, start = c.code, pointer_of(c.code, mark)
    state = fitted(c, c.whole.shape, "state", state)
    used, room = heap.distance(code, start, heap.read(code, "top", "ptr")), c.size - c.room_at
    c.require(unknown(BOOL, code.value(f"icmp ule i64 {used}, {room}")), MemoryError, _TOO_LARGE)
    heap.barrier(code)
    heap.copy_bytes(code, target := code.offset(BUFFER, c.room_at), start, used)
    heap.barrier(code)
    memory.write(c, c.whole, "state", state)
    memory.write(c, c.whole, "base", _address(c, BUFFER))
    return unknown(INT64, heap.distance(code, start, target))


@stands_for(raw.has_moved)
def _has_moved(c: GameCompiler) -> Value:
    here, there = _address(c, BUFFER), number(memory.read(c, c.whole, "base"), "an address")
    memory.write(c, c.whole, "base", here)
    return arithmetic.binary(c.code, "-", here, there)


def _moved(c: Compiler, pointer: str, distance: Number) -> str:
    """By way of an int, as it comes to point into another block of memory."""
    address = address_of(c.code, pointer, INT64)
    return pointer_of(c.code, arithmetic.binary(c.code, "+", address, distance))


@stands_for(raw.shifted, takes_none=True)
def _shifted(c: Compiler, value: Value, distance: Number) -> Value:
    def shift(atom: Number | Ref) -> Value:
        return Ref(atom.shape, _moved(c, atom.text, distance)) if isinstance(atom, Ref) else atom

    return map_atoms(shift, value)


@stands_for(raw.shift_items)
def _shift_items(c: Compiler, items: Ref, distance: Number) -> Value:
    memory.set_items(c, items, _moved(c, memory.items_pointer(c, items), distance))
    return NONE


@stands_for(raw.put, takes_none=True)
def _put(c: GameCompiler, holder: Value, key: Value, value: Value) -> Value:
    ref = holder if isinstance(holder, Ref) else c.whole
    part, index = (key.object, None) if isinstance(key, Static) else (ITEM, whole(key, "an index"))
    if ref is c.whole and part == "ticks":
        c.accesses.append((ref.shape, True))
    memory.write(c, ref, part, fitted(c, ref.shape, part, value), index)
    return NONE


@stands_for(raw.is_dirty)
def _is_dirty(c: Compiler) -> Value:
    passes.gather_pins(c.code)
    return unknown(BOOL, c.code.value(f"icmp eq i64 {heap.read(c.code, 'oldest')}, 0"))


@stands_for(raw.tidy)
def _tidy(c: Compiler) -> Value:
    passes.gather_pins(c.code)
    heap.empty(c.code)
    if c.allocations:
        heap.barrier(c.code)
    return NONE


@stands_for(raw.visit)
def _visit(c: Compiler, value: Value, given: Static) -> Value:
    if not isinstance(value, Ref):
        return NONE
    code, layout, origin = c.code, given.object, memory.origin_of(c, value)
    line = arithmetic.binary(code, "-", arithmetic.absolute(code, origin), constant(1))
    line = arithmetic.extreme(code, ">", line, constant(0))
    if isinstance(layout, Listed):
        length = memory.length_of(c, value)
        fits = arithmetic.compare(code, "<=", length, constant(layout.most))
        shown = length, symbols.shower(c, INT64)
        c.require(fits, InvalidArgument, layout.too_long("{}"), shown, place=line)
    if value.shape.python is not tuple:
        problem = (
            f"the state holds {describe(value)} twice, the second time in {layout.title}, and a "
            "copy of the game would not share it; store a copy of it instead"
        )
        is_new = arithmetic.compare(code, ">=", origin, constant(0))
        never_changes = c.module.late(lambda: int(not value.shape.is_changed))  # so a copy will do
        is_fine = unknown(BOOL, code.value(f"or i1 {is_new.text}, {never_changes}"))
        c.require(is_fine, TickboardError, problem, place=line)
        with code.only_if(arithmetic.compare(code, "!=", origin, constant(CONSTANT)).text):
            memory.set_origin(c, value, arithmetic.negative(code, origin))
    return NONE


@stands_for(raw.word_at, takes_none=True)
def _word_at(c: Compiler, address: Number, given: Static) -> Value:
    kind = storing.kind_of_leaf(given.object) if given.object else INT64
    return load_number(c.code, kind, pointer_of(c.code, address))


def _write(c: Compiler, address: Number, size: int) -> str:
    """A pointer to where so many bytes may be written."""
    code, pointer = c.code, pointer_of(c.code, address)
    fits = code.value(f"icmp ule ptr {pointer}, {code.offset(HEAP, HEAP_BYTES - size)}")
    c.require(unknown(BOOL, fits), MemoryError, _TOO_LARGE)
    return pointer


def _after(c: Compiler, address: Number, count: Number) -> Number:
    return replace(arithmetic.binary(c.code, "+", address, count), kind=INT64)


@stands_for(raw.emit)
def _emit(c: Compiler, address: Number, bits: Number, count: Number) -> Value:
    code, pointer = c.code, _write(c, address, INT64.size)
    spare = code.value(f"sub i64 64, {code.value(f'shl i64 {wide(code, count)}, 3')}")
    first = code.value(f"shl i64 {wide(code, bits)}, {spare}")
    code.do(
        f"store i64 {code.call('i64', 'llvm.bswap.i64', f'i64 {first}')}, ptr {pointer}, align 1"
    )
    return _after(c, address, count)


@stands_for(raw.emit_bytes)
def _emit_bytes(c: Compiler, address: Number, data: Static) -> Value:
    if size := len(data.object):
        pointers = f"ptr {_write(c, address, size)}", f"ptr {c.module.table(data.object)}"
        c.code.call("void", "llvm.memcpy.p0.p0.i64", *pointers, f"i64 {size}", "i1 false")
    return _after(c, address, constant(size))


@stands_for(raw.answer)
def _answer(c: Compiler, start: Number, end: Number) -> Value:
    heap.write(c.code, "answer", f"i64 {wide(c.code, start)}")
    return arithmetic.binary(c.code, "-", end, start)


@stands_for(raw.symbols_of)
def _symbols_of(c: Compiler, given: Static) -> Value:
    known = symbols.choices(c, storing.kind_of_leaf(given.object)).values()
    rows = ((thing, stored.encode(thing), *numbers_of(for_json(thing))) for thing in known)
    return Compound(None, tuple(lifted(c, row) for row in rows))


@stands_for(raw.plain)
def _plain(c: Compiler, value: Value) -> Value:
    found = number(value, "each item that it gives")
    if found.kind is MIXED:
        return replace(found, kind=FLOAT64)
    return checked.as_index(c, found, "each item that it gives") if found.kind.members else found


@stands_for(raw.check_step, takes_none=True)
def _check_step(c: GameCompiler, result: Value) -> Value:
    if isinstance(result, Lazy):
        raise RuleError("step is a generator, so none of it would run", "take the yield out")
    state, given = present(memory.read(c, c.whole, "state")), present(result)
    if python_type(given) is python_type(state):
        is_same = isinstance(given, Ref) and isinstance(state, Ref)
        holds = objects.same_object(c, given, state) if is_same else flag(False)  # type: ignore[arg-type]
        if kind_is(result, OPTIONAL):
            holds = choose(c, number(result.items[0], "a flag"), holds, flag(True))  # type: ignore[assignment]
        c.require(holds, TickboardError, "step must set self.state, not return one")
    return NONE


@stands_for(raw.own_start)
def _own_start(c: GameCompiler) -> Value:
    game, options = c.game, {}
    for name, value in start_arguments(game.start, game.options).items():
        with c.within(name):
            options[name] = c.call(copy.deepcopy, lifted(c, value))
    c.is_starting = True
    try:
        return c.call(OwnGame(type(game)).attribute(c, "start"), **options)
    finally:
        c.is_starting = False


@stands_for(raw.words)
def _words(c: Compiler, count: Number) -> Value:
    pointer = c.code.reserve(count.constant * INT.size)
    c.code.call(
        "void",
        "llvm.memset.p0.i64",
        f"ptr {pointer}",
        "i8 -1",
        f"i64 {count.constant * INT.size}",
        "i1 false",
    )
    return numbers_at(c, INT, pointer, count.constant)


def _element(c: Compiler, array: Any, index: Value) -> tuple[Scalar, str]:
    code, (address, form) = c.code, array.items
    kind, at = form.object.kind, wide(code, checked.as_index(c, index, "an index"))
    pointer = code.value(
        f"getelementptr {stored_as(kind)}, ptr {pointer_of(code, address)}, i64 {at}"
    )
    return kind, f"ptr {pointer}, align 1{c.module.zone(f'array of {kind.name}')}"


@stands_for(raw.number_at)
def _number_at(c: Compiler, array: Value, index: Value) -> Value:
    kind, place = _element(c, array, index)
    return checked.normal(c.code, unknown(kind, c.code.value(f"load {stored_as(kind)}, {place}")))


@stands_for(raw.set_number_at)
def _set_number_at(c: Compiler, array: Value, index: Value, value: Value) -> Value:
    (kind, place), code = _element(c, array, index), c.code
    given = number(value, "a score, a reward or a part of an observation")
    given = arithmetic.cast(code, checked.normal(code, given), kind)
    text = float_operand(code, given, kind) if kind.is_float else operand(code, given, kind.bits)
    code.do(f"store {stored_as(kind)} {text}, {place}")
    return NONE


@stands_for(raw.observe_ints)
def _observe_ints(
    c: Compiler, items: Ref, first: Number, count: Number, out: Value, at: Number
) -> Value:
    code, lanes = c.code, range(count.constant)
    words, halves, flags, reals = (f"<{len(lanes)} x {t}>" for t in ("i64", "i32", "i1", "float"))
    left = arithmetic.binary(code, "-", memory.length_of(c, items), first)
    limit = code.value(f"insertelement {words} poison, i64 {wide(code, left)}, i32 0")
    limit = code.value(f"shufflevector {words} {limit}, {words} poison, {halves} zeroinitializer")
    is_there = code.value(f"icmp sgt {words} {limit}, <{', '.join(f'i64 {n}' for n in lanes)}>")
    found = code.value(f"load {words}, ptr {memory.pointer_to(c, items, ITEM, first)}, align 1")
    absent = ", ".join([f"i64 {MISSING}"] * len(lanes))
    found = code.value(f"select {flags} {is_there}, {words} {found}, {words} <{absent}>")
    # Few processors can make floats of several 64-bit ints at once, and few ints need 64 bits.
    short = code.value(f"trunc {words} {found} to {halves}")
    bias, high = (", ".join([f"i64 {n}"] * len(lanes)) for n in (2**31, -(2**32)))
    beyond = code.value(f"and {words} {code.value(f'add {words} {found}, <{bias}>')}, <{high}>")
    every = f"i{64 * len(lanes)}"
    are_short = code.value(
        f"icmp eq {every} {code.value(f'bitcast {words} {beyond} to {every}')}, 0"
    )
    _, place = _element(c, out, arithmetic.binary(code, "+", at, first))
    long, after = code.branch_off(are_short), code.new_block()
    ways = (code.block, f"{halves} {short}"), (long, f"{words} {found}")
    for code.block, source in ways:
        code.do(f"store {reals} {code.value(f'sitofp {source} to {reals}')}, {place}")
        code.jump(after)
    return NONE


@stands_for(raw.each_legal_action)
def _each_legal_action(c: GameCompiler, seat: Value) -> Value:
    game = OwnGame(type(c.game))
    method = game.attribute(c, "legal_actions")
    if not isinstance(method, Method) or not is_helper(method.function):
        return c.call(method, seat)
    return c.call(_yielding(method.function, method.function.__code__), game, seat)


@lru_cache(256)
def _yielding(function: Any, code: CodeType) -> Any:
    """A twin of a function, which yields the items of what that returns."""

    class Rewriter(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            if isinstance(node, ast.Return) and node.value:
                return [*self.yields(node.value), ast.copy_location(ast.Return(None), node)]
            return node if isinstance(node, SCOPES) else self.generic_visit(node)

        def yields(self, value: ast.expr) -> list[ast.stmt]:
            made: ast.stmt
            if isinstance(value, ast.IfExp):
                made = ast.If(value.test, self.yields(value.body), self.yields(value.orelse))
            elif isinstance(value, ast.ListComp):
                made = ast.Expr(ast.YieldFrom(ast.GeneratorExp(value.elt, value.generators)))
            else:
                made = ast.Expr(ast.YieldFrom(value))
            return [ast.fix_missing_locations(ast.copy_location(made, value))]

    tree = definition_of(function)
    if isinstance(tree, ast.Lambda) or is_generator(tree):
        return function
    twin = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    set_definition(twin, Rewriter().generic_visit(copy.deepcopy(tree)))  # type: ignore[arg-type]
    return twin


@stands_for(raw.note_acting)
def _note_acting(c: GameCompiler, seats: Value) -> Value:
    is_listed = isinstance(seats, Compound | Series)
    c.may_act_together |= not is_listed or sequences.series_of(c, seats).length.high > 1
    return NONE
