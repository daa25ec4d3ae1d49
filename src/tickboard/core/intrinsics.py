"""What kernels need that Numba lacks: bit counts, word searches, counters, and calls by address."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tickboard.core.kernel import array_fields

_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)
_COUNTERS = types.int64[::1]
_WORDS = ir.VectorType(ir.IntType(64), 64)


def _popcount(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), generate


def _trailing_zeros(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], _ZERO_IS_DEFINED)

    return types.int64(types.uint64), generate


def _leading_zeros(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], _ZERO_IS_DEFINED)

    return types.int64(types.uint64), generate


def _matching_words(typing_context: Any, words: Any, mask: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def in_every_lane(word: Any) -> Any:
            first = builder.insert_element(_WORDS(None), word, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))

        data = array_fields(context, builder, words, args[0]).data
        loaded = builder.load(builder.bitcast(data, _WORDS.as_pointer()), align=1)
        masked = builder.and_(loaded, in_every_lane(args[1]))
        same = builder.icmp_unsigned("==", masked, in_every_lane(args[2]))
        return builder.bitcast(same, ir.IntType(64))

    return types.uint64(words, types.uint64, types.uint64), generate


def _counter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    counters = array_fields(context, builder, signature.args[0], args[0])
    return builder.gep(counters.data, [args[1]])


def _atomic(operation: str) -> Any:
    def change(typing_context: Any, counters: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            counter = _counter(context, builder, signature, args)
            return builder.atomic_rmw(operation, counter, args[2], "seq_cst")

        return types.int64(_COUNTERS, types.intp, types.int64), generate

    return intrinsic(change)


def _atomic_load(typing_context: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, args), "seq_cst", 8)

    return types.int64(_COUNTERS, types.intp), generate


def _call_address(typing_context: Any, address: Any, first: Any, rest: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for kinds, given in ((first, args[1]), (rest, args[2])):
            for index, kind in enumerate(kinds):
                value, is_array = builder.extract_value(given, index), isinstance(kind, types.Array)
                values.append(
                    array_fields(context, builder, kind, value).data if is_array else value
                )
        function = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), values)

    return types.int64(types.uint64, first, rest), generate


call_address: Any = intrinsic(_call_address)
"""`call_address(address, first, rest)`: call a C function that gives an int64.

Its arguments are those of two tuples: 64-bit numbers, and arrays, which go as pointers.
"""

popcount: Any = intrinsic(_popcount)
"""The number of set bits among 64."""

trailing_zeros: Any = intrinsic(_trailing_zeros)
"""The index of the lowest set bit, or 64."""

leading_zeros: Any = intrinsic(_leading_zeros)
"""The number of clear bits above the highest set one, or 64."""

matching_words: Any = intrinsic(_matching_words)
"""`matching_words(words, mask, value)`: a bit for each of 64 words with `word & mask == value`."""

atomic_add: Any = _atomic("add")
"""`atomic_add(counters, index, amount)` on an int64 array: gives the value from before."""

atomic_swap: Any = _atomic("xchg")
"""`atomic_swap(counters, index, value)`: gives the value from before."""

atomic_min: Any = _atomic("min")
"""`atomic_min(counters, index, value)`: lower a counter to the value, if it is above it."""

atomic_load: Any = intrinsic(_atomic_load)
"""`atomic_load(counters, index)`."""
