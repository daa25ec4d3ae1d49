"""Loops through which a list changes. As in Python, each pass sees what the earlier ones did."""

import ast
from collections.abc import Callable
from dataclasses import replace

from tickboard.compiler.checking import copies, flow, sequences
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting.values import NONE, Compound, Static, Value, sites_of
from tickboard.compiler.errors import RuleError
from tickboard.compiler.syntax import calls
from tickboard.compiler.syntax.assignment import place

_LAZY = ("enumerate", "zip", "reversed")


def items_for(c: Compiler, loop: ast.For) -> tuple[Value, Callable[[], None]]:
    """What a loop goes through, and a check for afterwards that no list in it has grown."""
    if c.is_strict:
        return c.evaluate(loop.iter), lambda: None
    rebound, followed = flow.rebound_in([loop]), []

    def follow(node: ast.expr) -> Value:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _LAZY:
            plain = all(k.arg for k in node.keywords) and ast.Starred not in map(type, node.args)
            if plain and isinstance(callee := c.evaluate(node.func), Static):
                arguments = list(map(follow, node.args))
                named = {str(keyword.arg): c.evaluate(keyword.value) for keyword in node.keywords}
                return calls.call(c, callee, arguments, named)
        value, root = c.evaluate(node), copies.variable_holding(node)
        if not isinstance(value, Compound) or not copies.lists_in(value):
            return value
        if value.is_list and root and root.id not in rebound:
            now = place(c, node, again=True).get
        else:  # the loop holds a copy, which a change would outdate
            name = f"for{c.hidden_name()}"
            copies.rebound(c.frame, name, value)
            c.frame.variables[name] = value
            now = place(c, ast.Name(name, ast.Load())).get
        series = sequences.series_of(c, value)
        followed.append((node, now, series.length.high))
        return replace(series, item=lambda index: sequences.series_of(c, now()).item(index))

    def check_lengths() -> None:
        for node, now, longest in followed if c.reachable else ():
            if sequences.series_of(c, now()).length.high > longest:
                c.try_memory(*sites_of(now()))
                raise RuleError(
                    f"{ast.unparse(node)} grows while this loop goes through it",
                    "start with all the room that it needs, as in [0] * 64, and use while",
                )

    return follow(loop.iter), check_lengths


def grows_a_list(c: Compiler, loop: ast.For) -> bool:
    """Whether a list from before the loop is added to, for which each pass is written out."""
    nodes = list(ast.walk(loop))
    grown = [n.target for n in nodes if isinstance(n, ast.AugAssign)]
    grown = [target for target in grown if isinstance(target, ast.Name)]
    methods = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr in ("append", "extend")]
    names = {root.id for root in map(copies.root_of, [*grown, *methods]) if root}
    names -= flow.rebound_in(node for node in nodes if isinstance(node, ast.Assign))
    return any(copies.lists_in(c.frame.variables.get(name, NONE)) for name in names)
