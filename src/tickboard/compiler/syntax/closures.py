"""Lambdas and functions that are defined within a rule."""

import __future__

import ast
import copy
from types import CodeType, FunctionType

from tickboard.compiler.checking.context import Compiler, compiles
from tickboard.compiler.emitting.values import Closure, Value
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import set_definition
from tickboard.compiler.syntax.assignment import bind


@compiles(ast.Lambda)
def _closure(c: Compiler, node: ast.Lambda | ast.FunctionDef) -> Value:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Nonlocal):
            c.evaluate(inner)  # which refuses it
    given = node.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [
        *zip(positional[len(positional) - len(given.defaults) :], given.defaults, strict=True),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    values = tuple((name.arg, c.evaluate_optional(value)) for name, value in defaults if value)
    return Closure(node, c.frame, values)


@compiles(ast.FunctionDef)
def _definition(c: Compiler, node: ast.FunctionDef) -> None:
    if node.decorator_list:
        raise RuleError("a rule can't apply a decorator", "move it to the top level of the file")
    bind(c, node.name, _closure(c, node))


def function_of(closure: Closure) -> FunctionType:
    """A function that stands for a closure, to be compiled like any helper but never run."""
    tree, outer, defaults = closure.tree, closure.frame.function, dict(closure.defaults)
    bare = copy.copy(tree)
    bare.args = copy.copy(tree.args)
    bare.args.defaults, bare.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    statement = bare if isinstance(bare, ast.stmt) else ast.copy_location(ast.Expr(bare), bare)
    postponed = __future__.annotations.compiler_flag
    module = compile(ast.Module([statement], []), outer.__code__.co_filename, "exec", postponed)
    codes = {code.co_name: code for code in module.co_consts if isinstance(code, CodeType)}
    function = FunctionType(codes[getattr(tree, "name", "<lambda>")], outer.__globals__)
    positional = [name.arg for name in (*tree.args.posonlyargs, *tree.args.args)]
    function.__defaults__ = tuple(defaults[name] for name in positional if name in defaults)
    function.__kwdefaults__ = defaults
    notes = {node.arg: node.annotation for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
    notes["return"] = getattr(tree, "returns", None)
    function.__annotations__ = {name: ast.unparse(note) for name, note in notes.items() if note}
    set_definition(function, tree)
    return function
