"""Calls: what each kind of callee compiles to, and which are refused."""

import ast
import enum
import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import MethodType
from typing import Any

from tickboard.compiler.checking import copies, flow, records, sequences
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, compiles, stand_in, takes_none
from tickboard.compiler.checking.frames import is_helper
from tickboard.compiler.checking.invoking import CACHED, inline
from tickboard.compiler.checking.objects import own_method
from tickboard.compiler.emitting.arithmetic import cast
from tickboard.compiler.emitting.conversions import convert
from tickboard.compiler.emitting.values import (
    NONE,
    Closure,
    Compound,
    Method,
    Number,
    Pick,
    Ref,
    Static,
    Value,
    constant,
    default_of,
    describe,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.library import exact, foreign, foundations, functions, instances
from tickboard.compiler.prelude import OF_A_STARRED_LIST, REPLACEMENTS
from tickboard.compiler.syntax import closures, comprehensions
from tickboard.compiler.syntax.assignment import changeable, place
from tickboard.compiler.syntax.expressions import evaluate_all
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.compiler.types.scalars import Scalar
from tickboard.compiler.types.vectors import Vector

_REGISTERED = (exact, foundations)  # importing them has told the compiler of their functions


@compiles(ast.Call)
def _call(c: Compiler, node: ast.Call) -> Value:
    callee = c.evaluate(node.func)
    if any(keyword.arg is None for keyword in node.keywords):
        raise RuleError("a rule can't pass **keywords", "name each argument")
    if isinstance(callee, Static) and c.own_call(callee.object, node):
        return NONE
    if isinstance(callee, Static) and (folded := _fold(c, callee.object, node)):
        return folded
    callee, arguments = _arguments(c, callee, node.args)
    named = {keyword.arg or "": c.evaluate_optional(keyword.value) for keyword in node.keywords}
    if c.is_strict or (isinstance(callee, Method) and isinstance(callee.receiver, Ref)):
        return call(c, callee, arguments, named)
    nodes = list(node.args)
    if isinstance(callee, Method):
        arguments, nodes = (
            [callee.receiver, *arguments],
            [getattr(node.func, "value", node), *nodes],
        )
        callee = Static(callee.function)
    sources: dict[int | str, ast.expr] = {kw.arg or "": kw.value for kw in node.keywords}
    if len(nodes) == len(arguments):
        sources |= dict(enumerate(nodes))
        for index, source in enumerate(nodes):
            if any(map(_has_call, [*nodes[index + 1 :], *node.keywords])):
                arguments[index] = _as_it_is_now(c, source, arguments[index])

    write_back = _WriteBack(c, node, sources)
    if isinstance(callee, Static) and any(callee.object is m for m in functions.LIST_CHANGERS):
        changeable(c, arguments[0], ast.unparse(nodes[0]))
        write_back(0, call(c, callee, arguments, named))
        return NONE
    return call(c, callee, arguments, named, write_back)


def _arguments(c: Compiler, callee: Value, nodes: list[ast.expr]) -> tuple[Value, list[Value]]:
    """A few functions can take a starred list whose length is not known while compiling."""
    whole = OF_A_STARRED_LIST.get(id(callee.object)) if isinstance(callee, Static) else None
    if whole is None or len(nodes) != 1 or not isinstance(nodes[0], ast.Starred):
        return callee, evaluate_all(c, nodes)
    items = c.evaluate(nodes[0].value)
    if functions.has_fixed_length(c, items) or not (c.is_strict or isinstance(items, Ref)):
        return callee, sequences.items_of(c, items)
    return Static(whole), [items]


class _WriteBack:
    """Stores what a call has made of its arguments, in the places that they came from."""

    def __init__(self, c: Compiler, node: ast.Call, sources: dict[int | str, ast.expr]) -> None:
        self._c, self._node, self._sources = c, node, sources
        self._first_write, self._last_write = len(c.field_writes), 0
        self._stored: list[str] = []

    def __call__(self, key: int | str, value: Value) -> None:
        c, source = self._c, self._sources.get(key, self._node)
        lists = copies.lists_in(value)
        is_held = any(lists & copies.lists_in(held) for held in c.frame.variables.values())
        if lists and not is_held and not copies.variable_holding(source):
            return
        target = place(c, source, again=True)
        if target.copy_of:
            raise forbidden(
                f"a {target.copy_of} is a copy, so a function can't change it in place",
                "read it into a variable, change that, and store it back",
            )
        text, writes = ast.unparse(source), len(c.field_writes)
        self._last_write = self._last_write if self._stored else writes
        target.set(value)
        written_within = c.field_writes[self._first_write : self._last_write]
        if text in self._stored or any(w in written_within for w in c.field_writes[writes:]):
            raise RuleError(
                f"the call changes {text} under two names, so one change would be lost",
                "pass it once, and reach it only through that parameter",
            )
        self._stored.append(text)
        if not lists:
            copies.note_change(c, source, by_call=True)


def _has_call(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Call) for inner in ast.walk(node))


def _as_it_is_now(c: Compiler, source: ast.expr, value: Value) -> Value:
    """A struct or list that a later argument may have changed, as in `dice.below(dice.bits())`."""
    if isinstance(value, Compound) and copies.root_of(source) and c.is_users_code:
        is_struct = value.kind and value.kind.fields and not issubclass(value.kind.python, tuple)
        with suppress(RuleError):  # it is not a place, but a property, say
            if (is_struct or value.is_list) and not (now := place(c, source, again=True)).copy_of:
                return now.get()
    return value


@compiles(Static)
def call(
    c: Compiler,
    callee: Value,
    arguments: list[Value],
    named: dict[str, Value],
    write_back: Callable[[int | str, Value], None] | None = None,
) -> Value:
    if isinstance(callee, Pick):

        def one_way(way: Value) -> Callable[[], Value]:
            return lambda: (
                NONE if c.present(way) == NONE else call(c, way, arguments, named, write_back)
            )

        return flow.either(c, callee.condition, one_way(callee.yes), one_way(callee.no))
    if isinstance(callee, Method):
        back = write_back and _after_self(write_back)
        return call(c, Static(callee.function), [callee.receiver, *arguments], named, back)
    if isinstance(callee, Closure):
        return inline(c, closures.function_of(callee), arguments, named, write_back, callee.frame)
    if method := own_method(callee, "__call__"):
        return inline(c, method, [callee, *arguments], named)
    if not isinstance(callee, Static):
        raise RuleError(f"{describe(callee)} can't be called", "leave out the parentheses")
    # A kernel or a cached function is compiled from its source too.
    function = getattr(callee.object, "py_func", callee.object)
    function = function.__wrapped__ if isinstance(function, CACHED) else function
    if isinstance(function, MethodType) and is_helper(function.__func__):
        arguments = [lifted(c, function.__self__), *arguments]
        function, write_back = function.__func__, write_back and _after_self(write_back)
    if own := c.call_own(function, arguments, named):
        return own
    function = typing.get_origin(function) or function
    exactly, usual = stand_in(function, c.is_strict), stand_in(function)
    needs_prelude = (
        not exactly if c.is_strict else not usual or functions.needs_memory(c, *arguments)
    )
    if id(function) in REPLACEMENTS and needs_prelude:
        return inline(c, REPLACEMENTS[id(function)], arguments, named)
    if compiled := exactly or usual:
        return _call_stand_in(c, function, compiled, arguments, named)
    if is_helper(function):
        return inline(c, function, arguments, named, write_back)
    if instances.can_make(c, function):
        return instances.make(c, function, arguments, named)
    named = {name: c.present(value) for name, value in named.items()}
    return _call_other(c, function, list(map(c.present, arguments)), named)


def _call_stand_in(
    c: Compiler, function: Any, compiled: Any, arguments: list[Value], named: dict[str, Value]
) -> Value:
    if not takes_none(compiled):
        arguments = list(map(c.present, arguments))
        named = {name: c.present(value) for name, value in named.items()}
    try:
        _signature(compiled).bind(c, *arguments, **named)
    except TypeError as error:
        name = getattr(function, "__name__", type(function).__name__)
        raise RuleError(
            f"{name} can't take these arguments in a rule: {error}",
            f"call {name} in its plain form",
        ) from None
    result: Value = compiled(c, *arguments, **named)
    return result


_signature = cache(inspect.signature)


def _after_self(
    write_back: Callable[[int | str, Value], None],
) -> Callable[[int | str, Value], None]:
    """For a bound method, whose first argument is not in the call."""
    return lambda key, value: write_back(key - 1 if isinstance(key, int) else key, value)


def _fold(c: Compiler, function: Any, node: ast.Call) -> Value | None:
    if (
        comprehensions.is_lazy(c)
        or not node.args
        or not any(function is fold for fold in comprehensions.FOLDS)
    ):
        return None
    is_extreme, (source, *rest) = function in (min, max), node.args
    if function is next and not isinstance(source, ast.GeneratorExp | ast.Call):
        raise RuleError("a rule can't keep an iterator", "write next(x for x in items if ...)")
    named = {keyword.arg: keyword.value for keyword in node.keywords}
    key = named.pop("key", None) if is_extreme else None
    if is_extreme and (rest or isinstance(source, ast.Starred)):
        if key is None:
            return None
        source, rest = ast.copy_location(ast.Tuple(node.args), node), []
    rest += named.values()
    if len(rest) > 1 or not named.keys() <= {"start", "default"}:
        raise RuleError(f"{function.__name__} can't take these arguments here", "write a loop")
    start = c.evaluate_optional(rest[0]) if rest else None
    return comprehensions.fold(c, function, source, start, c.evaluate(key) if key else NONE)


def _call_other(
    c: Compiler, function: Any, arguments: list[Value], named: dict[str, Value]
) -> Value:
    name = getattr(function, "__name__", type(function).__name__)
    if isinstance(getattr(function, "__self__", None), str) and c.is_strict:
        known = [
            a.object if isinstance(a, Static) else getattr(a, "constant", None) for a in arguments
        ]
        if None not in known and not named:
            return lifted(c, function(*known))

    if foreign.is_c_function(function):
        return foreign.call(c, function, arguments, named)
    origin = function
    if isinstance(origin, enum.EnumType) and len(arguments) == 1:
        return instances.member_of(c, origin, arguments[0])
    if kinds.is_struct(origin) and not origin.__module__.startswith("tickboard.core"):
        arguments = [records.contents(c, argument) for argument in arguments]
        if issubclass(origin, Vector):
            return _vector(c, origin, origin.arrange(arguments, named, _parts_of, constant))
        return _struct(c, kinds.struct_kind(origin), arguments, named)
    raise _refusal(c, function, name)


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
    given = {name: c.converted(value, kind.by_name[name].kind) for name, value in given.items()}
    items = (
        convert(c.code, given[field.name], field.kind) if field.name in given else default_of(field)
        for field in kind.fields
    )
    return Compound(kind, tuple(items))


def _refusal(c: Compiler, function: Any, name: str) -> RuleError:
    owner = getattr(function, "__self__", None)
    homes = getattr(function, "__module__", None), getattr(owner, "__module__", None)
    parts = {part.strip("_") for home in homes for part in (home or "").split(".")}
    if parts & {"random", "secrets", "uuid", "rng"} or name in ("urandom", "hash", "id"):
        return foreign.divergence(c, "random", name)
    if parts & {"time", "datetime"} or getattr(owner, "__name__", "") in ("datetime", "date"):
        return foreign.divergence(c, "time", name)
    if name.replace("arc", "a") in foreign.TRANSCENDENTALS:
        return foreign.divergence(c, "maths", name.replace("arc", "a"))
    if name in ("print", "breakpoint", "set_trace"):
        return RuleError(f"{name} can't be compiled in a rule", c.advice.debug)
    if name in ("str", "repr", "format", "chr") or isinstance(owner, str):
        return RuleError(
            "a rule can't make text", "keep numbers in fields, and format them in plain Python"
        )
    if name in ("open", "input") or parts & {"os", "posix", "io", "socket", "logging"}:
        return forbidden(
            f"{name} reaches outside the state, which a rollback could not undo",
            c.advice.do_outside,
        )
    if isinstance(owner, dict | set | list):
        return forbidden(
            f"a rule can't call {name} of a constant, where no snapshot would hold a change",
            f"make a copy of it first, or {c.advice.keep_state}",
        )
    loops = "loops over the elements" if "numpy" in parts else "plain loops"
    return RuleError(
        f"{name} can't be compiled in a rule", f"write it as a helper function, with {loops}"
    )
