"""Four 64-bit words in one vector register, with Python's operators, for kernels.

These are LLVM's generic vectors: one AVX2 instruction each where there is AVX2, and split up
by the compiler where there is not.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tickboard.core.kernel import array_fields

_WORD, _BYTE, _INDEX = ir.IntType(64), ir.IntType(8), ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, 4)
_BINARY = {
    "and_": (operator.and_, operator.iand),
    "or_": (operator.or_, operator.ior),
    "add": (operator.add, operator.iadd),
    "sub": (operator.sub, operator.isub),
    "shl": (operator.lshift, operator.ilshift),
    "lshr": (operator.rshift, operator.irshift),
}


class Lanes(Protocol):
    """What kernels can do with a vector. Each operator works lane by lane."""

    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __add__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __lshift__(self, other: Self, /) -> Self: ...
    def __rshift__(self, other: Self, /) -> Self: ...
    def __invert__(self) -> Self: ...


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _define(operation: Any, operands: int, instruction: str) -> None:
    def unary(value: Any) -> Any:
        return value if isinstance(value, _LanesType) else None

    def binary(left: Any, right: Any) -> Any:
        return unary(left) if left == right else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)

    type_callable(operation)(lambda context: unary if operands == 1 else binary)
    lower_builtin(operation, *[_LanesType] * operands)(generate)


register_model(_LanesType)(_LanesModel)
_define(operator.invert, 1, "not_")
for _instruction, _operations in _BINARY.items():
    for _operation in _operations:
        _define(_operation, 2, _instruction)


def _vector_of(builder: Any, words: Any) -> Any:
    vector = ir.Constant(_VECTOR, None)
    for lane, word in enumerate(words):
        vector = builder.insert_element(vector, word, _INDEX(lane))
    return vector


def _lanes(typing_context: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _vector_of(builder, args)

    return _LanesType()(*[types.uint64] * 4), generate


def _splat(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _vector_of(builder, [args[0]] * 4)

    return _LanesType()(types.uint64), generate


def _vector_in(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = array_fields(context, builder, signature.args[0], args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


def _lanes_at(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_in(context, builder, signature, args), align=1)

    return _LanesType()(array, types.intp), generate


def _store_lanes(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _vector_in(context, builder, signature, args), align=1)

    return types.void(array, types.intp, _LanesType()), generate


def _where_greater(typing_context: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sext(builder.icmp_signed(">", *args), _VECTOR)

    return _LanesType()(_LanesType(), _LanesType()), generate


def _where_zero(typing_context: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = ir.Constant(_VECTOR, None)
        return builder.sext(builder.icmp_unsigned("==", args[0], zero), _VECTOR)

    return _LanesType()(_LanesType()), generate


def _union(typing_context: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_WORD, [_VECTOR])
        reduce = builder.module.declare_intrinsic("llvm.vector.reduce.or.v4i64", fnty=kind)
        return builder.call(reduce, args)

    return types.uint64(_LanesType()), generate


def _unpack_bits(typing_context: Any, bits: Any, out: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cells = ir.VectorType(_BYTE, 64)
        rows = builder.bitcast(args[0], ir.VectorType(_BYTE, 8))
        row_of_cell = ir.Constant(ir.VectorType(_INDEX, 64), [7 - cell // 8 for cell in range(64)])
        bit_of_cell = ir.Constant(cells, [0x80 >> cell % 8 for cell in range(64)])
        picked = builder.and_(builder.shuffle_vector(rows, rows, row_of_cell), bit_of_cell)
        flags = builder.zext(builder.icmp_unsigned("==", picked, bit_of_cell), cells)
        first = builder.gep(array_fields(context, builder, out, args[1]).data, [args[2]])
        builder.store(flags, builder.bitcast(first, cells.as_pointer()), align=1)

    if not (out.is_c_contig and out.dtype in (types.uint8, types.boolean)):
        return None
    return types.void(types.uint64, out, types.intp), generate


lanes: Callable[[int, int, int, int], Lanes] = intrinsic(_lanes)

splat: Callable[[int], Lanes] = intrinsic(_splat)
"""The same word in every lane."""

lanes_at: Callable[[Any, int], Lanes] = intrinsic(_lanes_at)
"""`lanes_at(array, index)`: the array's bytes from 32 * index on."""

store_lanes: Callable[[Any, int, Lanes], None] = intrinsic(_store_lanes)
"""`store_lanes(array, index, vector)`: the reverse of `lanes_at`."""

where_greater: Callable[[Lanes, Lanes], Lanes] = intrinsic(_where_greater)
"""All ones in the lanes where the first is the greater, as signed numbers."""

where_zero: Callable[[Lanes], Lanes] = intrinsic(_where_zero)
"""All ones in the lanes that are zero."""

union: Callable[[Lanes], int] = intrinsic(_union)
"""The bits that are set in any lane."""

unpack_bits: Callable[[int, Any, int], None] = intrinsic(_unpack_bits)
"""`unpack_bits(bits, out, start)`: write 64 bytes of 0 or 1, from the top bit down."""
