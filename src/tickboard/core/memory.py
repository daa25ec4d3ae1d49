"""Memory in kernels, at no cost.

Numba allocates only on the heap, copies records and slices byte by byte, and counts a reference
for every row taken from an array. None of these arrays and records may leave its kernel.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64

_BYTE_POINTER, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)
_TO_READ, _DATA = _INT(0), _INT(1)
_FIRST_CACHE, _SECOND_CACHE = 3, 2
_LINE = ir.VectorType(ir.IntType(64), CACHE_LINE // 8)


def _array_over(context: Any, builder: Any, kind: Any, data: Any, count: Any) -> Any:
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


def _is_flat(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and kind.is_c_contig


def _records_at(typing_context: Any, buffer: Any, offset: Any, count: Any, dtype: Any) -> Any:
    result = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(buffer)(context, builder, args[0])
        start = builder.gep(builder.bitcast(source.data, _BYTE_POINTER), [args[1]])
        return _array_over(context, builder, result, start, args[2])

    if not (isinstance(buffer, types.Array) and buffer.is_c_contig):
        return None
    return result(buffer, types.intp, types.intp, dtype), generate


def _array_at(typing_context: Any, address: Any, count: Any, dtype: Any) -> Any:
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.inttoptr(args[0], _BYTE_POINTER)
        return _array_over(context, builder, kind, data, args[1])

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
        return _array_over(context, builder, kind, data, length)

    return kind(count, dtype), generate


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


def _copy_items(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to = context.make_array(target)(context, builder, args[0])
        items = context.make_array(source)(context, builder, args[1])
        fits = builder.icmp_signed("<=", items.nitems, to.nitems)
        count = builder.select(fits, items.nitems, to.nitems)
        cgutils.raw_memmove(builder, to.data, items.data, count, to.itemsize)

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


def _prefetcher(locality: Any) -> Any:
    def fetch(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, _INT, _INT, _INT])
            call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            pointer = builder.inttoptr(args[0], _BYTE_POINTER)
            builder.call(call, [pointer, _TO_READ, _INT(locality), _DATA])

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
