"""Calls of users' own functions, each compiled into its caller for the arguments at hand."""

import ast
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any

from tickboard.compiler.checking import copies, flow
from tickboard.compiler.checking.context import Compiler, Frame
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting.conversions import convert
from tickboard.compiler.emitting.values import (
    NONE,
    Compound,
    Number,
    Unusable,
    Value,
    check_use,
    lift,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import definition_of, resolve
from tickboard.compiler.seam import Special, Use
from tickboard.compiler.types.kinds import Access, Kind, Opaque
from tickboard.compiler.types.scalars import Scalar

DEEPEST_CALL = 32


def body_of(function: FunctionType) -> list[ast.stmt]:
    tree = definition_of(function)
    if isinstance(tree, ast.AsyncFunctionDef):
        raise RuleError(
            f"{function.__name__} is async, but a rule runs to its end", "use a plain def"
        )
    if isinstance(tree, ast.Lambda):
        return [ast.copy_location(ast.Return(tree.body), tree)]
    return tree.body


def annotation_of(c: Compiler, function: FunctionType, annotation: Any) -> Any:
    """A helper's annotation, or None if it names something that only a type checker knows."""
    try:
        return c.watch(lambda: resolve(annotation, function.__globals__))
    except RuleError:
        return None


def annotated_kind(c: Compiler, annotation: Any) -> Kind | None:
    """The type that an annotation fixes, if it fixes one."""
    if annotation is None or typing.get_origin(annotation) is tuple:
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


def inline(
    c: Compiler,
    function: Any,
    arguments: Sequence[Value],
    named: Mapping[str, Value] | None = None,
    write_back: Callable[[int | str, Value], None] | None = None,
    enclosing: Frame | None = None,
) -> Value:
    """Compile a call. `write_back` gets what became of `self`, `Mut` arguments and lists."""
    _check_depth(c, function)
    body = body_of(function)
    c.watch(lambda: (function.__code__, function.__defaults__, function.__kwdefaults__))
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        given = signature.bind(*arguments, **named or {}).arguments
    except TypeError as error:
        raise RuleError(
            f"the call of {function.__name__} is wrong: {error}",
            f"call it as {function.__name__}({', '.join(signature.parameters)})",
        ) from None
    variables, mutable, fixed = {}, [], {}
    for position, (name, parameter) in enumerate(signature.parameters.items()):
        annotation = annotation_of(c, function, function.__annotations__.get(name))
        is_mut = Access.MUT in getattr(annotation, "__metadata__", ())
        value = _argument(parameter, given)
        check_use(value, Use.TAKE)
        if isinstance(value, Special):
            value = value.as_parameter(name, annotation is not None, is_mut)
        if isinstance(value, Record) and is_mut:
            fixed[name] = no_rebinding(name)
        several = parameter.kind is parameter.VAR_POSITIONAL
        value = value if several else as_annotated(c, value, annotation)
        has_lists = copies.lists_in(value) and not is_mut
        if has_lists and (several or not write_back or name in flow.rebound_in(body)):
            value, has_lists = copies.frozen(value), False  # a change could not reach the caller
        variables[name] = value
        if is_mut or has_lists or name == "self":
            mutable.append((position if position < len(arguments) else name, name))
    with c.calling(function, enclosing) as frame:
        for name, value in variables.items():
            copies.rebound(frame, name, value)
            frame.variables[name] = value
        frame.fixed, frame.written_back = fixed, {name for _, name in mutable}
        c.execute(body)
        frame.variables[flow.RESULT] = NONE
        flow.join(c, frame.returns + flow.leave(c))
    if not c.reachable:
        raise RuleError(f"{function.__name__} never returns", "give its loop a way to end")
    for key, name in mutable:
        if write_back and frame.variables[name] is not variables[name]:
            write_back(key, flow.usable(frame.variables[name]))
    return flow.usable(frame.variables[flow.RESULT])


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
    if not c.reachable:
        raise RuleError(f"{function.__name__} never ends", "give its loop a way to end").at(*place)


def no_rebinding(name: str) -> Unusable:
    """Why a `Mut` record's name can't be assigned."""
    return Unusable(
        f"assigning to {name} would only make a variable of it, and leave the record as it was",
        f"assign the fields of {name}, or use another name",
    )


def _argument(parameter: inspect.Parameter, given: Mapping[str, Any]) -> Value:
    if parameter.kind is parameter.VAR_KEYWORD:
        raise RuleError("a helper can't take **keywords", "name each parameter")
    if parameter.kind is parameter.VAR_POSITIONAL:
        return Compound(None, given.get(parameter.name, ()))
    return given[parameter.name] if parameter.name in given else lift(parameter.default)


def _check_depth(c: Compiler, function: FunctionType) -> None:
    frame, callers = c.frame, [c.frame.function]
    while frame.caller is not None:
        frame = frame.caller
        callers.append(frame.function)
    if len(callers) > DEEPEST_CALL:
        if function in callers:
            raise RuleError(
                f"{function.__name__} calls itself, and recursion could overflow the stack",
                "write it as a loop",
            )
        raise RuleError(f"helpers nest more than {DEEPEST_CALL} deep", "merge some of them")
