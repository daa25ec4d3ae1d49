"""Arrays that cost a recursive kernel nothing to carry: on its stack, or at a known address."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tickboard.core.intrinsics import array_over

_BYTE_POINTER, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)
_TO_READ, _KEEP_NEAR, _DATA = _INT(0), _INT(3), _INT(1)


def _array_at(typing_context: Any, address: Any, count: Any, dtype: Any) -> Any:
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.inttoptr(args[0], _BYTE_POINTER)
        return array_over(context, builder, kind, data, args[1])

    return kind(types.uint64, types.intp, dtype), generate


def _stack_array(typing_context: Any, count: Any, dtype: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = context.get_constant(types.intp, count.literal_value)
        with builder.goto_entry_block():
            data = builder.alloca(context.get_data_type(kind.dtype), length)
            data.align = 32
        return array_over(context, builder, kind, data, length)

    return kind(count, dtype), generate


def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [builder.inttoptr(args[0], _BYTE_POINTER), _TO_READ, _KEEP_NEAR, _DATA])

    return types.void(types.uint64), generate


array_at: Any = intrinsic(_array_at)
"""`array_at(address, count, dtype)`: an array over memory that the caller keeps alive."""

stack_array: Any = intrinsic(prefer_literal=True)(_stack_array)
"""`stack_array(constant, dtype)`: an unfilled array that lasts until the kernel returns."""

prefetch: Any = intrinsic(_prefetch)
"""Start to bring an address into the cache."""
