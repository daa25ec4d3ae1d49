"""Comprehensions, and the functions that fold a sequence into one value."""

import ast
from collections.abc import Callable
from typing import Any

from tickboard.compiler.checking import copies, flow, operators, sequences
from tickboard.compiler.checking.context import Compiler, compiles
from tickboard.compiler.checking.generators import Lazy
from tickboard.compiler.checking.models import choose
from tickboard.compiler.checking.records import contents
from tickboard.compiler.emitting.values import (
    NONE,
    Closure,
    Compound,
    Ref,
    Series,
    Value,
    constant,
    flag,
    is_reference,
    new_list,
    present,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.library import functions
from tickboard.compiler.prelude import equivalents, lists
from tickboard.compiler.seam import Special
from tickboard.compiler.syntax.assignment import assign
from tickboard.compiler.syntax.closures import generator_of
from tickboard.compiler.syntax.expressions import condition

Comprehension = ast.ListComp | ast.GeneratorExp
FOLDS: tuple[Any, ...] = (sum, any, all, min, max, next)


def _scoped(c: Compiler, node: Comprehension, run: Callable[[], None]) -> None:
    """A comprehension's variables are its own, and hide any others of the same names."""
    frame, names = c.frame, flow.assigned_in(clause.target for clause in node.generators)
    hidden = {name: frame.variables[name] for name in names if name in frame.variables}
    hidden |= copies.notes_about(frame.variables, frame.variables)
    fixed, declared = frame.fixed, frame.declared
    frame.fixed = {name: why for name, why in fixed.items() if name not in names}
    frame.declared = {name: kind for name, kind in declared.items() if name not in names}
    try:
        run()
    finally:
        frame.fixed, frame.declared = fixed, declared
    frame.variables.become({n: v for n, v in frame.variables.items() if n not in names} | hidden)


def _each_item(
    c: Compiler,
    node: Comprehension,
    each: Callable[[Value, Callable[[Value], None]], object],
    take: Callable[[], None],
) -> None:
    """Run `take` wherever a comprehension has an item. `each` loops over one clause's sequence."""

    def run_clause(depth: int) -> None:
        clause = node.generators[depth]

        def body(item: Value) -> None:
            assign(c, clause.target, item)
            for test in clause.ifs:
                if c.reachable:
                    c.frame.loops[-1].continues += flow.split(c, condition(c, test))
            if c.reachable:
                take() if depth + 1 == len(node.generators) else run_clause(depth + 1)

        each(c.evaluate(clause.iter), body)

    _scoped(c, node, lambda: run_clause(0))


@compiles(ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
def _comprehension(c: Compiler, node: ast.expr) -> Value:
    if isinstance(node, Comprehension) and not is_lazy(c):
        return _in_registers(c, node)
    items, source = generator_of(c, node)
    if isinstance(node, ast.ListComp):
        return c.call(lists.comprehended, items, source)
    return items if type(node) is ast.GeneratorExp else c.call(_MAKERS[type(node)], items)


_MAKERS: dict[type, type] = {ast.SetComp: set, ast.DictComp: dict}


def is_lazy(c: Compiler) -> bool:
    """Whether a comprehension here is a generator, rather than written out item by item."""
    is_prelude = c.frame.function.__globals__.get("__package__") == lists.__package__
    is_general = is_prelude and c.frame.function.__globals__ is not vars(equivalents)
    return c.is_strict or is_general or c.site in c.findings.in_memory


def _in_registers(c: Compiler, node: Comprehension) -> Value:
    name, site = c.hidden_name(), c.site
    is_list = isinstance(node, ast.ListComp)
    c.frame.variables[name] = new_list((), site) if is_list else Compound(None, ())

    def each(items: Value, body: Callable[[Value], None]) -> None:
        is_long = isinstance(items, Series) and items.length.high > sequences.LONGEST_UNPACKED
        is_long |= isinstance(items, Special) and items.is_long
        if is_long or isinstance(items, Ref | Lazy) or is_reference(items):
            c.move_to_memory(site)
        sequences.unroll(c, items, body)

    def take() -> None:
        item = contents(c, c.evaluate_optional(node.elt))
        if isinstance(item, Closure) and _free_names(item) & flow.rebound_in(node.generators):
            raise RuleError(
                "the lambda would outlive the comprehension's variable that it uses",
                "give it the value as a default, as in lambda x, k=k: x * k",
            )
        so_far = flow.usable(c.frame.variables[name])
        assert isinstance(so_far, Compound)
        c.frame.variables[name] = sequences.appended(c, so_far, item)

    _each_item(c, node, each, take)
    return flow.usable(c.frame.variables.pop(name))


def _free_names(closure: Closure) -> set[str]:
    nodes = list(ast.walk(closure.tree))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return {node.id for node in nodes if isinstance(node, ast.Name)} - parameters


def fold(c: Compiler, function: Any, source: ast.expr, start: Value | None, key: Value) -> Value:
    """`sum`, `any`, `all`, `min`, `max` or `next` of a sequence or a comprehension, as a loop.

    `start` is the start of a sum, or what the last three give for no items.
    """
    total = c.hidden_name()
    picks = function in (min, max, next)
    empty = NONE if picks else start or constant(0) if function is sum else flag(function is all)
    c.frame.variables[total] = empty

    def take(item: Callable[[], Value]) -> None:
        so_far = flow.usable(c.frame.variables[total])
        if function is sum:
            result = operators.binary(c, "+", so_far, item())
        elif picks:
            result = _better(c, function, so_far, item, key)
        else:
            ways = (lambda: so_far), (lambda: operators.truth(c, item()))
            order = 1 if function is any else -1
            result = flow.either(c, operators.truth(c, so_far), *ways[::order])
        c.frame.variables[total] = result

    def each(items: Value, body: Callable[[Value], None]) -> None:
        sequences.for_each(c, items, [total], body)

    if isinstance(source, Comprehension):
        _each_item(c, source, each, lambda: take(lambda: contents(c, c.evaluate(source.elt))))
    else:
        each(c.evaluate(source), lambda item: take(lambda: present(item)))
    found = flow.usable(c.frame.variables.pop(total))
    if not picks:
        return found
    if found == NONE:
        return start or constant(0)
    best = sequences.items_of(c, present(found))[0]
    return choose(c, operators.truth(c, found), best, start) if start else best


def _better(
    c: Compiler, function: Any, so_far: Value, item: Callable[[], Value], key: Value
) -> Value:
    """The item that is picked so far, if there is any, in a tuple with its rank."""
    any_yet = operators.truth(c, so_far)
    if function is next:
        return flow.either(c, any_yet, lambda: present(so_far), lambda: Compound(None, (item(),)))
    new, symbol = item(), "<" if function is min else ">"
    entry = Compound(None, (new,) if key == NONE else (new, functions.rank_of(c, key, new)))
    if so_far == NONE:
        return entry
    old = sequences.items_of(c, present(so_far))
    if key == NONE:
        best: Value = Compound(None, (functions.extreme(symbol, c, old[0], new),))
    else:
        wins = operators.compare(c, symbol, entry.items[1], old[1])
        best = choose(c, wins, entry, present(so_far))
    return choose(c, any_yet, best, entry)
