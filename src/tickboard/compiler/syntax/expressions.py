"""Expressions, other than calls."""

import ast
import builtins
import enum
from functools import lru_cache, partial
from types import UnionType
from typing import Any

from tickboard.compiler.checking import copies, flow, objects, operators, records, sequences
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, DeadEnd, compiles, unsupported
from tickboard.compiler.checking.flow import NoOneType
from tickboard.compiler.checking.frames import is_ours
from tickboard.compiler.checking.models import list_of
from tickboard.compiler.checking.sequences import look_up
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.values import (
    NONE,
    OPTIONAL,
    SLICE,
    TRUTH,
    UNSET,
    Compound,
    Number,
    Static,
    Value,
    flag,
    is_constant,
    kind_is,
    present,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.library import functions, instances
from tickboard.compiler.prelude import lists, tables
from tickboard.compiler.reading.names import kept_lists
from tickboard.compiler.seam import Special
from tickboard.compiler.syntax.assignment import bind, item_of
from tickboard.core.checks import unknown_name

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}


@compiles(ast.Constant)
def _constant(c: Compiler, node: ast.Constant) -> Value:
    return NONE if node.value is None else lifted(c, node.value)


@compiles(ast.Name)
def _name(c: Compiler, node: ast.Name) -> Value:
    frame, name = c.frame.home_of(node.id), node.id
    if name in frame.variables:
        value = objects.assigned(c, flow.usable(frame.variables[name]), UnboundLocalError, name)
        if c.is_strict:
            return value
        copies.note_read(c, frame, node)
        return value if frame is c.frame else copies.frozen(value)
    if frame.owns(name):
        if c.is_strict or is_ours(frame.function):
            objects.assigned(c, UNSET, UnboundLocalError, name)
        raise RuleError(f"{name} has no value here", f"assign {name} first")
    try:
        found = c.outer_name(name)
    except (KeyError, ValueError):
        known = [*frame.variables, *frame.function.__globals__, *vars(builtins)]
        raise RuleError(unknown_name("name", name, known), c.advice.define_first) from None
    return lifted(c, found)


@compiles(ast.NamedExpr)
def _walrus(c: Compiler, node: ast.NamedExpr) -> Value:
    bind(c, node.target.id, c.evaluate_optional(node.value))
    return c.frame.home_of(node.target.id).variables[node.target.id]


def evaluate_all(c: Compiler, nodes: list[ast.expr]) -> list[Value]:
    values = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += sequences.items_of(c, c.evaluate(node.value))
        else:
            values.append(c.evaluate_optional(node))
    return values


@compiles(ast.Tuple, ast.List)
def _sequence(c: Compiler, node: ast.Tuple | ast.List) -> Value:
    items: list[Value] = []
    python, long = list if isinstance(node, ast.List) else tuple, None
    if c.is_strict and node in kept_lists(c.frame.tree):
        c.findings.in_memory.add(c.site)  # as it will most likely be changed
    for part in node.elts:
        is_starred = isinstance(part, ast.Starred)
        value = (
            c.evaluate(part.value) if isinstance(part, ast.Starred) else c.evaluate_optional(part)
        )
        may_be_long = is_starred and (c.is_strict or functions.needs_memory(c, value))
        if may_be_long and long is None and not functions.has_fixed_length(c, value):
            long = list_of(c, c.findings.shape(c.site, python), items, objects.FIRST_ROOM)
        if long is not None:
            with c.within(part):
                c.call(lists.extend if is_starred else list.append, long, value)
        else:
            items += sequences.items_of(c, value) if is_starred else [records.contents(c, value)]
    return long or (objects.listed(c, items) if python is list else Compound(None, tuple(items)))


@compiles(ast.Dict, ast.Set)
def _collection(c: Compiler, node: ast.Dict | ast.Set, is_read_at_once: bool = False) -> Value:
    is_dict = isinstance(node, ast.Dict)
    pairs = list(zip(node.keys, node.values, strict=True)) if isinstance(node, ast.Dict) else []
    parts = [part for pair in pairs for part in pair] if isinstance(node, ast.Dict) else node.elts
    if any(part is None or isinstance(part, ast.Starred) for part in parts):
        raise RuleError("a rule can't unpack into a dict or a set", "make it, and then use update")
    values = [records.contents(c, c.evaluate_optional(part)) for part in parts if part]
    keys, entries = (values[::2], values[1::2]) if is_dict else (values, [])
    fixed = keys if is_read_at_once else values
    is_fixed = all(isinstance(v, Number | Compound | Static) and is_constant(v) for v in fixed)
    may_change = c.is_strict or c.site in c.findings.in_memory
    if is_fixed and (is_read_at_once or not may_change):
        distinct = {_plain(key): key for key in keys}
        table = zip(keys, entries, strict=False)
        found = {distinct[_plain(key)]: copies.frozen(entry) for key, entry in table}
        known = Static(found if is_dict else frozenset(distinct.values()))
        c.written[id(known.object)] = known, c.site
        return known
    made = c.call(dict if is_dict else set)
    if not is_dict and is_fixed and len(keys) > _MOST_ADDED_IN_TURN:
        with c.within("constant"):  # Python makes a frozenset of them, and copies that
            c.call(tables.Set.update, made, c.call(set, Compound(None, tuple(keys))))
        return made
    for entry in zip(keys, entries, strict=True) if is_dict else zip(keys):
        c.call(tables.Dict.__setitem__ if is_dict else tables.Set.add, made, *entry)
    return made


_MOST_ADDED_IN_TURN = 2


def _plain(key: Any) -> object:
    if isinstance(key, Compound):
        return tuple(map(_plain, key.items))
    return key.constant if isinstance(key, Number) else key


def _holder(c: Compiler, node: ast.expr, error: type[Exception] = TypeError) -> Value:
    """What is indexed, or has an attribute read. A dict that is written here needs no memory."""
    if isinstance(node, ast.Dict):
        return _collection(c, node, is_read_at_once=True)
    return c.present(c.evaluate_optional(node), node, error)


@compiles(ast.BinOp)
def _binary(c: Compiler, node: ast.BinOp) -> Value:
    left, right = c.evaluate_optional(node.left), c.evaluate_optional(node.right)
    match node.op, left, right:
        case ast.BitOr(), Static(type() | UnionType() as first), Static(second):
            return Static(first | second)
    left, right = c.present(left, node.left), c.present(right, node.right)
    return operators.binary(c, SYMBOLS[type(node.op)], left, right)


@compiles(ast.UnaryOp)
def _unary(c: Compiler, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return arithmetic.negation(c.code, condition(c, node.operand))
    return operators.unary(c, SYMBOLS[type(node.op)], c.evaluate(node.operand))


def condition(c: Compiler, node: ast.expr) -> Number:
    """Whether an expression is true. The operands of `and` and `or` may differ in type here."""
    if isinstance(node, ast.BoolOp):
        c.reach(node)
        return operators.truth(c, _short_circuit(c, node.op, node.values, as_truth=True))
    return operators.truth(c, c.evaluate_optional(node))


@compiles(ast.BoolOp)
def _and_or(c: Compiler, node: ast.BoolOp) -> Value:
    """If the operands differ in type, as in `stack and stack[-1] > 0`, only its truth is kept."""
    if c.site in c.findings.truths:
        return Compound(TRUTH, (condition(c, node),))
    try:
        return _short_circuit(c, node.op, node.values, as_truth=False)
    except NoOneType:
        if c.is_strict:
            c.findings.add(c.findings.truths, c.site)
        raise


def _short_circuit(c: Compiler, op: ast.boolop, nodes: list[ast.expr], as_truth: bool) -> Value:
    first = condition(c, nodes[0]) if as_truth else c.evaluate_optional(nodes[0])
    if len(nodes) == 1:
        return first
    is_true, is_and = operators.truth(c, first), isinstance(op, ast.And)
    if is_true.constant == (not is_and):
        c.skip(nodes[1:])
    kept = flag(not is_and) if as_truth else first if is_and else present(first)

    def rest() -> Value:
        assume(c, nodes[0], is_and)
        return _short_circuit(c, op, nodes[1:], as_truth)

    ways = rest, (lambda: kept)
    return flow.either(c, is_true, *ways[:: 1 if is_and else -1])


@compiles(ast.IfExp)
def _if_else(c: Compiler, node: ast.IfExp) -> Value:
    test = condition(c, node.test)
    if test.constant is not None:
        c.skip([node.orelse if test.constant else node.body])

    def way(holds: bool) -> Value:
        assume(c, node.test, holds)
        return c.evaluate_optional(node.body if holds else node.orelse)

    return flow.either(c, test, partial(way, True), partial(way, False))


def assume(c: Compiler, test: ast.expr, holds: bool) -> None:
    """On a path where a test has shown that a variable is not None, it has its value alone."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            assume(c, inner, not holds)
        case ast.BoolOp(op, parts) if isinstance(op, ast.And) == holds:
            for part in parts:
                assume(c, part, holds)
        case ast.Compare(ast.Name() as name, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            assume(c, name, holds == isinstance(op, ast.IsNot))
        case ast.Name(name) if holds and c.reachable and (c.is_strict or is_ours(c.frame.function)):
            if kind_is(value := c.frame.variables.get(name, NONE), OPTIONAL):
                c.frame.variables[name] = present(value)


@compiles(ast.Compare)
def _comparison(c: Compiler, node: ast.Compare) -> Value:
    def from_link(left: Value, link: int) -> Value:
        operand, symbol = node.comparators[link], SYMBOLS[type(node.ops[link])]
        if isinstance(operand, ast.Set | ast.List) and symbol.endswith("in"):
            operand = _as_tuple(operand)
        right = c.evaluate_optional(operand)
        if found := operators.elementwise(c, symbol, left, right):
            return found
        holds = operators.compare(c, symbol, left, right)
        if link + 1 == len(node.ops):
            return holds
        return flow.either(c, holds, lambda: from_link(right, link + 1), lambda: flag(False))

    return from_link(c.evaluate_optional(node.left), 0)


@lru_cache(4096)
def _as_tuple(node: ast.Set | ast.List) -> ast.Tuple:
    return ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)


@compiles(ast.Subscript)
def _subscript(c: Compiler, node: ast.Subscript) -> Value:
    holder = c.opened(_holder(c, node.value))
    key = c.frame.indexes[node] = c.evaluate_optional(node.slice)
    if isinstance(holder, Special):
        return holder.item(c, c.present(key, node.slice), node.slice).get()
    if isinstance(holder, Static) and isinstance(holder.object, enum.EnumType):
        return look_up(c, dict(holder.object.__members__), key, None)
    generic = isinstance(holder, Static) and isinstance(holder.object, type)
    if generic and isinstance(holder, Static) and hasattr(holder.object, "__class_getitem__"):
        return Static(holder.object[getattr(key, "object", None)])
    return item_of(c, holder, key)


@compiles(ast.Slice)
def _slice(c: Compiler, node: ast.Slice) -> Value:
    parts = node.lower, node.upper, node.step
    return Compound(SLICE, tuple(c.evaluate_optional(part) if part else NONE for part in parts))


@compiles(ast.Attribute)
def _attribute(c: Compiler, node: ast.Attribute) -> Value:
    return instances.attribute(c, _holder(c, node.value, AttributeError), node.attr)


@compiles(ast.Yield, ast.YieldFrom)
def _yield(c: Compiler, node: ast.Yield | ast.YieldFrom) -> Value:
    on_yield = c.frame.on_yield
    if on_yield is None:
        unsupported(c, node)
    if isinstance(node, ast.Yield):
        on_yield(records.contents(c, c.evaluate_optional(node.value)) if node.value else NONE)
    else:
        breaks = sequences.for_each(c, c.evaluate(node.value), (), on_yield)
        flow.join(c, breaks + flow.leave(c))
    if not c.reachable:
        raise DeadEnd
    return NONE
