"""Calls of C functions through ctypes, and the functions that would make machines diverge."""

import ctypes
from typing import Any

import numpy as np

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import convert, number, pointer_of
from tickboard.compiler.emitting.values import NONE, Number, Value, unknown
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.types import maths
from tickboard.compiler.types.scalars import BY_TYPE, INT, Scalar

_TRIGONOMETRY = {a + n + h for a in ("", "a") for n in ("sin", "cos", "tan") for h in ("", "h")}
_EXPONENTIALS = {"exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "power", "cbrt"}
_SPECIAL = {"atan2", "hypot", "dist", "erf", "erfc", "gamma", "tgamma", "lgamma"}
TRANSCENDENTALS = _TRIGONOMETRY | _EXPONENTIALS | _SPECIAL
_C_RANDOM = frozenset({"rand", "random", "drand48", "lrand48", "mrand48", "arc4random", "getpid"})
_C_TIME = frozenset({"time", "clock"})


def divergence(c: Compiler, source: str, name: str) -> RuleError:
    if source == "random":
        return forbidden(
            f"{name} is random or arbitrary, so machines and replays would diverge",
            c.advice.use_chance,
        )
    if source == "time":
        return forbidden(
            f"{name} depends on the real time, so machines and replays would diverge",
            c.advice.use_time,
        )
    remedy = "build it from sqrt and from tickboard.world's sin, cos, atan2, exp and log"
    return forbidden(
        f"the platform's {name} differs between machines, so they would diverge",
        f"use {name} from tickboard.world" if hasattr(maths, name) else remedy,
    )


def is_c_function(function: Any) -> bool:
    return isinstance(function, ctypes._CFuncPtr)  # type: ignore[attr-defined]


def _kind_of(c_type: Any, name: str) -> Scalar:
    letter = getattr(c_type, "_type_", None)
    if not isinstance(letter, str) or letter not in "?bBhHiIlLqQfd":
        raise RuleError(
            f"the C function {name} takes or gives {getattr(c_type, '__name__', c_type)}",
            "pass only integers, floats and bools",
        )
    return BY_TYPE[np.dtype(c_type).type]


def _passed_as(kind: Scalar) -> Number:
    """C widens narrow arguments to int."""
    return unknown(INT if kind.size < INT.size else kind, "")


def call(c: Compiler, function: Any, arguments: list[Value], named: dict[str, Value]) -> Value:
    name = getattr(function, "__name__", "callback")
    if name in _C_RANDOM | _C_TIME:
        raise divergence(c, "time" if name in _C_TIME else "random", name)
    if name in TRANSCENDENTALS or name.removesuffix("f") in TRANSCENDENTALS:
        raise divergence(c, "maths", name if name in TRANSCENDENTALS else name.removesuffix("f"))
    declared, result_type = c.watch(lambda: (function.argtypes, function.restype))
    if named or len(declared or ()) != len(arguments):
        raise RuleError(
            f"the argtypes of the C function {name} don't match this call",
            "set argtypes and restype, and pass one number for each argument",
        )
    code, passed = c.code, []
    for argument, c_type in zip(arguments, declared or (), strict=True):
        kind = _kind_of(c_type, name)
        converted = number(convert(code, argument, kind), "an argument")
        passed.append(arithmetic.typed_operand(code, converted, _passed_as(kind)))

    instruction = f"{pointer_of(code, _address(c, function))}({', '.join(passed)})"
    if result_type is None:
        code.do(f"call void {instruction}")
        return NONE
    kind = _kind_of(result_type, name)
    result = unknown(BY_TYPE[np.uint8] if kind.is_bool else kind, "")
    text = code.value(f"call {arithmetic.held_as(result)} {instruction}")
    return arithmetic.cast(code, unknown(result.kind, text), kind)


def _address(c: Compiler, function: Any) -> Number:
    """Addresses differ from run to run, so cached code finds them in a table."""
    known = c.effects.c_functions
    if not any(other is function for other in known):
        known.append(function)
    return c.c_function([other is function for other in known].index(True))
