"""Statements."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tickboard.compiler.checking import copies, flow, operators, records, sequences
from tickboard.compiler.checking.context import Compiler, compiles
from tickboard.compiler.checking.frames import Edge
from tickboard.compiler.checking.helpers import annotated_kind, annotation_of, as_annotated
from tickboard.compiler.checking.invoking import inline
from tickboard.compiler.checking.objects import own_method
from tickboard.compiler.checking.operators import METHOD_NAMES
from tickboard.compiler.emitting.values import (
    NONE,
    Compound,
    Ref,
    Value,
    check_use,
    present,
    python_type,
    share,
)
from tickboard.compiler.library import functions, instances
from tickboard.compiler.prelude import arrays, lists
from tickboard.compiler.seam import Special, Use
from tickboard.compiler.syntax import following, messages, patterns
from tickboard.compiler.syntax.assignment import assign, bind, changeable, place
from tickboard.compiler.syntax.expressions import SYMBOLS, assume, condition

_REGISTERED = (messages,)  # importing it has told the compiler of its statements


@compiles(ast.Pass, ast.Nonlocal)
def _pass(c: Compiler, node: ast.stmt) -> None:
    pass


@compiles(ast.Expr)
def _expression(c: Compiler, node: ast.Expr) -> None:
    changed, result = c.copies_changed, present(c.evaluate_optional(node.value))
    if isinstance(result, Special):
        result.check(Use.DROP)
    is_struct = isinstance(result, Compound) and result.kind and not result.kind.is_handle
    if is_struct and c.copies_changed > changed:
        problem = "the call changes a copy, and its result is dropped; store it, or use Mut[...]"
        c.effects.warnings.append((problem, c.frame.function.__code__.co_filename, node.lineno))


@compiles(ast.Assign)
def _assignment(c: Compiler, node: ast.Assign) -> None:
    value = c.evaluate_optional(node.value)
    if len(node.targets) > 1:
        share(value)
    for target in node.targets:
        assign(c, target, value)


@compiles(ast.AnnAssign)
def _declaration(c: Compiler, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name):
        annotation = annotation_of(c, c.frame.function, ast.unparse(node.annotation))
        if kind := annotated_kind(c, annotation):
            c.frame.declared[node.target.id] = kind
    if node.value is not None:
        assign(c, node.target, c.evaluate_optional(node.value))


@compiles(ast.AugAssign)
def _update(c: Compiler, node: ast.AugAssign) -> None:
    target = place(c, node.target)
    symbol, old = SYMBOLS[type(node.op)], c.present(target.get(), node.target)
    given = c.evaluate(node.value)
    if _update_in_place(c, symbol, old, given):
        return
    new = operators.binary(c, symbol, old, given)
    if isinstance(old, Compound) and isinstance(new, Compound) and new.identities:
        same_list = changeable(c, old, ast.unparse(node.target))  # which Python changes in place
        new = replace(same_list, kind=new.kind, items=new.items)
        if isinstance(node.target, ast.Name):
            bind(c, node.target.id, new, in_place=True)
            return
    if isinstance(node.target, ast.Name):
        copies.note_read(c, c.frame, node.target)
    target.set(new)
    copies.note_change(c, node.target)


def _update_in_place(c: Compiler, symbol: str, old: Value, given: Value) -> bool:
    """Change a list, a set or an array where it lies, if that is what it is."""
    is_list = python_type(old) is list and symbol in ("+", "*")
    if is_list and (c.is_strict or functions.needs_memory(c, old, given)):
        c.call(lists.extend if symbol == "+" else lists.repeat, instances.changing(c, old), given)
    elif python_type(old) is arrays.Array:
        c.call(arrays.Array.fill, old, operators.binary(c, symbol, old, given))
    elif isinstance(old, Ref) and (method := own_method(old, f"__i{METHOD_NAMES[symbol]}__")):
        inline(c, method, [old, given])
    else:
        return False
    return True


@compiles(ast.If)
def _if(c: Compiler, node: ast.If) -> None:
    done: list[Edge] = []
    rest: list[ast.stmt] = [node]
    while len(rest) == 1 and isinstance(branch := rest[0], ast.If) and c.reachable:
        c.frame.line = branch.lineno
        c.reach(branch)
        otherwise = flow.split_on(c, partial(condition, c, branch.test))
        assume(c, branch.test, True)
        c.execute(branch.body)
        done += flow.leave(c)
        flow.join(c, otherwise)
        assume(c, branch.test, False)
        rest = branch.orelse
    c.execute(rest)
    c.forget_dead(node, is_done=True)
    flow.join(c, done + flow.leave(c))


@compiles(ast.Match)
def _match(c: Compiler, node: ast.Match) -> None:
    subject, done = c.evaluate_optional(node.subject), []
    for case in node.cases:
        otherwise = []
        if c.reachable:
            matches, captured = patterns.match(c, case.pattern, subject)
            otherwise = flow.split(c, matches)
            for name, value in captured.items() if c.reachable else ():
                bind(c, name, value)
        if case.guard is not None and c.reachable:
            otherwise += flow.split_on(c, partial(condition, c, case.guard))
        c.execute(case.body)
        done += flow.leave(c)
        flow.join(c, otherwise)
    flow.join(c, done + flow.leave(c))


@compiles(ast.Return)
def _return(c: Compiler, node: ast.Return) -> None:
    frame = c.frame
    value = NONE if node.value is None else c.evaluate_optional(node.value)
    check_use(value, Use.RETURN)
    if frame.caller is None:
        c.check_result(value)
    value = records.contents(c, value)
    if not c.is_strict:
        written = frame.function.__annotations__.get("return")
        value = as_annotated(c, value, annotation_of(c, frame.function, written))
    frame.variables[flow.RESULT] = value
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
    changing = flow.changed_in(c, node)
    breaks = flow.repeat(c, changing, lambda: condition(c, node.test), lambda: c.execute(node.body))
    c.skip(node.body)  # in case it has no passes
    _finish_loop(c, node, breaks)


@compiles(ast.For)
def _for(c: Compiler, node: ast.For) -> None:
    if c.own_loop(node):
        _finish_loop(c, node, [])
        return
    items, check_lengths = following.items_for(c, node)
    if not isinstance(items, Special) or (breaks := items.loop(c, node)) is None:
        if following.grows_a_list(c, node) and _has_few_items(c, items):
            breaks = sequences.unroll(c, items, _body(c, node))
        else:
            breaks = sequences.for_each(c, items, flow.changed_in(c, node), _body(c, node))
        check_lengths()
        c.skip(node.body)
    c.frame.spent |= flow.assigned_in([node.target])
    _finish_loop(c, node, breaks)


def _has_few_items(c: Compiler, items: Value) -> bool:
    if c.is_strict or isinstance(items, Ref | Special):
        return False
    return 0 < (sequences.series_of(c, items).length.constant or 0) <= sequences.LONGEST_UNPACKED


def _body(c: Compiler, node: ast.For) -> Callable[[Value], None]:
    def run(item: Value) -> None:
        assign(c, node.target, item)
        c.execute(node.body)

    return run
