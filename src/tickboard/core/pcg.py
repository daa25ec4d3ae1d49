"""Random numbers for kernels: PCG32 (XSH-RR 64/32) for states, and a stateless mixer."""

from tickboard.core import pcg_rules
from tickboard.core.kernel import kernel
from tickboard.core.records import U64, i64, u64

_MULTIPLIER = u64(pcg_rules.MULTIPLIER)
_advanced, _output = kernel.inline(pcg_rules.advanced), kernel.inline(pcg_rules.output)


@kernel.inline
def pcg_advance(state: U64, stream: U64) -> U64:
    """The state after one draw."""
    return _advanced(state, stream << u64(1) | u64(1), _MULTIPLIER)


@kernel.inline
def pcg_output(state: U64) -> int:
    """The 32 bits that the next draw from `state` gives."""
    return i64(_output(state))


@kernel.inline
def pcg_seeded(seed: U64, stream: U64) -> U64:
    return pcg_advance(pcg_advance(u64(0), stream) + seed, stream)


@kernel.inline
def mix(seed: U64, value: U64) -> U64:
    """64 well-mixed bits from two numbers: output `value` of SplitMix64 started at `seed`."""
    bits = seed + (value + u64(1)) * u64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> u64(30)) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> u64(27)) * u64(0x94D049BB133111EB)
    return bits ^ bits >> u64(31)
