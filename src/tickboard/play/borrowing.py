"""Arrays without reference counts, which would cost an atomic operation for every row taken."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _without_owner(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = ir.Constant(array.meminfo.type, None)
        return array._getvalue()
    if isinstance(kind, types.BaseTuple):
        for index, item in enumerate(kind):
            part = _without_owner(context, builder, item, builder.extract_value(value, index))
            value = builder.insert_value(value, part, index)
    return value


def _borrowed(typing_context: Any, arrays: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _without_owner(context, builder, arrays, args[0])

    return arrays(arrays), generate


borrowed: Any = intrinsic(_borrowed)
"""An array, or a tuple of them, whose references are no longer counted.

Only for a kernel's own arguments, which its caller keeps alive.
"""
