"""Calls of users' own functions, each compiled into its caller for the arguments at hand."""

import ast
import inspect
import typing
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from types import FunctionType, MappingProxyType
from typing import Any, NamedTuple

from tickboard.compiler.checking import copies, flow
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.frames import Frame
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting.conversions import convert
from tickboard.compiler.emitting.values import (
    NONE,
    Closure,
    Compound,
    Method,
    Number,
    Ref,
    Static,
    Unusable,
    Value,
    check_use,
    share,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import definition_of, resolve
from tickboard.compiler.seam import Special, Use
from tickboard.compiler.types.kinds import Access, Kind, Opaque
from tickboard.compiler.types.scalars import Scalar

WriteBack = Callable[[int | str, Value], None]
"""Gets what became of `self`, `Mut` arguments and lists, by their position or their name."""


class Call(NamedTuple):
    """A function, with a value for each of its parameters."""

    function: Any
    variables: dict[str, Value]
    enclosing: Frame | None = None
    mutable: tuple[tuple[int | str, str], ...] = ()
    fixed: Mapping[str, Unusable] = MappingProxyType({})

    @property
    def statics(self) -> Hashable:
        """The arguments that no number can stand for."""
        return tuple(part for value in self.variables.values() for part in _statics(value))


def _statics(value: Value) -> Iterator[object]:
    match value:
        case Compound():
            for item in value.items:
                yield from _statics(item)
        case Closure():
            yield value.tree
        case Method():
            yield value.function
        case Static(object=thing) if thing is not None and not isinstance(thing, str):
            yield id(thing)


def body_of(function: FunctionType) -> list[ast.stmt]:
    tree = definition_of(function)
    if isinstance(tree, ast.AsyncFunctionDef):
        raise RuleError(
            f"{function.__name__} is async, but a rule runs to its end", "use a plain def"
        )
    if isinstance(tree, ast.Lambda):
        return _returning(tree)
    return tree.body


@lru_cache(1024)
def _returning(tree: ast.Lambda) -> list[ast.stmt]:
    return [ast.copy_location(ast.Return(tree.body), tree)]


def annotation_of(c: Compiler, function: FunctionType, annotation: Any) -> Any:
    """A helper's annotation, or None if it names something that only a type checker knows."""
    try:
        return c.watch(lambda: resolve(annotation, function.__globals__))
    except RuleError:
        return None


def annotated_kind(c: Compiler, annotation: Any) -> Kind | None:
    """The type that an annotation fixes, if it fixes one."""
    if c.is_strict or annotation is None or typing.get_origin(annotation) is tuple:
        return None
    try:
        return c.kind_of(annotation)
    except RuleError:
        return None


def as_annotated(c: Compiler, value: Value, annotation: Any) -> Value:
    """A number or a tuple takes its annotation's type. A struct has its own already."""
    parts = typing.get_args(annotation) if typing.get_origin(annotation) is tuple else ()
    if isinstance(value, Compound) and value.kind is None and len(parts) == len(value.items):
        items = (as_annotated(c, item, part) for item, part in zip(value.items, parts, strict=True))
        return replace(value, items=tuple(items))
    kind = annotated_kind(c, annotation)
    if isinstance(kind, Scalar) and isinstance(value, Number):
        return convert(c.code, value, kind)
    untyped = value == NONE or (isinstance(value, Compound) and value.kind is None)
    if untyped and kind is not None and not isinstance(kind, Scalar | Opaque):
        return convert(c.code, value, kind)
    return value


def bound(
    c: Compiler,
    function: FunctionType,
    arguments: Sequence[Value],
    named: Mapping[str, Value],
    enclosing: Frame | None,
    writes_back: bool,
) -> Call:
    c.watch(lambda: (function.__code__, function.__defaults__, function.__kwdefaults__))
    signature = _signature(function, id(function.__code__), id(function.__defaults__))
    try:
        given = signature.bind(*arguments, **named).arguments
    except TypeError as error:
        raise RuleError(
            f"the call of {function.__name__} is wrong: {error}",
            f"call it as {function.__name__}({', '.join(signature.parameters)})",
        ) from None
    variables = {name: _argument(c, p, given) for name, p in signature.parameters.items()}
    if c.is_strict:
        share(Compound(None, tuple(variables.values())))
        return Call(function, variables, enclosing)
    mutable, fixed = list[tuple[int | str, str]](), {}
    for position, (name, parameter) in enumerate(signature.parameters.items()):
        annotation = annotation_of(c, function, function.__annotations__.get(name))
        is_mut = Access.MUT in getattr(annotation, "__metadata__", ())
        check_use(value := variables[name], Use.TAKE)
        if isinstance(value, Special):
            value = value.as_parameter(name, annotation is not None, is_mut)
        if isinstance(value, Record) and is_mut:
            fixed[name] = no_rebinding(name)
        several = parameter.kind is parameter.VAR_POSITIONAL
        value = value if several else as_annotated(c, value, annotation)
        has_lists = copies.lists_in(value) and not is_mut
        if has_lists and (several or not writes_back or name in flow.rebound_in(body_of(function))):
            value, has_lists = copies.frozen(value), False  # a change could not reach the caller
        variables[name] = value
        if is_mut or has_lists or (name == "self" and not isinstance(value, Ref)):
            mutable.append((position if position < len(arguments) else name, name))
    return Call(function, variables, enclosing, tuple(mutable), fixed)


@lru_cache(1024)
def _signature(function: FunctionType, *versions: int) -> inspect.Signature:
    return inspect.signature(function, follow_wrapped=False)


def _argument(c: Compiler, parameter: inspect.Parameter, given: Mapping[str, Any]) -> Value:
    if parameter.kind is parameter.VAR_KEYWORD:
        raise RuleError("a helper can't take **keywords", "name each parameter")
    if parameter.kind is parameter.VAR_POSITIONAL:
        return Compound(None, given.get(parameter.name, ()))
    return given[parameter.name] if parameter.name in given else lifted(c, parameter.default)


def run(c: Compiler, call: Call, on_yield: Callable[[Value], None] | None = None) -> Frame:
    """Compile a function's body here. Its variables stay in the frame, for the caller to read."""
    body = body_of(call.function)
    with c.calling(call.function, call.enclosing) as frame:
        for name, value in call.variables.items():
            if not c.is_strict:
                copies.rebound(frame, name, value)
            frame.variables[name] = value
        frame.fixed, frame.written_back = dict(call.fixed), {name for _, name in call.mutable}
        frame.statics, frame.on_yield, frame.line = call.statics, on_yield, frame.tree.lineno
        c.execute(body)
        frame.variables[flow.RESULT] = NONE
        flow.join(c, frame.returns + flow.leave(c))
    return frame


def run_outermost(c: Compiler) -> None:
    """Compile the function that the compiler was made for, whose variables have been set."""
    function = c.frame.function
    place = function.__code__.co_filename, definition_of(function).lineno
    c.watch(lambda: function.__code__)
    try:
        c.execute(body_of(function))
    except RuleError as error:
        raise error.at(*place) from None
    except RecursionError:
        too_deep = RuleError("the rule nests too deeply to compile", "split it into simpler parts")
        raise too_deep.at(*place) from None
    c.frame.variables[flow.RESULT] = NONE
    flow.join(c, c.frame.returns + flow.leave(c))
    if not c.reachable and not c.is_strict and not c.dead_ends:
        raise RuleError(f"{function.__name__} never ends", "give its loop a way to end").at(*place)


def no_rebinding(name: str) -> Unusable:
    """Why a `Mut` record's name can't be assigned."""
    return Unusable(
        f"assigning to {name} would only make a variable of it, and leave the record as it was",
        f"assign the fields of {name}, or use another name",
    )
