"""Comprehensions, and the functions that fold a sequence into one value."""

import ast
from collections.abc import Callable
from typing import Any

from tickboard.world.compiler import flow, library, loops, operators, sequences
from tickboard.world.compiler.assignment import assign
from tickboard.world.compiler.context import Compiler, compiles
from tickboard.world.compiler.conversions import choose
from tickboard.world.compiler.expressions import condition
from tickboard.world.compiler.values import Compound, GridRef, Value, constant, flag
from tickboard.world.errors import RuleError

Comprehension = ast.ListComp | ast.GeneratorExp
FOLDS: tuple[Any, ...] = (sum, any, all, min, max)


def _scoped(c: Compiler, node: Comprehension, run: Callable[[], None]) -> None:
    """A comprehension's variables are its own, and hide any others of the same names."""
    frame, names = c.frame, flow.assigned_in(clause.target for clause in node.generators)
    hidden = {name: frame.variables[name] for name in names if name in frame.variables}
    fixed, declared = frame.fixed, frame.declared
    frame.fixed = {name: why for name, why in fixed.items() if name not in names}
    frame.declared = {name: kind for name, kind in declared.items() if name not in names}
    try:
        run()
    finally:
        frame.fixed, frame.declared = fixed, declared
    frame.variables = {n: v for n, v in frame.variables.items() if n not in names} | hidden


@compiles(ast.ListComp, ast.GeneratorExp)
def _collect(c: Compiler, node: Comprehension) -> Value:
    items: list[Value] = []

    def run(depth: int = 0) -> None:
        if depth == len(node.generators):
            items.append(c.evaluate(node.elt))
            return
        clause = node.generators[depth]
        for item in sequences.items_of(c, c.evaluate(clause.iter)):
            assign(c, clause.target, item)
            tests = [condition(c, test).constant for test in clause.ifs]
            if None in tests:
                raise RuleError(
                    "a list's length must be known while compiling, so its filter must be constant",
                    "put the comprehension straight into sum, any, all, min or max",
                )
            if all(tests):
                run(depth + 1)

    _scoped(c, node, run)
    return Compound(None, tuple(items), isinstance(node, ast.ListComp))


def fold(c: Compiler, function: Any, source: ast.expr, start: Value | None) -> Value:
    """`sum`, `any`, `all`, `min` or `max` of a sequence or a comprehension, as a loop.

    `start` is the start of a sum, or what `min` and `max` give for no items.
    """
    total, seen = c.hidden_name(), c.hidden_name()
    empty = flag(function is all) if function in (any, all) else start or constant(0)
    c.frame.variables |= {total: empty, seen: flag(False)}

    def take(item: Callable[[], Value]) -> None:
        so_far = flow.usable(c.frame.variables[total])
        if function is sum:
            result = operators.binary(c, "+", so_far, item())
        elif function in (any, all):
            ways = (lambda: so_far), (lambda: operators.truth(c, item()))
            order = 1 if function is any else -1
            result = flow.either(c, operators.truth(c, so_far), *ways[::order])
        else:
            result, any_yet = item(), operators.truth(c, c.frame.variables[seen])
            if any_yet.constant != 0:
                best = library.extreme("<" if function is min else ">", c, so_far, result)
                result = choose(c.code, any_yet, best, result)
        c.frame.variables |= {total: result, seen: flag(True)}

    def each(items: Value, body: Callable[[Value], None]) -> None:
        run = loops.in_order if isinstance(items, GridRef) else sequences.for_each
        run(c, items, [total, seen], body)  # type: ignore[arg-type]

    def run_clause(node: Comprehension, depth: int) -> None:
        if depth == len(node.generators):
            take(lambda: c.evaluate(node.elt))
            return

        def body(item: Value) -> None:
            assign(c, node.generators[depth].target, item)
            for test in node.generators[depth].ifs:
                if c.reachable:
                    c.frame.loops[-1].continues += flow.split(c, condition(c, test))
            if c.reachable:
                run_clause(node, depth + 1)

        each(c.evaluate(node.generators[depth].iter), body)

    if isinstance(source, Comprehension):
        _scoped(c, source, lambda: run_clause(source, 0))
    else:
        each(c.evaluate(source), lambda item: take(lambda: item))
    del c.frame.variables[seen]
    return flow.usable(c.frame.variables.pop(total))
