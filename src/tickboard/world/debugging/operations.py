"""What a rewritten function calls for each of its operations."""

import copy
import ctypes
import functools
import inspect
import itertools
import math
import operator
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import suppress
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from tickboard.compiler.checking.frames import is_helper
from tickboard.compiler.checking.operators import METHOD_NAMES
from tickboard.compiler.emitting.arithmetic import EXACT
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import resolve
from tickboard.compiler.types import kinds, maths
from tickboard.compiler.types.classes import is_written
from tickboard.compiler.types.kinds import Access, Handle, Opaque, Struct
from tickboard.compiler.types.scalars import BY_TYPE, Scalar
from tickboard.compiler.types.vectors import Vector
from tickboard.core.errors import TickboardError
from tickboard.world import verbs
from tickboard.world.debugging import numbers
from tickboard.world.debugging.numbers import is_number, literal
from tickboard.world.debugging.rewriting import OPERATIONS, twin_of
from tickboard.world.grids import chunks
from tickboard.world.grids.grid import Grid
from tickboard.world.query import Query
from tickboard.world.store.records import LiveList, LiveRecord
from tickboard.world.systems.lists import HEAP_CHANGERS

span = slice

_SAME_IN_PYTHON = (maths.sin, maths.cos, maths.tan, maths.atan2, maths.exp, maths.log, maths.noise)

_ZERO = numbers.IntLiteral(0)
_OPPOSITES = {"not in": "in", "!=": "==", "is not": "is"}


class _Running(threading.local):
    def __init__(self) -> None:
        self.verbs: dict[Any, Callable[..., Any]] = {}
        self.writes: list[tuple[Grid[Any], Any, Any]] | None = None
        """Those of the parallel loop that is under way."""


running = _Running()


class Met(LiveRecord):
    """A `Mut` part of a query, which a variable shares rather than copies."""

    __slots__ = ()


@functools.lru_cache(1024)
def _struct(python: Any) -> Struct | None:
    with suppress(RuleError):  # an object of settings
        return kinds.struct_kind(python) if kinds.is_struct(python) else None
    return None


def _as_kind(value: Any, kind: Any) -> Any:
    if isinstance(kind, Scalar) and is_number(value):
        return numbers.typed(value, kind)
    if isinstance(kind, kinds.Tupled):
        return tuple(map(_as_kind, value, (inner for _, inner in kind.plain)))
    is_untyped = value is None or type(value) in (tuple, list) or isinstance(value, Vector)
    return kind.unpack(kind.pack(value)) if isinstance(kind, Struct) and is_untyped else value


def _annotated(value: Any, annotation: Any, scope: dict[str, Any]) -> Any:
    with suppress(RuleError):
        annotation = resolve(annotation, scope)
        if getattr(annotation, "__origin__", None) is tuple and type(value) is tuple:
            parts = annotation.__args__
            if len(parts) == len(value):
                return tuple(map(_annotated, value, parts, itertools.repeat(scope)))
        elif annotation is not None and not isinstance(value, Vector):
            return _as_kind(value, kinds.kind_of(annotation))
    return value


def copied(value: Any) -> Any:
    """A struct is a value."""
    kind = None if type(value) is Met or isinstance(value, tuple) else _struct(value.__class__)
    if kind is None or kind.opaque or kind.is_handle:
        return value
    return kind.unpack(kind.pack(value))


def detached(value: Any) -> Any:
    return value.copy() if isinstance(value, LiveList) else value


def held(value: Any, annotation: str | None = None) -> Any:
    """A value as a variable has it."""
    if annotation is not None:
        value = _annotated(value, annotation, sys._getframe(1).f_globals)
    return tuple(map(held, value)) if type(value) is tuple else copied(numbers.settled(value))


def each(items: Any) -> Iterator[Any]:
    if isinstance(items, Grid):
        return map(items._vector, chunks.positions(items._directory(), items._type))
    return map(held, items)


def _parallel(grid: Grid[Any], by: Any = 1, offset: Any = 0) -> Iterator[Any]:
    """Every step reads the grid as the loop found it, so the writes wait until its end."""
    sides, start = grid._vector([0, 0, 0]) + by, grid._vector([0, 0, 0]) + offset
    corners = dict.fromkeys(at - (at - start) % sides for at in each(grid))
    running.writes = writes = list[Any]()
    for at in corners:
        if all(
            not size or 0 <= a <= size - side
            for a, side, size in zip(at, sides, grid.size, strict=True)
        ):
            yield at
    running.writes = None
    for target, at, value in writes:
        target[at] = value


def _method(value: Any, name: str) -> Any:
    """The method that the author of a value's class wrote for an operator, if any."""
    method = getattr(value.__class__, name, None)
    is_own = isinstance(method, FunctionType) and method is not getattr(Vector, name, None)
    return callee(method) if is_own and is_written(method) and _struct(value.__class__) else None


def binary(symbol: str, left: Any, right: Any) -> Any:
    if is_number(left) and is_number(right):
        return numbers.binary(symbol, left, right)
    name = METHOD_NAMES[symbol]
    if method := _method(left, f"__{name}__"):
        return method(left, right)
    if method := _method(right, f"__r{name}__"):
        return method(right, left)
    if isinstance(left, Vector) or isinstance(right, Vector):
        return numbers.partwise(functools.partial(binary, symbol), left, right)
    found = getattr(operator, f"__{name}__")(left, right)
    return list(map(held, found)) if type(found) is list else found


def update(symbol: str, old: Any, given: Any) -> Any:
    if isinstance(old, MutableSequence | set):
        return getattr(operator, f"__i{METHOD_NAMES[symbol]}__")(old, given)
    return binary(symbol, old, given)


def unary(name: str, value: Any) -> Any:
    if method := _method(value, f"__{name}__"):
        return method(value)
    if isinstance(value, Vector):
        return numbers.partwise(functools.partial(unary, name), value)
    return numbers.unary(name, value) if is_number(value) else getattr(operator, name)(value)


def compare(symbol: str, left: Any, right: Any) -> Any:
    if symbol in _OPPOSITES:
        return not compare(_OPPOSITES[symbol], left, right)
    if symbol == "in":
        is_plain = type(right) in (list, tuple)
        return any(compare("==", item, left) for item in right) if is_plain else left in right
    if is_number(left) and is_number(right):
        return numbers.compare("==" if symbol == "is" else symbol, left, right)
    if left is None or right is None:
        other = right if left is None else left
        if symbol in ("is", "=="):
            return not other if isinstance(other, Handle) else other is None
    if isinstance(left, tuple) and isinstance(right, tuple) and symbol in ("is", "=="):
        return len(left) == len(right) and all(map(compare, itertools.repeat("=="), left, right))
    if symbol == "is":
        return left == right if _struct(left.__class__) else left is right
    return EXACT[symbol](left, right)


class Link:
    """An operand of a chain of comparisons."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __contains__(self, item: "Link") -> bool:
        return bool(compare("in", item.value, self.value))


for _symbol in ("<", "<=", ">", ">=", "==", "!="):
    setattr(
        Link,
        f"__{EXACT[_symbol].__name__}__",
        lambda left, right, symbol=_symbol: compare(symbol, left.value, right.value),
    )


def attribute(holder: Any, name: str) -> Any:
    python = holder.__class__
    kind = None if isinstance(holder, type) else _struct(python)
    if kind is None:
        return literal(getattr(holder, name))
    if name in kind.by_name:
        value, inner = getattr(holder, name), kind.by_name[name].kind
        return (
            _as_kind(value, inner)
            if isinstance(inner, Scalar | kinds.Tupled) or value is None
            else value
        )
    member = inspect.getattr_static(python, name, None)
    return callee(member.fget)(holder) if isinstance(member, property) else getattr(holder, name)


def item(holder: Any, key: Any) -> Any:
    if isinstance(holder, Grid):
        return _as_kind(holder._cell(key), holder._type.cell)
    if method := _method(holder, "__getitem__"):
        return method(holder, key)
    if isinstance(key, tuple) and type(holder) in (list, tuple):
        return functools.reduce(item, key, holder)
    is_plain = isinstance(holder, list | tuple | np.ndarray) and not isinstance(key, slice | tuple)
    found = holder[getattr(key, "value", key) if is_plain else key]
    if isinstance(holder, LiveList) and not isinstance(key, slice):
        return _as_kind(found, holder._kind.item)
    is_narrow = isinstance(found, np.int64) and isinstance(holder, np.ndarray)
    return int(found) if is_narrow and (holder == holder.astype(np.int32)).all() else found


def read(holder: Any, path: tuple[Any, ...]) -> Any:
    for step in path:
        holder = attribute(holder, step) if isinstance(step, str) else item(holder, step[0])
    return holder


def stored(holder: Any, path: tuple[Any, ...], value: Any) -> Any:
    """Assign a part of something. Gives that, or a new one if it can't be changed."""
    step, *rest = path
    if rest:
        inner = read(holder, (step,))
        if (value := stored(inner, tuple(rest), value)) is inner:
            return holder
    value, kind = (
        held(value) if type(value) is not numbers.FloatLiteral else value,
        _struct(holder.__class__),
    )
    if isinstance(holder, tuple) and kind is not None:
        parts, index = (
            list(holder),
            [*kind.by_name].index(step) if isinstance(step, str) else step[0],
        )
        parts[index] = _as_kind(value, kind.fields[index].kind)
        return type(holder)(*parts)
    if isinstance(holder, Grid) and running.writes is not None:
        running.writes.append((holder, step[0], value))
    elif isinstance(step, str):
        _set_attribute(holder, kind, step, value)
    else:
        holder[step[0]] = numbers.settled(value)
    return holder


def _set_attribute(holder: Any, kind: Struct | None, name: str, value: Any) -> None:
    member = inspect.getattr_static(holder.__class__, name, None)
    if isinstance(member, property) and member.fset:
        callee(member.fset)(holder, value)
    elif kind is None or name not in kind.by_name or isinstance(kind.by_name[name].kind, Opaque):
        setattr(holder, name, value)
    else:
        assign = setattr if isinstance(holder, LiveRecord) else object.__setattr__
        assign(holder, name, _as_kind(value, kind.by_name[name].kind))


def _sum(items: Any, start: Any = _ZERO) -> Any:
    return functools.reduce(functools.partial(binary, "+"), each(items), start)


def _copy(value: Any) -> Any:
    return copied(copy.copy(value))


_FUNCTIONS: dict[int, Any] = {
    id(original): stand_in
    for original, stand_in in {
        **numbers.FUNCTIONS,
        **dict.fromkeys((abs, np.abs), functools.partial(unary, "abs")),
        **dict.fromkeys((pow, np.power), functools.partial(binary, "**")),
        **{
            getattr(operator, f"__{n}__"): functools.partial(binary, s)
            for s, n in METHOD_NAMES.items()
            if s[0] not in "<>" or s[:2] in ("<<", ">>")
        },
        sum: _sum,
        math.prod: lambda items, start=1: functools.reduce(
            functools.partial(binary, "*"), items, start
        ),
        divmod: lambda left, right: (binary("//", left, right), binary("%", left, right)),
        np.clip: lambda *arguments: callee(maths.clamp)(*arguments),
        copy.copy: _copy,
        verbs.parallel: _parallel,
    }.items()
}


def callee(function: Any) -> Any:
    """What a rule really calls."""
    if found := _FUNCTIONS.get(id(function)):
        return found
    if isinstance(function, MethodType) and isinstance(function.__func__, FunctionType):
        is_ours = isinstance(function.__self__, Grid | Query | LiveList)
        return (
            function if is_ours else functools.partial(callee(function.__func__), function.__self__)
        )
    function = getattr(function, "py_func", function)
    if isinstance(function, FunctionType):
        if function in running.verbs:
            return running.verbs[function]
        is_ready = OPERATIONS in function.__code__.co_freevars or function in _SAME_IN_PYTHON
        return (
            functools.partial(call, function) if is_helper(function) and not is_ready else function
        )
    if function in HEAP_CHANGERS:
        return functools.partial(_change_heap, function)
    if isinstance(function, BuiltinMethodType) and isinstance(function.__self__, list | deque):
        return lambda *arguments, **named: function(*map(held, arguments), **named)
    if isinstance(function, ctypes._CFuncPtr) and function.restype:  # type: ignore[attr-defined]
        kind = BY_TYPE[np.dtype(function.restype).type]  # type: ignore[arg-type]
        return lambda *arguments: numbers.typed(literal(function(*arguments)), kind)
    if isinstance(function, type) and (struct := _struct(function)):
        return functools.partial(_make, struct)
    return function


def _change_heap(change: Any, items: Any, *arguments: Any) -> Any:
    is_field = isinstance(items, LiveList)
    return items._change(change, *arguments) if is_field else change(items, *map(held, arguments))


def _make(kind: Struct, *arguments: Any, **named: Any) -> Any:
    part = getattr(kind.python, "part", None)
    if kind.is_vector and isinstance(part, Scalar):
        flat = [p for given in arguments for p in (given if isinstance(given, tuple) else [given])]
        return kind.python(*(numbers.typed(number, part) for number in flat), **named)
    made = kind.python(*arguments, **named)
    return made if kind.opaque else kind.unpack(kind.pack(made))


def call(function: FunctionType, /, *arguments: Any, **named: Any) -> Any:
    """A helper takes copies, of its annotations' types, except as `self` and `Mut`."""
    scope, notes = function.__globals__, function.__annotations__
    bound = _signature(function).bind(*arguments, **named)
    for name, value in bound.arguments.items():
        with suppress(RuleError):
            is_mut = Access.MUT in getattr(resolve(notes.get(name), scope), "__metadata__", ())
            if is_mut and (is_number(value) or isinstance(value, tuple)):
                raise TickboardError(
                    f"in debug mode, {function.__name__} can't take a number or a vector as Mut; "
                    "have it return the new value"
                )
            if not (is_mut or name == "self" or isinstance(value, LiveRecord)):
                bound.arguments[name] = copied(_annotated(value, notes.get(name), scope))
    result = twin_of(function, sys.modules[__name__])(*bound.args, **bound.kwargs)
    return copied(_annotated(result, notes.get("return"), scope))


_signature = functools.lru_cache(1024)(functools.partial(inspect.signature, follow_wrapped=False))
