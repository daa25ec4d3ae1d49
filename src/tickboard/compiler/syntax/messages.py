"""`assert` and `raise`, with the values that their messages show."""

import ast
from contextlib import suppress

from tickboard.compiler.checking import flow, records, symbols
from tickboard.compiler.checking.context import Compiler, compiles, literal
from tickboard.compiler.emitting.conversions import number
from tickboard.compiler.emitting.values import (
    OPTIONAL,
    RAGGED,
    Compound,
    Number,
    Static,
    Value,
    describe,
    flag,
    kind_is,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.faults import Shower, unless_none
from tickboard.compiler.syntax.expressions import condition

_SPECIFIERS = {-1: "", **{ord(letter): f"!{letter}" for letter in "sra"}}
Shown = list[tuple[Number, Shower]]


@compiles(ast.Assert)
def _assert(c: Compiler, node: ast.Assert) -> None:
    if not __debug__:
        return
    failing = flow.split(c, condition(c, node.test))

    def fail() -> None:
        said, values = message(c, node.msg) if node.msg else (literal(ast.unparse(node.test)), [])
        c.require(flag(False), AssertionError, f"the assertion failed: {said}", *values)

    passing = flow.leave(c)
    flow.join(c, failing)
    flow.attempt(c, fail, None)
    flow.join(c, passing)


@compiles(ast.Raise)
def _raise(c: Compiler, node: ast.Raise) -> None:
    call = node.exc if isinstance(node.exc, ast.Call) else None
    raised = node.exc and c.evaluate(call.func if call else node.exc)
    error = raised.object if isinstance(raised, Static) else None
    if not isinstance(error, type) or not issubclass(error, BaseException):
        raise RuleError("raise must name the error's class", 'write: raise ValueError("why")')
    parts = [message(c, argument) for argument in call.args] if call else []
    said = ", ".join(text for text, _ in parts) or error.__name__
    c.require(flag(False), error, said, *(value for _, found in parts for value in found))


def message(
    c: Compiler, node: ast.expr, form: str = "", shows_all: bool = False
) -> tuple[str, Shown]:
    """A template for an expression, and the values for its gaps. A failure's go in the heap."""
    if isinstance(node, ast.JoinedStr):
        parts = [message(c, part, "", shows_all) for part in node.values]
        return "".join(text for text, _ in parts), [value for _, shown in parts for value in shown]
    if isinstance(node, ast.FormattedValue):
        specifier = message(c, node.format_spec)[0] if node.format_spec else ""
        form = _SPECIFIERS[node.conversion] + (specifier and f":{specifier}")
        return message(c, node.value, form, shows_all)
    if isinstance(node, ast.Constant) or c.has_heap or shows_all:
        with suppress(RuleError):  # a message is not worth refusing a rule for
            return shown(c, c.evaluate_optional(node), form)
    return literal(f"{{{ast.unparse(node)}}}"), []


def shown(c: Compiler, value: Value, form: str = "") -> tuple[str, Shown]:
    value = records.copy_of(c, value)
    if isinstance(value, Static):
        return literal(f"{{{form}}}".format(value.object)), []
    if isinstance(value, Number):
        return f"{{{form}}}", [(value, symbols.shower(c, value.kind))]
    if kind_is(value, OPTIONAL) and isinstance(inner := value.items[1], Number):
        there = number(value.items[0], "a flag")
        return f"{{{form}}}", [(there, unless_none), (inner, symbols.shower(c, inner.kind))]
    if isinstance(value, Compound) and value.kind not in (OPTIONAL, RAGGED):
        parts = [shown(c, item, "!r") for item in value.items]
        texts, values = [text for text, _ in parts], [v for _, found in parts for v in found]
        if value.kind is None:
            ends = "[]" if value.identities else "()"
            return f"{ends[0]}{', '.join(texts)}{ends[1]}", values
        if not value.kind.is_vector:
            texts = [f"{name}={text}" for name, text in zip(value.kind.by_name, texts, strict=True)]
        return f"{value.kind.name}({', '.join(texts)})", values
    raise RuleError(f"{describe(value)} can't be shown", "show its parts one by one")
