"""What kernels need that Numba lacks: bit counts, and records laid over bytes at no cost."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)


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


def array_over(context: Any, builder: Any, kind: Any, data: Any, count: Any) -> Any:
    """For an intrinsic: an array of `count` items at `data`, which it doesn't own."""
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    item_size = context.get_constant(types.intp, size)
    context.populate_array(
        array,
        data=builder.bitcast(data, array.data.type),
        shape=[count],
        strides=[item_size],
        itemsize=item_size,
        meminfo=None,
    )
    return array._getvalue()


def _records_at(typing_context: Any, buffer: Any, offset: Any, count: Any, dtype: Any) -> Any:
    result = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(buffer)(context, builder, args[0])
        return array_over(context, builder, result, builder.gep(source.data, [args[1]]), args[2])

    if not (isinstance(buffer, types.Array) and buffer.dtype == types.uint8 and buffer.is_c_contig):
        return None
    return result(buffer, types.intp, types.intp, dtype), generate


popcount: Any = intrinsic(_popcount)
"""The number of set bits among 64."""

trailing_zeros: Any = intrinsic(_trailing_zeros)
"""The index of the lowest set bit, or 64."""

leading_zeros: Any = intrinsic(_leading_zeros)
"""The number of clear bits above the highest set one, or 64."""

records_at: Any = intrinsic(_records_at)
"""`records_at(buffer, offset, count, dtype)`: an array over part of a byte buffer.

It holds no reference to the buffer, so it costs nothing to pass on, and must not leave the kernel.
"""
