"""Branches and loops. Variables are values, not memory, so intervals follow each path."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from tickboard.compiler.checking import checked, copies, memory, models, passes
from tickboard.compiler.checking.context import Compiler, DeadEnd
from tickboard.compiler.checking.frames import Edge, Exits, Slot, Variables, is_ours
from tickboard.compiler.checking.models import Mismatch, choose, conform, signature
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import common_kind, operand_like
from tickboard.compiler.emitting.conversions import (
    held_as,
    missing,
    number,
    operand_of,
    shaped_like,
)
from tickboard.compiler.emitting.ir import Block
from tickboard.compiler.emitting.values import (
    FLOAT_LITERAL,
    INT_LITERAL,
    NONE,
    UNSET,
    Anchor,
    Closure,
    Compound,
    Method,
    Number,
    Pick,
    Ref,
    Static,
    Table,
    Unusable,
    Value,
    atoms_in,
    constant,
    describe,
    flag,
    home_of,
    is_constant,
    like,
    map_atoms,
    map_numbers,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Special
from tickboard.compiler.types.scalars import FLOAT, INT64

T = TypeVar("T")
U = TypeVar("U")

RESULT = "#result"

_MOST_GROWTHS = 3
_SHORT = 4096
"""A loop with no more passes than this, and none within it, can't keep Ctrl-C waiting."""


def leave(c: Compiler) -> list[Edge]:
    """End the current path, to be joined with others later."""
    edges = [Edge(c.code.block, dict(c.variables))] if c.reachable else []
    c.reachable = False
    return edges


def attempt(c: Compiler, code: Callable[[], T], instead: U) -> T | U:
    """Compile something that may be a dead end, while other paths are waiting."""
    try:
        return code() if c.reachable else instead
    except DeadEnd:
        return instead


def split(c: Compiler, condition: Number) -> list[Edge]:
    """Carry on where a condition holds, and give the path on which it doesn't."""
    if condition.constant is not None:
        return [] if condition.constant else leave(c)
    c.code.block, otherwise = c.code.fork(condition.text)
    return [Edge(otherwise, dict(c.variables))]


def split_on(c: Compiler, test: Callable[[], Number]) -> list[Edge]:
    return split(c, attempt(c, test, flag(False)))


def join(c: Compiler, edges: Sequence[Edge]) -> None:
    """Carry on where all these paths meet."""
    edges = [edge for edge in edges if not edge.block.is_dropped]
    c.reachable = bool(edges)
    if len(edges) == 1:
        c.code.block, c.variables = edges[0].block, dict(edges[0].variables)
    elif edges:
        joined, wanted = {}, {}
        for slot in dict.fromkeys(slot for edge in edges for slot in edge.variables):
            values = [edge.variables.get(slot, UNSET) for edge in edges]
            if all(value is values[0] for value in values):
                joined[slot] = values[0]
            elif slot[0].left is None:
                wanted[slot] = _model_of(c, slot, values, picks=True)
        _meet(c, edges, joined, wanted)


def _meet(c: Compiler, edges: Sequence[Edge], joined: Variables, wanted: Variables) -> None:
    edges = [ready for edge in edges for ready in _conformed(c, edge, wanted)]
    c.code.block, c.reachable = c.code.new_block(), bool(edges)
    for edge in edges:
        edge.block.end = f"br label {c.code.block.label}"
    for slot, model in wanted.items() if edges else ():
        values = [edge.variables[slot] for edge in edges]
        joined[slot] = model if isinstance(model, Unusable) else _joined(c, values, edges)
    c.code.block.lines.sort(key=lambda line: " = phi " not in line)
    c.variables = joined


def _model_of(c: Compiler, slot: Slot, values: list[Value], picks: bool = False) -> Value:
    frame, name = slot
    for value in values:
        if isinstance(value, Unusable):
            return value
    if UNSET in values and not _may_be_unset(c, slot):
        return Unusable(f"{name} may have no value here", f"give {name} a value on every path")
    try:
        return models.cover(c, values, (c.site, frame.tree, name[0] == "#" or name), picks)
    except Mismatch as error:
        subject = "the result" if name.startswith("#") else name
        reason = f"{subject} may be {error.found}, by the path taken"
        return Unusable(reason, "give it one type on all paths")


def _may_be_unset(c: Compiler, slot: Slot) -> bool:
    return slot[1].isidentifier() and (c.is_strict or is_ours(slot[0].function))


def _conformed(c: Compiler, edge: Edge, wanted: Variables) -> list[Edge]:
    """A path, once its variables have their models' forms."""
    c.code.block, c.variables, c.reachable = edge.block, dict(edge.variables), True
    with suppress(DeadEnd):
        for slot, model in wanted.items():
            value = edge.variables.get(slot, UNSET)
            c.variables[slot] = model if type(model) is Unusable else conform(c, value, model)
    return leave(c)


def _joined(c: Compiler, values: list[Value], edges: Sequence[Edge]) -> Value:
    first = values[0]
    if all(value is first for value in values):
        return first
    if isinstance(first, Compound):
        compounds = [value for value in values if isinstance(value, Compound)]
        columns = zip(*(compound.items for compound in compounds), strict=True)
        return shaped_like(compounds, [_joined(c, list(column), edges) for column in columns])
    if isinstance(first, Ref):
        pairs = zip(values, edges, strict=True)
        sources = ", ".join(f"[{ref.text}, {edge.block.label}]" for ref, edge in pairs)  # type: ignore[union-attr]
        return Ref(first.shape, c.code.value(f"phi ptr {sources}"))
    if numbers := [value for value in values if isinstance(value, Number)]:
        return _phi(c, numbers, edges)
    return first if all(value == first for value in values) else _picked(c, values, edges)


def _picked(c: Compiler, values: list[Value], edges: Sequence[Edge]) -> Value:
    """Whichever of some constants its path gave, as in `SURVIVE if alive else BIRTH`."""
    options: list[Value] = []

    def numbered(value: Value) -> Number:
        if isinstance(value, Pick):
            return arithmetic.select(c.code, value.condition, *map(numbered, (value.yes, value.no)))
        options.append(value)
        return constant(len(options) - 1)

    numbers = []
    for value, edge in zip(values, edges, strict=True):
        with c.code.inside(edge.block):
            numbers.append(numbered(value))
    if not all(map(_is_fixed, options)):
        found = " or ".join(dict.fromkeys(map(describe, values)))
        return Unusable(f"a value may be {found}, by the path taken", "use each on its own path")
    chosen, picked = _phi(c, numbers, edges), options[0]
    for index, option in enumerate(options[1:], 1):
        picked = Pick(arithmetic.compare(c.code, "==", chosen, constant(index)), option, picked)
    return picked


def _is_fixed(value: Value) -> bool:
    if isinstance(value, Method):
        return _is_fixed(value.receiver)
    if isinstance(value, Special):
        return value.is_fixed
    if isinstance(value, Closure):
        return value.frame.left is None and all(is_constant(v) for _, v in value.defaults)
    return isinstance(value, Static) or (isinstance(value, Table) and not value.start)


def _phi(c: Compiler, numbers: list[Number], edges: Sequence[Edge]) -> Number:
    code, kind, first = c.code, common_kind(numbers), numbers[0]
    if first.constant is not None and all(
        repr(n.constant) == repr(first.constant) for n in numbers
    ):
        return arithmetic.cast(code, first, kind)
    converted = []
    for source, edge in zip(numbers, edges, strict=True):
        with code.inside(edge.block):
            converted.append(arithmetic.cast(code, source, kind))
    result, sources = arithmetic.hull(kind, converted), []
    if c.is_strict and not kind.is_float and not kind.is_bool:
        result = replace(result, bits=kind.bits)  # narrow ones only pay in vectors
    for source, edge in zip(converted, edges, strict=True):
        with code.inside(edge.block):
            sources.append(f"[{operand_like(code, source, result)}, {edge.block.label}]")
    result = replace(result, text=code.value(f"phi {held_as(result)} {', '.join(sources)}"))
    anchors = [number.anchor for number in converted if number.anchor]
    if len(anchors) == len(numbers) and len({anchor.axis for anchor in anchors}) == 1:
        delta = _phi(c, [anchor.delta for anchor in anchors], edges)
        return replace(result, anchor=Anchor(anchors[0].axis, delta))
    return result


def either(
    c: Compiler, condition: Number, yes: Callable[[], Value], no: Callable[[], Value]
) -> Value:
    """The value of one of two pieces of code, of which only that one runs."""
    if condition.constant is not None:
        return yes() if condition.constant else no()
    name, otherwise = c.hidden_name(), split(c, condition)
    value = attempt(c, yes, NONE)
    c.frame.variables[name] = value
    done = leave(c)
    join(c, otherwise)
    value = attempt(c, no, NONE)
    c.frame.variables[name] = value
    join(c, done + leave(c))
    if not c.reachable:
        c.end_path()
    if isinstance(value := c.frame.variables.pop(name), Unusable):
        raise NoOneType(value.reason, value.remedy)
    return value


class NoOneType(RuleError):
    """The two ways of an expression give values of different types."""


def on_each(c: Compiler, value: Value, use: Callable[[Value], Value]) -> Value:
    """What comes of using a value, which may be a `Pick`. Unless strictly, of None comes zero."""
    if not isinstance(value, Pick):
        return use(value)
    if c.is_strict:
        ways = [partial(lambda v: on_each(c, c.present(v), use), v) for v in (value.yes, value.no)]
        return either(c, value.condition, *ways)
    yes, no = (None if way == NONE else on_each(c, way, use) for way in (value.yes, value.no))
    blank = missing(yes or no or NONE)
    return choose(c, value.condition, yes or blank, no or blank)


def usable(value: Value) -> Value:
    if isinstance(value, Unusable):
        raise RuleError(value.reason, value.remedy)
    return value


def settled(c: Compiler, value: Value) -> Value:
    """A value with its literals given the types that variables have."""

    def settle(number: Number) -> Number:
        if c.is_strict:
            return checked.normal(c.code, number)
        if number.kind is INT_LITERAL:
            return constant(number.constant, home_of(number, c.usual_int))
        # It is rounded where it is used, so that with a float64 it keeps every digit.
        return constant(number.constant, FLOAT) if number.kind is FLOAT_LITERAL else number

    return map_numbers(settle, value)


def rebound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that code assigns whole."""
    return set().union(*(_stored_in(node)[0] for node in nodes))


def assigned_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that code assigns, whole or in part."""
    return set().union(*(_stored_in(node)[1] for node in nodes))


@lru_cache(4096)
def _stored_in(tree: ast.AST) -> tuple[set[str], set[str]]:
    targets = [n for n in ast.walk(tree) if isinstance(getattr(n, "ctx", None), ast.Store)]
    roots = filter(None, map(copies.root_of, targets))
    return {n.id for n in targets if isinstance(n, ast.Name)}, {root.id for root in roots}


def changed_in(c: Compiler, loop: ast.stmt) -> set[str]:
    """A guess at the variables that a loop changes. One that holds a pointer keeps it."""
    variables = c.frame.variables
    partly = assigned_in([loop]) if not c.is_strict else set()
    return rebound_in([loop]) | {n for n in partly if not isinstance(variables.get(n), Ref)}


def one_pass(c: Compiler, body: Callable[[], None]) -> list[Edge]:
    """Compile a loop's body once, up to where `continue` leads. Gives the paths that break."""
    frame = c.frame
    frame.loops.append(exits := Exits())
    try:
        attempt(c, body, None)
    finally:
        frame.loops.pop()
    join(c, exits.continues + leave(c))
    return exits.breaks


def repeat(
    c: Compiler,
    changing: Iterable[str],
    test: Callable[[], Number],
    body: Callable[[], None],
    advance: Callable[[], None] = lambda: None,
    is_short: bool = False,
) -> list[Edge]:
    """`while test(): body(); advance()`. Gives the paths that break, for the caller to join.

    `changing` is a guess at the variables that the body changes. If more do, or one widens its
    type, the body is compiled again.
    """
    code, finished = c.code, split_on(c, test)
    if not c.reachable:
        join(c, finished)
        return []
    entering, blocks, growths = leave(c)[0], len(code.blocks), Counter[Any]()
    guessed = c.changing | {(c.frame, name) for name in changing}
    wanted = {s: _fresh(c, settled(c, v)) for s, v in entering.variables.items() if s in guessed}
    c.open_loops.append(c.hidden_name())
    try:
        while True:
            code.block = entering.block
            code.jump(code.new_block())
            edges = _conformed(c, Edge(code.block, entering.variables), wanted)
            code.jump(header := code.new_block())
            carried = {slot: _fresh(c, model) for slot, model in wanted.items()}
            c.variables, c.reachable = entering.variables | carried, bool(edges)
            code.jump(top := code.new_block())
            code.jump(code.new_block())
            allocations, repeats = c.allocations, c.repeats
            breaks = one_pass(c, body)
            attempt(c, advance, None)
            last = split_on(c, test)
            if not c.reachable or not _widen(c, wanted, entering.variables, carried, growths):
                break
            code.drop_from(blocks)
        if c.reachable and c.listens and (c.repeats > repeats or not is_short):
            passes.listen_at_times(c)
        keeps_refs = any(map(memory.holds_refs, carried.values()))
        if c.reachable and c.allocations > allocations and not keeps_refs:
            passes.give_back(c, top)
    finally:
        c.open_loops.pop()
    c.repeats += 1
    edges += [ready for edge in leave(c) for ready in _conformed(c, edge, wanted)]
    for edge in edges:
        edge.block.end = f"br label {header.label}"
    for slot, value in carried.items() if edges else ():
        header.lines += _carry(c, value, [(e.block, e.variables[slot]) for e in edges])
    join(c, finished + last)
    return breaks


def _fresh(c: Compiler, model: Value) -> Value:
    def fresh(atom: Number | Ref) -> Value:
        return like(constant(0, INT64) if getattr(atom, "kind", 0) is INT_LITERAL else atom, name())

    name = c.code.new_name
    return map_atoms(fresh, model)


def _widen(
    c: Compiler, wanted: Variables, entering: Variables, carried: Variables, growths: Counter[Any]
) -> bool:
    """Make the models cover what the variables are after a pass. Tells if any had to change."""
    known, frame = entering | carried, c.frame
    own = [name for holder, name in entering if holder is frame]
    notes = copies.notes_about(frame.variables, own) if not c.is_strict else {}
    wider = {(frame, name): note for name, note in notes.items() if (frame, name) not in known}
    late = {s: UNSET for s in c.variables if s not in known and _may_be_unset(c, s)}
    for slot, start in (known | late).items():
        end = c.variables.get(slot, start)
        if end is start or isinstance(start, Unusable) or slot[0].left is not None:
            continue
        model = _model_of(c, slot, [settled(c, entering.get(slot, UNSET)), start, settled(c, end)])
        if slot not in wanted or signature(model) != signature(start):
            wider[slot] = model
            growths[slot] += len([*atoms_in(model)]) > len([*atoms_in(start)])
        if growths[slot] > _MOST_GROWTHS + c.is_strict * _MOST_GROWTHS:
            c.try_memory(*(origin.site for origin in copies.lists_in(end) if origin.site))
            raise RuleError(
                "a list keeps growing in this loop, so its greatest length is not known",
                "append in a loop of constant length, or start with room to spare, as in [0] * 64",
            )
    wanted |= wider
    return bool(wider)


def _carry(c: Compiler, carried: Value, sources: list[tuple[Block, Value]]) -> list[str]:
    """The phi instructions that give a variable its value at the start of each pass."""
    lines = []
    columns = zip(*(atoms_in(value) for _, value in sources), strict=False)
    for model, column in zip(atoms_in(carried), columns, strict=False):
        incoming = []
        for (block, _), atom in zip(sources, column, strict=True):
            with c.code.inside(block):
                incoming.append(f"[{operand_of(c.code, atom, model)}, {block.label}]")
        lines.append(f"{model.text} = phi {held_as(model)} {', '.join(incoming)}")
    return lines


def count_up(
    c: Compiler,
    length: Number | Callable[[], Number],
    changing: Iterable[str],
    body: Callable[[Number], None],
) -> list[Edge]:
    """Run `body` for each index below `length`. Gives the paths that break.

    A length that is a function is a list's, and is read anew for each pass.
    """
    frame, name, most = c.frame, c.hidden_name(), length() if callable(length) else length
    frame.variables[name] = constant(0, arithmetic.promoted(most, constant(0, c.usual_int)))

    def index() -> Number:
        return number(frame.variables[name], "an index")

    def advance() -> None:
        frame.variables[name] = arithmetic.binary(c.code, "+", index(), constant(1))

    def run() -> None:
        # Kept at its full width, so that LLVM still sees a plain counter.
        body(replace(index(), low=0, high=max(0, most.high - 1)))

    def test() -> Number:
        limit = length() if callable(length) else length
        return arithmetic.compare(c.code, "<", replace(index(), low=0), limit)

    is_short = callable(length) or most.high <= _SHORT or is_ours(frame.function)
    breaks = repeat(c, [name, *changing], test, run, advance, is_short)
    for variables in (c.variables, *(edge.variables for edge in breaks)):
        variables.pop((frame, name), None)
    return breaks
