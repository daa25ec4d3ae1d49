"""Sixteen numbers in one vector, for kernels: 16-bit integers in play, and floats in training.

Like `lanes`, these are LLVM's generic vectors, which suit any processor. Integers wrap, and floats
are added in a fixed order, so every machine gets the same result.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tickboard.core.kernel import array_fields, item_type

CHANNELS = 16

_INT = ir.IntType(32)


class Channels(Protocol):
    """What kernels can do with a vector. Each operator works channel by channel."""

    def __add__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...


class _ChannelsType(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any) -> None:
        self.is_float = number == types.float32
        self.vector = ir.VectorType(ir.FloatType() if self.is_float else ir.IntType(16), CHANNELS)
        super().__init__(f"Channels({'float' if self.is_float else 'int'})")


class _ChannelsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    """llvmlite has no such option."""

    @classmethod
    def into(cls, builder: Any, address: Any) -> Any:
        load = builder.load(address)
        load.__class__ = cls
        return load

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load", "load volatile", 1)


def _define(operation: Any, instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return left if isinstance(left, _ChannelsType) and left == right else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, "f" * signature.return_type.is_float + instruction)(*args)

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, _ChannelsType, _ChannelsType)(generate)


register_model(_ChannelsType)(_ChannelsModel)
_define(operator.add, "add")
_define(operator.iadd, "add")
_define(operator.mul, "mul")


def _picked(builder: Any, vector: Any, places: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(places)), list(places))
    return builder.shuffle_vector(vector, vector, mask)


def _row(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    stored = ir.VectorType(item_type(context, kind), CHANNELS)
    data = array_fields(context, builder, kind, array).data
    return builder.bitcast(builder.gep(data, [start]), stored.as_pointer())


def _channels_at(typing_context: Any, array: Any, start: Any) -> Any:
    kind = _ChannelsType(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = builder.load(_row(context, builder, array, *args), align=1)
        return builder.sext(vector, kind.vector) if array.dtype == types.int8 else vector

    return kind(array, types.intp), generate


def _store_channels(typing_context: Any, array: Any, start: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, _ChannelsType(array.dtype)), generate


def _reloaded(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.gep(array_fields(context, builder, array, args[0]).data, [args[1]])
        return _VolatileLoad.into(builder, address)

    return array.dtype(array, types.intp), generate


def _spread(typing_context: Any, number: Any) -> Any:
    kind = _ChannelsType(types.float32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(kind.vector(None), args[0], _INT(0))
        return _picked(builder, first, [0] * CHANNELS)

    return kind(types.float32), generate


def _where_positive(typing_context: Any, gate: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compare = builder.fcmp_ordered if gate.is_float else builder.icmp_signed
        zero = gate.vector(None)
        return builder.select(compare(">", args[0], zero), args[1], zero)

    return gate(gate, gate), generate


def _dot(typing_context: Any, lefts: Any, rights: Any) -> Any:
    is_float = lefts.dtype.is_float

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add, multiply = (builder.fadd, builder.fmul) if is_float else (builder.add, builder.mul)
        total = None
        for index in range(len(lefts)):
            pair = [builder.extract_value(vectors, index) for vectors in args]
            if not is_float:
                pair = [builder.sext(vector, ir.VectorType(_INT, CHANNELS)) for vector in pair]
            products = multiply(*pair)
            # Neighbours are added first, as x86 does that and the products in one instruction.
            halved = add(*(_picked(builder, products, range(at, CHANNELS, 2)) for at in (0, 1)))
            total = add(total, halved) if index else halved
        for half in (4, 2, 1):
            total = add(*(_picked(builder, total, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(total, _INT(0))

    return (types.float32 if is_float else types.int32)(lefts, lefts), generate


reloaded: Callable[[Any, int], int] = intrinsic(_reloaded)
"""`array[index]`, read from memory. LLVM would rather pick it out of a vector, which is slower."""

channels_at: Callable[[Any, int], Channels] = intrinsic(_channels_at)
"""`channels_at(array, start)`: the 16 numbers from `start` on. Bytes are widened."""

store_channels: Callable[[Any, int, Channels], None] = intrinsic(_store_channels)
"""`store_channels(array, start, vector)`: the reverse of `channels_at`."""

spread: Callable[[float], Channels] = intrinsic(_spread)
"""The same float in every channel."""

where_positive: Callable[[Channels, Channels], Channels] = intrinsic(_where_positive)
"""The second vector where the first is above zero, and zero elsewhere."""

dot: Callable[[tuple[Channels, ...], tuple[Channels, ...]], Any] = intrinsic(_dot)
"""The sum of all the products of two tuples of vectors. Integers are summed in 32 bits."""
