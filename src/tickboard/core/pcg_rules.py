"""PCG32 (XSH-RR 64/32), in the Python that runs as it is, as a kernel and in compiled rules."""

from tickboard.core.checks import U32_MAX, U64_MAX
from tickboard.core.records import U64

__blames_callers__ = True

MULTIPLIER = 6364136223846793005


def advanced(state: U64, increment: U64, multiplier: U64 = MULTIPLIER) -> U64:
    """The state after one draw. A kernel passes its own multiplier, which has no sign."""
    return state * multiplier + increment & U64_MAX


def output(state: U64) -> U64:
    """The 32 bits that the next draw from `state` gives."""
    mixed, turn = (state >> 18 ^ state) >> 27 & U32_MAX, state >> 59
    return (mixed >> turn | mixed << 32 - turn) & U32_MAX
