"""Whole records at once. Numba would copy them byte by byte, and can only allocate on the heap."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _scratch(typing_context: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.IntType(64), size=-(-dtype.dtype.size // 8))
        return builder.bitcast(room, context.get_value_type(dtype.dtype))

    return dtype.dtype(dtype), generate


def _copy_record(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memmove(builder, args[0], args[1], size, 1)

    return (types.void(target, source), generate) if target == source else None


def _clear_record(typing_context: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, target.size), 0)

    return types.void(target), generate


scratch: Any = intrinsic(_scratch)
"""`scratch(dtype)`: a record of no set value, which lasts until the calling kernel returns."""

copy_record: Any = intrinsic(_copy_record)
"""`copy_record(target, source)`."""

clear_record: Any = intrinsic(_clear_record)
"""`clear_record(target)`: set every byte to zero."""
