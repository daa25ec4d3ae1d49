"""Calls: what each kind of callee compiles to, and which are refused."""

import ast
import enum
import inspect
import sys
import sysconfig
import typing
from types import FunctionType, MethodType
from typing import Any

from tickboard.world import kinds, maths
from tickboard.world.compiler import comprehensions, foreign, records
from tickboard.world.compiler.arithmetic import cast
from tickboard.world.compiler.assignment import place
from tickboard.world.compiler.context import Compiler, compiles, stand_in
from tickboard.world.compiler.conversions import convert, whole
from tickboard.world.compiler.expressions import evaluate_all
from tickboard.world.compiler.helpers import inline
from tickboard.world.compiler.native import call_native
from tickboard.world.compiler.operators import own_method
from tickboard.world.compiler.values import (
    Compound,
    Method,
    NewGrid,
    Number,
    Static,
    Value,
    constant,
    default_of,
    describe,
    lift,
)
from tickboard.world.errors import RuleError
from tickboard.world.kinds import GridType, Struct
from tickboard.world.runtime.dialect import NATIVE
from tickboard.world.scalars import INT, Scalar
from tickboard.world.vectors import Vector

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), "<frozen")


@compiles(ast.Call)
def _call(c: Compiler, node: ast.Call) -> Value:
    callee = c.evaluate(node.func)
    if any(keyword.arg is None for keyword in node.keywords):
        raise RuleError("a rule can't pass **keywords", "name each argument")
    if isinstance(callee, Static) and (folded := _fold(c, callee.object, node)):
        return folded
    sources: dict[int | str, ast.expr] = {kw.arg or "": kw.value for kw in node.keywords}
    arguments, nodes = evaluate_all(c, node.args), node.args
    named = {str(name): c.evaluate(source) for name, source in sources.items()}
    if isinstance(callee, Method):
        arguments, nodes = (
            [callee.receiver, *arguments],
            [getattr(node.func, "value", node), *nodes],
        )
        function = callee.function
    elif isinstance(callee, Static):
        function = callee.object
    else:
        raise RuleError(f"{describe(callee)} can't be called", "leave out the parentheses")
    if len(nodes) == len(arguments):
        sources |= dict(enumerate(nodes))

    def write_back(key: int | str, value: Value) -> None:
        target = place(c, sources.get(key, node))
        if target.is_cell:
            raise RuleError(
                "a cell is a copy, so a function can't change it in place",
                "read it into a variable, change that, and store it back",
            )
        target.set(value)

    function = getattr(function, "py_func", function)  # a kernel is compiled from its source too
    if isinstance(function, MethodType) and _is_helper(function.__func__):
        arguments = [lift(function.__self__), *arguments]
        function = function.__func__
    if _is_helper(function) and not stand_in(function) and function not in NATIVE:
        return inline(c, function, arguments, named, write_back)
    return _call_other(c, function, arguments, named)


def _fold(c: Compiler, function: Any, node: ast.Call) -> Value | None:
    if not node.args or not any(function is fold for fold in comprehensions.FOLDS):
        return None
    is_extreme = function in (min, max)
    rest = [*node.args[1:], *(k.value for k in node.keywords if k.arg in ("start", "default"))]
    if isinstance(node.args[0], ast.Starred) or (is_extreme and len(node.args) > 1):
        return None
    if len(rest) > 1 or len(rest) + 1 < len(node.args) + len(node.keywords):
        raise RuleError(f"{function.__name__} can't take these arguments here", "write a loop")
    return comprehensions.fold(c, function, node.args[0], c.evaluate(rest[0]) if rest else None)


def _is_helper(function: Any) -> bool:
    """Whether a function is Python of the user's, or ours, and not of a library."""
    if not isinstance(function, FunctionType):
        return False
    package = (function.__module__ or "").partition(".")[0]
    if package in sys.stdlib_module_names:
        return not function.__code__.co_filename.startswith(_LIBRARY_FOLDERS)
    return package not in ("numpy", "PIL") and function.__module__ != "tickboard.core.rng"


def _call_other(
    c: Compiler, function: Any, arguments: list[Value], named: dict[str, Value]
) -> Value:
    name = getattr(function, "__name__", type(function).__name__)
    if compiled := stand_in(function):
        try:
            inspect.signature(compiled).bind(c, *arguments, **named)
        except TypeError as error:
            raise RuleError(
                f"{name} can't take these arguments in a rule: {error}",
                f"call {name} in its plain form",
            ) from None
        return compiled(c, *arguments, **named)
    if isinstance(function, FunctionType) and function in NATIVE:
        return call_native(c, function, *arguments)
    if foreign.is_c_function(function):
        return foreign.call(c, function, arguments, named)
    origin = typing.get_origin(function) or function
    if isinstance(origin, type) and issubclass(origin, GridType):
        cell = kinds.kind_of(function).cell if origin is not function else None  # type: ignore[union-attr]
        return NewGrid(_grid_size(c, origin.dimensions, arguments, named), cell)
    if isinstance(origin, enum.EnumType) and len(arguments) == 1:
        kind = kinds.kind_of(origin)
        assert isinstance(kind, Scalar)
        return cast(c.code, whole(arguments[0], f"the argument of {name}"), kind)
    if kinds.is_struct(origin) and not origin.__module__.startswith("tickboard.core"):
        arguments = [records.contents(c, argument) for argument in arguments]
        if issubclass(origin, Vector):
            return _vector(c, origin, origin.arrange(arguments, named, _parts_of, constant))
        return _struct(c, kinds.struct_kind(origin), arguments, named)
    raise _refusal(function, name)


def _grid_size(
    c: Compiler, dimensions: int, arguments: list[Value], named: dict[str, Value]
) -> tuple[Number, ...]:
    axes = ["width", "height", "depth"][:dimensions]
    sizes = [part for argument in arguments for part in _parts_of(argument)]
    if len(sizes) > dimensions or not set(named) <= set(axes[len(sizes) :]):
        raise RuleError(
            f"Grid{dimensions} takes at most {dimensions} sizes",
            f"write Grid{dimensions}({', '.join(axes)})",
        )
    sizes += [named.get(axis, constant(0)) for axis in axes[len(sizes) :]]
    return tuple(cast(c.code, whole(size, "a grid's size"), INT) for size in sizes)


def _parts_of(value: Value) -> tuple[Value, ...]:
    return value.items if isinstance(value, Compound) else (value,)


def _vector(c: Compiler, python: type[Vector], parts: tuple[Any, ...]) -> Value:
    """Unlike an assignment, a vector's constructor turns floats into ints."""
    items: list[Value] = []
    for part in parts:
        if not isinstance(python.part, Scalar):
            row = part if isinstance(part, list) else [part]
            items.append(_vector(c, python.part, python.part.arrange(row, {}, _parts_of, constant)))
        elif isinstance(part, Number):
            items.append(cast(c.code, part, python.part))
        else:
            raise RuleError(
                f"a part of {python.__name__} must be a number, not {describe(part)}",
                f"write {python.__name__}({', '.join(python.names)})",
            )
    return Compound(kinds.struct_kind(python), tuple(items))


def _struct(c: Compiler, kind: Struct, arguments: list[Value], named: dict[str, Value]) -> Value:
    given = dict(zip(kind.by_name, arguments, strict=False))
    if len(arguments) > len(kind.fields) or given.keys() & named.keys():
        raise RuleError(
            f"{kind.name} has {len(kind.fields)} fields, each given at most once",
            f"write {kind.name}({', '.join(kind.by_name)})",
        )
    if any(own_method(Compound(kind, ()), name) for name in ("__init__", "__post_init__")):
        raise RuleError(
            f"a rule can't run the __init__ or __post_init__ of {kind.name}",
            "leave the class its plain fields, and make values with a helper function",
        )
    given |= {
        records.field_of(kind, name).name: records.contents(c, v) for name, v in named.items()
    }
    items = (
        convert(c.code, given[field.name], field.kind) if field.name in given else default_of(field)
        for field in kind.fields
    )
    return Compound(kind, tuple(items))


def _refusal(function: Any, name: str) -> RuleError:
    owner = getattr(function, "__self__", None)
    homes = getattr(function, "__module__", None), getattr(owner, "__module__", None)
    parts = {part.strip("_") for home in homes for part in (home or "").split(".")}
    if parts & {"random", "secrets", "uuid", "rng"} or name in ("urandom", "hash", "id"):
        return foreign.divergence("random", name)
    if parts & {"time", "datetime"} or getattr(owner, "__name__", "") in ("datetime", "date"):
        return foreign.divergence("time", name)
    if name.replace("arc", "a") in foreign.TRANSCENDENTALS:
        return foreign.divergence("maths", name.replace("arc", "a"))
    if name in ("str", "repr", "format"):
        return RuleError(
            "a rule can't make text, nor format a grid or a number as text",
            "keep numbers in fields, and format them in plain Python between ticks",
        )
    if name in ("print", "open", "input") or parts & {"os", "posix", "io", "socket", "logging"}:
        return RuleError(
            f"{name} reaches outside the world, which a rollback could not undo",
            "do it in plain Python, before or after the tick",
        )
    ours = ", ".join(n for n in vars(maths) if _is_helper(vars(maths)[n]) and n[0] != "_")
    return RuleError(
        f"{name} can't be compiled in a rule",
        f"write a plain helper function, call C through ctypes, or use one of {ours}",
    )
