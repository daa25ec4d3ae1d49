"""`assert`. One that fails leaves by a path of its own, which the caller ends."""

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.values import Number, constant
from tickboard.compiler.types.scalars import INT


def check(c: Compiler, condition: Number, reason: str) -> None:
    if condition.constant:
        return
    known, entry = (
        c.effects.assertions,
        (reason, c.frame.function.__code__.co_filename, c.frame.line),
    )
    if entry not in known:
        known.append(entry)
    fail_unless(c, condition, constant(known.index(entry) + 1, INT))


def fail_unless(c: Compiler, condition: Number, number: Number) -> None:
    c.code.block, failing = c.code.fork(arithmetic.operand(c.code, condition, 1))
    c.failures.append((failing, number))
