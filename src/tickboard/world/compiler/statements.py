"""Statements."""

import ast
from collections.abc import Callable
from dataclasses import replace

from tickboard.world.compiler import arithmetic, flow, loops, operators, records, sequences
from tickboard.world.compiler.assignment import assign, bind, place
from tickboard.world.compiler.context import Compiler, Edge, compiles
from tickboard.world.compiler.expressions import SYMBOLS, condition
from tickboard.world.compiler.helpers import (
    annotated_kind,
    annotation_of,
    as_annotated,
    refuse_grids,
)
from tickboard.world.compiler.values import (
    NONE,
    Compound,
    GridRef,
    NewGrid,
    Number,
    Value,
    flag,
    lift,
)
from tickboard.world.errors import RuleError


@compiles(ast.Pass)
def _pass(c: Compiler, node: ast.Pass) -> None:
    pass


@compiles(ast.Expr)
def _expression(c: Compiler, node: ast.Expr) -> None:
    if isinstance(c.evaluate(node.value), NewGrid):
        raise RuleError("the new grid goes nowhere", "assign it to a grid field")


@compiles(ast.Assign)
def _assignment(c: Compiler, node: ast.Assign) -> None:
    value = c.evaluate(node.value)
    aliased = isinstance(node.value, ast.Name) or len(node.targets) > 1
    if isinstance(value, Compound) and value.is_list and aliased:
        # Python would share the list; a copy that could be changed would hide that.
        value = replace(value, is_list=False)
        if isinstance(node.value, ast.Name) and node.value.id in c.frame.variables:
            c.frame.variables[node.value.id] = value
    for target in node.targets:
        assign(c, target, value)


@compiles(ast.AnnAssign)
def _declaration(c: Compiler, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name):
        annotation = annotation_of(c, c.frame.function, ast.unparse(node.annotation))
        if kind := annotated_kind(c, annotation):
            c.frame.declared[node.target.id] = kind
    if node.value is not None:
        assign(c, node.target, c.evaluate(node.value))


@compiles(ast.AugAssign)
def _update(c: Compiler, node: ast.AugAssign) -> None:
    target = place(c, node.target)
    target.set(operators.binary(c, SYMBOLS[type(node.op)], target.get(), c.evaluate(node.value)))


@compiles(ast.If)
def _if(c: Compiler, node: ast.If) -> None:
    done: list[Edge] = []
    rest: list[ast.stmt] = [node]
    while len(rest) == 1 and isinstance(branch := rest[0], ast.If) and c.reachable:
        c.frame.line = branch.lineno
        otherwise = flow.split(c, condition(c, branch.test))
        c.execute(branch.body)
        done += flow.leave(c)
        flow.join(c, otherwise)
        rest = branch.orelse
    c.execute(rest)
    flow.join(c, done + flow.leave(c))


@compiles(ast.Match)
def _match(c: Compiler, node: ast.Match) -> None:
    subject, done = c.evaluate(node.subject), []
    for case in node.cases:
        if not c.reachable:
            break
        otherwise = flow.split(c, _matches(c, case.pattern, subject))
        if case.guard is not None and c.reachable:
            otherwise += flow.split(c, condition(c, case.guard))
        c.execute(case.body)
        done += flow.leave(c)
        flow.join(c, otherwise)
    flow.join(c, done + flow.leave(c))


def _matches(c: Compiler, pattern: ast.pattern, subject: Value) -> Number:
    def combined(symbol: str, tests: list[Number]) -> Number:
        result = flag(symbol == "&")
        for test in tests:
            result = arithmetic.binary(c.code, symbol, result, test)
        return result

    match pattern:
        case ast.MatchValue(value=value):
            return operators.compare(c, "==", subject, c.evaluate(value))
        case ast.MatchSingleton(value=single):
            return operators.compare(c, "==", subject, lift(single))
        case ast.MatchOr(patterns=options):
            return combined("|", [_matches(c, option, subject) for option in options])
        case ast.MatchAs(pattern=inner, name=name):
            if name is not None:
                bind(c, name, subject)
            return flag(True) if inner is None else _matches(c, inner, subject)
        case ast.MatchSequence(patterns=parts):
            items = sequences.items_of(c, subject)
            pairs = zip(parts, items, strict=False)
            tests = [_matches(c, part, item) for part, item in pairs]
            return combined("&", [flag(len(items) == len(parts)), *tests])
    raise RuleError("this pattern can't be compiled", "match values or tuples, or use if")


@compiles(ast.Return)
def _return(c: Compiler, node: ast.Return) -> None:
    frame = c.frame
    value = NONE if node.value is None else c.evaluate(node.value)
    refuse_grids(value, "return")
    if frame.caller is None and value != NONE and not c.is_runtime:
        raise RuleError("a rule's result goes nowhere", "store it in a component or a singleton")
    annotation = annotation_of(c, frame.function, frame.function.__annotations__.get("return"))
    frame.variables[flow.RESULT] = as_annotated(c, records.contents(c, value), annotation)
    frame.returns += flow.leave(c)


@compiles(ast.Break)
def _break(c: Compiler, node: ast.Break) -> None:
    c.frame.loops[-1].breaks += flow.leave(c)


@compiles(ast.Continue)
def _continue(c: Compiler, node: ast.Continue) -> None:
    c.frame.loops[-1].continues += flow.leave(c)


def _finish_loop(c: Compiler, node: ast.For | ast.While, breaks: list[Edge]) -> None:
    c.execute(node.orelse)
    flow.join(c, breaks + flow.leave(c))


@compiles(ast.While)
def _while(c: Compiler, node: ast.While) -> None:
    changing = flow.assigned_in([node])
    breaks = flow.repeat(c, changing, lambda: condition(c, node.test), lambda: c.execute(node.body))
    _finish_loop(c, node, breaks)


@compiles(ast.For)
def _for(c: Compiler, node: ast.For) -> None:
    if loops.is_parallel(c, node.iter):
        loops.parallel_loop(c, node)
        _finish_loop(c, node, [])
        return
    items = c.evaluate(node.iter)
    if isinstance(items, GridRef):
        breaks = loops.ordered_loop(c, node, items)
    else:
        breaks = sequences.for_each(c, items, flow.assigned_in([node]), _body(c, node))
    c.frame.spent |= flow.assigned_in([node.target])
    _finish_loop(c, node, breaks)


def _body(c: Compiler, node: ast.For) -> Callable[[Value], None]:
    def run(item: Value) -> None:
        assign(c, node.target, item)
        c.execute(node.body)

    return run
