"""Lambdas, and functions and generators that are defined within a rule."""

import __future__

import ast
import copy
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from tickboard.compiler.checking.context import Compiler, compiles
from tickboard.compiler.emitting.values import Closure, Static, Value
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.names import free_names
from tickboard.compiler.reading.source import set_definition
from tickboard.compiler.syntax.assignment import bind

_SOURCE = "_source_"


@compiles(ast.Lambda)
def _closure(c: Compiler, node: ast.Lambda | ast.FunctionDef) -> Value:
    given, frame = node.args, c.frame
    positional = [*given.posonlyargs, *given.args]
    defaults = [
        *zip(positional[len(positional) - len(given.defaults) :], given.defaults, strict=True),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    values = tuple((name.arg, c.evaluate_optional(value)) for name, value in defaults if value)
    closure = Closure(node, frame, values)
    homes = [(frame.home_of(name), name) for name in free_names(node)]
    is_open = any(h.owns(n) or n in h.function.__code__.co_freevars for h, n in homes)
    # One that needs nothing from here is a constant, which an object can hold.
    return closure if values or is_open else Static(function_of(closure))


@compiles(ast.FunctionDef)
def _definition(c: Compiler, node: ast.FunctionDef) -> None:
    if node.decorator_list:
        raise RuleError("a rule can't apply a decorator", "move it to the top level of the file")
    bind(c, node.name, _closure(c, node))


def function_of(closure: Closure) -> FunctionType:
    """A function that stands for a closure, to be compiled like any helper but never run."""
    outer, defaults = closure.frame.function, dict(closure.defaults)
    if not defaults:
        return _plain_function(closure.tree, outer)
    function, given = _stub(closure.tree, outer), closure.tree.args
    positional = [name.arg for name in (*given.posonlyargs, *given.args)]
    function.__defaults__ = tuple(defaults[name] for name in positional if name in defaults)
    function.__kwdefaults__ = defaults
    return function


def _stub(tree: ast.Lambda | ast.FunctionDef, outer: FunctionType) -> FunctionType:
    bare = ast.parse("def stub(): pass")
    (header,) = (node for node in bare.body if isinstance(node, ast.FunctionDef))
    header.args = copy.copy(tree.args)
    header.args.defaults, header.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    module = compile(bare, outer.__code__.co_filename, "exec", __future__.annotations.compiler_flag)
    (code,) = (c for c in module.co_consts if isinstance(c, CodeType) and c.co_name == "stub")
    name = getattr(tree, "name", "<lambda>")
    code = code.replace(co_name=name, co_firstlineno=tree.lineno)
    function = FunctionType(code, outer.__globals__)
    notes = {node.arg: node.annotation for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
    notes["return"] = getattr(tree, "returns", None)
    function.__annotations__ = {name: ast.unparse(note) for name, note in notes.items() if note}
    set_definition(function, tree)
    return function


_plain_function = lru_cache(4096)(_stub)


def generator_of(c: Compiler, node: Any) -> tuple[Value, Value]:
    """A comprehension as a generator, and what its first loop goes through."""
    source = c.evaluate(node.generators[0].iter)
    return c.call(Closure(_as_definition(node), c.frame, ()), source), source


@lru_cache(4096)
def _as_definition(node: Any) -> ast.FunctionDef:
    is_dict = isinstance(node, ast.DictComp)
    item = ast.Tuple([node.key, node.value], ast.Load()) if is_dict else node.elt
    body: ast.stmt = ast.Expr(ast.Yield(item))
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = ast.If(test, [body], [])
        source = ast.Name(_SOURCE, ast.Load()) if clause is node.generators[0] else clause.iter
        body = ast.For(clause.target, source, [body], [], None)
    (tree,) = (n for n in ast.parse(f"def f({_SOURCE}): pass").body if type(n) is ast.FunctionDef)
    outer = [inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)]
    tree.name, tree.body = "<comprehension>", [ast.Nonlocal(outer), body]
    return ast.fix_missing_locations(ast.copy_location(tree, node))
