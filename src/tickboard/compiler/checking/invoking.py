"""Calls of Python functions. Most are compiled into their callers, for the arguments at hand."""

import functools
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

from tickboard.compiler.checking import flow, helpers
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.frames import Frame, is_ours
from tickboard.compiler.checking.generators import Lazy, calls_itself
from tickboard.compiler.checking.helpers import WriteBack
from tickboard.compiler.checking.outlining import call_apart, can_travel, inputs_of
from tickboard.compiler.emitting.values import (
    NONE,
    Compound,
    Method,
    Number,
    Ref,
    Static,
    Value,
    is_constant,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.names import is_generator
from tickboard.compiler.reading.source import definition_of
from tickboard.compiler.types.classes import INHERITS, written_member

DEEPEST_CALL = 32
_LARGE = 40
"""After its first use, a function of more instructions is called, for LLVM to merge if it pays."""


def inline(
    c: Compiler,
    function: Any,
    arguments: Sequence[Value],
    named: Mapping[str, Value] | None = None,
    write_back: WriteBack | None = None,
    enclosing: Frame | None = None,
) -> Value:
    _check_depth(c, function)
    call = helpers.bound(c, function, arguments, named or {}, enclosing, write_back is not None)
    tree = definition_of(function)
    if is_generator(tree):
        return Lazy(call, tuple(c.open_loops))
    if calls_itself(c, call):
        return call_apart(c, call)
    is_large = tree in c.large or hasattr(function, "__is_large__")
    if (
        is_large
        and tree not in c.findings.inlined
        and all(map(can_travel, inputs_of(call).values()))
    ):
        try:
            return call_apart(c, call)
        except RuleError:
            if not c.findings.is_stale:
                c.findings.add(c.findings.inlined, tree)
            raise
    size, dead_ends = c.code.names, c.dead_ends
    frame = helpers.run(c, call)
    if not c.reachable:
        if c.is_strict or c.dead_ends > dead_ends:
            c.end_path()
        raise RuleError(f"{function.__name__} never returns", "give its loop a way to end")
    for key, name in call.mutable:
        if write_back and frame.variables[name] is not call.variables[name]:
            write_back(key, flow.usable(frame.variables[name]))
    result = flow.usable(frame.variables[flow.RESULT])
    is_users = c.is_strict and not is_ours(function) and not function.__name__.startswith("<")
    can_be_returned = _is_data(result) and (result == NONE or not is_constant(result))
    if is_users and c.code.names - size > _LARGE and can_be_returned:
        c.large.add(tree)
    return result


def _is_data(value: Value) -> bool:
    if isinstance(value, Compound):
        return all(map(_is_data, value.items))
    return isinstance(value, Number | Ref) or value == NONE


def _check_depth(c: Compiler, function: FunctionType) -> None:
    callers = [frame.function for frame in c.frame.chain()]
    counted = [f for f in callers if not is_ours(f) and not f.__name__.startswith("<")]
    if len(counted) > DEEPEST_CALL or len(callers) > 3 * DEEPEST_CALL:
        if function in callers:
            raise RuleError(
                f"{function.__name__} calls itself, and recursion could overflow the stack",
                "write it as a loop",
            )
        raise RuleError(f"helpers nest more than {DEEPEST_CALL} deep", "merge some of them")


def class_member(
    c: Compiler, holder: Value, python: type, name: str, after: type | None = None
) -> Value | None:
    """What a value gets of a name from its class; for `super`, from the classes after one."""
    bases = python.__mro__[python.__mro__.index(after) + 1 :] if after else python.__mro__
    match member := c.watch(lambda: written_member(bases, name)):
        case property():
            return c.call(member.fget, holder)
        case staticmethod():
            return Static(member.__func__)
        case classmethod():
            return Method(member.__func__, Static(python))
    if isinstance(member, FunctionType | CACHED):
        return Method(member, holder)
    return None if member is INHERITS else lifted(c, c.watch(lambda: getattr(python, name)))


CACHED = type(functools.cache(abs))
