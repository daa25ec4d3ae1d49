"""Calls of C functions through ctypes, and the functions that would make machines diverge."""

import ctypes
from typing import Any

import numpy as np

from tickboard.world import maths
from tickboard.world.compiler import arithmetic
from tickboard.world.compiler.context import Compiler
from tickboard.world.compiler.conversions import convert, load_number, number, pointer_of
from tickboard.world.compiler.values import NONE, Number, Value, unknown
from tickboard.world.errors import RuleError, forbidden
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Context
from tickboard.world.scalars import BY_TYPE, INT, INT64, Scalar

_TRIGONOMETRY = {a + n + h for a in ("", "a") for n in ("sin", "cos", "tan") for h in ("", "h")}
_EXPONENTIALS = {"exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "power", "cbrt"}
_SPECIAL = {"atan2", "hypot", "dist", "erf", "erfc", "gamma", "tgamma", "lgamma"}
TRANSCENDENTALS = _TRIGONOMETRY | _EXPONENTIALS | _SPECIAL
_C_RANDOM = frozenset({"rand", "random", "drand48", "lrand48", "mrand48", "arc4random", "getpid"})
_C_TIME = frozenset({"time", "clock"})


def divergence(source: str, name: str) -> RuleError:
    if source == "random":
        return forbidden(
            f"{name} is random or arbitrary, so machines and replays would diverge",
            "take a Mut[Random] parameter, or in a parallel step use noise(at, clock.tick)",
        )
    if source == "time":
        return forbidden(
            f"{name} depends on the real time, so machines and replays would diverge",
            "take a Time parameter, and use its tick and dt",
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
        raise divergence("time" if name in _C_TIME else "random", name)
    if name in TRANSCENDENTALS or name.removesuffix("f") in TRANSCENDENTALS:
        raise divergence("maths", name if name in TRANSCENDENTALS else name.removesuffix("f"))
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
    if c.step is not None:
        c.step.has_effects()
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
    index = [other is function for other in known].index(True)

    def look_up() -> Value:
        offset = layout_of(Context).by_name["c_functions"].offset
        table = pointer_of(c.code, load_number(c.code, INT64, "%context", offset))
        return load_number(c.code, INT64, table, index * INT64.size)

    return number(c.uniform(("c", index), look_up), "an address")
