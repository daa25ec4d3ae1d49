"""`assert`. One that fails ends its step or its rule, whose code then gives its number."""

from tickboard.world.compiler import arithmetic
from tickboard.world.compiler.context import Compiler
from tickboard.world.compiler.values import Number, constant
from tickboard.world.scalars import INT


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
