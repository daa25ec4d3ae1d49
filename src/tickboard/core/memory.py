"""Memory in kernels, at no cost.

Numba allocates only on the heap, copies records and slices byte by byte, and counts a reference
for every row taken from an array. None of these arrays and records may leave its kernel.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tickboard.core.kernel import array_fields, array_over, item_type, uncounted

CACHE_LINE = 64

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTE_POINTER, _NOT_VOLATILE = _BYTE.as_pointer(), ir.IntType(1)(0)
_TO_READ, _DATA = _INT(0), _INT(1)
_FIRST_CACHE, _SECOND_CACHE = 3, 2
_LINE = ir.VectorType(_WORD, CACHE_LINE // 8)


def _call(builder: Any, intrinsic: str, *args: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [arg.type for arg in args])
    builder.call(builder.module.declare_intrinsic(intrinsic, fnty=kind), args)


def _move_bytes(builder: Any, target: Any, source: Any, size: Any) -> None:
    pointers = (builder.bitcast(pointer, _BYTE_POINTER) for pointer in (target, source))
    _call(builder, "llvm.memmove.p0.p0.i64", *pointers, size, _NOT_VOLATILE)


def _is_flat(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and kind.is_c_contig


def _records_at(typing_context: Any, buffer: Any, offset: Any, count: Any, dtype: Any) -> Any:
    result = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = array_fields(context, builder, buffer, args[0])
        start = builder.gep(builder.bitcast(source.data, _BYTE_POINTER), [args[1]])
        return array_over(context, builder, result, start, args[2])

    if not (isinstance(buffer, types.Array) and buffer.is_c_contig):
        return None
    return result(buffer, types.intp, types.intp, dtype), generate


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
        length = _WORD(count.literal_value)
        with builder.goto_entry_block():
            data = builder.alloca(item_type(context, kind), length)
            data.align = 32
        return array_over(context, builder, kind, data, length)

    return kind(count, dtype), generate


def _scratch(typing_context: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(_WORD, _WORD(-(-dtype.dtype.size // 8)))
            builder.store(_WORD(0), room)  # as Numba does for its own
        return builder.bitcast(room, item_type(context, dtype).as_pointer())

    return dtype.dtype(dtype), generate


def _copy_record(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _move_bytes(builder, args[0], args[1], _WORD(target.size))

    return (types.void(target, source), generate) if target == source else None


def _clear_record(typing_context: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(args[0], _BYTE_POINTER)
        _call(builder, "llvm.memset.p0.i64", start, _BYTE(0), _WORD(target.size), _NOT_VOLATILE)

    return types.void(target), generate


def _copy_items(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to = array_fields(context, builder, target, args[0])
        items = array_fields(context, builder, source, args[1])
        fits = builder.icmp_signed("<=", items.nitems, to.nitems)
        count = builder.select(fits, items.nitems, to.nitems)
        _move_bytes(builder, to.data, items.data, builder.mul(count, to.itemsize))

    alike = _is_flat(target) and _is_flat(source) and target.dtype == source.dtype
    return (types.void(target, source), generate) if alike else None


def _stream_line(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to, start = (builder.inttoptr(address, _LINE.as_pointer()) for address in args)
        store = builder.store(builder.load(start, align=1), to, align=CACHE_LINE)
        store.set_metadata("nontemporal", builder.module.add_metadata([_INT(1)]))

    return types.void(types.uint64, types.uint64), generate


def _without_owner(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return uncounted(context, builder, kind, value)
    if isinstance(kind, types.BaseTuple):
        for index, item in enumerate(kind):
            part = _without_owner(context, builder, item, builder.extract_value(value, index))
            value = builder.insert_value(value, part, index)
    return value


def _borrowed(typing_context: Any, arrays: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _without_owner(context, builder, arrays, args[0])

    return arrays(arrays), generate


def _prefetcher(locality: Any) -> Any:
    def fetch(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointer = builder.inttoptr(args[0], _BYTE_POINTER)
            _call(builder, "llvm.prefetch.p0", pointer, _TO_READ, _INT(locality), _DATA)

        return types.void(types.uint64), generate

    return intrinsic(fetch)


records_at: Any = intrinsic(_records_at)
"""`records_at(buffer, offset, count, dtype)`: an array over another, from a byte offset."""

array_at: Any = intrinsic(_array_at)
"""`array_at(address, count, dtype)`: an array over memory that the caller keeps alive."""

stack_array: Any = intrinsic(prefer_literal=True)(_stack_array)
"""`stack_array(constant, dtype)`: an unfilled array."""

scratch: Any = intrinsic(_scratch)
"""`scratch(dtype)`: a record of no set value."""

copy_record: Any = intrinsic(_copy_record)
"""`copy_record(target, source)`."""

clear_record: Any = intrinsic(_clear_record)
"""`clear_record(target)`: set every byte to zero."""

copy_items: Any = intrinsic(_copy_items)
"""`copy_items(target, source)`: from the start of one flat array to another, as many as fit."""

stream_line: Any = intrinsic(_stream_line)
"""`stream_line(to, source)`, by address: write a whole cache line, past the caches.

Other threads are sure to see it only after this one's next atomic change of a counter.
"""

borrowed: Any = intrinsic(_borrowed)
"""An array, or a tuple of them, whose references are no longer counted.

Only for a kernel's own arguments, which its caller keeps alive.
"""

prefetch: Any = _prefetcher(_FIRST_CACHE)
"""Start to bring an address into the nearest cache."""

prefetch_ahead: Any = _prefetcher(_SECOND_CACHE)
"""The same into the second cache, which can wait for many more lines at once."""
