"""What the drivers of batches and search need that Numba lacks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

FLAGS_PER_WORD = 64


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


def _flags_at(typing_context: Any, words: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = ir.VectorType(ir.IntType(8), FLAGS_PER_WORD)
        data = context.make_array(words)(context, builder, args[0]).data
        run = builder.gep(builder.bitcast(data, flags.as_pointer()), [args[1]])
        are_set = builder.icmp_unsigned("!=", builder.load(run, align=1), ir.Constant(flags, None))
        return builder.bitcast(are_set, ir.IntType(FLAGS_PER_WORD))

    return types.uint64(words, types.intp), generate


borrowed: Any = intrinsic(_borrowed)
"""An array, or a tuple of them, whose references are no longer counted.

Only for a kernel's own arguments, which its caller keeps alive.
"""

flags_at: Any = intrinsic(_flags_at)
"""`flags_at(array, index)`: a bit for each byte that is set, in that run of 64 bytes."""
