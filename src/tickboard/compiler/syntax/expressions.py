"""Expressions, other than calls."""

import ast
import builtins
import inspect
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

from tickboard.compiler.checking import copies, flow, operators, records, sequences
from tickboard.compiler.checking.context import Compiler, compiles
from tickboard.compiler.checking.helpers import inline
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import on_each
from tickboard.compiler.emitting.values import (
    RAGGED,
    Compound,
    Method,
    Number,
    Static,
    Table,
    Value,
    describe,
    flag,
    is_constant,
    lift,
    new_list,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.library.functions import METHODS
from tickboard.compiler.seam import Special
from tickboard.compiler.syntax.assignment import bind
from tickboard.compiler.types.kinds import OpaqueType, Struct
from tickboard.compiler.types.scalars import INT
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
    return lift(node.value)


@compiles(ast.Name)
def _name(c: Compiler, node: ast.Name) -> Value:
    frame = c.frame.home_of(node.id)
    if node.id in frame.variables:
        copies.note_read(c, frame, node)
        value = flow.usable(frame.variables[node.id])
        return value if frame is c.frame else copies.frozen(value)
    if frame.owns(node.id):
        raise RuleError(f"{node.id} has no value here", f"assign {node.id} first")
    try:
        return lift(c.outer_name(node.id))
    except (KeyError, ValueError):
        known = [*frame.variables, *frame.function.__globals__, *vars(builtins)]
        raise RuleError(unknown_name("name", node.id, known), c.advice.define_first) from None


@compiles(ast.NamedExpr)
def _walrus(c: Compiler, node: ast.NamedExpr) -> Value:
    bind(c, node.target.id, c.evaluate_optional(node.value))
    return c.frame.variables[node.target.id]


def evaluate_all(c: Compiler, nodes: list[ast.expr]) -> list[Value]:
    values = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += sequences.items_of(c, c.evaluate(node.value))
        else:
            values.append(c.evaluate_optional(node))
    return values


@compiles(ast.Tuple, ast.List)
def _tuple(c: Compiler, node: ast.Tuple | ast.List) -> Value:
    items = (records.contents(c, item) for item in evaluate_all(c, node.elts))
    return new_list(items) if isinstance(node, ast.List) else Compound(None, tuple(items))


@compiles(ast.Dict, ast.Set)
def _constant_collection(c: Compiler, node: ast.Dict | ast.Set) -> Value:
    is_dict = isinstance(node, ast.Dict)
    parts = [*node.keys, *node.values] if isinstance(node, ast.Dict) else node.elts
    values = [c.evaluate(part) for part in parts if part]
    known = [v for v in values if isinstance(v, Number | Compound | Static) and is_constant(v)]
    if len(known) < len(parts):
        raise RuleError(
            "a dict or a set in a rule holds only constants",
            "use a tuple, a list, a struct or match for values that vary",
        )
    keys = values[: len(values) // 2] if is_dict else values
    distinct = {_plain(key): key for key in keys}
    if not is_dict:
        return Static(frozenset(distinct.values()))
    entries = zip(keys, values[len(keys) :], strict=True)
    return Static({distinct[_plain(key)]: copies.frozen(entry) for key, entry in entries})


def _plain(key: Any) -> object:
    if isinstance(key, Compound):
        return tuple(map(_plain, key.items))
    return key.constant if isinstance(key, Number) else key


@compiles(ast.BinOp)
def _binary(c: Compiler, node: ast.BinOp) -> Value:
    return operators.binary(
        c, SYMBOLS[type(node.op)], c.evaluate(node.left), c.evaluate(node.right)
    )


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
    return _short_circuit(c, node.op, node.values, as_truth=False)


def _short_circuit(c: Compiler, op: ast.boolop, nodes: list[ast.expr], as_truth: bool) -> Value:
    first = condition(c, nodes[0]) if as_truth else c.evaluate_optional(nodes[0])
    if len(nodes) == 1:
        return first
    is_true, is_and = operators.truth(c, first), isinstance(op, ast.And)
    if is_true.constant == (not is_and):
        c.skip(nodes[1:])
    ways = (lambda: _short_circuit(c, op, nodes[1:], as_truth)), (lambda: first)
    return flow.either(c, is_true, *ways[:: 1 if is_and else -1])


@compiles(ast.IfExp)
def _if_else(c: Compiler, node: ast.IfExp) -> Value:
    test = condition(c, node.test)
    if test.constant is not None:
        c.skip([node.orelse if test.constant else node.body])
    return flow.either(
        c, test, *(partial(c.evaluate_optional, n) for n in (node.body, node.orelse))
    )


@compiles(ast.Compare)
def _comparison(c: Compiler, node: ast.Compare) -> Value:
    def from_link(left: Value, link: int) -> Value:
        operand, symbol = node.comparators[link], SYMBOLS[type(node.ops[link])]
        if isinstance(operand, ast.Set) and symbol.endswith("in"):
            operand = ast.copy_location(ast.Tuple(operand.elts), operand)
        right = c.evaluate_optional(operand)
        holds = operators.compare(c, symbol, left, right)
        if link + 1 == len(node.ops):
            return holds
        return flow.either(c, holds, lambda: from_link(right, link + 1), lambda: flag(False))

    return from_link(c.evaluate_optional(node.left), 0)


@compiles(ast.Subscript)
def _subscript(c: Compiler, node: ast.Subscript) -> Value:
    holder = c.opened(c.evaluate(node.value))
    if isinstance(node.slice, ast.Slice) and not isinstance(holder, Special):
        return _slice(c, holder, node.slice)
    key = c.frame.indexes[node] = c.evaluate(node.slice)
    if isinstance(holder, Special):
        return holder.item(c, key, node.slice).get()
    generic = isinstance(holder, Static) and isinstance(holder.object, type)
    if generic and isinstance(holder, Static) and hasattr(holder.object, "__class_getitem__"):
        return Static(holder.object[getattr(key, "object", None)])
    return sequences.index(c, holder, key)


@compiles(ast.Slice)
def _misplaced_slice(c: Compiler, node: ast.Slice) -> Value:
    raise RuleError("this can't be sliced in a rule", "loop over its items")


def _slice(c: Compiler, holder: Value, node: ast.Slice) -> Value:
    ends = []
    for part in (node.lower, node.upper, node.step):
        end = part and c.evaluate(part)
        known = end.constant if isinstance(end, Number) else None
        if part and (not isinstance(known, int) or (part is node.step and not known)):
            raise RuleError("a slice needs constant ends", "index the items one by one")
        ends.append(known)
    items = sequences.items_of(c, holder)[slice(*ends)]
    is_list = isinstance(holder, Compound) and holder.identities
    return new_list(items) if is_list else Compound(None, tuple(items))


@compiles(ast.Attribute)
def _attribute(c: Compiler, node: ast.Attribute) -> Value:
    return on_each(c.code, c.evaluate(node.value), partial(_attribute_of, c, node.attr))


def _attribute_of(c: Compiler, name: str, holder: Value) -> Value:
    holder = c.opened(holder)
    if isinstance(holder, Record | Compound) and holder.kind not in (None, RAGGED):
        assert holder.kind is not None
        return _member(c, holder, holder.kind, name)
    if isinstance(holder, Special):
        return holder.attribute(c, name)
    if isinstance(holder, Number) and holder.kind.members and name == "value":
        return arithmetic.cast(c.code, holder, INT)
    if isinstance(holder, Number) and holder.kind.members and hasattr(holder.kind.members, name):
        return _class_member(c, holder, holder.kind.members, name)
    if isinstance(holder, Table) and name == "shape":
        return lift(holder.array.shape[holder.depth :])
    is_dict = isinstance(holder, Static) and isinstance(holder.object, dict)
    if (owner := dict if is_dict else type(holder), name) in METHODS:
        return Method(METHODS[owner, name], holder)
    if isinstance(holder, Static):
        return _static_member(c, holder.object, name)
    known = ", ".join(method for holds, method in METHODS if holds is owner)
    raise RuleError(
        f"{describe(holder)} has no {name} that a rule can use",
        f"keep to numbers and structs{known and f', or to its methods {known}'}",
    )


def _member(c: Compiler, holder: Record | Compound, kind: Struct, name: str) -> Value:
    if name not in kind.by_name and hasattr(kind.python, name):
        return _class_member(c, holder, kind.python, name)
    field = records.field_of(kind, name)
    if isinstance(holder, Record):
        return holder.read(c, field)
    return holder.items[kind.fields.index(field)]


def _class_member(c: Compiler, holder: Value, python: type, name: str) -> Value:
    member = c.watch(lambda: inspect.getattr_static(python, name))
    if isinstance(member, property) and isinstance(member.fget, FunctionType):
        return inline(c, member.fget, [holder])
    if name == "_replace":
        return Method(replace, holder)
    if isinstance(member, FunctionType):
        return Method(member, holder)
    return _static_member(c, python, name)


def _static_member(c: Compiler, thing: Any, name: str) -> Value:
    if hasattr(thing, "state_hash") or isinstance(thing, OpaqueType):
        raise RuleError(
            f"a rule can't reach into a {type(thing).__name__} from outside it",
            c.advice.keep_state,
        )
    if name in getattr(getattr(thing, "__kind__", None), "by_name", ()):
        raise RuleError(
            f"{describe(Static(thing))} is a type, so it has no {name} of its own",
            "take it as a parameter of the rule",
        )
    if not hasattr(thing, name):
        public = [known for known in dir(thing) if not known.startswith("_")]
        raise RuleError(
            unknown_name(f"member of {describe(Static(thing))}", name, public), "correct the name"
        )
    return lift(c.watch(lambda: getattr(thing, name)))
