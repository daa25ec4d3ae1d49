"""A hint to the processor, for tables too large for its caches."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tickboard.core.kernel import array_fields

_TO_READ, _KEEP_CLOSE, _DATA = (ir.IntType(32)(flag) for flag in (0, 3, 1))


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = builder.gep(array_fields(context, builder, array, args[0]).data, [args[1]])
        given = [builder.bitcast(item, ir.IntType(8).as_pointer()), _TO_READ, _KEEP_CLOSE, _DATA]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), given)
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, index)`: start fetching an item that will soon be read."""
